package model

import (
	"slices"
	"strings"
)

// builtInGroups are the groups with a dot that kube-apiserver serves itself. The suffix
// does not tell: gateway.networking.k8s.io and autoscaling.k8s.io hold custom resources.
var builtInGroups = []string{
	"admissionregistration.k8s.io", "apiextensions.k8s.io", "apiregistration.k8s.io", "certificates.k8s.io",
	"coordination.k8s.io", "discovery.k8s.io", "events.k8s.io", "flowcontrol.apiserver.k8s.io", "internal.apiserver.k8s.io",
	"networking.k8s.io", "node.k8s.io", "rbac.authorization.k8s.io", "resource.k8s.io", "scheduling.k8s.io",
	"storage.k8s.io", "storagemigration.k8s.io",
}

// IsCustomGroup reports whether an API group comes from a CRD or an aggregated API.
func IsCustomGroup(group string) bool {
	return strings.Contains(group, ".") && !slices.Contains(builtInGroups, group)
}
