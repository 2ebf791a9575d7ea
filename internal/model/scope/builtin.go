package scope

import (
	"slices"
	"strings"
)

type names struct{ shortNames, categories []string }

var (
	all           = []string{"all"}
	apiExtensions = []string{"api-extensions"}
)

// builtIn stands in for kube-apiserver's discovery, by group and plural. It has the whole
// core group, and those other resources that have a short name or a category.
var builtIn = map[string]map[string]names{
	"": {
		"bindings":               {},
		"componentstatuses":      {shortNames: []string{"cs"}},
		"configmaps":             {shortNames: []string{"cm"}},
		"endpoints":              {shortNames: []string{"ep"}},
		"events":                 {shortNames: []string{"ev"}},
		"limitranges":            {shortNames: []string{"limits"}},
		"namespaces":             {shortNames: []string{"ns"}},
		"nodes":                  {shortNames: []string{"no"}},
		"persistentvolumeclaims": {shortNames: []string{"pvc"}},
		"persistentvolumes":      {shortNames: []string{"pv"}},
		"pods":                   {shortNames: []string{"po"}, categories: all},
		"podtemplates":           {},
		"replicationcontrollers": {shortNames: []string{"rc"}, categories: all},
		"resourcequotas":         {shortNames: []string{"quota"}},
		"secrets":                {},
		"serviceaccounts":        {shortNames: []string{"sa"}},
		"services":               {shortNames: []string{"svc"}, categories: all},
	},
	"admissionregistration.k8s.io": {
		"mutatingadmissionpolicies":         {categories: apiExtensions},
		"mutatingadmissionpolicybindings":   {categories: apiExtensions},
		"mutatingwebhookconfigurations":     {categories: apiExtensions},
		"validatingadmissionpolicies":       {categories: apiExtensions},
		"validatingadmissionpolicybindings": {categories: apiExtensions},
		"validatingwebhookconfigurations":   {categories: apiExtensions},
	},
	"apiextensions.k8s.io":   {"customresourcedefinitions": {shortNames: []string{"crd", "crds"}, categories: apiExtensions}},
	"apiregistration.k8s.io": {"apiservices": {categories: apiExtensions}},
	"apps": {
		"daemonsets":   {shortNames: []string{"ds"}, categories: all},
		"deployments":  {shortNames: []string{"deploy"}, categories: all},
		"replicasets":  {shortNames: []string{"rs"}, categories: all},
		"statefulsets": {shortNames: []string{"sts"}, categories: all},
	},
	"autoscaling": {"horizontalpodautoscalers": {shortNames: []string{"hpa"}, categories: all}},
	"batch": {
		"cronjobs": {shortNames: []string{"cj"}, categories: all},
		"jobs":     {categories: all},
	},
	"certificates.k8s.io": {"certificatesigningrequests": {shortNames: []string{"csr"}}},
	"events.k8s.io":       {"events": {shortNames: []string{"ev"}}},
	"networking.k8s.io": {
		"ingresses":       {shortNames: []string{"ing"}},
		"ipaddresses":     {shortNames: []string{"ip"}},
		"networkpolicies": {shortNames: []string{"netpol"}},
	},
	"policy":            {"poddisruptionbudgets": {shortNames: []string{"pdb"}}},
	"scheduling.k8s.io": {"priorityclasses": {shortNames: []string{"pc"}}},
	"storage.k8s.io": {
		"storageclasses":          {shortNames: []string{"sc"}},
		"volumeattributesclasses": {shortNames: []string{"vac"}},
	},
}

// isCoreName reports whether the core group has a resource of that name.
func isCoreName(name string) bool {
	for plural := range builtIn[""] {
		if (Resource{Plural: plural}).isCalled(name) {
			return true
		}
	}
	return false
}

// Plural guesses the name of a kind's resource, which only discovery knows for certain.
func Plural(kind string) string {
	name := strings.ToLower(kind)
	endsIn := func(suffixes ...string) bool {
		return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
	}
	switch {
	case endsIn("ss", "us", "is", "as", "dns", "x", "ch", "sh"):
		return name + "es"
	case endsIn("s"):
		return name
	case endsIn("y") && !endsIn("ay", "ey", "oy", "uy"):
		return name[:len(name)-1] + "ies"
	default:
		return name + "s"
	}
}
