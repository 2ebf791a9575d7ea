package classify

import (
	"slices"
	"strings"

	"churn-exporter/internal/fieldset"
)

// builtInGroups are the groups with a dot that kube-apiserver serves itself. The suffix
// does not tell: gateway.networking.k8s.io and autoscaling.k8s.io hold custom resources.
var builtInGroups = []string{
	"admissionregistration.k8s.io", "apiextensions.k8s.io", "apiregistration.k8s.io", "certificates.k8s.io",
	"coordination.k8s.io", "discovery.k8s.io", "events.k8s.io", "flowcontrol.apiserver.k8s.io", "internal.apiserver.k8s.io",
	"networking.k8s.io", "node.k8s.io", "rbac.authorization.k8s.io", "resource.k8s.io", "scheduling.k8s.io",
	"storage.k8s.io", "storagemigration.k8s.io",
}

// inCustomSpec is true where only an operator knows what a value means.
func (d *differ) inCustomSpec() bool {
	return !d.path.Under("status") && !d.path.Under("metadata") &&
		strings.Contains(d.object.Group, ".") && !slices.Contains(builtInGroups, d.object.Group)
}

// emptiness judges one spelling of "nothing" against another. For many operators
// an empty list allows nothing, and an absent one everything.
func (d *differ) emptiness() Verdict {
	if d.inCustomSpec() {
		return realEquivalent
	}
	return equivalent
}

// restamp judges an instant that became another. A recovery point, a deadline or a restart is an instruction.
func (d *differ) restamp() Verdict {
	switch {
	case d.isHeartbeat():
		return heartbeat
	case d.inCustomSpec(), !d.path.Under("status") && asksForSomething(annotationName(d.path)):
		return realTimestamp
	default:
		return timestamp
	}
}

// annotationName names the annotation that path leads to or into, be it the object's or a template's.
func annotationName(path fieldset.Path) string {
	for i := range len(path) - 2 {
		if path[i:].Under("metadata", "annotations") {
			return path[i+2].Field
		}
	}
	return ""
}

var requestStems = []string{"request", "restart", "force", "trigger"}

// asksForSomething recognises reconcile.fluxcd.io/requestedAt and kubectl.kubernetes.io/restartedAt.
// It runs for every restamped annotation, so it does not split the name, which would allocate.
func asksForSomething(name string) bool {
	for i := range len(name) {
		startsWord := i == 0 || name[i] < 'a' || name[i-1] < 'a'
		if startsWord && slices.ContainsFunc(requestStems, func(stem string) bool {
			return name[i]|0x20 == stem[0] && strings.EqualFold(name[i:min(len(name), i+len(stem))], stem)
		}) {
			return true
		}
	}
	return false
}
