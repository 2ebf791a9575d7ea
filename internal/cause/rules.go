package cause

import (
	"time"

	"churn-exporter/internal/operation"
	"churn-exporter/internal/record"
)

// How long after a write an answer can come.
const (
	// Kubernetes' own controllers go on until the pods have been replaced.
	rolloutTime = 30 * time.Second
	// A controller that a change has woken has written by then.
	promptly = 5 * time.Second
	// Without any other tie, an answer must follow this closely.
	closely = 2 * time.Second
)

// situation is an operation, and what was last done to its object and to that object's owner.
type situation struct {
	op         *operation.Operation
	own, owner *past
}

type rule uint8

// The ways in which an operation answers a write. The first that holds decides.
const (
	noRule rule = iota
	carriesOut
	obeysGeneration
	followsClosely
	finishesAnswer
	reportsOnDependents
)

// answer is a write that is being answered, and how.
type answer struct {
	write
	rule rule
}

func (s situation) answered() answer {
	fromOwner := s.owner.steering
	fromOwner.inherited = true
	for _, w := range [...]*write{&s.own.steering, &fromOwner} {
		// Status answers the rest of an object, and a dependent its owner, and not the other way round.
		isBelow := w.inherited || s.op.StatusOnly
		switch {
		case s.carriesOut(w, isBelow):
			return answer{*w, carriesOut}
		case isBelow && s.obeysGeneration(w):
			return answer{*w, obeysGeneration}
		case isBelow && s.followsClosely(w):
			return answer{*w, followsClosely}
		}
	}
	switch w := &s.own.latest; {
	case !s.op.StatusOnly && !w.at.Equal(s.own.steering.at):
	case s.followsClosely(w):
		return answer{*w, followsClosely}
	case s.finishesAnswer(w):
		return answer{*w, finishesAnswer}
	}
	if s.reportsOnDependents() {
		return answer{write{origin: s.own.dependents.origin}, reportsOnDependents}
	}
	return answer{}
}

// since is never negative: two resources are two streams, so an answer may be read a moment before its cause.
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
	return s.mayAnswer(w) && s.since(w.at) < min(closely, w.period/4)
}

// finishesAnswer holds for the Ready that comes after a Working.
func (s situation) finishesAnswer(w *write) bool {
	return s.mayAnswer(w) && s.own.answeredBy == s.op.By.Controller && s.since(w.at) < promptly
}

// mayAnswer is false for a no-op, whose writer had nothing to write whatever woke it, and for a heartbeat, which keeps its own time.
func (s situation) mayAnswer(w *write) bool {
	op := s.op
	return op.Verb == operation.Update && op.Write.Class != record.NoOp && op.Write.Cause != record.Heartbeat && !w.by.Is(op.By) && !w.by.IsUnknown()
}

// reportsOnDependents holds for one real change of status for each change to a dependent, and for all that Kubernetes notes about them.
func (s situation) reportsOnDependents() bool {
	op, d := s.op, &s.own.dependents
	if op.By.IsControlPlane() && op.Verb != operation.Create && !op.GenerationMoved {
		return s.since(d.at) <= rolloutTime
	}
	return op.StatusOnly && op.IsRealUpdate() && d.unanswered > 0 && s.since(d.at) <= promptly
}

// isPrompted leaves out a party that writes far more often, since any write at all comes soon after one of its.
func (s situation) isPrompted() bool {
	other, own := &s.own.latest, &s.own.rival
	if other.by.Is(s.op.By) || other.by.IsUnknown() || s.since(other.at) > promptly {
		return false
	}
	return other.period == 0 || !own.by.Is(s.op.By) || 4*other.period >= s.since(own.at)
}
