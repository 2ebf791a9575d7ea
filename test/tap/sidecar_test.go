package tap

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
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

// sidecar is a daemon with the tap. Its token is in a file, as a Pod's is.
type sidecar struct {
	*daemon.Daemon
	t       *testing.T
	options daemon.Options
	out     string
}

func newSidecar(t *testing.T, options daemon.Options) *sidecar {
	t.Helper()
	cp, _ := cluster.Use(t)
	return newSidecarOn(t, cp, options)
}

func newSidecarOn(t *testing.T, cp *controlplane.ControlPlane, options daemon.Options) *sidecar {
	t.Helper()
	folder := t.TempDir()
	config := cp.TokenConfig("")
	config.BearerTokenFile = filepath.Join(folder, "token")
	fixture.Must(t, os.WriteFile(config.BearerTokenFile, []byte(cp.Config().BearerToken), 0o600))
	address, err := process.FreeAddress()
	fixture.Must(t, err)
	s := &sidecar{t: t, options: options, out: filepath.Join(folder, "kubeconfig")}
	s.options.Kubeconfig, err = controlplane.WriteKubeconfig(folder, config)
	fixture.Must(t, err)
	s.options.Args = slices.Concat(options.Args, []string{"--tap.listen-address=" + address, "--tap.kubeconfig-out=" + s.out, "--log.level=debug"})
	s.Daemon = daemon.New(t, s.options)
	return s
}

func (s *sidecar) config() *rest.Config {
	config, err := clientcmd.BuildConfigFromFlags("", s.out)
	fixture.Must(s.t, err)
	config.UserAgent = "operator/1"
	return config
}

// sums adds up a metric's series by the values of some labels.
func (s *sidecar) sums(metric string, match daemon.Labels, by ...string) map[string]int {
	metrics, err := s.Metrics(s.t.Context())
	fixture.Must(s.t, err)
	sums := map[string]int{}
	for _, series := range metrics.Select(metric, match) {
		var values []string
		for _, label := range by {
			values = append(values, series.Labels[label])
		}
		sums[strings.Join(values, " ")] += int(series.Value)
	}
	return sums
}

func TestTheSidecarAddsNoCredentialsAndOutlivesARestart(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	ns := api.Namespace()
	s := newSidecar(t, daemon.Options{Args: []string{"--namespaces", ns, "--resources=configmaps"}})
	config := s.config()
	powerless, err := cp.Token(t.Context(), ns, "powerless")
	fixture.Must(t, err)
	for token, want := range map[string]int{"": http.StatusForbidden, "wrong": http.StatusUnauthorized, powerless: http.StatusForbidden} {
		other := rest.AnonymousClientConfig(config)
		other.BearerToken = token
		status, _, err := fixture.NewAPI(t, other).Try(http.MethodGet, fixture.ConfigMaps(ns), fixture.JSON, "")
		fixture.Must(t, err)
		fixture.Equal(t, "status", want, status)
	}
	operator := fixture.NewAPI(t, config)
	operator.Get(fixture.ConfigMaps(ns))
	written, err := os.ReadFile(s.out)
	fixture.Must(t, err)
	all := string(written) + s.Logs()
	if strings.Contains(all, cp.Config().BearerToken) || strings.Contains(all, powerless) {
		t.Errorf("a token is in the kubeconfig or the log:\n%s", all)
	}

	// The operator has read the certificate once, and must go on trusting it.
	fixture.Must(t, s.Stop(time.Minute))
	daemon.New(t, s.options)
	operator.Get(fixture.ConfigMaps(ns))
}

