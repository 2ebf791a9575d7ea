package ui

import (
	"testing"

	"churn-exporter/test/daemon"
	"churn-exporter/test/fixture"
)

func TestTheOfferedManifestGrantsWhatIsForbidden(t *testing.T) {
	t.Parallel()
	plane, api := cluster.Use(t)
	namespace := api.Namespace()
	api.Grant(namespace, "reader", "services")
	kubeconfig, err := plane.ServiceAccountKubeconfig(t.Context(), namespace, "reader")
	fixture.Must(t, err)
	// Two of these need a Role, and nodes a ClusterRole.
	args := []string{"--namespaces", namespace, "--resources", "services,configmaps,deployments,nodes"}
	exporter := daemon.New(t, daemon.Options{Kubeconfig: kubeconfig, Args: args})

	b := newBrowser(t)
	b.open(exporter.UIURL + "/coverage")
	b.await(".error", "3 resources are forbidden")
	fixture.Equal(t, "errors that are quoted", 1, len(b.texts(".reason")))
	b.fitsAPhone()

	fixture.Must(t, plane.Apply(t.Context(), b.texts("#manifest")[0]))
	// A new exporter does not have to wait for its next retry.
	exporter = daemon.New(t, daemon.Options{Kubeconfig: kubeconfig, Args: args})
	b.open(exporter.UIURL + "/coverage")
	b.await("#states", "Resources watching4")
}
