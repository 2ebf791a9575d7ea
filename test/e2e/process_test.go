package e2e

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/bcrypt"
	"k8s.io/client-go/rest"

	"churn-exporter/test/controlplane"
	"churn-exporter/test/daemon"
	"churn-exporter/test/fixture"
	"churn-exporter/test/process"
)

func TestSIGTERMIsACleanStop(t *testing.T) {
	t.Parallel()
	cp, _ := cluster.Use(t)
	d := daemon.New(t, daemon.Options{Kubeconfig: cp.Kubeconfig, Admission: true, Args: []string{"--resources", "*.apps"}})
	fixture.Must(t, d.Stop(time.Minute))
	if log := d.Logs(); strings.Contains(log, "canceled") {
		t.Errorf("stopping was logged as a failure:\n%s", log)
	}
}

// nowhere is a kubeconfig for a loopback port that nothing listens on.
func nowhere(t *testing.T) (kubeconfig, address string) {
	t.Helper()
	address, err := process.FreeAddress()
	fixture.Must(t, err)
	kubeconfig, err = controlplane.WriteKubeconfig(t.TempDir(), &rest.Config{Host: "https://" + address, BearerToken: "none"})
	fixture.Must(t, err)
	return kubeconfig, address
}

func TestUnreachableClusterIsAliveButNotReady(t *testing.T) {
	t.Parallel()
	kubeconfig, _ := nowhere(t)
	d := daemon.New(t, daemon.Options{Kubeconfig: kubeconfig, NoWait: true})
	fixture.Await(t, "the cause in the log", true, func() bool { return strings.Contains(d.Logs(), "connection refused") })
	web := fixture.NewAPI(t, &rest.Config{Host: d.WebURL})
	web.AwaitStatus("/healthz", http.StatusOK)
	web.AwaitStatus("/readyz", http.StatusServiceUnavailable)
	fixture.Must(t, d.Stop(time.Minute))
}

func TestProbesNeedNoPassword(t *testing.T) {
	t.Parallel()
	cp, _ := cluster.Use(t)
	hash, err := bcrypt.GenerateFromPassword([]byte("open sesame"), bcrypt.MinCost)
	fixture.Must(t, err)
	file := filepath.Join(t.TempDir(), "web.yaml")
	fixture.Must(t, os.WriteFile(file, fmt.Appendf(nil, "basic_auth_users: {prometheus: %q}", hash), 0o600))
	e := serve(t, cp.Kubeconfig, "--resources", "cm", "--web.config.file", file)

	anonymous := fixture.NewAPI(t, &rest.Config{Host: e.WebURL})
	anonymous.AwaitStatus("/healthz", http.StatusOK)
	anonymous.AwaitStatus("/readyz", http.StatusOK)
	anonymous.AwaitStatus("/metrics", http.StatusUnauthorized)
	metrics := fixture.NewAPI(t, &rest.Config{Host: e.WebURL, Username: "prometheus", Password: "open sesame"}).Get("/metrics")
	if !strings.Contains(metrics, "churn_exporter_resource_state") {
		t.Errorf("with the password, /metrics gave:\n%s", metrics)
	}
}

// A Pod's credentials have a fixed path, so the daemon gets a mount namespace of its own.
func TestInClusterConfig(t *testing.T) {
	t.Parallel()
	inPod := func(args ...string) *exec.Cmd {
		const script = `dir=/var/run/secrets/kubernetes.io/serviceaccount; mount -t tmpfs none /var/run && mkdir -p $dir && cp -r "$0"/. $dir && exec "$@"`
		return exec.Command("unshare", append([]string{"--map-root-user", "--mount", "sh", "-c", script}, args...)...)
	}
	mounted := t.TempDir()
	if out, err := inPod(mounted, "true").CombinedOutput(); err != nil {
		t.Skipf("this machine gives no private mount namespace: %v: %s", err, out)
	}
	cp, api := cluster.Use(t)
	ns := api.Namespace()
	path := api.ConfigMap(ns, "a")
	api.Grant(ns, "exporter", "configmaps")
	token, err := cp.Token(t.Context(), ns, "exporter")
	fixture.Must(t, err)
	fixture.Must(t, os.WriteFile(filepath.Join(mounted, "token"), []byte(token), 0o600))
	fixture.Must(t, os.WriteFile(filepath.Join(mounted, "ca.crt"), cp.ServingCertificate().PEM, 0o600))
	host, port, err := net.SplitHostPort(strings.TrimPrefix(cp.URL(), "https://"))
	fixture.Must(t, err)
	binary := daemon.RequireBinary(t)
	web, err := process.FreeAddress()
	fixture.Must(t, err)
	ui, err := process.FreeAddress()
	fixture.Must(t, err)

	cmd := inPod(mounted, binary, "--namespaces", ns, "--resources", "cm", "--web.listen-address", web, "--ui.listen-address", ui)
	// An empty home and no KUBECONFIG: the developer's own cluster is out of reach.
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "KUBERNETES_SERVICE_HOST=" + host, "KUBERNETES_SERVICE_PORT=" + port}
	running, err := process.Start(cmd, filepath.Join(t.TempDir(), "log"))
	fixture.Must(t, err)
	t.Cleanup(running.Kill)
	e := exporter{&daemon.Daemon{Process: running, WebURL: "http://" + web}, t}
	fixture.Must(t, e.AwaitReady(t.Context()))
	fixture.Await(t, "states", map[string]string{"configmaps": "watching"}, e.states)

	api.As("operator").Patch(path, `{"data":{"n":"1"}}`)
	e.awaitWrites(ns, counts{"configmaps operator real/change": 1})
}
