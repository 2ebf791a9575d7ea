package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"churn-exporter/test/controlplane"
	"churn-exporter/test/daemon"
	"churn-exporter/test/fixture"
)

const (
	// onlyUnchanged is the match condition that the webhook is meant to have.
	onlyUnchanged = "!request.dryRun && object == oldObject"
	// everything leaves all filtering to the daemon.
	everything = "true"

	webhooks = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations"
)

// hooked is a daemon that reviews the updates of one namespace.
type hooked struct {
	exporter
	api       fixture.API
	namespace string
	// quiet is an object that never changes.
	quiet string
}

func serveAdmission(t *testing.T, cp *controlplane.ControlPlane, condition string, resources ...string) hooked {
	t.Helper()
	api := fixture.NewAPI(t, cp.Config())
	ns := api.Namespace()
	h := hooked{api: api, namespace: ns, quiet: api.ConfigMap(ns, "quiet")}
	h.exporter = exporter{daemon.New(t, daemon.Options{
		Kubeconfig: cp.Kubeconfig, Admission: true,
		Args: []string{"--namespaces", ns, "--resources", strings.Join(append(resources, "configmaps"), ",")},
	}), t}
	h.register(ns, h.AdmissionURL, h.AdmissionCert.PEM, condition)
	fixture.Await(t, "the first review", true, func() bool {
		api.As(marker).Patch(h.quiet, "{}")
		return h.sum("churn_writes_total", daemon.Labels{"controller": marker}) > 0
	})
	return h
}

// register adds a webhook for the namespace's updates, until the test ends.
func (h hooked) register(name, url string, ca []byte, condition string) {
	h.t.Helper()
	// The long timeout keeps a busy machine from losing reviews.
	h.api.Create(webhooks, fmt.Sprintf(`{"metadata":{"name":%q},"webhooks":[{"name":"churn.example.com",
		"admissionReviewVersions":["v1"],"sideEffects":"None","failurePolicy":"Ignore","timeoutSeconds":20,
		"clientConfig":{"url":%q,"caBundle":%q},
		"namespaceSelector":{"matchLabels":{"kubernetes.io/metadata.name":%q}},
		"rules":[{"operations":["UPDATE"],"apiGroups":["*"],"apiVersions":["*"],"resources":["*/*"],"scope":"Namespaced"}],
		"matchConditions":[{"name":"wanted","expression":%q}]}]}`, name, url, base64.StdEncoding.EncodeToString(ca), h.namespace, condition))
	h.t.Cleanup(func() { h.api.Delete(webhooks + "/" + name) })
}

// flush returns once the reviews so far have had their time to be counted: it waits
// for a later one, of the kind that settles slowest.
func (h hooked) flush() {
	h.t.Helper()
	name := fixture.Unique(marker)
	h.api.As(marker).Apply(fixture.Deployments(h.namespace)+"/"+name, fixture.Deployment(name))
	match := daemon.Labels{"controller": marker, "resource": "deployments", "cause": "identical"}
	before := h.sum("churn_writes_total", match)
	h.api.As(marker).Patch(fixture.Deployments(h.namespace)+"/"+name+"/scale", "{}")
	h.awaitSum("churn_writes_total", match, before+1)
}

