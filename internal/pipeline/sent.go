package pipeline

import (
	"cmp"
	"slices"

	"churn-exporter/internal/classify"
	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
)

// What is kept of the differences between one request and the stored object.
const (
	maxSentFields     = 32
	maxSentValueBytes = 128
)

// ExplainDrop compares what a dropped write sent with the stored object, and counts nothing.
func (p *Pipeline) ExplainDrop(e model.Event) (explanation model.DropExplanation) {
	switch {
	case e.Sent == nil:
		return model.DropExplanation{}
	case e.Sent.IsEmptyPatch:
		return model.DropExplanation{DropReason: model.EmptyPatch, Sent: []model.SentField{}}
	}
	p.parsed(e.JSON, rawjson.Value{}, func(stored fieldpath.Version) {
		p.parsed(e.Sent.JSON, stored.Object, func(sent fieldpath.Version) {
			// Without managedFields, list items are not paired by keys that the server fills in, such as a port's protocol.
			explanation = p.compareSent(e.Object, fieldpath.Version{Object: sent.Object}, fieldpath.Version{Object: stored.Object})
		})
	})
	if e.Sent.HasDefaults && explanation.DropReason == model.SameAsStored {
		// The client may have left out any of those defaults.
		return model.DropExplanation{}
	}
	return explanation
}

func (p *Pipeline) compareSent(object model.Object, sent, stored fieldpath.Version) model.DropExplanation {
	result := classify.Compare(object, sent, stored)
	changes := slices.DeleteFunc(result.Changes, func(c classify.Change) bool {
		return c.Old.Kind() <= rawjson.Null && c.New.Kind() <= rawjson.Null
	})
	// A request usually leaves out many defaults, which must not crowd out the rarer reasons.
	order := model.FieldDropReasons()
	slices.SortStableFunc(changes, func(a, b classify.Change) int {
		return cmp.Compare(slices.Index(order, dropReason(a)), slices.Index(order, dropReason(b)))
	})
	kept := changes[:min(len(changes), maxSentFields)]
	explanation := model.DropExplanation{
		DropReason:  model.SameAsStored,
		Sent:        make([]model.SentField, len(kept)),
		SentOmitted: result.Omitted + len(changes) - len(kept),
	}
	for i, values := range p.mask(sent, stored, kept) {
		shown := fit(values, kept[i], maxSentValueBytes)
		explanation.Sent[i] = model.SentField{
			Path:    formatPath(kept[i].Path),
			Sent:    slices.Clone(shown.Old),
			Stored:  slices.Clone(shown.New),
			Reason:  dropReason(kept[i]),
			Masked:  shown.Masked,
			Clipped: shown.Clipped,
		}
	}
	if len(kept) > 0 {
		explanation.DropReason = explanation.Sent[0].Reason
	}
	return explanation
}

// dropReason judges a difference whose old side is the request, and whose new side is the stored object.
func dropReason(c classify.Change) model.DropReason {
	switch {
	case c.Old.IsZero() && !c.New.Exists():
		return model.Respelled
	case c.Old.IsZero():
		return model.Defaulted
	case c.Cause == model.Equivalent, c.Cause == model.Reorder:
		return model.Respelled
	default:
		return model.Ignored
	}
}
