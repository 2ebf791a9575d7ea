package request

import (
	"cmp"
	"slices"
	"time"
)

// Limits bound a Sequencer.
type Limits struct {
	// Hold is how long a request waits for those of earlier versions, whose responses may be logged later.
	Hold time.Duration
	// HeldRequests and HeldBytes end the wait early.
	HeldRequests, HeldBytes int
	// StoreBytes is for the latest versions of all objects, compressed.
	StoreBytes int
}

// concurrentWithin is how close in time two responses with one version must be for their order to be in doubt.
const concurrentWithin = 2 * time.Second

// Sequencer puts logged requests in order, judges them, and tells a Sink the results. It is not safe for concurrent use.
type Sequencer struct {
	sink     Sink
	hold     time.Duration
	held     *Buffer[*Request]
	versions *Versions
}

// NewSequencer returns a Sequencer that calls sink from Add, Advance and Flush.
func NewSequencer(sink Sink, limits Limits) *Sequencer {
	s := &Sequencer{sink: sink, hold: limits.Hold, versions: NewVersions(limits.StoreBytes)}
	opts := BufferOptions{MaxEntries: limits.HeldRequests, MaxBytes: limits.HeldBytes, GroupWithin: concurrentWithin}
	s.held = NewBuffer(opts, s.judgeGroup)
	return s
}

// Add takes over a request, whose strings must not share memory that will be reused.
func (s *Sequencer) Add(q *Request) {
	s.held.Add(q.Event, q, q.Size())
	s.Advance(q.Time)
}

// Advance judges the requests that have been held long enough.
func (s *Sequencer) Advance(now time.Time) { s.held.ReleaseBefore(now.Add(-s.hold)) }

// Flush judges all that is held. More may be added afterwards.
func (s *Sequencer) Flush() { s.held.Flush() }

// Evicted counts the objects whose latest version was evicted for lack of room.
func (s *Sequencer) Evicted() int { return s.versions.store.Evicted() }

// judgeGroup takes requests that returned the same version. One of them may have stored it, and must be judged first.
func (s *Sequencer) judgeGroup(group []*Request) {
	if len(group) > 1 {
		writer := s.likeliestWriter(group)
		copy(group[1:], group[:slices.Index(group, writer)])
		group[0] = writer
	}
	for _, q := range group {
		s.versions.Judge(q).SendTo(s.sink)
	}
}

func (s *Sequencer) likeliestWriter(group []*Request) *Request {
	moved := s.versions.managersSinceLatest(group[0])
	return slices.MaxFunc(group, func(a, b *Request) int {
		return cmp.Compare(likelihoodOf(a, moved), likelihoodOf(b, moved))
	})
}

// likelihood ranks how likely a request is to have stored the version that it returned.
type likelihood int

const (
	impossible likelihood = iota
	possible
	probable
	certain
)

// likelihoodOf takes the managers whose managedFields entries changed with that version.
func likelihoodOf(q *Request, moved []string) likelihood {
	switch {
	case q.Created, q.BasedOn != "" && q.BasedOn != q.ResourceVersion:
		return certain
	case q.BasedOn != "", q.Gone:
		return impossible
	case slices.Contains(moved, q.manager()):
		return probable
	default:
		return possible
	}
}
