package ship

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"churn-exporter/test/controlplane"
	"churn-exporter/test/daemon"
	"churn-exporter/test/fixture"
	"churn-exporter/test/process"
)

const chartAndSidecarScrape = `
global: {scrape_interval: 1s, scrape_timeout: 1s, evaluation_interval: 1s}
rule_files: [rules.yaml]
scrape_configs:
  - {job_name: chart, honor_labels: true, static_configs: [{targets: [%q]}]}
  - {job_name: sidecar, honor_labels: true, static_configs: [{targets: [%q]}]}
`

const widgetOperator = `
apiVersion: v1
kind: Namespace
metadata: {name: payments, labels: {team: billing}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: widget-operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, name: widget-operator, namespace: payments}]
`

// The owner need not exist, as no garbage collector runs.
const widgetSettings = `{"metadata":{"name":%[1]q,"ownerReferences":[{"apiVersion":"example.com/v1","kind":"Widget","name":"w","uid":%[1]q,"controller":true}]}}`

// Like most operators, this one is called manager and names no field manager in its requests.
func operatorAPI(t *testing.T, config *rest.Config) *fixture.API {
	config = rest.CopyConfig(config)
	config.UserAgent = "manager/v0.0.0"
	return new(fixture.NewAPI(t, config))
}

func TestOneLoopHasOneUnbrokenAlertWhileSourcesComeAndGo(t *testing.T) {
	t.Parallel()
	// Without keep_firing_for, an alert that changed its labels would end at once.
	rules := newShell(t, "").ruleFile(`rules: {keepFiringFor: 0s, alerts: {findingSustained: {for: 1s}, timestampWritesHigh: {for: 1s, perSecond: 0.5}}}`)
	cp := controlplane.New(t, controlplane.Options{})
	fixture.Must(t, cp.Apply(t.Context(), widgetOperator))
	account, err := cp.ServiceAccountConfig(t.Context(), "payments", "widget-operator")
	fixture.Must(t, err)
	direct := operatorAPI(t, account)

	// In one namespace, the two loops would be taken for one bug.
	const configMaps = "/api/v1/namespaces/payments/configmaps"
	const elsewhere = "/api/v1/namespaces/default/configmaps"
	fixture.Await(t, "the operator's first write", http.StatusCreated, func() int {
		status, _, _ := direct.Try(http.MethodPost, configMaps, fixture.JSON, fmt.Sprintf(widgetSettings, "stamped"))
		return status
	})
	direct.Create(elsewhere, fmt.Sprintf(widgetSettings, "resent"))
	var route atomic.Pointer[fixture.API]
	route.Store(direct)
	var looping sync.WaitGroup
	looping.Go(func() {
		for ; t.Context().Err() == nil; time.Sleep(250 * time.Millisecond) {
			// A write that fails shows as an alert that does not fire.
			stamp := fmt.Sprintf(`{"metadata":{"annotations":{"at":%q}}}`, time.Now().Format(time.RFC3339Nano))
			_, _, _ = route.Load().Try(http.MethodPatch, configMaps+"/stamped", fixture.MergePatch, stamp)
			_, _, _ = route.Load().Try(http.MethodPatch, elsewhere+"/resent", fixture.MergePatch, "{}")
		}
	})
	t.Cleanup(looping.Wait)

	dir := t.TempDir()
	chart := daemon.New(t, daemon.Options{Kubeconfig: cp.Kubeconfig, Admission: true, Args: []string{
		"--resources=configmaps,namespaces", "--config=" + writeFile(t, dir, "chart.yaml", quickFindings+"teamLabel: team"),
	}})
	sidecarAddress, err := process.FreeAddress()
	fixture.Must(t, err)
	p := runPrometheus(t, fmt.Sprintf(chartAndSidecarScrape, chart.WebURL[len("http://"):], sidecarAddress), rules)
	names := []string{"ChurnFindingSustained", "ChurnTimestampWritesHigh"}
	var first []alert
	for _, name := range names {
		first = append(first, p.awaitAlert(name, "manager", "metadata.annotations.at"))
	}
	fixture.Equal(t, "the alert's team", "billing", first[0].Labels["team"])

	// Admission is on. The no-ops that only it sees have the same name.
	fixture.Must(t, chart.RegisterWebhook(t.Context(), cp, schema.GroupResource{Resource: "configmaps"}))
	p.await(`churn_exporter_admission_reviews_total{outcome="changed"} > 10`)
	p.await(`ALERTS{alertname="ChurnFindingSustained", pattern="no-op-loop", alertstate="firing"}`)

	// The tap is on too, and finds the same two loops.
	sidecar, tapped := startSidecar(t, cp, account, sidecarAddress)
	route.Store(operatorAPI(t, tapped))
	p.await(`count(churn_finding_account_info{job="sidecar", account="sa:payments/widget-operator"}) == 2`)

	// Admission is off, and then the tap.
	fixture.Must(t, daemon.RemoveWebhook(t.Context(), cp))
	p.await(`changes(churn_exporter_admission_reviews_total{outcome="changed"}[4s]) == 0`)
	route.Store(direct)
	sidecar.Kill()
	p.await(`max_over_time(up{job="sidecar"}[4s]) == 0`)

	for i, name := range names {
		last := p.awaitAlert(name, "manager", "metadata.annotations.at")
		fixture.Equal(t, "when "+name+" became active", first[i].ActiveAt, last.ActiveAt)
	}
	for expr, want := range map[string]int{
		// Each loop has had one alert of each name, and one id.
		`group without (alertstate) (count_over_time(ALERTS{alertname="ChurnTimestampWritesHigh"}[1h]))`:                        1,
		`group without (alertstate) (count_over_time(ALERTS{alertname="ChurnFindingSustained", pattern="timestamp-loop"}[1h]))`: 1,
		`group without (alertstate) (count_over_time(ALERTS{alertname="ChurnFindingSustained", pattern="no-op-loop"}[1h]))`:     1,
		`group by (id) (count_over_time(churn_finding_info[1h]))`:                                                               2,
		`group by (controller) (count_over_time(churn_writes_total{namespace=~"payments|default"}[1h]))`:                        1,
	} {
		if got := p.query(expr); len(got) != want {
			t.Errorf("%s has %d series, want %d:\n%v", expr, len(got), want, got)
		}
	}
}

// startSidecar runs an exporter with the tap under the operator's account, and returns the way through it.
func startSidecar(t *testing.T, cp *controlplane.ControlPlane, account *rest.Config, webAddress string) (*daemon.Daemon, *rest.Config) {
	dir := t.TempDir()
	own := cp.TokenConfig("")
	own.BearerTokenFile = filepath.Join(dir, "token")
	fixture.Must(t, os.WriteFile(own.BearerTokenFile, []byte(account.BearerToken), 0o600))
	kubeconfig, err := controlplane.WriteKubeconfig(dir, own)
	fixture.Must(t, err)
	tapAddress, err := process.FreeAddress()
	fixture.Must(t, err)
	out := filepath.Join(dir, "tapped")
	sidecar := daemon.New(t, daemon.Options{Kubeconfig: kubeconfig, WebAddress: webAddress, Args: []string{
		"--namespaces=payments", "--resources=configmaps", "--config=" + writeFile(t, dir, "sidecar.yaml", quickFindings),
		"--tap.listen-address=" + tapAddress, "--tap.kubeconfig-out=" + out,
	}})
	tapped, err := clientcmd.BuildConfigFromFlags("", out)
	fixture.Must(t, err)
	return sidecar, tapped
}
