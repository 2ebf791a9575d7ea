package classify

import (
	"slices"
	"strconv"
	"strings"

	"churn-exporter/internal/lib/rawjson"
)

// orderedLists keep their meaning wherever they stand, even under status.
var orderedLists = []string{"command", "args", "initContainers", "envFrom"}

// addressLists are the lists under status whose first item is the primary address.
var addressLists = map[groupKind][]string{
	{"", "Node"}: {"addresses"},
	{"", "Pod"}:  {"podIPs", "hostIPs"},
}

// setsByShape names Kubernetes' own unordered lists that custom resources embed too.
// Each item must have one of the given members, so that a list which only shares
// the name is left alone.
var setsByShape = map[string][]string{
	"containers":                {"image"},
	"volumes":                   {"name"},
	"volumeMounts":              {"mountPath"},
	"volumeDevices":             {"devicePath"},
	"ports":                     {"port", "containerPort"},
	"env":                       {"name"},
	"tolerations":               {"key", "operator", "effect"},
	"taints":                    {"effect"},
	"matchExpressions":          {"operator"},
	"matchFields":               {"operator"},
	"nodeSelectorTerms":         {"matchExpressions", "matchFields"},
	"imagePullSecrets":          {"name"},
	"topologySpreadConstraints": {"topologyKey"},
	"readinessGates":            {"conditionType"},

	"requiredDuringSchedulingIgnoredDuringExecution":  {"topologyKey"},
	"preferredDuringSchedulingIgnoredDuringExecution": {"weight"},
}

// setsByParent names unordered lists of scalars by the member that encloses them.
var setsByParent = map[string][]string{
	"matchExpressions": {"values"},
	"matchFields":      {"values"},
	"capabilities":     {"add", "drop"},
	"securityContext":  {"supplementalGroups"},
}

var (
	rbacSets = []string{
		"rules", "verbs", "apiGroups", "resources", "resourceNames", "nonResourceURLs",
		"subjects", "clusterRoleSelectors",
	}
	// The webhooks themselves are absent: mutating ones run in order.
	admissionSets = []string{"rules", "operations", "apiGroups", "apiVersions", "resources", "resourceRules"}
)

// setsByKind names lists that are unordered in one kind, and may not be in another:
// the first matching rule wins in many a list called rules.
var setsByKind = map[groupKind][]string{
	{"rbac.authorization.k8s.io", "Role"}:                              rbacSets,
	{"rbac.authorization.k8s.io", "ClusterRole"}:                       rbacSets,
	{"rbac.authorization.k8s.io", "RoleBinding"}:                       rbacSets,
	{"rbac.authorization.k8s.io", "ClusterRoleBinding"}:                rbacSets,
	{"admissionregistration.k8s.io", "MutatingWebhookConfiguration"}:   admissionSets,
	{"admissionregistration.k8s.io", "ValidatingWebhookConfiguration"}: admissionSets,
	{"admissionregistration.k8s.io", "ValidatingAdmissionPolicy"}:      admissionSets,
	{"networking.k8s.io", "NetworkPolicy"}:                             {"ingress", "egress", "from", "to", "ports", "except", "policyTypes"},
	{"discovery.k8s.io", "EndpointSlice"}:                              {"endpoints", "ports"},
	{"", "Endpoints"}:                                                  {"subsets", "addresses", "notReadyAddresses"},
	{"", "Service"}:                                                    {"externalIPs", "loadBalancerSourceRanges"},
	{"", "ServiceAccount"}:                                             {"secrets"},
	{"", "PersistentVolume"}:                                           {"accessModes"},
	{"", "PersistentVolumeClaim"}:                                      {"accessModes"},
}

// reorderOf judges a new order of the list at the current path. For items in
// text, list is absent.
func (d *differ) reorderOf(list rawjson.Value) Classification {
	name := d.path.Name()
	isAddressList := slices.Contains(addressLists[d.groupKind()], name)
	switch {
	case slices.Contains(orderedLists, name):
		return realReorder
	case name == "env" && envOrderMatters(list):
		return realReorder
	case name == "containers" && strings.Contains(list.Raw(), `"postStart":`):
		// The kubelet starts the next container only once this hook has returned.
		return realReorder
	case d.path.Under("metadata", "annotations"):
		// The first certificate or network is the default.
		return realReorder
	case d.path.Under("status") && (isPositional(list) || isAddressList):
		return realReorder
	case d.path.Under("status"), d.path.Under("metadata"):
		return noOpReorder
	case list.Exists() && d.embedded == 0 && !d.atItem() && d.isKnownSet(name, list):
		return noOpReorder
	default:
		return realReorder
	}
}

// isPositional is true for bare numbers and booleans, which only their position tells apart.
func isPositional(list rawjson.Value) bool {
	for item := range list.Children() {
		kind := item.Kind()
		if kind == rawjson.String || kind == rawjson.Object {
			return false
		}
		if kind == rawjson.Array && !isPositional(item) {
			return false
		}
	}
	return list.Exists()
}

// isNumberList is true for a text such as "3,1,2".
func isNumberList(text string) bool {
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == '\n' }) {
		if _, err := strconv.ParseFloat(strings.TrimSpace(item), 64); err != nil {
			return false
		}
	}
	return true
}

func (d *differ) isKnownSet(name string, list rawjson.Value) bool {
	if slices.Contains(setsByKind[d.groupKind()], name) ||
		slices.Contains(setsByParent[d.path[:len(d.path)-1].Name()], name) {
		return true
	}
	for item := range list.Children() {
		if !slices.ContainsFunc(setsByShape[name], func(member string) bool { return item.Get(member).Exists() }) {
			return false
		}
	}
	return true
}

// envOrderMatters is true because $(NAME) sees only earlier variables, and the
// last of two with one name wins.
func envOrderMatters(env rawjson.Value) bool {
	unique := indexBy(env.List(), []string{"name"}, map[string]int{})
	return strings.Contains(env.Raw(), "$(") || !unique && env.First().Get("name").Exists()
}
