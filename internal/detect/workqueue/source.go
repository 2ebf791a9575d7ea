package workqueue

import (
	"cmp"
	"slices"
	"time"

	"churn-exporter/internal/model"
)

// burstTime joins events that a queue or a scrape could not tell apart.
const burstTime = 250 * time.Millisecond

// source is one kind of event within the window.
type source struct {
	model.Wake
	kind   *kind
	times  []time.Time
	bursts []burst
	// verdicts counts the events by class. The commonest is shown.
	verdicts map[verdict]int
	// sameFamily counts the events that were followed by a write to the same object or its relatives.
	sameFamily int
	// requestsCaused is how many more requests came after the events than before them.
	requestsCaused int
}

type burst struct {
	at time.Time
	// fruitful is true if a stored write followed.
	fruitful bool
}

// burstAt returns the burst that an event at this time is part of.
func (s *source) burstAt(at time.Time) *burst {
	i, found := slices.BinarySearchFunc(s.bursts, at, func(b burst, at time.Time) int { return b.at.Compare(at) })
	if !found {
		i--
	}
	return &s.bursts[i]
}

// group takes events in order of time, and returns the busiest source first.
func group(events []event, span time.Duration) []*source {
	const mostExamples = 3
	type member struct {
		*source
		name string
	}
	var sources []*source
	byKind, seen := map[*kind]*source{}, map[member]bool{}
	for _, e := range events {
		s := byKind[e.kind]
		if s == nil {
			s = &source{Wake: e.kind.Wake, kind: e.kind, verdicts: map[verdict]int{}}
			s.Namespace, byKind[e.kind], sources = e.namespace, s, append(sources, s)
		}
		if s.Namespace != e.namespace {
			s.Namespace = ""
		}
		if m := (member{s, model.Namespaced(e.namespace, e.name)}); !seen[m] {
			if seen[m], s.Objects = true, s.Objects+1; s.Objects <= mostExamples {
				s.Examples = append(s.Examples, m.name)
			}
		}
		if len(s.bursts) == 0 || e.at.Sub(s.bursts[len(s.bursts)-1].at) >= burstTime {
			s.bursts = append(s.bursts, burst{at: e.at})
		}
		if s.verdicts[e.verdict]++; s.verdicts[e.verdict] >= s.verdicts[verdict{s.Class, s.Cause}] {
			s.Class, s.Cause = e.class, e.cause
		}
		s.times = append(s.times, e.at)
	}
	for _, s := range sources {
		s.Events, s.EventsPerMinute = len(s.times), perMinute(float64(len(s.times)), span)
	}
	slices.SortStableFunc(sources, func(a, b *source) int { return cmp.Compare(b.Events, a.Events) })
	return sources
}

func perMinute(count float64, span time.Duration) float64 {
	return model.Round(count / span.Minutes())
}

func byKind(sources []*source) map[*kind]*source {
	index := make(map[*kind]*source, len(sources))
	for _, s := range sources {
		index[s.kind] = s
	}
	return index
}
