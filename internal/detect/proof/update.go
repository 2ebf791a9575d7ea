package proof

import (
	"slices"

	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/model"
)

// proveUpdate judges a stored write. A follow-on counts only as the other side of a fight.
func (p *Prover) proveUpdate(op *operation.Operation, own *object, isFollowOn bool) {
	if isFollowOn {
		if own != nil && len(own.writes) > 0 {
			p.proveUndone(op, own)
			own.changes += len(p.occurrences)
		}
		return
	}
	own = p.row(op)
	if own == nil {
		return
	}
	past := p.proveUndone(op, own)
	isUndone := len(p.occurrences) > 0
	if isUndone || op.ChangesState() {
		own.changes++
	}
	own.hasRolledOut = own.hasRolledOut || op.Write.Rollout

	// explanation is the occurrence that says what kind of write this was, even if it is too early to count it.
	var explanation Occurrence
	if cause, ok := causeOfWaste(op); ok {
		explanation = p.unchanged(op, cause)
		p.add(explanation)
	} else {
		explanation = p.proveState(op, own, past)
	}

	if restartsPods(op, explanation.Kind == Returned || past.flips) {
		inTemplate := func(f *operation.Field) bool { return f.Path.Under("spec", "template") }
		p.add(Occurrence{
			Kind: Restart, Pattern: explanation.Pattern, Subject: op.ObjectKey, Places: p.placesOf(op, inTemplate), Clues: explanation.Clues,
			// People restart workloads and change their settings too.
			Certain: isUndone || explanation.Kind == Reordered || explanation.Kind == Returned || explanation.Kind == Unchanged,
		})
	}
}

func (p *Prover) proveDrop(op *operation.Operation) {
	// By name, as an audit log gives the uid with some requests only.
	subject := bounded.Mix(op.NameKey, bounded.Hash(op.By.Controller(), op.By.Account()))
	// Kubernetes' own controllers work from caches, and so repeat a write now and then.
	p.add(Occurrence{Kind: Unchanged, Pattern: model.NoOpLoop, Subject: subject, Certain: !op.By.IsControlPlane()})
}

// causeOfWaste returns the cause of a write that left its object's state as it was.
func causeOfWaste(op *operation.Operation) (model.Cause, bool) {
	if !op.ChangesState() {
		return op.Write.Cause, true
	}
	// Many operators keep a hash of the spec in a label or an annotation, which moves with each order or time in it.
	var cause model.Cause
	for i := range op.Fields {
		f := &op.Fields[i]
		isNote := (f.Path.Field(1) == "annotations" || f.Path.Field(1) == "labels") && !f.Comes() && !f.Goes()
		inSpec := !f.Path.Under("metadata") && !f.InStatus()
		switch {
		case f.IsChange() && !isNote:
			return "", false
		case inSpec && (f.Cause == model.Reorder || f.Cause == model.Timestamp):
			cause = f.Cause
		}
	}
	return cause, cause != "" && !op.HasMoreFields
}

// unchanged describes a write that left its object's state as it was.
func (p *Prover) unchanged(op *operation.Operation, cause model.Cause) Occurrence {
	o := Occurrence{Kind: Unchanged, Pattern: model.NoOpLoop}
	switch cause {
	case model.Reorder:
		o = Occurrence{Kind: Reordered, Pattern: model.ReorderLoop}
	case model.Timestamp:
		o = Occurrence{Kind: Restamped, Pattern: model.TimestampLoop}
	case model.Heartbeat:
		o = Occurrence{Kind: Heartbeat, Pattern: model.TimestampLoop}
	case model.Volatile, model.GenerationAck:
		o = Occurrence{Kind: NewID, Pattern: model.VolatileValue}
	}
	o.Certain = true
	o.Places = p.placesOf(op, func(f *operation.Field) bool { return f.Cause == cause })
	if len(o.Places) > 0 {
		o.Topic = o.Places[0].General()
	}
	o.Subject = bounded.Mix(op.ObjectKey, o.Topic)
	switch {
	case o.Kind == Reordered:
		// Which of its lists a pass happens to reorder is chance.
		o.Subject = op.ObjectKey
	case cause != model.Equivalent:
		// Two programs that each keep their own time on one object are two loops. Two spellings of one value are one.
		o.Subject = bounded.Mix(o.Subject, bounded.Hash(op.By.Account()))
	}
	return o
}

// restartsPods holds for a new pod template, unless a new image makes it a release. An image that returns is not new.
func restartsPods(op *operation.Operation, returns bool) bool {
	hasNewImage := slices.ContainsFunc(op.Fields, func(f operation.Field) bool {
		return f.IsChange() && f.Path.Field(0) == "image" && f.Path.Under("spec", "template")
	})
	return op.Write.Rollout && (!hasNewImage || returns)
}
