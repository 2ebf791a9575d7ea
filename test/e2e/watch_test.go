package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"churn-exporter/test/controlplane"
	"churn-exporter/test/daemon"
	"churn-exporter/test/fixture"
	"churn-exporter/test/process"
)

// churn makes stored writes of every class to a Deployment or a Widget, and adds them to want.
func churn(api fixture.API, resource, path string, want counts) {
	const conditions = `{"status":{"conditions":[{"type":%q,"status":"True"},{"type":%q,"status":"True"}]}}`
	for i := range 3 {
		api.As("scaler").Patch(path, `{"spec":{"replicas":%d}}`, 2+i)
	}
	for i := range 4 {
		api.As("labeller").Patch(path, `{"metadata":{"labels":{"tier":"t%d"}}}`, i)
	}
	for range 6 {
		api.As("stamper").Patch(path, `{"metadata":{"annotations":{"example.com/synced":%q}}}`, time.Now().Format(time.RFC3339Nano))
	}
	for range 2 {
		api.As("shuffler").Patch(path+"/status", conditions, "A", "B")
		api.As("shuffler").Patch(path+"/status", conditions, "B", "A")
	}
	api.As("idler").Put(path, api.Get(path)) // dropped, so no watch sees it
	api.As("scaler").Patch(path, `{"spec":{"replicas":9}}`)

	want[resource+" scaler real/change"] = 4
	want[resource+" labeller metadata-only/change"] = 4
	want[resource+" stamper metadata-only/change"] = 1 // the timestamp appears
	want[resource+" stamper timestamp-only/timestamp"] = 5
	want[resource+" shuffler real/change"] = 1 // the conditions appear
	want[resource+" shuffler no-op/reorder"] = 3
}

func TestExactCounts(t *testing.T) {
	t.Parallel()
	t.Run("streaming list", func(t *testing.T) {
		cp, api := cluster.Use(t)
		if regexp.MustCompile(`kubernetes_feature_enabled\{name="WatchList",.*\} 0`).MatchString(api.Get("/metrics")) {
			t.Skip("this version of Kubernetes has streaming lists off")
		}
		if lists := exactCounts(t, cp); lists != 0 {
			t.Errorf("the daemon sent %d LISTs; does this etcd serve streaming lists?", lists)
		}
	})
	t.Run("LIST", func(t *testing.T) {
		cp := controlplane.New(t, controlplane.Options{APIServerFlags: []string{controlplane.NoStreamingLists}})
		fixture.Equal(t, "LISTs", 1, exactCounts(t, cp))
	})
}

// exactCounts runs the daemon with its defaults, and returns how often it fetched the Widgets by LIST.
func exactCounts(t *testing.T, cp *controlplane.ControlPlane) int {
	t.Helper()
	api := fixture.NewAPI(t, cp.Config())
	ns := api.Namespace()
	widgets := fixture.NewWidgets()
	api.As("setup").Create(fixture.Deployments(ns), fixture.Deployment("web"))
	e := serve(t, cp.Kubeconfig)
	states := e.states()
	fixture.Equal(t, "states of pods, nodes, secrets and events", []string{"watching", "watching", "", ""},
		[]string{states["pods"], states["nodes"], states["secrets"], states["events"]})

	api.Install(widgets, "v1", "v2")
	e.awaitWatching(widgets)
	api.As("setup").Create(widgets.In("v1", ns), widgets.Manifest("v1", "web"))
	want := counts{}
	churn(api, "deployments", fixture.Deployments(ns)+"/web", want)
	churn(api, "widgets", widgets.In("v1", ns)+"/web", want)
	api.Delete(fixture.Deployments(ns) + "/web")
	api.Delete(widgets.In("v1", ns) + "/web")

	e.awaitSum("churn_objects_deleted_total", daemon.Labels{"namespace": ns}, 2)
	fixture.Equal(t, "writes", want, e.writes(ns))
	fixture.Equal(t, "creations, the first list being none", 1, e.sum("churn_objects_created_total", daemon.Labels{"namespace": ns}))
	fixture.Equal(t, "gaps", 0, e.sum("churn_exporter_gaps_total", daemon.Labels{"group": "apps"}))

	client, err := rest.HTTPClientFor(cp.Config())
	fixture.Must(t, err)
	server, err := daemon.Scrape(t.Context(), client, cp.URL()+"/metrics")
	fixture.Must(t, err)
	return int(server.Sum("apiserver_request_total", daemon.Labels{"group": widgets.Group, "verb": "LIST", "scope": "cluster", "code": "200"}))
}

