package proof

import (
	"slices"
	"time"

	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/model"
)

const (
	maxStates = 16
	// A status must repeat one cycle for this many states in a row, because one that follows demand returns too,
	// by chance. A number must do so for maxStates, since a gauge that moves a step at a time returns more often.
	statesInOrder = 7
	// A longer cycle outside status may be the steps of a release.
	longestReversion = 3
	// soon is how quickly a controller that defends a value puts it back.
	soon = time.Minute
)

// isPutBack reports whether something was gone for only a moment, compared with how long it had been there.
// That tells what a controller defends from what it takes and gives up again, such as a lock or a scratch volume.
func isPutBack(absent, held time.Duration) bool {
	return absent <= answerTime || absent <= soon && 4*absent <= held
}

// states holds hashes of an object's latest states, oldest first. The first that was seen is zero, and each write adds its StateChange.
// Follow-ons are left out, or the revision that Kubernetes notes after each flip would hide the flip.
type states struct {
	latest []uint64
	// changedAt and changedBefore are the times of the last two changes.
	changedAt, changedBefore time.Time
	// cycle is what add returned for the last change.
	cycle int
	// ownersSpec is the owner's specChanges when they began.
	ownersSpec int
}

// add returns how many changes ago the object was last in its new state, or zero if it never was.
func (s *states) add(change uint64, now time.Time) (cycle int) {
	if s.latest == nil {
		s.latest = []uint64{0}
	}
	state := s.latest[len(s.latest)-1] + change
	for i, earlier := range slices.Backward(s.latest) {
		if earlier == state {
			cycle = len(s.latest) - i
			break
		}
	}
	s.latest = bounded.Append(s.latest, state, maxStates)
	s.changedBefore = s.changedAt
	s.changedAt = now
	s.cycle = cycle
	return cycle
}

// areInOrder reports whether the latest states go round one cycle, of any length that there is room for.
func (s *states) areInOrder(least int) bool {
	for cycle := 2; 2*cycle < len(s.latest); cycle++ {
		length := max(2*cycle+1, least)
		if length > len(s.latest) {
			return false
		}
		recent := s.latest[len(s.latest)-length:]
		if slices.Equal(recent[cycle:], recent[:length-cycle]) {
			return true
		}
	}
	return false
}

// proveState judges a write that changed its object's state, and returns the occurrence that explains it.
func (p *Prover) proveState(op *operation.Operation, own *object, past fieldPast) Occurrence {
	change := op.StateChange()
	if change == 0 || op.HasMoreFields {
		// What differs is not in the hash, so the state is taken for new.
		change = bounded.Hash(op.Write.ResourceVersion, op.Time.String())
	}
	// A new spec of its owner asks for the object anew, so that an earlier state is no return.
	if asked := p.owners.of(op).specChanges; asked != own.states.ownersSpec {
		own.states = states{ownersSpec: asked}
	}
	earlierWait := own.states.changedAt.Sub(own.states.changedBefore)
	wait := op.Time.Sub(own.states.changedAt)
	cycleBefore := own.states.cycle
	cycle := own.states.add(change, op.Time)

	o := Occurrence{Subject: op.ObjectKey, Places: p.placesOf(op, (*operation.Field).IsChange), Certain: true}
	if len(o.Places) > 0 {
		o.Topic = o.Places[0].General()
	}
	if past.isRemovedUntraced {
		o.Remover = model.Unknown
	}
	isOutsideStatus := slices.ContainsFunc(o.Places, func(place Place) bool { return !place.InStatus() })
	inOrder := statesInOrder
	if slices.ContainsFunc(o.Places, func(place Place) bool { return isNumber(place.Field) }) {
		inOrder = maxStates
	}
	grown, hasGrown := proveGrowth(op, own)
	switch {
	// An object that comes to rest after each new piece of work goes round no cycle.
	case cycle > 0 && cycleBefore > 0 && (isOutsideStatus || own.states.areInOrder(inOrder)):
		o.Kind = Returned
		o.Pattern = model.FlipFlop
		p.add(o)
		if isOutsideStatus && max(cycle, cycleBefore) <= longestReversion {
			p.proveReverted(op, o, past, cycle == 2, [2]time.Duration{earlierWait, wait})
		}
		return o
	case hasGrown:
		p.add(grown)
		return grown
	}

	o.Kind = NewValue
	o.Pattern = model.VolatileValue
	if past.flips && !isNumber(past.flipped) {
		o.Pattern = model.FlipFlop
	}
	o.Subject = bounded.Mix(op.ObjectKey, bounded.Hash(op.By.Controller()))
	o.Certain = len(o.Places) == 1
	o.Clues = valueClues(op)
	// Most fields are written once, and those need no track.
	if past.isRewritten || changesCollection(op) {
		p.add(o)
	}
	return o
}

func changesCollection(op *operation.Operation) bool {
	return slices.ContainsFunc(op.Fields, func(f operation.Field) bool { return f.IsMembership() || f.Goes() })
}

// proveReverted adds the slow proof to a return outside status. lasted holds the times for which the last two states did.
func (p *Prover) proveReverted(op *operation.Operation, o Occurrence, past fieldPast, isDirect bool, lasted [2]time.Duration) {
	briefest := min(lasted[0], lasted[1])
	onlyScales := len(o.Places) == 1 && isReplicas(*o.Places[0].Field)
	onlyMarks := !slices.ContainsFunc(o.Places, func(place Place) bool { return !isMarker(op, place.Field) })
	// An autoscaler's job is to go up and come down again, though not within seconds.
	isAutoscaling := onlyScales && briefest > reaction
	// A lock is held for as long as some work takes, and then rests for longer.
	isLock := onlyMarks && !past.isDefended && briefest > answerTime && max(lasted[0], lasted[1]) > 2*briefest
	if isAutoscaling || isLock {
		return
	}
	o.Kind = Reverted
	switch {
	case onlyMarks:
		o.Certain = past.isDefended
	case onlyScales:
		o.Certain = isDirect && briefest <= answerTime
	default:
		o.Certain = isDirect && briefest <= reaction
	}
	p.add(o)
}

func isReplicas(f operation.Field) bool { return f.Path.Under("spec", "replicas") }

// isMarker holds for what comes and goes where the API lets a controller mark an object: in metadata, and as a Node's taint or cordon.
func isMarker(op *operation.Operation, f *operation.Field) bool {
	isNode := op.Object.Group == "" && op.Object.Resource == "nodes"
	return (f.Comes() || f.Goes()) && (f.Path.Under("metadata") || isNode && f.Path.Under("spec"))
}
