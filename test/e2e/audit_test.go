package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/test/controlplane"
	"churn-exporter/test/fixture"
)

const auditPolicy = `
apiVersion: audit.k8s.io/v1
kind: Policy
rules:
  - {level: RequestResponse, namespaces: [bodies], resources: [{resources: [configmaps]}]}
  - {level: RequestResponse, namespaces: [pods], resources: [{resources: [pods, pods/*]}]}
  - {level: Metadata, namespaces: [metadata], resources: [{resources: [configmaps]}]}
`

func TestAnalyzeReadsARealAuditLog(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	policy := filepath.Join(dir, "policy.yaml")
	log := filepath.Join(dir, "audit.log")
	fixture.Must(t, os.WriteFile(policy, []byte(auditPolicy), 0o600))
	cp := controlplane.New(t, controlplane.Options{APIServerFlags: []string{"--audit-policy-file=" + policy, "--audit-log-path=" + log}})
	api := fixture.NewAPI(t, cp.Config())

	outdated := map[string]string{}
	for _, ns := range []string{"bodies", "metadata"} {
		api.Create("/api/v1/namespaces", fmt.Sprintf(`{"metadata":{"name":%q}}`, ns))
		path := api.As("setup").ConfigMap(ns, "a")
		outdated[path] = api.Get(path)
		for i := range 3 {
			api.As("changer").Patch(path, `{"data":{"n":"v%d"}}`, i)
		}
		api.As("labeller").Patch(path, `{"metadata":{"labels":{"a":"b"}}}`)
		stored := api.As("remover").Patch(path, `{"metadata":{"labels":null}}`)
		for range 4 {
			api.As("putter").Put(path, stored)
		}
		for range 2 {
			api.As("patcher").Patch(path, "{}")
			api.As("dry").Put(path+"?dryRun=All", stored)
			api.As("dry").Patch(path+"?dryRun=All", `{"data":{"n":"never"}}`)
		}

		doomed := fixture.ConfigMaps(ns) + "/doomed"
		api.As("setup").Create(fixture.ConfigMaps(ns), `{"metadata":{"name":"doomed","finalizers":["example.com/hold"]}}`)
		api.Delete(doomed)
		api.As("finalizer").Put(doomed, strings.Replace(api.Get(doomed), `"finalizers":["example.com/hold"]`, `"finalizers":[]`, 1))
		api.AwaitStatus(doomed, http.StatusNotFound)
	}
	generated := fixture.ConfigMaps("metadata")
	for range 30 {
		time.Sleep(100 * time.Millisecond)
		// At this level the creation is logged without the name that its deletion has. They must not seem to pile up.
		for range 3 {
			made := api.As("generator").Create(generated, `{"metadata":{"generateName":"run-"}}`)
			api.As("collector").Delete(generated + "/" + gjson.Get(made, "metadata.name").Str)
		}
		for path, body := range outdated {
			if status, reply, err := api.As("latecomer").Try(http.MethodPut, path, fixture.JSON, body); status != http.StatusConflict {
				t.Fatal(status, reply, err)
			}
		}
	}
	scheduleAndStartPod(api)
	cp.KillAPIServer()

	pods := command(t, "analyze", "--output", "json", "--writes", extract(t, log, "pods"))()
	var podWrites []string
	for w := range rawjson.Find(pods.stdout, "writes").Items() {
		for change := range w.Get("changes").Items() {
			podWrites = append(podWrites, w.Get("controller").Text()+" "+change.Get("path").Text())
		}
	}
	// The node, the annotation and PodScheduled come from the binding, and are not the kubelet's changes.
	fixture.Equal(t, "the writes to a Pod", []string{"kubelet status.phase"}, podWrites)

	for ns, want := range map[string]counts{
		"bodies": {
			"changer real/change": 3, "labeller metadata-only/change": 1, "remover metadata-only/change": 1,
			"putter no-op/identical": 4, "patcher no-op/identical": 2,
		},
		// Without bodies, a PUT is known to be dropped only when a later one succeeds on the same version.
		"metadata": {"putter no-op/identical": 3},
	} {
		result := command(t, "analyze", "--config", saved(t, quickFindings), "--output", "json", "--writes", extract(t, log, ns))()
		result.wantCode(t, 1)
		r := result.report(t)
		got := counts{}
		for _, w := range r.Writes {
			if w.Name == "a" || w.Class == "no-op" {
				got[fmt.Sprintf("%s %s/%s", w.Controller, w.Class, w.Cause)]++
			}
		}
		fixture.Equal(t, "writes in "+ns, want, got)
		if len(r.Findings) != 1 || r.Findings[0].Pattern != "rejected-loop" || fmt.Sprint(r.Findings[0].Controllers) != "[latecomer]" {
			t.Errorf("the findings in %s are %+v", ns, r.Findings)
		}
	}
}

// scheduleAndStartPod makes the requests of a scheduler and a kubelet.
func scheduleAndStartPod(api fixture.API) {
	const pods = "/api/v1/namespaces/pods/pods"
	api.Create("/api/v1/namespaces", `{"metadata":{"name":"pods"}}`)
	api.Create("/api/v1/namespaces/pods/serviceaccounts", `{"metadata":{"name":"web"}}`)
	api.Create("/api/v1/nodes", `{"metadata":{"name":"n","labels":{"topology.kubernetes.io/zone":"a"}}}`)
	api.As("setup").Create(pods, `{"metadata":{"name":"p"},"spec":{"serviceAccountName":"web","containers":[{"name":"c","image":"web"}]}}`)
	api.As("scheduler").Create(pods+"/p/binding", `{"metadata":{"name":"p","annotations":{"scheduled-by":"test"}},"target":{"name":"n"}}`)
	api.As("kubelet").Patch(pods+"/p/status", `{"status":{"phase":"Running"}}`)
}

// extract copies one namespace's lines of an audit log to a new file as a log store would: newest first, each after a prefix.
func extract(t *testing.T, log, namespace string) string {
	t.Helper()
	all, err := os.ReadFile(log)
	fixture.Must(t, err)
	var kept []byte
	for _, line := range slices.Backward(slices.Collect(strings.Lines(string(all)))) {
		if gjson.Valid(line) && gjson.Get(line, "objectRef.namespace").Str == namespace {
			kept = append(kept, "node-1 {} "+line...)
		}
	}
	file := filepath.Join(t.TempDir(), namespace+".log")
	fixture.Must(t, os.WriteFile(file, kept, 0o600))
	return file
}