func TestNoWriteCountsTwice(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	ns := api.Namespace()
	widgets := fixture.NewWidgets()
	api.Install(widgets, "v1")
	s := newSidecar(t, daemon.Options{Admission: true, Args: []string{"--namespaces", ns, "--resources", widgets.Name()}})
	fixture.Must(t, s.RegisterWebhook(t.Context(), cp, schema.GroupResource{Group: widgets.Group, Resource: "widgets"}))
	t.Cleanup(func() { fixture.Must(t, daemon.RemoveWebhook(context.Background(), cp)) })
	collection := widgets.In("v1", ns)
	inNamespace := daemon.Labels{"namespace": ns}
	api.Create(collection, widgets.Manifest("v1", "probe"))
	awaitAdmission := func(marker string) {
		fixture.Eventually(t, func() error {
			api.As(marker).Patch(collection+"/probe", "{}")
			if s.sums("churn_writes_total", inNamespace, "controller")[marker] == 0 {
				return fmt.Errorf("admission has not counted %s", marker)
			}
			return nil
		})
	}
	awaitAdmission("marker-before")

	// The informers and admission see the Widget too. Only the tap sees the ConfigMap.
	operator := fixture.NewAPI(t, s.config())
	operator.Create(collection, widgets.Manifest("v1", "a"))
	const rounds = 5
	for _, path := range []string{collection + "/a", operator.ConfigMap(ns, "a")} {
		for n := range rounds {
			operator.Patch(path, `{"data":{"extra":"%d"}}`, n)
			// A removal leaves no trace in managedFields.
			operator.Patch(path, `{"data":{"extra":null}}`)
		}
		api.As("neighbour").Patch(path, `{"data":{"theirs":"1"}}`)
		for range rounds {
			operator.Put(path, operator.Get(path))
		}
	}
	fixture.Eventually(t, func() error {
		if n := s.sums("churn_writes_total", daemon.Labels{"controller": "operator"}, "cause")["identical"]; n < 2*rounds {
			return fmt.Errorf("%d dropped writes", n)
		}
		return nil
	})
	// Admission confirms in order, so it has now dealt with all of those writes.
	awaitAdmission("marker-after")
	operator.Delete(collection + "/a")
	operator.Delete(fixture.ConfigMaps(ns) + "/a")
	fixture.Await(t, "deletions", map[string]int{"widgets": 1, "configmaps": 1}, func() map[string]int { return s.sums("churn_objects_deleted_total", inNamespace, "resource") })

	writes := s.sums("churn_writes_total", inNamespace, "resource", "controller", "cause")
	delete(writes, "widgets marker-before identical")
	delete(writes, "widgets marker-after identical")
	fixture.Equal(t, "writes", map[string]int{
		"widgets operator change": 2 * rounds, "widgets operator identical": rounds, "widgets neighbour change": 1,
		"configmaps operator change": 2 * rounds, "configmaps operator identical": rounds,
	}, writes)
	fixture.Equal(t, "creations", map[string]int{"widgets": 2, "configmaps": 1}, s.sums("churn_objects_created_total", inNamespace, "resource"))
	fixture.Equal(t, "requests", map[string]int{
		"create 201 stored": 1, "patch 200 stored": 2 * rounds, "get 200 read": rounds, "update 200 dropped": rounds, "delete 200 stored": 1,
	}, s.sums("churn_requests_total", daemon.Labels{"resource": "widgets"}, "verb", "code", "outcome"))
}

func TestCheckStrictFailsOnOneWastedWrite(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	for layout, code := range map[string]int{time.RFC3339Nano: 1, "never": 0} {
		t.Run(layout, func(t *testing.T) {
			t.Parallel()
			ns := api.Namespace()
			path := api.ConfigMap(ns, "a")
			api.Patch(path, `{"data":{"synced":"2026-03-01T10:00:00Z"}}`)
			r := startCommand(t, "check", "--kubeconfig", cp.Kubeconfig, "--strict", "--for=10s", "--namespaces", ns, "--resources=configmaps", "--output=json")
			r.awaitLine("Watching ")
			api.Patch(path, `{"data":{"synced":%q}}`, time.Now().Format(layout))
			fixture.Equal(t, "wasted writes", code, len(r.wait(code).report().Wasted))
		})
	}
}
