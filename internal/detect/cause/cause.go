// Package cause says which earlier write an operation follows from, and so what drives a series of them.
// Nothing in it is safe for concurrent use.
package cause

import (
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/lib/bounded"
)

const maxObjects = 10000

// Link ties an operation to what came before it.
type Link struct {
	// FollowOn is true for an operation that merely follows from another. It is not to blame.
	FollowOn bool
	// Origin stands for the writer and the object that began the chain. That is the operation's own, unless it is a follow-on.
	Origin uint64
	// Prompted is true when it comes soon after another party's write, whether or not that excuses it.
	Prompted bool
}

// write is an operation that others may follow from.
type write struct {
	by operation.Party
	at time.Time
	// period is the time since the same party's write before, if that is known.
	period          time.Duration
	origin          uint64
	generationMoved bool
	// inherited is true when the write was to an owner of the object.
	inherited bool
}

// past holds the writes around one object that may yet have follow-ons. Follow-ons are not among them.
type past struct {
	// latest is the last write to the object, and rival the last by another party than latest's.
	latest, rival write
	// steering is the last write outside status, to the object or to an owner.
	steering write
	// followedBy has followed the latest write once, and may finish with a second.
	followedBy string
	dependents changes
}

// changes are those to an object's dependents that its status has not yet reported.
type changes struct {
	at         time.Time
	origin     uint64
	unreported int
}

// Tracer remembers the objects that were last written.
type Tracer struct {
	objects *simplelru.LRU[uint64, *past]
}

// NewTracer returns a tracer that has seen nothing.
func NewTracer() *Tracer { return &Tracer{objects: bounded.NewLRU[uint64, *past](maxObjects, nil)} }

// Trace links an operation to its cause, and remembers it as the possible cause of others.
func (t *Tracer) Trace(op *operation.Operation) Link {
	own, _ := t.objects.Get(op.ObjectKey)
	owner, _ := t.objects.Get(op.OwnerKey)
	s := situation{op: op, own: orEmpty(own), owner: orEmpty(owner)}
	link := Link{Origin: bounded.Mix(op.NameKey, bounded.Hash(op.By.Controller())), Prompted: s.isPrompted()}
	by := s.trigger()
	if by.rule != noRule {
		link = Link{FollowOn: true, Prompted: true, Origin: by.origin}
	}

	switch {
	case op.Verb == operation.Delete:
		t.objects.Remove(op.ObjectKey)
	case !op.IsStored():
		return link
	case link.FollowOn:
		t.pastOf(op.ObjectKey, own).noteFollowOn(op, by)
	default:
		t.pastOf(op.ObjectKey, own).remember(op, link.Origin)
	}
	if op.OwnerKey != 0 && (op.Verb != operation.Update || op.IsRealUpdate()) {
		t.pastOf(op.OwnerKey, owner).dependents.add(op.Time, link.Origin)
	}
	return link
}

// nothing is never written to.
var nothing past

func orEmpty(p *past) *past {
	if p == nil {
		return &nothing
	}
	return p
}

func (t *Tracer) pastOf(key uint64, known *past) *past {
	if known == nil {
		known = &past{}
		t.objects.Add(key, known)
	}
	return known
}

func (p *past) remember(op *operation.Operation, origin uint64) {
	this := write{by: op.By, at: op.Time, origin: origin, generationMoved: op.GenerationMoved || op.Verb == operation.Create}
	if !p.latest.by.Is(op.By) {
		p.latest, p.rival = p.rival, p.latest
	}
	p.latest, p.followedBy = this.after(p.latest), ""
	if !op.StatusOnly || op.GenerationMoved {
		p.steering = this.after(p.steering)
		p.steering.period = max(p.steering.period, p.latest.period)
	}
}

func (w write) after(previous write) write {
	if previous.by.Is(w.by) {
		w.period = w.at.Sub(previous.at)
	}
	return w
}

func (p *past) noteFollowOn(op *operation.Operation, by trigger) {
	switch {
	case by.rule == reportsOnDependents:
		p.dependents.unreported--
	case by.inherited:
		// The object's own dependents follow from the same write.
		p.steering = by.write
	case by.rule == followsClosely:
		p.followedBy = op.By.Controller()
	case by.rule == finishesFollowOn:
		p.followedBy = ""
	}
}

func (c *changes) add(at time.Time, origin uint64) {
	// A controller that works through a backlog reports many changes at once.
	const mostUnreported = 8
	if at.Sub(c.at) > promptly {
		c.unreported = 0
	}
	*c = changes{at: at, origin: origin, unreported: min(max(c.unreported, 0)+1, mostUnreported)}
}
