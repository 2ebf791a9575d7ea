package finding

import (
	"slices"
	"strings"
	"time"

	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/model"
)

// excuse keeps a repeat from counting. Each is as narrow as its reason, which hotspots show.
type excuse struct {
	// patterns is nil for all.
	patterns []model.Pattern
	holds    func(turn) bool
	reason   string
}

var (
	fights    = []model.Pattern{model.Fight}
	creations = []model.Pattern{model.RecreateLoop}
	newValues = []model.Pattern{model.VolatileValue, model.Growth}
)

const followOnReason = "Its writes are only follow-ons."

var excuses = []excuse{
	{nil, isFollowOn, followOnReason},
	{nil, isIncidental, "The times, orders and spellings that it rewrites come with real changes."},
	{nil, acknowledges, "It acknowledges new generations."},

	{newValues, progresses, "It reports progress that will end within a day."},
	{newValues, comesWithProgress, "Its new values come with progress that will end within a day."},
	{newValues, addsStepsThatFinish, "It adds steps to a status, and they finish."},
	{newValues, stepsRollout, "It scales a dependent up, within what its owner asks for."},

	{fights, isAskedByHand, "Someone asked for the value by hand."},
	{fights, handsOver, "Two parties hand a status field over, as in a life cycle."},
	{fights, movesOwnItem, "Writers each move their own item in a status."},
	{fights, retakesLock, "The field looks like a lock, or a request that was served."},

	{creations, followsOwner, "A name comes back with each new owner."},
	{creations, replacesWithOther, "Kubernetes replaces Pods with different ones, as in a rollout."},
	{creations, replacesOnce, "Each Pod is replaced only once, as in a drain."},
	{creations, succeeds, "What it creates runs to success."},
	{creations, fillsReplicas, "It creates what the owner's replicas ask for."},
	{creations, keepsSchedule, "It creates what a schedule asks for."},
	{creations, startsWorkers, "What it creates differs, and runs."},
	{creations, installs, "It installs objects that differ."},
}

func excuseFor(t turn) *excuse {
	for i := range excuses {
		if e := &excuses[i]; (e.patterns == nil || slices.Contains(e.patterns, t.Pattern)) && e.holds(t) {
			return e
		}
	}
	return nil
}

// isFollowOn does not hold for a write that undoes another, unless both follow from a third party, nor for a loop that was going anyway.
func isFollowOn(t turn) bool {
	return t.Link.FollowOn && !t.spins && (t.Pattern != model.Fight || t.Before.Previous.FollowOn)
}

// isIncidental holds where another difference is the reason for the write, so that this one costs nothing.
func isIncidental(t turn) bool {
	switch f := t.Field; {
	case f == nil:
		return false
	case f.Cause == model.Equivalent:
		return t.hasChange || t.hasRewrite
	case f.IsRewrite():
		return t.hasChange && !t.hashOnly
	default:
		return t.hashOnly
	}
}

// acknowledges does not hold where the acknowledgement itself makes the next generation.
func acknowledges(t turn) bool {
	return t.Field != nil && t.Field.Cause == model.GenerationAck && !t.GenerationMoved
}

func progresses(t turn) bool { return endsSoon(t.Repeat) }

// comesWithProgress holds for the name of the file that is being copied, also between two steps of a percentage.
// It never holds for a value that returns, nor for an id or a count of attempts.
func comesWithProgress(t turn) bool {
	const betweenSteps = 15 * time.Second
	return t.Time.Sub(t.lately.stepAt) <= betweenSteps && t.Field.Cause != model.Volatile && !t.Field.CountsAttempts()
}

// addsStepsThatFinish ends where a workflow would have, and a history that is never trimmed goes on.
func addsStepsThatFinish(t turn) bool {
	const longestStep, mostSteps = 10 * time.Minute, 100
	below, ok := strings.CutPrefix(t.lately.finished, t.Field.Path)
	return t.Before.Grown > 1 && t.Before.Grown <= mostSteps && t.Field.Growth > 0 && ok && strings.IndexAny(below, ".[") == 0 && t.Time.Sub(t.lately.finishedAt) <= longestStep
}

