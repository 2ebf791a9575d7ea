package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"churn-exporter/test/controlplane"
	"churn-exporter/test/daemon"
	"churn-exporter/test/fixture"
)

func TestStrictCheckJudgesAReorderWhateverItsSize(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		entries      int
		withoutPast  bool
		code         int
		class, cause string
	}{
		"a short env is held whole":                   {entries: 5, withoutPast: true, code: 1, class: "no-op", cause: "reorder"},
		"a long env is read back":                     {entries: 90, code: 1, class: "no-op", cause: "reorder"},
		"one that cannot be read back proves nothing": {entries: 90, withoutPast: true, code: 2, class: "real", cause: "uncompared"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cp, api := cluster.Use(t)
			ns := api.Namespace()
			env := make([]string, tc.entries)
			for i := range env {
				env[i] = fmt.Sprintf(`{"name":"SETTING_NUMBER_%d","value":"a value of an ordinary length"}`, i)
			}
			template := func() string {
				return fmt.Sprintf(`{"spec":{"containers":[{"name":"app","image":"app:1","env":[%s]}]},"metadata":{"labels":{"app":"web"}}}`, strings.Join(env, ","))
			}
			deployments := "/apis/apps/v1/namespaces/" + ns + "/deployments"
			api.Create(deployments, fmt.Sprintf(`{"metadata":{"name":"web"},"spec":{"selector":{"matchLabels":{"app":"web"}},"template":%s}}`, template()))

			kubeconfig := cp.Kubeconfig
			if tc.withoutPast {
				kubeconfig = refusingExactLists(t, cp)
			}
			result := checkDuring(t, func() {
				slices.Reverse(env)
				api.As("operator").Patch(deployments+"/web", `{"spec":{"template":%s}}`, template())
			}, "--strict", "--kubeconfig", kubeconfig, "--namespaces", ns, "--resources", "deploy")

			result.wantCode(t, tc.code)
			writes := result.report(t).Writes
			if len(writes) != 1 || writes[0].Class != tc.class || writes[0].Cause != tc.cause {
				t.Errorf("the writes are %+v, want one that is %s/%s", writes, tc.class, tc.cause)
			}
			fixture.Equal(t, "it says inconclusive", tc.code == 2, strings.Contains(result.stderr, "inconclusive: 1 write "))
		})
	}
}

// checkDuring runs check, and calls write once it is watching.
func checkDuring(t *testing.T, write func(), args ...string) outcome {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), daemon.RequireBinary(t), append([]string{"check", "--for", "8s", "--output", "json", "--writes"}, args...)...)
	var stdout strings.Builder
	cmd.Stdout = &stdout
	pipe, err := cmd.StderrPipe()
	fixture.Must(t, err)
	fixture.Must(t, cmd.Start())
	stderr := bufio.NewReader(pipe)
	first, _ := stderr.ReadString('\n')
	if !strings.HasPrefix(first, "Watching") {
		t.Fatalf("check began with %q", first)
	}
	write()
	remainder, _ := io.ReadAll(stderr)
	_ = cmd.Wait() // The caller checks the exit code.
	return outcome{cmd.ProcessState.ExitCode(), stdout.String(), string(remainder)}
}

// refusingExactLists returns a kubeconfig for a proxy that answers as an API server does once etcd has been compacted.
func refusingExactLists(t *testing.T, cp *controlplane.ControlPlane) string {
	t.Helper()
	return proxied(t, cp, func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
		if r.URL.Query().Get("resourceVersionMatch") == "Exact" {
			http.Error(w, "compacted", http.StatusGone)
			return
		}
		forward.ServeHTTP(w, r)
	})
}

// proxied returns a kubeconfig for a proxy in front of the API server, whose requests go to serve.
func proxied(t *testing.T, cp *controlplane.ControlPlane, serve func(w http.ResponseWriter, r *http.Request, forward http.Handler)) string {
	t.Helper()
	target, err := url.Parse(cp.URL())
	fixture.Must(t, err)
	transport, err := rest.TransportFor(cp.Config())
	fixture.Must(t, err)
	forward := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }, Transport: transport, FlushInterval: -1}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { serve(w, r, forward) }))
	t.Cleanup(server.Close)
	kubeconfig, err := cp.WriteKubeconfig(&rest.Config{Host: server.URL})
	fixture.Must(t, err)
	return kubeconfig
}
