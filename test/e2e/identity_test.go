package e2e

import (
	"os"
	"strconv"
	"testing"

	"churn-exporter/test/daemon"
	"churn-exporter/test/fixture"
)

func TestAdmissionFindsTheManagerBehindAnAccount(t *testing.T) {
	t.Parallel()
	plane, api := cluster.Use(t)
	namespace := api.Namespace()
	config := saved(t, "controllers: []")
	h := hooked{api: api, namespace: namespace, exporter: exporter{daemon.New(t, daemon.Options{
		Kubeconfig: plane.Kubeconfig, Admission: true, Args: []string{"--namespaces", namespace, "--resources", "configmaps", "--config", config},
	}), t}}
	h.register(namespace, h.AdmissionURL, h.AdmissionCert.PEM, everything)
	as, err := plane.ServiceAccountConfig(t.Context(), namespace, "scaler")
	fixture.Must(t, err)
	api.Create("/apis/rbac.authorization.k8s.io/v1/namespaces/"+namespace+"/rolebindings", `{"metadata":{"name":"writer"},
		"roleRef":{"kind":"ClusterRole","name":"cluster-admin"},"subjects":[{"kind":"ServiceAccount","name":"scaler"}]}`)
	// Like KEDA, it sends no fieldManager, so admission knows it by its account and managedFields by its User-Agent.
	as.UserAgent = "keda/v2"
	keda := fixture.NewAPI(t, as)
	path := api.ConfigMap(namespace, "scaled")
	patch := func(body string) {
		_, _, err := keda.Try("PATCH", path, "application/merge-patch+json", body)
		fixture.Must(t, err)
	}
	n := 0
	fixture.Await(t, "a write that shows the account", true, func() bool {
		n++
		patch(`{"metadata":{"labels":{"n` + strconv.Itoa(n) + `":"x"}}}`)
		writes, err := daemon.Items[struct{ Controller string }](t.Context(), h.Daemon, "writes?controller=sa:"+namespace+"/scaler")
		fixture.Must(t, err)
		return len(writes) > 0 && writes[0].Controller == "keda"
	})

	// Neither a removal nor a no-op leaves a trace in managedFields.
	patch(`{"metadata":{"labels":{"n1":null}}}`)
	h.awaitSum("churn_writes_total", daemon.Labels{"controller": "keda", "class": "metadata-only"}, n+1)
	patch(`{}`)
	h.awaitSum("churn_writes_total", daemon.Labels{"controller": "keda", "cause": "identical"}, 1)

	fixture.Must(t, os.WriteFile(config, []byte("controllers: [{name: keda, displayName: KEDA, team: scaling}]"), 0o600))
	h.awaitSum("churn_controller_info", daemon.Labels{"controller": "keda", "display_name": "KEDA", "team": "scaling"}, 1)
}