func TestNamespacedRole(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	ns := api.Namespace()
	other := api.Namespace()
	mine := api.ConfigMap(ns, "a")
	foreign := api.ConfigMap(other, "a")
	api.Grant(ns, "sidecar", "configmaps")
	config, err := cp.ServiceAccountConfig(t.Context(), ns, "sidecar")
	fixture.Must(t, err)
	fixture.NewAPI(t, config).AwaitStatus(fixture.ConfigMaps(ns), http.StatusOK)
	kubeconfig, err := cp.WriteKubeconfig(config)
	fixture.Must(t, err)

	e := serve(t, kubeconfig, "--namespaces", ns)
	for i := range 5 {
		api.As("operator").Patch(foreign, `{"data":{"n":"v%d"}}`, i)
		api.As("operator").Patch(mine, `{"data":{"n":"v%d"}}`, i)
	}

	e.awaitWrites(ns, counts{"configmaps operator real/change": 5})
	fixture.Equal(t, "writes in all", 5, e.sum("churn_writes_total", nil))
	states := e.states()
	fixture.Equal(t, "states of configmaps, pods and nodes", []string{"watching", "forbidden", ""}, []string{states["configmaps"], states["pods"], states["nodes"]})
	fixture.Await(t, "a warning", true, func() bool { return strings.Contains(e.Logs(), "forbidden") })
	if lines := strings.Count(e.Logs(), "\n"); lines > len(states)/2 {
		t.Errorf("%d resources gave %d lines of log:\n%s", len(states), lines, e.Logs())
	}
}

func TestFilters(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	watched := api.Namespace()
	byName := api.Namespace()
	byGlob := api.Namespace()
	e := serve(t, cp.Kubeconfig, "--resources", "cm,*.apps,Service", "--exclude-resources", "*sets.apps,controllerrevisions",
		"--exclude-namespaces", byName+","+byGlob[:len(byGlob)-1]+"*")
	fixture.Equal(t, "resources", map[string]string{"configmaps": "watching", "deployments": "watching", "services": "watching"}, e.states())

	for _, ns := range []string{byName, byGlob, watched} {
		api.As("operator").Patch(api.ConfigMap(ns, "a"), `{"data":{"n":"1"}}`)
	}
	e.awaitWrites(watched, counts{"configmaps operator real/change": 1})
	for _, ns := range []string{byName, byGlob} {
		fixture.Equal(t, "writes in an excluded namespace", counts{}, e.writes(ns))
		fixture.Equal(t, "creations in an excluded namespace", 0, e.sum("churn_objects_created_total", daemon.Labels{"namespace": ns}))
	}
}

func TestSecretsAreHashed(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	ns := api.Namespace()
	secrets := "/api/v1/namespaces/" + ns + "/secrets"
	passwords := []string{"listed-password", "watched-password", "rotated-password"}
	const values = `"annotations":{"copy":%[1]q}},"stringData":{"key":%[1]q}}`
	api.Create(secrets, fmt.Sprintf(`{"metadata":{"name":"db",`+values, passwords[0]))
	e := serve(t, cp.Kubeconfig, "--namespaces", ns, "--resources", "secrets", "--show-values", "--log.level", "debug")

	for _, password := range passwords[1:] {
		api.As("rotator").Patch(secrets+"/db", `{"metadata":{`+values, password)
	}
	api.As("labeller").Patch(secrets+"/db", `{"metadata":{"labels":{"a":"b"}}}`) // equal values hash alike

	e.awaitWrites(ns, counts{"secrets rotator real/change": 2, "secrets labeller metadata-only/change": 1})
	reply, err := process.Get(t.Context(), http.DefaultClient, e.UIURL+"/api/v1/writes")
	fixture.Must(t, err)
	if !strings.Contains(string(reply), "data.key") {
		t.Errorf("the changed key is not shown: %s", reply)
	}
	for _, password := range passwords {
		for _, spelling := range []string{password, base64.StdEncoding.EncodeToString([]byte(password))} {
			if strings.Contains(string(reply)+e.Logs(), spelling) {
				t.Errorf("%s is in the API's reply or the log", spelling)
			}
		}
	}
}
