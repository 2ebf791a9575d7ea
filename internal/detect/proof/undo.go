package proof

import (
	"cmp"
	"slices"
	"time"

	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
)

const (
	// reaction is how quickly a write must follow another to be taken for a reaction to it, when its value is new.
	reaction = 20 * time.Second
	// turnsOfNewEntries tells a fight from a queue, whose producer and consumer seldom alternate strictly for this long.
	turnsOfNewEntries = 4
)

// fieldPast is what the earlier writes to its fields say about an update.
type fieldPast struct {
	// isRewritten is true when one of the fields has been written before.
	isRewritten bool
	// flips is true when the field flipped went back to the value that it had two writes ago.
	flips   bool
	flipped *operation.Field
	// isDefended is true when something that is removed is soon put back, and then stays.
	isDefended bool
	// isRemovedUntraced is true when this write or the one before removed a field, and left no trace of its writer.
	isRemovedUntraced bool
}

// proveUndone logs an update's fields, and adds an occurrence for each place in which it undoes another party.
func (p *Prover) proveUndone(op *operation.Operation, own *object) (past fieldPast) {
	fields := op.Fields[:min(len(op.Fields), maxFieldsOfParty)]
	if !op.By.IsControlPlane() && slices.ContainsFunc(fields, own.writes.isNewValue) {
		own.workedAt = op.Time.UnixNano()
	}
	var entries []entryMove
	for i := range fields {
		f := &op.Fields[i]
		if f.Cause == model.Heartbeat {
			continue
		}
		this := newFieldWrite(op, f)
		previous := own.writes.latest(this.key)
		if previous != nil {
			this.follow(op, f, previous, own)
			past.add(f, &this, previous)
		}
		if this.undoes {
			p.addUndone(op, Place{Field: f, Depth: f.NamedDepth(), Disputed: previous.undoes}, this.isCertain)
		}
		if f.IsChange() && (f.Comes() || f.Goes()) && !f.InStatus() {
			entries = noteEntryMove(entries, f, &this, previous == nil)
		}
		own.writes.add(this)
	}
	for _, move := range entries {
		if wait, ok := own.writes.takesTurn(op, move); ok {
			p.addUndone(op, Place{Field: move.field, Depth: len(move.field.Path) - 1, Disputed: true, IsNewEntry: true}, wait <= reaction)
		}
	}
	return past
}

func (past *fieldPast) add(f *operation.Field, this, previous *fieldWrite) {
	past.isRewritten = true
	past.isDefended = past.isDefended || this.isDefended
	past.isRemovedUntraced = past.isRemovedUntraced || this.isUntracedRemoval || previous.isUntracedRemoval
	if f.IsChange() && !f.Goes() && this.new == previous.old && !past.flips {
		past.flips = true
		past.flipped = f
	}
}

// addUndone counts a write once for each list, map or lone field that it undoes in.
func (p *Prover) addUndone(op *operation.Operation, place Place, isCertain bool) {
	depth := place.Depth
	if !place.IsMembership() && !place.IsNewEntry && (place.Comes() || place.Goes()) {
		depth--
	}
	subject := bounded.Mix(op.ObjectKey, place.KeyAt(depth))
	for i := range p.occurrences {
		if o := &p.occurrences[i]; o.Subject == subject {
			o.Places = append(o.Places, place)
			return
		}
	}
	p.add(Occurrence{
		Kind: Undone, Pattern: model.Fight, Subject: subject, Topic: place.GeneralAt(depth), Certain: isCertain, Places: []Place{place},
	})
}