func TestDroppedWritesAreCountedExactly(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	widgets := fixture.NewWidgets()
	api.Install(widgets, "v1", "v2") // v2 is watched, and v1 written
	h := serveAdmission(t, cp, onlyUnchanged, "deployments", widgets.Name())
	h.awaitWatching(widgets)
	account, err := cp.ServiceAccountConfig(t.Context(), h.namespace, "operator")
	fixture.Must(t, err)
	api.Create("/apis/rbac.authorization.k8s.io/v1/namespaces/"+h.namespace+"/rolebindings", fmt.Sprintf(`{"metadata":{"name":"operator"},
		"roleRef":{"kind":"ClusterRole","name":"cluster-admin"},"subjects":[{"kind":"ServiceAccount","name":"operator","namespace":%q}]}`, h.namespace))
	operator := fixture.NewAPI(t, account)
	operator.AwaitStatus(h.quiet, http.StatusOK)

	want := counts{}
	for resource, o := range map[string]struct{ collection, manifest string }{
		"deployments": {fixture.Deployments(h.namespace), fixture.Deployment("web")},
		"widgets":     {widgets.In("v1", h.namespace), widgets.Manifest("v1", "web")},
	} {
		path := o.collection + "/web"
		stored := api.As("applier").Apply(path, o.manifest)
		version := gjson.Get(stored, "metadata.resourceVersion").Str
		undefaulted := strings.Replace(o.manifest, `"metadata":{`, fmt.Sprintf(`"metadata":{"resourceVersion":%q,`, version), 1)
		for writer, send := range map[string]func(fixture.API){
			"putter":                          func(as fixture.API) { as.Put(path, stored) },
			"undefaulted":                     func(as fixture.API) { as.Put(path, undefaulted) },
			"patcher":                         func(as fixture.API) { as.Patch(path, "{}") },
			"applier":                         func(as fixture.API) { as.Apply(path, o.manifest) },
			"status-putter":                   func(as fixture.API) { as.Put(path+"/status", stored) },
			"status-patcher":                  func(as fixture.API) { as.Patch(path+"/status", "{}") },
			"scale-putter":                    func(as fixture.API) { as.Put(path+"/scale", api.Get(path+"/scale")) },
			"scale-patcher":                   func(as fixture.API) { as.Patch(path+"/scale", `{"spec":{"replicas":1}}`) },
			"_user":                           func(fixture.API) { api.Put(path, stored) },
			"sa:" + h.namespace + "/operator": func(fixture.API) { operator.Put(path, stored) },
		} {
			times := 3 + len(writer)%5
			for range times {
				send(api.As(writer))
			}
			want[resource+" "+writer+" no-op/identical"] = times
		}
		fixture.Equal(t, "the version after so many no-ops", version, gjson.Get(api.Get(path), "metadata.resourceVersion").Str)
	}

	h.awaitWrites(h.namespace, want)
	h.flush()
	fixture.Equal(t, "writes", want, h.writes(h.namespace))
	fixture.Equal(t, "admission as a source", 1, h.sum("churn_exporter_source_enabled", daemon.Labels{"source": "admission"}))
}

func TestDroppedWritesAreNeverOvercounted(t *testing.T) {
	t.Parallel()
	for name, condition := range map[string]string{"only unchanged": onlyUnchanged, "everything": everything} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			neverOvercounted(t, condition)
		})
	}
}

func neverOvercounted(t *testing.T, condition string) {
	t.Helper()
	cp, api := cluster.Use(t)
	h := serveAdmission(t, cp, condition, "deployments")
	counted := func(controller string, match daemon.Labels) int {
		match["controller"] = controller
		return h.sum("churn_writes_total", match)
	}

	t.Log("dry runs")
	for range 10 {
		api.As("dry").Patch(h.quiet+"?dryRun=All", "{}")
		api.As("dry").Patch(h.quiet+"?dryRun=All", `{"data":{"n":"1"}}`)
	}

	t.Log("an unchanged Scale that is stored all the same, as it reshuffles the Deployment's managedFields")
	created := api.As("setup").Create(fixture.Deployments(h.namespace), fixture.Deployment("web"))
	scaled := api.As("scaler").Patch(fixture.Deployments(h.namespace)+"/web/scale", "{}")
	scaleWasDropped := gjson.Get(created, "metadata.resourceVersion").Str == gjson.Get(scaled, "metadata.resourceVersion").Str

	t.Log("A, B, A, B: on a stale copy, each looks like a no-op")
	flipped := api.ConfigMap(h.namespace, "flipped")
	for i := range 400 {
		api.As("flipper").Patch(flipped, `{"data":{"n":"%c"}}`, 'A'+i%2)
	}

	t.Log("eight contenders")
	contested := api.ConfigMap(h.namespace, "contested")
	var (
		mu        sync.Mutex
		successes int
		versions  = map[string]bool{}
	)
	const rounds = 3
	for range rounds {
		var writers sync.WaitGroup
		for range 8 {
			writers.Go(func() {
				for range 12 {
					status, reply, err := api.As("contender").Try(http.MethodPatch, contested, fixture.MergePatch, fmt.Sprintf(`{"data":{"n":"%c"}}`, 'A'+rand.IntN(2)))
					mu.Lock()
					if err == nil && status == http.StatusOK {
						successes++
						versions[gjson.Get(reply, "metadata.resourceVersion").Str] = true
					}
					mu.Unlock()
				}
			})
		}
		writers.Wait()
		// A no-op that a lull follows must be counted, whatever came before, unless it is taken for a retry.
		for range 2 {
			api.As("contender").Patch(contested, "{}")
			successes++
		}
		h.flush()
	}

	h.awaitSum("churn_writes_total", daemon.Labels{"controller": "flipper", "class": "real"}, 400)
	h.awaitSum("churn_writes_total", daemon.Labels{"controller": "contender", "class": "real"}, len(versions))
	fixture.Equal(t, "the Scale is counted as dropped", scaleWasDropped, counted("scaler", daemon.Labels{"cause": "identical"}) > 0)
	fixture.Equal(t, "dry runs counted", 0, counted("dry", daemon.Labels{}))
	fixture.Equal(t, "no-ops among A, B, A, B", 0, counted("flipper", daemon.Labels{"class": "no-op"}))
	got := counted("contender", daemon.Labels{"cause": "identical"})
	truth := successes - len(versions)
	t.Logf("%d of the contenders' %d dropped writes were counted", got, truth)
	if got > truth || got < rounds {
		t.Errorf("counted %d dropped writes, and there were %d", got, truth)
	}
}