// stepsRollout gives replicas that climb the benefit of the doubt only where an owner sets their end.
func stepsRollout(t turn) bool {
	const surge = 2
	return t.isReplicas() && t.Field.Steps.Under("spec") && t.Field.Direction > 0 && t.Owner != nil &&
		(t.Before.OwnerReplicas == 0 || t.Demand.Replicas <= surge*t.Before.OwnerReplicas)
}

// isAskedByHand holds for a new value, and for a manifest that a controller spells otherwise. It does not hold for a script that puts an old value back.
func isAskedByHand(t turn) bool {
	if t.Field.IsRewrite() {
		return t.By.IsByHand() || t.Before.Previous.By.IsByHand()
	}
	return t.By.IsByHand() && !t.Before.Returns
}

// A controller that defends a field puts it back within promptRestore, and one that cannot stand a field strips it within promptRemoval.
const (
	promptRestore = time.Minute
	promptRemoval = 5 * time.Second
)

// handsOver holds after the other party took its time over several steps.
func handsOver(t turn) bool {
	previous := &t.Before.Previous
	return t.Field.InStatus() && previous.Continues && previous.Held > promptRemoval && previous.Held+t.Time.Sub(previous.At) > promptRestore
}

func movesOwnItem(t turn) bool { return t.Field.IsRewrite() && t.Field.InStatus() }

// retakesLock holds for a field that is set again long after an untraced writer, perhaps its owner, removed it.
// A label or a part of the spec that comes back with its old value is configuration, and no lock.
func retakesLock(t turn) bool {
	removal, steps := &t.Before.Previous, t.Field.Steps
	// GitOps tools take no locks, and restore a field only at their next interval.
	if !removal.By.IsUnknown() || t.Time.Sub(removal.At) <= promptRestore || t.By.IsGitOps() && t.Before.Returns {
		return false
	}
	isNote := t.Field.InStatus() || steps.Under("metadata", "annotations")
	wasHeld, isNew := removal.Waited > promptRemoval, !t.Before.Returns
	return steps.Under("metadata", "finalizers") || isNote && (wasHeld || isNew || t.By.IsByHand()) || wasHeld && isNew
}

func followsOwner(t turn) bool { return t.Family.NewOwner }

func replacesWithOther(t turn) bool {
	return t.Object.IsPod() && t.By.IsControlPlane() && t.Family.SameName && !t.Family.Copy
}

func replacesOnce(t turn) bool {
	return t.Object.IsPod() && t.replaces() && !t.Family.SameName && !t.Family.Replaces.Again
}

// succeeds does not hold for one name, which may be run again in a tight loop. Its harm is then load alone.
func succeeds(t turn) bool { return t.Family.Succeeds && !t.Family.SameName }

// fillsReplicas holds for a scale-up, and for a pool whose members serve and are used up. It does not hold
// for a Pod that stands in for one just lost, which is a restart, nor for any member that failed.
func fillsReplicas(t turn) bool {
	const afterLoss = 30 * time.Second
	f := t.Family
	if f.SameName || t.Member.IsRevision || f.Replaces.Outcome == operation.Failed || f.Replaces.Outcome == operation.Evicted {
		return false
	}
	if t.Object.IsPod() && t.replaces() {
		// Long after a deletion, it is a scale-up after a scale-down.
		return t.By.IsControlPlane() && t.Time.Sub(f.Replaces.At) > afterLoss
	}
	return f.Alive <= f.Demand.Replicas && (!t.replaces() || f.Reaches > operation.Pending)
}

// keepsSchedule does not hold for a scheduler that creates on every pass.
func keepsSchedule(t turn) bool {
	every := t.Family.Demand.Every
	if every == 0 && t.Member.Scheduled {
		every = time.Minute
	}
	// A run that started late brings the next one closer.
	return every > 0 && t.Family.Since >= every/3
}

// startsWorkers does not hold past what an owner is known to ask for.
func startsWorkers(t turn) bool {
	f := t.Family
	return differs(t) && f.Reaches == operation.Running && (f.Demand.Replicas == 0 || f.Alive <= f.Demand.Replicas)
}

func installs(t turn) bool { return differs(t) && (t.By.IsByHand() || t.By.IsGitOps()) }

func differs(t turn) bool { return !t.Family.Copy && !t.Family.SameName && !t.Object.IsEvent() }
