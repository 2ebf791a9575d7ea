package advice

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"churn-exporter/internal/model"
)

// cause is advice that follows from what a finding's objects show. Its fix holds no text from the cluster.
type cause struct {
	fix   string
	steps []string
}

func because(fix string, steps ...string) cause { return cause{fix, steps} }

// causeOf is empty if the objects show none.
func causeOf(f *model.Finding) cause {
	switch {
	case f.Pattern == model.RecreateLoop:
		return causeOfRecreation(f)
	case f.Clues.IsOwnSource:
		return because("Leave the source out of the objects that it is copied to.",
			fmt.Sprintf("%s names itself as the source that it was copied from, so each copy changes the source and starts the next round. "+
				"Leave the source's own namespace out of the targets.", objects(f)))
	case f.Clues.StoresOwnVersion:
		return because("Do not store an object's own resourceVersion in it.",
			fmt.Sprintf("%s holds the object's own resourceVersion, which the write itself then changes. "+
				"Store metadata.generation instead, or a hash of what was acted on.", fields(f.Paths)))
	default:
		return cause{}
	}
}

func causeOfRecreation(f *model.Finding) cause {
	clues := f.Clues
	switch {
	case clues.OwnerNamespace != "" && f.Owner != nil:
		return because("Set no owner in another namespace.",
			fmt.Sprintf("Its owner, %s %s, is in another namespace. The garbage collector looks for an owner only in the object's own, finds none, and deletes the object. "+
				"Set no owner reference, and clean up with a finalizer and a label instead.", f.Owner.Kind, model.Namespaced(clues.OwnerNamespace, f.Owner.Name)))
	case clues.OwnerIsDeleting && f.Owner != nil:
		return because("Create nothing for an owner that is being deleted.",
			fmt.Sprintf("Its owner, %s %s, has a deletionTimestamp, so the garbage collector deletes each new dependent. "+
				"Have the controller create nothing once that is set.", f.Owner.Kind, f.Owner.Name))
	case clues.HasTimeToLive && f.Remover == "" && f.Recreation != model.Pile && f.Recreation != model.Revision:
		return because("Remove ttlSecondsAfterFinished, or record that the Job has run.",
			"The Job has ttlSecondsAfterFinished, so Kubernetes deletes it when it has finished, and its controller finds it missing and runs it again. "+
				"Remove the field, or have the controller record that the Job has run.")
	case isMutatedTemplate(f):
		return because("Stop the webhook that changes each new pod template.",
			fmt.Sprintf("Look for a mutating webhook or policy that changes the pod template of new %s, and have it match only Pods, or only their owner. "+
				"The controller does not know a changed template for its own, and so makes another.", f.Resource),
			"Compare spec.template in the newest of them with its owner's: the difference names the webhook.")
	case f.Recreation == model.AfterEviction:
		return because("Change what the evictor objects to, or exempt the workload.", eviction(f)...)
	case f.Recreation == model.AfterFailure:
		return because("Fix what makes each new one fail.", failure(f)...)
	case f.Recreation == model.RepeatedEvent:
		return because("Record an Event only when the state changes.",
			"Record an Event when the state changes, not on every pass. Keep its message short and the same each time, so that the recorder counts up one Event and does not create another.")
	case f.Remover != "":
		return because("Stop the deletions.",
			fmt.Sprintf("Stop the deletions, or take away the reason why %s creates the object. A controller that prunes should select only what it made itself.", maker(f)))
	default:
		return cause{}
	}
}

// isMutatedTemplate holds where Kubernetes makes revisions that no change of their owner asked for.
func isMutatedTemplate(f *model.Finding) bool {
	return f.Group == "apps" && f.Recreation != model.SameName && slices.ContainsFunc(f.Controllers, model.IsControlPlane)
}

func failure(f *model.Finding) []string {
	step := "Read the status of one that failed: it says why."
	if f.Clues.EndReason != "" {
		step = fmt.Sprintf("They fail with the reason %s. The status of any of them has the details.", f.Clues.EndReason)
	}
	if !isPods(f) || !slices.ContainsFunc(f.Controllers, model.IsControlPlane) {
		return []string{step + " Fix that, and have the controller back off, and give up after a few tries."}
	}
	return []string{
		step,
		"Each replacement meets the same fate, so fix the pod template or the node, or keep the Pods off that node with a node selector. Failed Pods stay until they are deleted.",
	}
}

var verticalAutoscalerName = regexp.MustCompile(`(?i)\bvpa\b|vertical-?pod-?autoscaler`)

func eviction(f *model.Finding) (steps []string) {
	if f.Clues.EndReason != "" {
		steps = append(steps, fmt.Sprintf("They are evicted with the reason %s.", f.Clues.EndReason))
	}
	switch {
	case verticalAutoscalerName.MatchString(f.Remover):
		steps = append(steps, "Check that the vertical autoscaler's admission webhook reaches new Pods: they start without the resources that it evicts them for.")
	case f.Remover == "" || f.Remover == model.Unknown:
		steps = append(steps, "To find the evictor, read the Events of one of the Pods.")
	}
	return append(steps, "Each replacement is the same as the last, so it is evicted for the same reason. Change what the evictor objects to, or exempt this workload.")
}

// mayFollowSecret holds for a value in a pod template's annotations or env, where controllers put the hash of a Secret to restart Pods.
func mayFollowSecret(f *model.Finding) bool {
	isNote := func(path string) bool {
		return strings.HasPrefix(path, "spec.template.metadata.") || strings.Contains(path, ".env[")
	}
	return f.Clues.SecretsUnseen && f.Rollout && f.Cause == model.Changed && f.Pattern != model.Fight && slices.ContainsFunc(f.Paths, isNote)
}
