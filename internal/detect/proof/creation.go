package proof

import (
	"slices"
	"time"

	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/model"
)

// proveCreation judges a new object by the names and the contents that came before it.
func (p *Prover) proveCreation(op *operation.Operation) {
	n := p.families.add(op)
	// A run that started late brings the next one closer.
	isScheduled := n.owner.every > 0 && op.Time.Sub(n.lastCreatedAt) >= n.owner.every/3
	// Kubernetes creates what an owner asks for. Only an owner that has been seen can show that it asked for less.
	isAskedFor := n.relatives.stored <= n.owner.replicas || op.By.IsControlPlane() && (!n.owner.isKnown || op.Object.IsPod())

	o := Occurrence{Pattern: model.RecreateLoop, Subject: n.family, Topic: n.family, Certain: true, Recreation: model.Pile, Clues: creationClues(op, n.owner)}
	switch {
	case isScheduled:
	case n.namesake != nil:
		p.proveSameName(op, n, o)
	case n.isFutile(op):
		o.Kind = Replacement
		o.Subject = n.lineage
		// Without an owner, equal objects that come and go may each serve another client.
		o.Certain = op.Owner != nil
		p.add(o.inPlaceOf(op, n.predecessor, model.Replacement))
	case n.predecessor != nil && !op.By.IsControlPlane():
		o.Kind = NewObject
		o.Recreation = model.Replacement
		p.add(o)
	case op.Owner != nil && isAskedFor:
	case n.content != 0 && n.copies.stored > 2 && !isAskedFor:
		n.copies.surplus++
		n.relatives.surplus++
		o.Kind = Copy
		o.Accumulated = n.relatives.surplus
		if op.Object.IsEvent() {
			o.Recreation = model.RepeatedEvent
		}
		p.add(o)
	case op.Object.IsEvent():
		// Different Events are no pile: they expire, though only after an hour.
	default:
		p.noteNewObject(op, n, o)
	}
}

// proveSameName completes the occurrence of an object whose name has been used before.
func (p *Prover) proveSameName(op *operation.Operation, n newcomer, o Occurrence) {
	n.owners[1] = n.namesake.owners[0]
	isAskedForAnew := !slices.Contains(n.namesake.owners[:], op.OwnerKey) || n.namesake.specChanges != n.specChanges
	if isAskedForAnew || followsAnotherObject(op, n.namesake) {
		return
	}
	o = o.inPlaceOf(op, n.namesake, model.SameName)
	o.Kind = SameName
	o.Subject = op.NameKey
	p.add(o)
	// A futile replacement proves a loop at any steady pace. An object that did its work may be a check that runs on a timer.
	if n.isFutile(op) {
		o.Kind = Replacement
		p.add(o)
	}
}

// noteNewObject completes the occurrence of an object that repeats nothing, and so proves nothing.
func (p *Prover) noteNewObject(op *operation.Operation, n newcomer, o Occurrence) {
	if n.isPeak && n.pile.stored > 1 {
		piled := o
		piled.Kind = Pile
		piled.Subject = bounded.Mix(pileKey(op), bounded.Hash(op.By.Controller()))
		piled.Accumulated = n.pile.stored
		piled.Certain = !op.By.IsControlPlane()
		p.add(piled)
	}
	if !n.lastCreatedAt.IsZero() && !op.By.IsControlPlane() {
		o.Kind = NewObject
		o.Recreation = model.Revision
		o.Certain = false
		p.add(o)
	}
}

// followsAnotherObject reports whether Kubernetes has made the object for a new Service or namespace, which no owner reference says.
// An object that someone has merely deleted differs in that Kubernetes puts it back at once.
func followsAnotherObject(op *operation.Operation, namesake *member) bool {
	const atOnce = 2 * time.Second
	isPutBack := within(atOnce, op.Time, namesake.end.at) && !isEndpoints(op.Object) && !isAPIServer(op.By)
	return op.By.IsControlPlane() && op.Owner == nil && !isPutBack
}

// isRemade reports whether a creation has been proved to repeat an earlier one.
func isRemade(occurrences []Occurrence) bool {
	return len(occurrences) > 0 && occurrences[0].Kind <= Copy
}

// isFutile reports whether the newcomer replaces a copy, and gets nowhere by it.
func (n newcomer) isFutile(op *operation.Operation) bool {
	predecessor := n.predecessor
	if predecessor == nil {
		return false
	}
	end := &predecessor.end
	if end.outcome == failed {
		return predecessor.replacements >= n.owner.retries
	}
	// Only for its own kinds does the API say what success is. Any other object may have done its work, unless it ended just as the one before it did.
	if model.IsCustomGroup(op.Object.Group) && predecessor.replacements > 0 && end.status != end.statusBefore {
		return false
	}
	// An object has served its purpose if it lived for a while, and was not replaced at once.
	lifetime := end.at.Sub(predecessor.createdAt)
	return lifetime <= answerTime || isPutBack(op.Time.Sub(end.at), lifetime)
}

// inPlaceOf completes an occurrence with how the object before it ended.
func (o Occurrence) inPlaceOf(op *operation.Operation, before *member, otherwise model.Recreation) Occurrence {
	o.Recreation = otherwise
	switch before.end.outcome {
	case evicted:
		o.Recreation = model.AfterEviction
		o.Clues.EndReason = before.end.reason
	case failed:
		o.Recreation = model.AfterFailure
		o.Clues.EndReason = before.end.reason
		return o
	}
	deleter := before.end.by
	isUntraced := deleter.Controller() == "" || deleter.IsUnknown() || deleter.IsControlPlane()
	switch {
	case isUntraced && op.By.IsControlPlane() && (op.Object.IsPod() || op.Owner == nil):
		// Kubernetes deletes these on behalf of others, and only puts back what someone took away.
		o.Remover = model.Unknown
	case !isUntraced && !deleter.SharesUser(op.By) && deleter.Controller() != op.By.Controller():
		o.Remover = deleter.Controller()
	}
	return o
}
