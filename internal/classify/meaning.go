package classify

import (
	"slices"
	"strings"

	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/model"
)

// inCustomSpec is true where only an operator knows what a value means.
func (d *differ) inCustomSpec() bool {
	return !d.path.Under("status") && !d.path.Under("metadata") && model.IsCustomGroup(d.object.Group)
}

// emptiness judges one way to write "nothing" against another. For many operators
// an empty list allows nothing, and an absent one everything.
func (d *differ) emptiness() Classification {
	if d.inCustomSpec() {
		return realEquivalent
	}
	return equivalent
}

// restamp judges a timestamp that became another. A recovery point, a deadline or a restart is an instruction.
func (d *differ) restamp(c Change) Classification {
	switch {
	case d.isHeartbeat():
		return heartbeat
	case d.path.Under("status"):
		return restamped
	case d.inCustomSpec(), asksForSomething(annotationName(d.path)), !d.keepsStepWithClock(c.Old.Text(), c.New.Text()):
		return realTimestamp
	default:
		return restamped
	}
}

// annotationName names the annotation that path leads to or into, be it the object's or a template's.
func annotationName(path fieldpath.Path) string {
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
