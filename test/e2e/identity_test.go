package e2e

import (
	"os"
	"strconv"
	"testing"

	"churn-exporter/test/daemon"
	"churn-exporter/test/fixture"
)

func TestAManagerAndItsAccountAreJoinedAndTakeATeam(t *testing.T) {
	t.Parallel()
	plane, api := cluster.Use(t)
	namespace := api.Namespace()
	config := saved(t, "controllers: []")
	h := hooked{api: api, namespace: namespace, exporter: exporter{daemon.New(t, daemon.Options{
		Kubeconfig: plane.Kubeconfig, Admission: true, Args: []string{"--namespaces", namespace, "--resources", "configmaps", "--config", config},
	}), t}}
	h.register(namespace, h.AdmissionURL, h.AdmissionCert.PEM, everything)
	as, err := plane.ServiceAccountConfig(t.Context(), namespace, "keda-operator")
	fixture.Must(t, err)
	api.Create("/apis/rbac.authorization.k8s.io/v1/namespaces/"+namespace+"/rolebindings", `{"metadata":{"name":"writer"},
		"roleRef":{"kind":"ClusterRole","name":"cluster-admin"},"subjects":[{"kind":"ServiceAccount","name":"keda-operator"}]}`)
	// Like KEDA, it sends no fieldManager, so admission knows it by its account and managedFields by its User-Agent.
	as.UserAgent = "keda/v2"
	keda, account, path, n := fixture.NewAPI(t, as), "sa:"+namespace+"/keda-operator", api.ConfigMap(namespace, "scaled"), 0
	fixture.Await(t, "the account under its manager's name", 1, func() int {
		n++
		_, _, err := keda.Try("PATCH", path, "application/merge-patch+json", `{"metadata":{"labels":{"n`+strconv.Itoa(n)+`":"x"}}}`)
		fixture.Must(t, err)
		return h.sum("churn_controller_info", daemon.Labels{"controller": account, "display_name": "keda"})
	})
	fixture.Equal(t, "writes under the label that they had before", true, h.sum("churn_writes_total", daemon.Labels{"controller": account}) > 0)
	fixture.Await(t, "the account's writes, asked for by manager", true, func() bool {
		writes, err := daemon.Items[struct{ Controller string }](t.Context(), h.Daemon, "writes?controller=keda")
		fixture.Must(t, err)
		return len(writes) > 0 && writes[0].Controller == account
	})

	fixture.Must(t, os.WriteFile(config, []byte("controllers: [{name: keda, displayName: KEDA, team: scaling}]"), 0o600))
	h.awaitSum("churn_controller_info", daemon.Labels{"display_name": "KEDA", "team": "scaling"}, 2)
}