// follow compares a write with the one before it on the same field, to tell whether it undoes that.
func (w *fieldWrite) follow(op *operation.Operation, f *operation.Field, previous *fieldWrite, own *object) {
	w.gap = time.Duration(w.at - previous.at)
	if op.By.IsUnknown() && (!f.Goes() || !hasOtherWriter(op, f, previous.by)) {
		// An untraced write that nobody else could well have made is the last writer's own.
		w.by = previous.by
	}
	// Only putting a field back shows whether it is defended, so a removal keeps the last answer.
	w.isDefended = previous.isDefended
	if f.Comes() {
		// A value that was there before the first write seen is taken to have been held for long.
		held := cmp.Or(previous.gap, time.Hour)
		w.isDefended = w.new == previous.old && w.gap <= held && isPutBack(w.gap, held)
	}
	// Kubernetes' own controllers hand work to one another under many names.
	if w.by.Is(previous.by) || w.by.IsControlPlane() && previous.by.IsControlPlane() {
		return
	}

	ownLast := own.writes.latestBy(w.key, op.By)
	restores := w.new == previous.old || ownLast != nil && w.new == ownLast.new
	// Outside status, a party may answer with a value that it generates anew, such as a certificate.
	wasAnswerToo := previous.undoes || 0 < previous.gap && previous.gap <= reaction
	reacts := f.IsChange() && !f.InStatus() && !isNumber(f) && w.gap <= reaction && wasAnswerToo
	w.undoes = restores || reacts
	w.isCertain = true

	// Healthy controllers hand a status over, and take and release locks, so these need more to be a fight.
	mayBeLock := isMarker(op, f) && !f.Path.Under("metadata", "labels") && !f.Path.Under("metadata", "ownerReferences")
	hasWorkedBetween := own.workedAt > previous.at
	isRestless := w.gap <= soon && previous.gap <= soon
	switch {
	case w.isDefended:
	case mayBeLock:
		// A lock is held for a while, and then removed by a writer that may be its own, or to make way for the next.
		isTakenAgain := f.Comes() && previous.gap > answerTime && (previous.isUntracedRemoval || !restores)
		w.undoes = w.undoes && !isTakenAgain && !hasWorkedBetween
		w.isCertain = isRestless
	case f.InStatus():
		isContradicted := min(w.gap, previous.gap) <= answerTime
		w.undoes = w.undoes && (!hasWorkedBetween || isRestless)
		w.isCertain = isRestless || isContradicted
	}
}

// hasOtherWriter reports whether the object shows that someone other than setter may have removed a field.
func hasOtherWriter(op *operation.Operation, f *operation.Field, setter operation.Party) bool {
	hasStatusEndpoint := slices.ContainsFunc(op.Before.Entries, func(e fieldpath.Entry) bool { return e.Subresource == "status" })
	others := 0
	for _, e := range op.Before.Entries {
		writesThere := !hasStatusEndpoint || f.InStatus() == (e.Subresource == "status")
		if !e.IsWriter() || !writesThere || setter.IsManager(e.Manager) {
			continue
		}
		if !model.IsControlPlane(e.Manager) {
			return true
		}
		others++
	}
	// If nobody else owns a field and the setter now owns none, the object's real keeper is one that managedFields does not show.
	setterStays := slices.ContainsFunc(op.After.Entries, func(e fieldpath.Entry) bool { return setter.IsManager(e.Manager) })
	return others == 0 && !setterStays && !f.InStatus()
}

func isNumber(f *operation.Field) bool {
	return f.Old.Kind() == rawjson.Number || f.New.Kind() == rawjson.Number
}

// entryMove is what one write does to the entries of one list or map.
type entryMove struct {
	field *operation.Field
	by    operation.Party
	// addsNew is true for an entry under a name that has not been seen, and removesRivals for the removal of another party's.
	addsNew, removesRivals bool
}

func noteEntryMove(moves []entryMove, f *operation.Field, this *fieldWrite, isNewName bool) []entryMove {
	collection := f.KeyAt(len(f.Path) - 1)
	isKnown := slices.ContainsFunc(moves, func(m entryMove) bool { return m.field.KeyAt(len(m.field.Path)-1) == collection })
	if isKnown {
		return moves
	}
	return append(moves, entryMove{field: f, by: this.by, addsNew: f.Comes() && isNewName, removesRivals: f.Goes() && this.undoes})
}

// takesTurn logs a move, and reports whether it puts back, under a new name, what a rival has been removing turn by turn.
func (log *writeLog) takesTurn(op *operation.Operation, move entryMove) (wait time.Duration, ok bool) {
	collection := bounded.Mix(move.field.KeyAt(len(move.field.Path)-1), 0)
	this := fieldWrite{key: collection, by: move.by, at: op.Time.UnixNano(), undoes: move.removesRivals}
	if previous := log.latest(collection); previous != nil && !previous.by.Is(move.by) {
		this.gap = time.Duration(this.at - previous.at)
		putsBack := move.addsNew && previous.undoes && (this.gap <= reaction || previous.gap <= answerTime)
		if putsBack || move.removesRivals {
			this.turns = min(previous.turns+1, turnsOfNewEntries)
		}
	}
	log.add(this)
	return this.gap, move.addsNew && this.turns == turnsOfNewEntries
}
