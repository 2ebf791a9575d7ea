package e2e

import (
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"churn-exporter/test/controlplane"
	"churn-exporter/test/fixture"
	"churn-exporter/test/process"
)

// An aggregated API that has never answered has no known resources, so no row of Coverage can tell of it.
func TestBrokenAggregatedAPI(t *testing.T) {
	t.Parallel()
	// It slows discovery for everyone, so the cluster is not the shared one.
	cp := controlplane.New(t, controlplane.Options{})
	api := fixture.NewAPI(t, cp.Config())
	closed, err := process.FreeAddress()
	fixture.Must(t, err)
	const group, broken = "broken.example.com", "broken.example.com/v1"
	fixture.Aggregate(t, cp, group, closed)
	ns := api.Namespace()
	path := api.ConfigMap(ns, "a")

	e := serve(t, cp.Kubeconfig, "--namespaces", ns, "--resources", "configmaps,*."+group)
	api.As("operator").Patch(path, `{"data":{"n":"1"}}`)
	e.awaitWrites(ns, counts{"configmaps operator real/change": 1})
	ui := fixture.NewAPI(t, &rest.Config{Host: e.UIURL})
	fixture.Await(t, "Coverage names the API", true, func() bool { return strings.Contains(ui.Get("/coverage"), broken) })

	check := func(args ...string) func() outcome {
		return command(t, append([]string{"check", "--kubeconfig", cp.Kubeconfig, "--namespaces", ns, "--for", "1s"}, args...)...)
	}
	all := check()
	elsewhere := check("--resources", "configmaps")
	excluded := check("--exclude-resources", "*."+group)
	only := check("--resources", "*."+group)
	for why, c := range map[string]struct {
		wait    func() outcome
		code    int
		isNamed bool
	}{
		"everything was asked for": {all, 0, true},
		"it was not asked for":     {elsewhere, 0, false},
		"it is excluded":           {excluded, 0, false},
		"it alone was asked for":   {only, 2, true},
	} {
		if got := c.wait(); got.code != c.code || strings.Contains(got.stdout+got.stderr, broken+" did not answer") != c.isNamed {
			t.Errorf("%s: exit %d\n%s%s", why, got.code, got.stdout, got.stderr)
		}
	}
}
