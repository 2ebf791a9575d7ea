package ship

import (
	"fmt"
	"html"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"churn-exporter/test/controlplane"
	"churn-exporter/test/daemon"
	"churn-exporter/test/fixture"
	"churn-exporter/test/process"
)

// The span is short so that the loop is soon raised, and long enough that Prometheus sees the restarted exporter without it.
const quickFindings = "thresholds: {minSpan: 6s}\n"

// The exporter's own namespace wins here, as under OpenShift's user-workload monitoring.
const overridingScrape = `
global: {scrape_interval: 1s, scrape_timeout: 1s, evaluation_interval: 1s}
rule_files: [rules.yaml]
scrape_configs:
  - job_name: churn-exporter
    static_configs: [{targets: [%q], labels: {namespace: churn}}]
`

func TestFromAnAlertToAnAcceptedLoopAndBack(t *testing.T) {
	t.Parallel()
	rules := newShell(t, "").ruleFile(`rules: {namespaceLabel: exported_namespace, keepFiringFor: 0s, alerts: {findingSustained: {for: 3s}}}`)
	cp := controlplane.New(t, controlplane.Options{})
	api := fixture.NewAPI(t, cp.Config())
	namespace := api.Namespace()
	settings := api.ConfigMap(namespace, "settings")
	var stamping sync.WaitGroup
	stamping.Go(func() {
		for stamper := api.As("stamper"); t.Context().Err() == nil; time.Sleep(500 * time.Millisecond) {
			// A write that fails shows as an alert that does not fire.
			_, _, _ = stamper.Try(http.MethodPatch, settings, "application/merge-patch+json",
				fmt.Sprintf(`{"metadata":{"annotations":{"at":%q}}}`, time.Now().Format(time.RFC3339Nano)))
		}
	})
	t.Cleanup(stamping.Wait)

	dir := t.TempDir()
	configure := func(text string) { writeFile(t, dir, "config.yaml", quickFindings+text) }
	configure("")
	address, err := process.FreeAddress()
	fixture.Must(t, err)
	// Without the past, the alert has to bridge the time until the finding is raised again.
	options := daemon.Options{Kubeconfig: cp.Kubeconfig, WebAddress: address, Args: []string{"--look-back=0", "--resources=configmaps", "--config=" + filepath.Join(dir, "config.yaml")}}
	exporter := daemon.New(t, options)
	p := runPrometheus(t, fmt.Sprintf(overridingScrape, address), rules)

	alert := p.awaitAlert("ChurnFindingSustained", "stamper", "Fix: ")
	words := regexp.MustCompile(`^stamper .* to configmaps in namespace ` + namespace +
		`\. Field: metadata\.annotations\.at\. No pods restart\. Fix: Set the time only when something else changed\. http://127\.0\.0\.1:9781(/findings/\w+\?controller=stamper)$`)
	link := words.FindStringSubmatch(alert.Annotations["description"])
	if link == nil {
		t.Fatalf("the alert says %q", alert.Annotations["description"])
	}
	p.await(`churn_finding_info{controller="stamper", path="metadata.annotations.at", severity="warning"} == 1`)

	exporter.Kill()
	p.await(`up == 0`)
	exporter = daemon.New(t, options)
	p.await(`churn_exporter_build_info unless on () churn_findings`)
	p.await(`churn_findings`)
	if after := p.awaitAlert("ChurnFindingSustained", "stamper", link[1]); !after.ActiveAt.Equal(alert.ActiveAt) {
		t.Errorf("the alert was active from %s, and after the restart from %s", alert.ActiveAt, after.ActiveAt)
	}

	page := func(path string) string {
		body, err := process.Get(t.Context(), http.DefaultClient, exporter.UIURL+path)
		fixture.Must(t, err)
		return html.UnescapeString(string(body))
	}
	offered := regexp.MustCompile(`(?s)<pre id="entry">(.*?)</pre>`).FindStringSubmatch(page(link[1]))
	if offered == nil {
		t.Fatalf("%s offers no entry", link[1])
	}
	entry := "expected:\n" + strings.Replace(offered[1], `reason: ""`, "reason: reported upstream", 1)
	configure(entry)
	p.await(`churn_accepted_loop_info{controller="stamper"} unless on () ALERTS{alertname="ChurnFindingSustained"}`)
	if !strings.Contains(page("/"), "reported upstream") || !strings.Contains(page("/api/v1/accepted"), `"reason":"reported upstream"`) {
		t.Error("the accepted loop is not listed with its reason")
	}

	configure("expected: [")
	p.await(`churn_exporter_config_last_reload_successful == 0 and on () churn_accepted_loop_info`)
	if log := exporter.LogTail(); !strings.Contains(log, "keeping the last good configuration") {
		t.Errorf("the log does not tell of the bad file:\n%s", log)
	}
	const refused = "The new configuration was refused"
	if text := page("/"); !strings.Contains(text, refused) || !strings.Contains(text, "config.yaml: yaml: line") {
		t.Errorf("the overview does not tell of the bad file:\n%s", text)
	}

	lapsing, _, _ := strings.Cut(entry, "until:")
	configure(lapsing + "until: " + time.Now().Add(5*time.Second).Format(time.RFC3339))
	p.awaitAlert("ChurnFindingSustained", "stamper", link[1])
	p.await(`churn_exporter_config_last_reload_successful == 1`)
	if strings.Contains(page("/"), refused) {
		t.Error("the overview still tells of a file that has been corrected")
	}
}
