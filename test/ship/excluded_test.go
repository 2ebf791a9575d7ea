package ship

import (
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"churn-exporter/internal/model/scope"
	"churn-exporter/test/fixture"
)

// grants renders the ClusterRole for a cluster with the given API versions, and returns a test of what it allows.
func grants(sh shell, values string, apiVersions []string) func(scope.Resource) bool {
	rendered := sh.template(values, "--api-versions="+strings.Join(apiVersions, ","))
	var role rbacv1.ClusterRole
	fixture.Must(sh.t, yaml.UnmarshalStrict([]byte(manifests(sh.t, rendered)["ClusterRole"][0]), &role))
	return func(r scope.Resource) bool {
		return slices.ContainsFunc(role.Rules, func(rule rbacv1.PolicyRule) bool {
			hasResource := slices.Contains(rule.Resources, r.Plural) || slices.Contains(rule.Resources, "*")
			return hasResource && slices.Contains(rule.APIGroups, r.Group)
		})
	}
}

func TestExactlyWhatTheExporterExcludesIsNotGranted(t *testing.T) {
	sh := newShell(t, "")
	resources := []scope.Resource{
		{Plural: "configmaps", Kind: "ConfigMap"},
		{Plural: "pods", Kind: "Pod"},
		{Plural: "podtemplates", Kind: "PodTemplate"},
		{Plural: "secrets", Kind: "Secret"},
		{Plural: "services", Kind: "Service"},
		{Group: "a.io", Plural: "services", Kind: "Service"},
		{Group: "a.io", Plural: "policies", Kind: "Policy"},
		{Group: "a.io", Plural: "gateways", Kind: "Gateway"},
		{Group: "a.io", Plural: "podclasses", Kind: "PodClass"},
		{Group: "sub.a.io", Plural: "policies", Kind: "Policy"},
		{Group: "visa.io", Plural: "cards", Kind: "Card"},
	}
	var apiVersions []string
	for _, r := range resources {
		apiVersions = append(apiVersions, strings.TrimPrefix(r.Group+"/v1/"+r.Kind, "/"))
	}
	for _, entry := range []string{
		"configmaps", "ConfigMap", "cm", "pods.v1", "services", "services.", "secrets", "pod*", "pod*.", "po?s",
		"services.a.io", "policies", "Policy", "gateway.a.io", "*.a.io", "*a.io", "*es.a.io", "a.io",
	} {
		isGranted := grants(sh, `watch: {secrets: true, excludeResources: ["`+entry+`"]}`, apiVersions)
		for _, r := range resources {
			if isGranted(r) == r.Matches(entry) {
				t.Errorf("with %s excluded, %s in %q is granted: %t", entry, r.Plural, r.Group, isGranted(r))
			}
		}
	}

	// Offline, Helm knows no kinds, so only a whole group can be left out.
	isGranted := grants(sh, `watch: {excludeResources: [policies.a.io, "*.visa.io"]}`, []string{"a.io/v1", "visa.io/v1"})
	if !isGranted(scope.Resource{Group: "a.io", Plural: "gateways"}) || isGranted(scope.Resource{Group: "visa.io", Plural: "cards"}) {
		t.Error("offline, a.io should be granted and visa.io should not")
	}
}
