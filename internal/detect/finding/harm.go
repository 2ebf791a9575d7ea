package finding

import "churn-exporter/internal/model"

// restartsPods holds for a pod template that changes, unless a new image makes that a release, and for a Pod that is replaced by its like.
func restartsPods(t turn) bool {
	if t.Family != nil {
		return t.Object.IsPod() && t.replaces() && t.Family.Copy && !t.Family.Succeeds
	}
	return startsRollout(t) && !t.newImage
}

func startsRollout(t turn) bool {
	return t.Field != nil && t.Write.Rollout && t.Field.Steps.Under("spec", "template")
}

func isFight(t turn) bool { return t.Pattern == model.Fight }

// undoesConfiguration holds for a value that returns outside status, unless it is one that is meant to.
func undoesConfiguration(t turn) bool {
	if !t.Before.Returns || t.Field.IsRewrite() || t.Field.InStatus() || t.By.IsByHand() {
		return false
	}
	// A GitOps tool only ever applies what it was given, so whatever it takes back is undone.
	return t.By.IsGitOps() || !isScaling(t) && !isMarker(t)
}

// isScaling holds because an autoscaler's job is to go up and come down again, though not within seconds.
func isScaling(t turn) bool {
	return t.isReplicas() && t.Time.Sub(t.Before.Previous.At) > promptRemoval
}

// isMarker holds for what is set and removed in turn, as locks, requests and finalizers are. If another party removes it, that is a fight.
func isMarker(t turn) bool { return t.comesOrGoes() && (t.inMetadata() || t.Before.RemovedUntraced) }

func grows(t turn) bool { return t.Pattern == model.Growth }

func piles(t turn) bool { return t.Family != nil && t.Family.Piles && !t.Family.SameName }

func pilesCopies(t turn) bool { return piles(t) && t.Family.Copy }

func storesCopy(t turn) bool { return t.Family != nil && t.Family.Copy && !t.Family.Succeeds }

func reusesName(t turn) bool { return t.Family != nil && t.Family.SameName && !t.Family.Succeeds }

// isLoad holds for all but what adds to a collection or a family. Those may be a scale-up, and are judged by what they store.
func isLoad(t turn) bool {
	if t.Family != nil {
		return t.Family.SameName || t.replaces() || t.Object.IsEvent()
	}
	return !grows(t)
}

// isReorder and isNoOp go by what differs, so they also hold for a fight over an order or a spelling.
func isReorder(t turn) bool { return t.Field != nil && t.Field.Cause == model.Reorder }

func isNoOp(t turn) bool {
	return t.Pattern == model.NoOpLoop || t.Field != nil && t.Field.Cause == model.Equivalent
}
