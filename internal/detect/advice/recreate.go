package advice

import (
	"fmt"
	"regexp"
	"slices"

	"churn-exporter/internal/model"
)

// recreateSummary takes the start of the usual sentence, such as "a keeps".
func recreateSummary(f *model.Finding, keeps string) string {
	family := model.Qualified(f.Group, f.Resource)
	switch {
	case f.Namespace == model.Other:
		family += fmt.Sprintf(" in %d more namespaces", f.Namespaces)
	case f.Owner != nil:
		family += " under " + f.Owner.Kind + " " + f.InNamespace(f.Owner.Name)
	case f.Namespace != "":
		family += " in " + f.Namespace
	}
	remover := writers([]string{f.Remover})
	switch f.Recreation {
	case model.AfterEviction:
		if f.Remover == "" {
			remover = untraced
		}
		return fmt.Sprintf("%s keeps evicting %s, and %s replaces each with its like", remover, family, maker(f))
	case model.AfterFailure:
		return fmt.Sprintf("%s replacing %s that fail with more of the same", keeps, family)
	case model.Replacement:
		if f.Remover != "" {
			return fmt.Sprintf("%s keeps deleting %s, and %s replaces each with its like", remover, family, maker(f))
		}
		return fmt.Sprintf("%s creating the same %s again under new names", keeps, family)
	case model.Revision:
		return fmt.Sprintf("%s storing one revision after another as %s", keeps, family)
	case model.RepeatedEvent:
		if f.Verb == "patch" {
			return fmt.Sprintf("%s recording the same Event again, as a higher count on %s", keeps, objects(f))
		}
		return fmt.Sprintf("%s posting new %s for one reason about the same objects", keeps, family)
	case model.Pile:
		return fmt.Sprintf("%s creating more %s", keeps, family)
	}
	if f.Remover != "" {
		return fmt.Sprintf("%s keeps deleting %s, and %s creates it again", remover, objects(f), maker(f))
	}
	return fmt.Sprintf("%s creating %s again after it is deleted", keeps, objects(f))
}

func isPods(f *model.Finding) bool { return f.Group == "" && f.Resource == "pods" }

// isMutatedTemplate holds where Kubernetes makes revisions that no change of their owner asked for.
func isMutatedTemplate(f *model.Finding) bool {
	return f.Group == "apps" && f.Recreation != model.SameName && slices.ContainsFunc(f.Controllers, model.IsControlPlane)
}

func recreate(f *model.Finding) []string {
	switch {
	case isMutatedTemplate(f):
		return []string{
			fmt.Sprintf("Look for a mutating webhook or policy that changes the pod template of new %s, and have it match only Pods, or only their owner. The controller does not know a changed template for its own, and so makes another.", f.Resource),
			"Compare spec.template in the newest of them with its owner's: the difference names the webhook.",
		}
	case f.Recreation == model.AfterEviction:
		return eviction(f)
	case f.Recreation == model.AfterFailure && isPods(f):
		return []string{
			"Read status.reason and status.message on one of the failed Pods. If the node refuses them, as for a forbidden sysctl or a lack of resources, the scheduler does not know, and sends each replacement to the same fate.",
			"Fix the pod template or the node, or keep the Pods off it with a node selector. Remove spec.nodeName from the template if it is there. Failed Pods stay until they are deleted.",
		}
	case f.Recreation == model.AfterFailure:
		return []string{"Read the status of one that failed, and fix the cause. Have the controller back off, and give up after a few tries."}
	case f.Recreation == model.Revision:
		return []string{"Store a new revision only when what it holds has changed. Compare the rendered content with the last revision first, and keep times and random values out of it."}
	case f.Recreation == model.RepeatedEvent:
		return []string{"Record an Event when the state changes, not on every pass. Keep its message short and the same each time, so that the recorder counts up one Event and does not create another."}
	case f.Recreation == model.Pile:
		return []string{
			"Look for the existing object before creating one, or give it a fixed name. Check that the labels or the owner by which the controller looks for it match those that it sets.",
			"If each is a retry, find out why the earlier ones were not served, and back off.",
		}
	case f.Remover != "":
		return []string{fmt.Sprintf("Stop the deletions, or take away the reason why %s creates the object. A controller that prunes should select only what it made itself.", maker(f))}
	}
	steps := []string{
		"Update the object in place, and replace it only when an immutable field really differs.",
		"The controller named is the creator. If another one deletes the object, or its owner reference points at something that is gone, fix that.",
	}
	if isPods(f) {
		return slices.Insert(steps, 0, "A mutating webhook may add to each new Pod, so that it never equals what the controller wants. Compare a hash of the wanted spec, kept in an annotation, and not the live Pod.")
	}
	return steps
}

var verticalAutoscalerName = regexp.MustCompile(`(?i)\bvpa\b|vertical-?pod-?autoscaler`)

func eviction(f *model.Finding) []string {
	const again = "Each replacement is the same as the last, so it is evicted for the same reason. Change what the evictor objects to, or exempt this workload."
	switch {
	case verticalAutoscalerName.MatchString(f.Remover):
		return []string{"Check that the vertical autoscaler's admission webhook reaches new Pods: they start without the resources that it evicts them for.", again}
	case f.Remover == "" || f.Remover == model.Unknown:
		return []string{"Find the evictor: the Pod's DisruptionTarget condition says how it was evicted, and its Events by whom.", again}
	default:
		return []string{again}
	}
}
