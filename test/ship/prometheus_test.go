package ship

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"churn-exporter/test/controlplane"
	"churn-exporter/test/demo"
	"churn-exporter/test/fixture"
	"churn-exporter/test/process"
)

// window stands in for the rules' five minutes, which a test cannot wait for.
const window = "30s"

// The exporter's target has a namespace label, as a ServiceMonitor gives it.
const scrapeConfig = `
global: {scrape_interval: 3s, scrape_timeout: 3s, evaluation_interval: 2s}
rule_files: [rules.yaml]
scrape_configs:
  - job_name: churn-exporter
    honor_labels: true
    static_configs: [{targets: [%q], labels: {cluster: demo, namespace: churn}}]
  - job_name: operators
    static_configs: [{targets: [%q], labels: {cluster: demo}}]
  - job_name: apiserver
    scheme: https
    tls_config: {ca_file: %q}
    authorization: {credentials: %q}
    static_configs: [{targets: [%q], labels: {cluster: demo}}]
    metric_relabel_configs: [{source_labels: [__name__], regex: .*_bucket, action: drop}]
`

// prometheus is a real Prometheus.
type prometheus struct {
	t   *testing.T
	api string
}

func startPrometheus(t *testing.T, d *demo.Demo, rules string) prometheus {
	t.Helper()
	host := func(url string) string { return url[strings.Index(url, "//")+2:] }
	return runPrometheus(t, fmt.Sprintf(scrapeConfig, host(d.Exporter.WebURL), host(d.ControllersURL),
		d.ControlPlane.ServingCertificate().CertFile, d.ControlPlane.Config().BearerToken, host(d.ControlPlane.URL())), rules)
}

func runPrometheus(t *testing.T, scrapes, rules string) prometheus {
	t.Helper()
	dir := t.TempDir()
	writeFile(t, dir, "rules.yaml", strings.NewReplacer("[5m]", "["+window+"]", "offset 5m", "offset "+window, " 300", " "+strings.TrimSuffix(window, "s")).Replace(rules))
	config := writeFile(t, dir, "prometheus.yaml", scrapes)
	address, err := process.FreeAddress()
	fixture.Must(t, err)
	server, err := process.Start(exec.Command(controlplane.RequireTool(t, "prometheus"),
		"--config.file="+config, "--storage.tsdb.path="+filepath.Join(dir, "data"), "--web.listen-address="+address), filepath.Join(dir, "log"))
	fixture.Must(t, err)
	t.Cleanup(server.Kill)
	fixture.Eventually(t, func() error {
		if _, err := process.Get(t.Context(), http.DefaultClient, "http://"+address+"/-/ready"); err != nil {
			return fmt.Errorf("%w\n%s", err, server.LogTail())
		}
		return nil
	})
	return prometheus{t: t, api: "http://" + address + "/api/v1/"}
}

func fetch[T any](p prometheus, path string) T {
	p.t.Helper()
	body, err := process.Get(p.t.Context(), http.DefaultClient, p.api+path)
	fixture.Must(p.t, err)
	var reply struct{ Data T }
	fixture.Must(p.t, json.Unmarshal(body, &reply))
	return reply.Data
}

func (p prometheus) query(expr string) model.Vector {
	p.t.Helper()
	return fetch[struct{ Result model.Vector }](p, "query?query="+url.QueryEscape(expr)).Result
}

// await waits until expr returns something.
func (p prometheus) await(expr string) model.Vector {
	p.t.Helper()
	var result model.Vector
	fixture.Eventually(p.t, func() error {
		result = p.query(expr)
		if len(result) == 0 {
			return fmt.Errorf("no data for %s", expr)
		}
		return nil
	})
	return result
}

type alert struct {
	State               string
	ActiveAt            time.Time
	Labels, Annotations map[string]string
}

// awaitAlert waits until an alert fires for a controller, with the given words in its description.
func (p prometheus) awaitAlert(name, controller, words string) (found alert) {
	p.t.Helper()
	fixture.Eventually(p.t, func() error {
		alerts := fetch[struct{ Alerts []alert }](p, "alerts").Alerts
		for _, found = range alerts {
			if found.State == "firing" && found.Labels["alertname"] == name && found.Labels["controller"] == controller &&
				strings.Contains(found.Annotations["description"], words) {
				return nil
			}
		}
		return fmt.Errorf("%s does not fire for %s and say %q: %v", name, controller, words, alerts)
	})
	return found
}
