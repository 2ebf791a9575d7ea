package workqueue

import (
	"slices"
	"time"

	"churn-exporter/internal/model"
)

// answerTime is how long after an event a request may be an answer to it. One event can queue many reconciles.
const answerTime = 2 * time.Second

// followRequests puts each request down to the latest event on its own object or a relative, or
// else to the latest event of another party's. The controller's own writes would otherwise claim all the rest of a pass.
func followRequests(sources []*source, events []event, requests []request) {
	index := byKind(sources)
	byFamily, answered := map[string]*event{}, map[*event]bool{}
	var foreign *event
	var fruitless []time.Time
	for _, r := range requests {
		for ; len(events) > 0 && events[0].at.Before(r.at); events = events[1:] {
			e := &events[0]
			if e.family != "" {
				byFamily[e.family] = e
			}
			if !e.kind.Own {
				foreign = e
			}
		}
		stored := r.outcome == model.Stored || r.outcome == model.Accepted
		if !stored {
			fruitless = append(fruitless, r.at)
		}
		cause := byFamily[r.family]
		if cause == nil || r.at.Sub(cause.at) > answerTime {
			cause = foreign
		}
		if cause == nil || r.at.Sub(cause.at) > answerTime {
			continue
		}
		s := index[cause.kind]
		if cause.family == r.family && !answered[cause] {
			answered[cause] = true
			s.sameFamily++
		}
		switch {
		case stored:
			s.Next.Stored++
			s.burstAt(cause.at).fruitful = true
		case r.outcome == model.Dropped:
			s.Next.Dropped++
		case r.outcome == model.Read:
			s.Next.Reads++
		default:
			s.Next.Refused++
		}
	}
	for _, s := range sources {
		// A controller that is busy anyway is as busy before an event as after it.
		before, after := 0, 0
		for i := range s.bursts {
			b, a := s.around(i, fruitless)
			before, after = before+b, after+a
		}
		if after >= 2*before {
			s.requestsCaused = min(after-before, s.Next.Dropped+s.Next.Refused+s.Next.Reads)
		}
	}
}

// around counts sorted times in two equal spans, just before a burst and from it on.
func (s *source) around(i int, times []time.Time) (before, after int) {
	at, reach := s.bursts[i].at, answerTime
	if i > 0 {
		reach = min(reach, at.Sub(s.bursts[i-1].at)/2)
	}
	if i+1 < len(s.bursts) {
		reach = min(reach, s.bursts[i+1].at.Sub(at)/2)
	}
	place := func(at time.Time) int {
		n, _ := slices.BinarySearchFunc(times, at, time.Time.Compare)
		return n
	}
	return place(at) - place(at.Add(-reach)), place(at.Add(reach)) - place(at)
}

// followWrites stands in for followRequests where the controller's requests are not seen, and it has no known
// name. Any other writer may be it. answered are the sources to look at, and all those of every event.
func followWrites(answered, all []*source, events []event) {
	const ownAnswerTime = time.Second
	index, byFamily := byKind(answered), map[string]*event{}
	for i := range events {
		e := &events[i]
		cause := byFamily[e.family]
		if byFamily[e.family] = e; cause == nil || e.at.Sub(cause.at) >= ownAnswerTime {
			continue
		}
		if s := index[cause.kind]; s != nil && (s.MayBeOwn || e.kind.Writer != s.Writer) {
			s.sameFamily++
			s.Next.Stored++
			s.burstAt(cause.at).fruitful = true
		}
	}
	for _, s := range answered {
		for _, other := range all {
			if other.Writer != s.Writer && other.Type != model.DeliveredList {
				s.followSource(other.times)
			}
		}
	}
}

// followSource takes writes for answers if they follow most of the bursts, and seldom come at other
// times. A bystander with half the period may follow every burst, but it writes in between as well.
func (s *source) followSource(times []time.Time) {
	var followed []int
	answers := 0
	for i := range s.bursts {
		if _, after := s.around(i, times); after > 0 {
			followed, answers = append(followed, i), answers+after
		}
	}
	if 2*len(followed) < len(s.bursts) || 4*answers < 3*len(times) {
		return
	}
	s.Next.Stored = max(s.Next.Stored, answers)
	for _, i := range followed {
		s.bursts[i].fruitful = true
	}
}
