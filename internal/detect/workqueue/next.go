package workqueue

import (
	"slices"
	"time"

	"churn-exporter/internal/model"
)

// reactionTime is how long after an event a request may be a reaction to it. One event can queue many reconciles.
const reactionTime = 2 * time.Second

// isWork is true for a write that may have changed the cluster. An Event only reports on the
// reconcile, so a controller that records one each time it is woken has still done nothing.
func (r request) isWork() bool {
	return !r.isEvent && (r.outcome == model.Stored || r.outcome == model.Accepted)
}

// attributeRequests gives each request to the latest event on its own object or a relative, or else to
// the latest event that another party caused. The controller's own events are left out of that
// second choice, because its first write in a reconcile would claim all the requests after it.
func attributeRequests(streams []*stream, events []event, requests []request) {
	index := indexStreams(streams)
	latestInFamily := map[string]*event{}
	isFollowed := map[*event]bool{}
	var latestForeign *event
	var fruitless []time.Time
	for _, r := range requests {
		for ; len(events) > 0 && events[0].at.Before(r.at); events = events[1:] {
			e := &events[0]
			if e.family != "" {
				latestInFamily[e.family] = e
			}
			if !e.stream.Own {
				latestForeign = e
			}
		}
		if !r.isWork() {
			fruitless = append(fruitless, r.at)
		}
		cause := latestInFamily[r.family]
		if !mayHaveCaused(cause, r) {
			cause = latestForeign
		}
		if !mayHaveCaused(cause, r) {
			continue
		}
		s := index[cause.stream]
		if cause.family == r.family && !isFollowed[cause] {
			isFollowed[cause] = true
			s.followedInFamily++
		}
		s.countNext(r, cause.at)
	}
	for _, s := range streams {
		s.countCausedRequests(fruitless)
	}
}

func mayHaveCaused(e *event, r request) bool {
	return e != nil && r.at.Sub(e.at) <= reactionTime
}

// countNext counts a request that followed the stream's event at the given time.
func (s *stream) countNext(r request, eventTime time.Time) {
	switch {
	case r.isWork():
		s.Next.Stored++
		s.burstAt(eventTime).ledToWrite = true
	case r.outcome == model.Read:
		s.Next.Reads++
	case r.isEvent:
		s.Next.Events++
	case r.outcome == model.Dropped:
		s.Next.Dropped++
	default:
		s.Next.Refused++
	}
}

// countCausedRequests compares the requests after each burst with those before it,
// since a controller that is busy anyway sends as many on either side.
func (s *stream) countCausedRequests(fruitless []time.Time) {
	var allBefore, allAfter int
	for i := range s.bursts {
		before, after := s.countAround(i, fruitless)
		s.bursts[i].causedRequests = after - before
		allBefore += before
		allAfter += after
	}
	if allAfter >= 2*allBefore {
		attributed := s.Next.Dropped + s.Next.Refused + s.Next.Reads + s.Next.Events
		s.causedRequests = min(allAfter-allBefore, attributed)
	}
}

// reactionTimeOf is how long after burst i something counts as a reaction to it, and not to a neighbor.
func (s *stream) reactionTimeOf(i int) time.Duration {
	at := s.bursts[i].at
	length := reactionTime
	if i > 0 {
		length = min(length, at.Sub(s.bursts[i-1].at)/2)
	}
	if i+1 < len(s.bursts) {
		length = min(length, s.bursts[i+1].at.Sub(at)/2)
	}
	return length
}

// countAround counts sorted times in two spans of equal length, just before burst i and just after it.
func (s *stream) countAround(i int, times []time.Time) (before, after int) {
	at := s.bursts[i].at
	length := s.reactionTimeOf(i)
	position := func(at time.Time) int {
		n, _ := slices.BinarySearchFunc(times, at, time.Time.Compare)
		return n
	}
	before = position(at) - position(at.Add(-length))
	after = position(at.Add(length)) - position(at)
	return before, after
}

// attributeWrites finds the stored writes that followed each of the chosen streams, among all streams. It replaces
// attributeRequests without the tap, where the controller's name is unknown and any other writer may be it.
func attributeWrites(chosen, all []*stream, events []event) {
	const ownReactionTime = time.Second
	index := indexStreams(chosen)
	latestInFamily := map[string]*event{}
	for i := range events {
		e := &events[i]
		cause := latestInFamily[e.family]
		latestInFamily[e.family] = e
		if cause == nil || e.at.Sub(cause.at) >= ownReactionTime {
			continue
		}
		s := index[cause.stream]
		if s != nil && (s.MayBeOwn || e.stream.Writer != s.Writer) {
			s.followedInFamily++
			s.Next.Stored++
			s.burstAt(cause.at).ledToWrite = true
		}
	}
	for _, other := range all {
		isEvent := model.Object{Group: other.Group, Resource: other.Resource}.IsEvent()
		if isEvent || other.Type == model.DeliveredList {
			continue
		}
		for _, s := range chosen {
			if other.Writer != s.Writer {
				s.attributeStream(other.times)
			}
		}
	}
}

// attributeStream counts another stream's writes as reactions if they follow most bursts and seldom come at other
// times. Both are needed: an unrelated writer with half the period may follow every burst, but also writes in between.
func (s *stream) attributeStream(times []time.Time) {
	var followed []int
	var latest, others int
	for _, at := range times {
		for latest+1 < len(s.bursts) && !s.bursts[latest+1].at.After(at) {
			latest++
		}
		delay := at.Sub(s.bursts[latest].at)
		if delay < 0 || delay >= s.reactionTimeOf(latest) {
			others++
		} else if len(followed) == 0 || followed[len(followed)-1] != latest {
			followed = append(followed, latest)
		}
		// Every pair of streams is tried, and nearly all are unrelated, so this is worth knowing early.
		if comesAtOtherTimes := 4*others > len(times); comesAtOtherTimes {
			return
		}
	}
	if followsMostBursts := 2*len(followed) >= len(s.bursts); !followsMostBursts {
		return
	}
	s.Next.Stored = max(s.Next.Stored, len(times)-others)
	for _, i := range followed {
		s.bursts[i].ledToWrite = true
	}
}
