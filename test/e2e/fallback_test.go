package e2e

import (
	"fmt"
	"testing"

	"churn-exporter/test/daemon"
	"churn-exporter/test/fixture"
)

func TestFallbackNamespacesApplyOnlyWithoutClusterWideRights(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	for name, tc := range map[string]struct {
		clusterWideVerbs string
		wantClusterWide  int
	}{
		"a Role alone":                     {"", 0},
		"a ClusterRole that may only list": {`"list"`, 0},
		"a ClusterRole":                    {`"list","watch"`, 1},
	} {
		t.Run(name, func(t *testing.T) {
			ns := api.Namespace()
			api.Grant(ns, "operator", "configmaps")
			kubeconfig, err := cp.ServiceAccountKubeconfig(t.Context(), ns, "operator")
			fixture.Must(t, err)
			if tc.clusterWideVerbs != "" {
				const rbac = "/apis/rbac.authorization.k8s.io/v1/"
				api.Create(rbac+"clusterroles", fmt.Sprintf(`{"metadata":{"name":%q},"rules":[{"apiGroups":[""],"resources":["configmaps"],"verbs":[%s]}]}`, ns, tc.clusterWideVerbs))
				api.Create(rbac+"clusterrolebindings", fmt.Sprintf(`{"metadata":{"name":%[1]q},"roleRef":{"kind":"ClusterRole","name":%[1]q},
					"subjects":[{"kind":"ServiceAccount","namespace":%[1]q,"name":"operator"}]}`, ns))
				token, err := cp.Token(t.Context(), ns, "operator")
				fixture.Must(t, err)
				fixture.NewAPI(t, cp.TokenConfig(token)).AwaitStatus("/api/v1/configmaps?limit=1", 200)
			}

			e := serve(t, kubeconfig, "--fallback-namespaces", ns, "--resources", "cm,deploy")
			e.awaitSum("churn_exporter_resource_state", daemon.Labels{"resource": "configmaps", "state": "watching"}, 1)
			fixture.Equal(t, "cluster-wide", tc.wantClusterWide, e.sum("churn_exporter_resource_cluster_wide", daemon.Labels{"resource": "configmaps"}))
		})
	}
}
