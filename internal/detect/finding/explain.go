package finding

import (
	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/detect/proof"
	"churn-exporter/internal/model"
)

// explanation says why an operation was not raised.
type explanation struct {
	reason string
	// hinted is set if the operation resembles a loop.
	hinted *observation
}

const (
	noReason       = "Nothing proves a loop: each write changes something else."
	followOnReason = "Its writes only answer those of others."
)

func (s *Store) explain(op *operation.Operation, shown proof.Result, observed []observation) (why explanation) {
	for i := range observed {
		o := &observed[i]
		if o.track.judgement.isHint && !o.Clues.IsProgress && why.hinted == nil {
			why.hinted = o
		}
	}
	switch {
	case shown.FollowOn && op.IsStored():
		why.reason = followOnReason
	case len(observed) > 0:
		o := observed[0]
		why.reason = s.reasons[o.Kind]
		if o.track.judgement.isHeartbeat {
			why.reason = "It is a heartbeat, at a normal rate."
		} else if o.Kind == proof.Undone {
			why.reason = "The parties have not undone each other often enough to prove a fight."
		}
	case len(shown.Occurrences) > 0:
		why.reason = "More objects are being written than can be followed, and these were not."
	case op.Verb == operation.Unclassified && op.Write != nil:
		why.reason = "Its writes could not be classified, because the old versions were evicted for lack of memory. Raise the exporter's memory limit."
	case op.Verb == operation.Unclassified:
		why.reason = "Its writes could not be classified, because the versions before and after were not both seen. " +
			"A watch of the cluster would show the field, as would churn-exporter run if the controller reads them."
	case op.Request.IsPartial:
		why.reason = "Its requests are later pages of a LIST, or were throttled or failed by the API server."
	case op.Verb == operation.Create:
		why.reason = "What it creates is new, or was asked for."
	case op.Verb == operation.Delete:
		why.reason = "Deletions count only when the object is created again."
	case op.Verb == operation.Refusal:
		why.reason = "Kubernetes' own controllers meet conflicts in their normal work."
	}
	return why
}

// hintOf describes an occurrence as a finding would, as far as advice needs it.
func hintOf(o observation) *model.Finding {
	object := o.op.Object
	hint := &model.Finding{
		Pattern: o.Pattern, Harm: model.Load, Group: object.Group, Resource: object.Resource, Kind: object.Kind, Namespace: object.Namespace,
		Controllers: []string{o.op.By.Controller()}, Objects: 1, Examples: []string{object.Name}, Paths: o.paths(),
	}
	o.describe(hint)
	return hint
}
