package e2e

import (
	"testing"

	"churn-exporter/test/fixture"
)

// The server stores such a write, because it splits the managedFields entry of whoever owns replicas.
func TestScalingToTheSameValueIsNotPutDownToTheOwner(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	ns := api.Namespace()
	api.As("owner").Create(fixture.Deployments(ns), fixture.Deployment("web"))
	e := serve(t, cp.Kubeconfig, "--namespaces", ns, "--resources", "deployments.apps")

	path := fixture.Deployments(ns) + "/web"
	api.As("scaler").Patch(path+"/scale", `{"spec":{"replicas":1}}`)
	// The next write joins the entries again, which is not the owner's doing either.
	api.As("labeller").Patch(path, `{"metadata":{"labels":{"a":"1"}}}`)
	e.awaitWrites(ns, counts{
		"deployments _unknown no-op/bookkeeping":    1,
		"deployments labeller metadata-only/change": 1,
	})
}