func TestWritesSucceedWithoutTheExporter(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	h := serveAdmission(t, cp, everything, "deployments")
	status, reply, err := api.Try(http.MethodPatch, webhooks+"/"+h.namespace, "application/json-patch+json", `[{"op":"replace","path":"/webhooks/0/timeoutSeconds","value":1}]`)
	if err != nil || status != http.StatusOK {
		t.Fatal(status, reply, err)
	}
	path := api.ConfigMap(h.namespace, "a")
	writeTwice := func(value string) {
		for range 2 { // a real write, then a no-op
			fixture.Equal(t, "stored value", value, gjson.Get(api.As("operator").Patch(path, `{"data":{"n":%q}}`, value), "data.n").Str)
		}
	}

	fixture.Must(t, h.Signal(syscall.SIGSTOP))
	writeTwice("hung")
	fixture.Must(t, h.Signal(syscall.SIGCONT))
	h.awaitSum("churn_writes_total", daemon.Labels{"controller": "operator", "class": "real"}, 1)
	if dropped := h.sum("churn_writes_total", daemon.Labels{"controller": "operator", "cause": "identical"}); dropped > 1 {
		t.Errorf("one no-op was counted %d times", dropped)
	}

	h.Kill()
	writeTwice("stopped")
}

func TestRealWritesAreNotSentToAHungExporter(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	h := serveAdmission(t, cp, onlyUnchanged, "deployments")
	// With Fail, a write that is sent to the exporter is refused.
	status, reply, err := api.Try(http.MethodPatch, webhooks+"/"+h.namespace, "application/json-patch+json",
		`[{"op":"replace","path":"/webhooks/0/timeoutSeconds","value":1},{"op":"replace","path":"/webhooks/0/failurePolicy","value":"Fail"}]`)
	if err != nil || status != http.StatusOK {
		t.Fatal(status, reply, err)
	}
	path := api.ConfigMap(h.namespace, "a")

	fixture.Must(t, h.Signal(syscall.SIGSTOP))
	defer func() { fixture.Must(t, h.Signal(syscall.SIGCONT)) }()
	fixture.Await(t, "a no-op that is refused for want of an answer", true, func() bool {
		_, reply, _ := api.Try(http.MethodPatch, h.quiet, fixture.MergePatch, "{}") // an error gives no reply
		return strings.Contains(reply, "failed calling webhook")
	})
	for i := range 20 {
		value := fmt.Sprint(i + 1)
		fixture.Equal(t, "stored value", value, gjson.Get(api.As("operator").Patch(path, `{"data":{"n":%q}}`, value), "data.n").Str)
	}
}

func TestWriterOfARemovalIsNamed(t *testing.T) {
	t.Parallel()
	cp := controlplane.New(t, controlplane.Options{ControllerManager: true})
	h := serveAdmission(t, cp, everything, "deployments")
	path := fixture.Deployments(h.namespace) + "/web"
	h.api.As("setup").Create(fixture.Deployments(h.namespace), fixture.Deployment("web"))

	const revision = "deployment.kubernetes.io/revision"
	for range 3 {
		fixture.Await(t, "the revision annotation", true, func() bool {
			return gjson.Get(h.api.Get(path), "metadata.annotations."+gjson.Escape(revision)).Exists()
		})
		h.api.As("careless-operator").Patch(path, `{"metadata":{"annotations":{%q:null}}}`, revision)
	}

	h.awaitSum("churn_writes_total", daemon.Labels{"controller": "careless-operator", "class": "metadata-only"}, 3)
	writes, err := daemon.Items[write](t.Context(), h.Daemon, "writes?controller=careless-operator")
	fixture.Must(t, err)
	fixture.Equal(t, "writes in the API", 3, len(writes))
	for _, w := range writes {
		if w.Evidence != "request" || w.User != "admin" || len(w.Changes) != 1 || !strings.Contains(w.Changes[0].Path, "metadata.annotations") {
			t.Errorf("the removal is reported as %+v", w)
		}
	}
}

