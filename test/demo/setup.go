package demo

import (
	"context"
	_ "embed"
	"fmt"
	"strings"

	"k8s.io/client-go/rest"

	"churn-exporter/test/controlplane"
)

//go:embed cluster.yaml
var clusterManifest string

func createObjects(ctx context.Context, cp *controlplane.ControlPlane) error {
	var manifest strings.Builder
	manifest.WriteString(clusterManifest)
	for i := range reportCount {
		fmt.Fprintf(&manifest, "---\n{apiVersion: %s/v1, kind: Report, metadata: {name: cost-%02d, namespace: infra}, spec: {account: %d}}\n", Group, i, 1000+i)
	}
	for i := range productCount {
		fmt.Fprintf(&manifest, "---\n{apiVersion: %s/v1, kind: Product, metadata: {name: item-%02d, namespace: shop}}\n", Group, i)
	}
	return cp.Apply(ctx, manifest.String())
}

// createAccount makes a service account with the RBAC rules given as YAML.
func createAccount(ctx context.Context, cp *controlplane.ControlPlane, name, rules string) (*rest.Config, error) {
	err := cp.Apply(ctx, fmt.Sprintf(`
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: %[1]s}
rules: [%[2]s]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: %[1]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %[1]s}
subjects: [{kind: ServiceAccount, namespace: operators, name: %[1]s}]
`, name, rules))
	if err != nil {
		return nil, err
	}
	config, err := cp.ServiceAccountConfig(ctx, "operators", name)
	if err != nil {
		return nil, err
	}
	config.UserAgent = name
	return config, nil
}
