package cause

import (
	"time"

	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/model"
)

// How long after a write a follow-on can come.
const (
	// Kubernetes' own controllers go on until the pods have been replaced.
	rolloutTime = 30 * time.Second
	// A controller that a change has woken has written by then.
	promptly = 5 * time.Second
	// Without any other tie, a follow-on must come this closely.
	closely = 2 * time.Second
)

// situation is an operation, and what was last done to its object and to that object's owner.
type situation struct {
	op         *operation.Operation
	own, owner *past
}

type rule uint8

// The ways in which an operation follows from a write. The first that holds decides.
const (
	noRule rule = iota
	carriesOut
	obeysGeneration
	followsClosely
	finishesFollowOn
	reportsOnDependents
)

// trigger is a write that has a follow-on, and the rule that says so.
type trigger struct {
	write
	rule rule
}

func (s situation) trigger() trigger {
	fromOwner := s.owner.steering
	fromOwner.inherited = true
	for _, w := range [...]*write{&s.own.steering, &fromOwner} {
		// Status follows from the rest of an object, and a dependent from its owner, and not the other way round.
		isBelow := w.inherited || s.op.StatusOnly
		switch {
		case s.carriesOut(w, isBelow):
			return trigger{*w, carriesOut}
		case isBelow && s.obeysGeneration(w):
			return trigger{*w, obeysGeneration}
		case isBelow && s.followsClosely(w):
			return trigger{*w, followsClosely}
		}
	}
	switch w := &s.own.latest; {
	case !s.op.StatusOnly && !w.at.Equal(s.own.steering.at):
	case s.followsClosely(w):
		return trigger{*w, followsClosely}
	case s.finishesFollowOn(w):
		return trigger{*w, finishesFollowOn}
	}
	if s.reportsOnDependents() {
		return trigger{write{origin: s.own.dependents.origin}, reportsOnDependents}
	}
	return trigger{}
}

// since is never negative: two resources are two streams, so a follow-on may be read a moment before its cause.
func (s situation) since(at time.Time) time.Duration { return s.op.Time.Sub(at).Abs() }

// carriesOut holds for Kubernetes' own controllers, which also hand work to each other under one name, and
// for untraced writes where those controllers work. They create only for a new generation.
func (s situation) carriesOut(w *write, isBelow bool) bool {
	by := s.op.By
	return (by.IsControlPlane() || isBelow && by.IsUnknown()) && s.since(w.at) <= rolloutTime &&
		(!w.by.Is(by) || isBelow && w.generationMoved) && (s.op.Verb != operation.Create || w.generationMoved)
}

// obeysGeneration holds because a new generation is an order to whoever runs the object.
func (s situation) obeysGeneration(w *write) bool {
	return w.generationMoved && !w.by.Is(s.op.By) && s.op.IsStored() && s.since(w.at) <= promptly
}

// followsClosely asks for a quarter of the first writer's period, or two loops that merely share an object would hide each other.
func (s situation) followsClosely(w *write) bool {
	return s.mayFollow(w) && s.since(w.at) < min(closely, w.period/4)
}

// finishesFollowOn holds for the Ready that comes after a Working.
func (s situation) finishesFollowOn(w *write) bool {
	return s.mayFollow(w) && s.own.followedBy == s.op.By.Controller() && s.since(w.at) < promptly
}

// mayFollow is false for a no-op, whose writer had nothing to write whatever woke it, and for a heartbeat, which keeps its own time.
func (s situation) mayFollow(w *write) bool {
	op := s.op
	return op.Verb == operation.Update && op.Write.Class != model.NoOp && op.Write.Cause != model.Heartbeat && !w.by.Is(op.By) && !w.by.IsUnknown()
}

// reportsOnDependents holds for one real change of status for each change to a dependent, and for all that Kubernetes notes about them.
func (s situation) reportsOnDependents() bool {
	op, d := s.op, &s.own.dependents
	if op.By.IsControlPlane() && op.Verb != operation.Create && !op.GenerationMoved {
		return s.since(d.at) <= rolloutTime
	}
	return op.StatusOnly && op.IsRealUpdate() && d.unreported > 0 && s.since(d.at) <= promptly
}

// isPrompted leaves out a party that writes far more often, since any write at all comes soon after one of its.
func (s situation) isPrompted() bool {
	other, own := &s.own.latest, &s.own.rival
	if other.by.Is(s.op.By) || other.by.IsUnknown() || s.since(other.at) > promptly {
		return false
	}
	return other.period == 0 || !own.by.Is(s.op.By) || 4*other.period >= s.since(own.at)
}