func TestRequestsNameWritersThatLeaveNoTrace(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	widgets := fixture.NewWidgets()
	api.Install(widgets, "v1", "v2")
	h := serveAdmission(t, cp, everything, "deployments", widgets.Name())
	h.awaitWatching(widgets)
	api.As("setup").Create(fixture.Deployments(h.namespace), fixture.Deployment("web"))
	want := counts{}
	paths := map[string]string{"deployments": fixture.Deployments(h.namespace) + "/web"}
	for _, version := range []string{"v1", "v2"} { // only one of them is the watched one
		api.As("setup").Create(widgets.In(version, h.namespace), widgets.Manifest(version, version))
		paths["widgets "+version] = widgets.In(version, h.namespace) + "/" + version
	}
	for key, path := range paths {
		resource, _, _ := strings.Cut(key, " ")
		api.As(marker).Patch(path, `{"metadata":{"labels":{"a":"b"}}}`)
		api.As("remover").Patch(path, `{"metadata":{"labels":null}}`)
		api.As("autoscaler").Patch(path+"/scale", `{"spec":{"replicas":4}}`)
		want[resource+" remover metadata-only/change"]++
		want[resource+" autoscaler real/change"]++
	}

	// Eight remove one label each, at once. All are reviewed on the same version, and retried.
	contested := api.ConfigMap(h.namespace, "contested")
	api.As(marker).Patch(contested, `{"metadata":{"labels":{"keep":"","l0":"","l1":"","l2":"","l3":"","l4":"","l5":"","l6":"","l7":""}}}`)
	var writers sync.WaitGroup
	for i := range 8 {
		label := fmt.Sprint("l", i)
		want["configmaps "+label+" metadata-only/change"] = 1
		writers.Go(func() {
			if status, reply, err := api.As(label).Try(http.MethodPatch, contested, fixture.MergePatch, `{"metadata":{"labels":{"`+label+`":null}}}`); status != http.StatusOK {
				t.Error(status, reply, err)
			}
		})
	}
	writers.Wait()

	h.awaitWrites(h.namespace, want)
	writes, err := daemon.Items[write](t.Context(), h.Daemon, "writes?namespace="+h.namespace)
	fixture.Must(t, err)
	checked := 0
	for _, w := range writes {
		if w.Controller == marker {
			continue
		}
		checked++
		if w.Evidence != "request" || (w.Name == "contested" && w.Changes[0].Path != "metadata.labels."+w.Controller) {
			t.Errorf("a write is reported as %+v", w)
		}
	}
	fixture.Equal(t, "writes in the API", 14, checked)
}

func TestAdmissionCertificates(t *testing.T) {
	t.Parallel()
	kubeconfig, _ := nowhere(t)
	caller, err := controlplane.NewCertificate(t.TempDir(), "caller")
	fixture.Must(t, err)
	pair, err := tls.LoadX509KeyPair(caller.CertFile, caller.KeyFile)
	fixture.Must(t, err)
	d := daemon.New(t, daemon.Options{Kubeconfig: kubeconfig, Admission: true, NoWait: true, Args: []string{"--admission.client-ca-file", caller.CertFile}})
	review := func(serverCA []byte, certificates ...tls.Certificate) error {
		config := &tls.Config{RootCAs: x509.NewCertPool(), Certificates: certificates, MinVersion: tls.VersionTLS12}
		config.RootCAs.AppendCertsFromPEM(serverCA)
		client := http.Client{Transport: &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}, Timeout: time.Minute}
		resp, err := client.Post(d.AdmissionURL, fixture.JSON, strings.NewReader(`{"request":{"uid":"1","operation":"CREATE"}}`))
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		if resp.StatusCode != http.StatusOK {
			return fmt.Errorf("status %s", resp.Status)
		}
		return nil
	}

	fixture.Eventually(t, func() error { return review(d.AdmissionCert.PEM, pair) })
	if review(d.AdmissionCert.PEM) == nil {
		t.Error("a caller without a certificate was served")
	}

	fixture.Must(t, os.WriteFile(d.AdmissionCert.KeyFile, []byte("half written"), 0o600))
	fixture.Await(t, "a warning", true, func() bool {
		fixture.Must(t, review(d.AdmissionCert.PEM, pair))
		return strings.Contains(d.Logs(), "keeping the last good")
	})

	renewed, err := controlplane.NewCertificate(filepath.Dir(d.AdmissionCert.CertFile), "admission")
	fixture.Must(t, err)
	fixture.Eventually(t, func() error { return review(renewed.PEM, pair) })
}
