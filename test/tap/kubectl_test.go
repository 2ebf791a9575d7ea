package tap

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"churn-exporter/test/fixture"
)

const restartOnce = "--restarts=1"

func TestAGetPasses(t *testing.T) {
	t.Parallel()
	got := run(t, 0, restartOnce, "--output=json", "--", "kubectl", "get", "namespace", "default")
	fixture.Equal(t, "afterRestart", []request{}, got.report().AfterRestart)
	contains(t, got.stderr, "default Active")
}

func TestReplacingAnObjectWithItselfFails(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	ns := api.Namespace()
	// Each start must be given the whole of standard input.
	r := start(t, cp.Kubeconfig, restartOnce, "--output=json", "--", "kubectl", "replace", "--validate=false", "-f", "-")
	_, err := io.WriteString(r.stdin, api.Get(api.ConfigMap(ns, "a")))
	fixture.Must(t, err)
	fixture.Equal(t, "afterRestart", []request{{
		Verb: "update", Code: 200, Outcome: "dropped", Resource: "configmaps", Namespace: ns, Name: "a", Count: 1, Class: "no-op", Cause: "identical", Paths: []string{},
	}}, r.wait(1).report().AfterRestart)
}

func TestCreatingWhatExistsFails(t *testing.T) {
	t.Parallel()
	_, api := cluster.Use(t)
	ns := api.Namespace()
	create := []string{"--", "kubectl", "-n", ns, "create", "configmap", "a"}
	// The first time, only the second start is refused.
	for range 2 {
		got := run(t, 1, append([]string{restartOnce, "--output=json"}, create...)...)
		fixture.Equal(t, "afterRestart", []request{{Verb: "create", Code: 409, Outcome: "refused", Reason: "AlreadyExists", Resource: "configmaps", Namespace: ns, Name: "a", Count: 1}}, got.report().AfterRestart)
	}
	contains(t, run(t, 2, create...).stderr, "kubectl failed", "create of configmaps, was answered 409")
}

func TestTheOtherFormatsNameTheWrite(t *testing.T) {
	t.Parallel()
	_, api := cluster.Use(t)
	ns := api.Namespace()
	api.ConfigMap(ns, "a")
	for format, want := range map[string]string{
		"table":    "1 patch configmaps " + ns + "/a 200 stored, metadata-only/change: metadata.labels.pid",
		"markdown": "| 1 | patch | configmaps | " + ns + "/a | 200 stored, metadata-only/change: `metadata.labels.pid` |",
	} {
		got := run(t, 1, restartOnce, "--output", format, "--", "sh", "-c", "kubectl -n "+ns+" label --overwrite configmap a pid=p$$")
		contains(t, got.stdout, want, "1 write after a restart.")
	}
}

func TestStrictFailsOnOneWastedWrite(t *testing.T) {
	t.Parallel()
	_, api := cluster.Use(t)
	ns := api.Namespace()
	api.ConfigMap(ns, "a")
	patch := []string{"--output=json", "--", "kubectl", "-n", ns, "patch", "configmap", "a", "-p", `{"data":{"n":"1"}}`}
	strict := append([]string{"--strict"}, patch...)
	fixture.Equal(t, "wasted, of a change", []request{}, run(t, 0, strict...).report().Wasted)
	run(t, 0, patch...)
	fixture.Equal(t, "wasted", map[string]int{"patch configmaps 200 dropped no-op/identical": 1}, counted(run(t, 1, strict...).report().Wasted))
}

func TestExecCredentialsAndTheContextAreKept(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	ns := api.Namespace()
	folder := t.TempDir()
	api.ConfigMap(ns, "in-the-contexts-namespace")
	write := func(name, text string) string {
		fixture.Must(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
		return filepath.Join(folder, name)
	}
	credential := write("credential", `{"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential","status":{"token":"`+cp.Config().BearerToken+`"}}`)
	kubeconfig := write("kubeconfig", `
clusters: [{name: c, cluster: {server: "`+cp.URL()+`", certificate-authority: "`+cp.ServingCertificate().CertFile+`"}}]
users: [{name: u, user: {exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never, command: cat, args: ["`+credential+`"]}}}]
contexts: [{name: staging, context: {cluster: c, user: u, namespace: `+ns+`}}]`)
	got := start(t, kubeconfig, "--context=staging", "--", "kubectl", "--context=staging", "get", "configmaps").wait(0)
	contains(t, got.stderr, "in-the-contexts-namespace")
}
