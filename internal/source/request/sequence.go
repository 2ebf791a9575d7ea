package request

import (
	"cmp"
	"slices"
	"time"

	"churn-exporter/internal/model"
	"churn-exporter/internal/source/request/latest"
)

// Sink also takes refused writes, which only a source of requests sees.
type Sink interface {
	model.Sink
	Refused(model.Refusal)
	// Unclassified is an accepted update that lacks the version before it or, if it has no ResourceVersion, its response.
	Unclassified(model.Event)
}

// Limits bound a Sequencer.
type Limits struct {
	// Hold is how long a request waits for those of earlier versions, whose replies may come later.
	Hold time.Duration
	// HeldRequests and HeldBytes end the wait early.
	HeldRequests, HeldBytes int
	// StoreBytes is for the latest versions of all objects, compressed.
	StoreBytes int
}

// Sequencer holds requests back, puts them in order by time and, for each object, by
// resourceVersion, and tells a Sink what became of them. It is not safe for concurrent use.
type Sequencer struct {
	limits   Limits
	judge    judge
	byTime   []*Request
	byObject map[string][]*Request
	bytes    int
}

// NewSequencer returns a Sequencer that calls sink from Add, Advance and Flush.
func NewSequencer(sink Sink, limits Limits) *Sequencer {
	return &Sequencer{
		limits: limits, byObject: map[string][]*Request{},
		judge: judge{sink: sink, objects: latest.NewStore[unseen](limits.StoreBytes)},
	}
}

// Add takes over a request, whose strings must not share memory that will be reused.
func (s *Sequencer) Add(q *Request) {
	at := len(s.byTime)
	for at > 0 && s.byTime[at-1].Time.After(q.Time) {
		at--
	}
	s.byTime, s.bytes = slices.Insert(s.byTime, at, q), s.bytes+len(q.JSON)
	if q.isOrderedByVersion() {
		key := latest.Key(q.Object)
		list := s.byObject[key]
		at, _ := slices.BinarySearchFunc(list, q, func(x, y *Request) int {
			return cmp.Or(cmp.Compare(model.VersionNumber(x.ResourceVersion), model.VersionNumber(y.ResourceVersion)), x.Time.Compare(y.Time))
		})
		s.byObject[key] = slices.Insert(list, at, q)
	}
	s.Advance(s.byTime[len(s.byTime)-1].Time)
	for len(s.byTime) > s.limits.HeldRequests || s.bytes > s.limits.HeldBytes {
		s.releaseOldest()
	}
}

// Advance lets go what has been held long enough. A live source calls it while no request comes.
func (s *Sequencer) Advance(now time.Time) {
	for len(s.byTime) > 0 && now.Sub(s.byTime[0].Time) > s.limits.Hold {
		s.releaseOldest()
	}
}

// Flush lets go all that is held. More may be added afterwards.
func (s *Sequencer) Flush() {
	for len(s.byTime) > 0 {
		s.releaseOldest()
	}
}

// Forgotten counts the objects that the store had no room for.
func (s *Sequencer) Forgotten() int { return s.judge.objects.Forgotten() }

func (q *Request) isOrderedByVersion() bool { return model.VersionNumber(q.ResourceVersion) != 0 }

// releaseOldest first lets go the object's earlier versions, since a reply can be
// logged after that of a later write.
func (s *Sequencer) releaseOldest() {
	q := s.byTime[0]
	s.byTime[0] = nil
	s.byTime, s.bytes = s.byTime[1:], s.bytes-len(q.JSON)
	if !q.isOrderedByVersion() {
		s.judge.settle([]*Request{q})
		return
	}
	key := latest.Key(q.Object)
	list := s.byObject[key]
	for !q.done {
		// Replies with one version that lie close together may be in any order.
		const together = 2 * time.Second
		n := 1
		for n < len(list) && list[n].ResourceVersion == list[0].ResourceVersion && list[n].Time.Sub(list[0].Time) < together {
			n++
		}
		for _, member := range list[:n] {
			member.done = true
		}
		s.judge.settle(list[:n])
		clear(list[:n])
		list = list[n:]
	}
	if s.byObject[key] = list; len(list) == 0 {
		delete(s.byObject, key)
	}
}
