package workqueue

import (
	"cmp"
	"slices"
	"time"

	"churn-exporter/internal/model"
)

const (
	// burstLength joins events that are too close for a queue or a scrape to tell apart.
	burstLength = 250 * time.Millisecond
	// minBursts is how many bursts it takes to tell a cause from a coincidence.
	minBursts = 3
)

// stream is the events within the window that share their resource, writer and fields.
type stream struct {
	model.Wake
	info   *streamInfo
	times  []time.Time
	bursts []burst
	// classifications counts the events by class. The commonest is shown.
	classifications map[classification]int
	// followedInFamily counts the events that were followed by a write to the same object or its relatives.
	followedInFamily int
	// causedRequests is how many more fruitless requests came after the events than before them.
	causedRequests int
}

type burst struct {
	at time.Time
	// ledToWrite is true if a stored write followed.
	ledToWrite bool
	// causedRequests is this burst's part of the stream's.
	causedRequests int
}

// burstAt returns the burst that an event at this time is part of.
func (s *stream) burstAt(at time.Time) *burst {
	i, found := slices.BinarySearchFunc(s.bursts, at, func(b burst, at time.Time) int { return b.at.Compare(at) })
	if !found {
		i--
	}
	return &s.bursts[i]
}

// period is the mean time from one burst to the next. There must be at least two.
func (s *stream) period() time.Duration {
	last := len(s.bursts) - 1
	return s.bursts[last].at.Sub(s.bursts[0].at) / time.Duration(last)
}

// groupEvents takes events in order of time, and returns their streams, the busiest first.
func groupEvents(events []event, span time.Duration) []*stream {
	const maxExamples = 3
	type member struct {
		*stream
		name string
	}
	var streams []*stream
	byInfo := map[*streamInfo]*stream{}
	seen := map[member]bool{}
	for _, e := range events {
		s := byInfo[e.stream]
		if s == nil {
			s = &stream{Wake: e.stream.Wake, info: e.stream, classifications: map[classification]int{}}
			s.Namespace = e.namespace
			byInfo[e.stream] = s
			streams = append(streams, s)
		}
		s.add(e)
		if m := (member{s, model.Namespaced(e.namespace, e.name)}); !seen[m] {
			seen[m] = true
			s.Objects++
			if s.Objects <= maxExamples {
				s.Examples = append(s.Examples, m.name)
			}
		}
	}
	for _, s := range streams {
		s.EventsPerMinute = perMinute(float64(s.Events), span)
	}
	slices.SortStableFunc(streams, func(a, b *stream) int { return cmp.Compare(b.Events, a.Events) })
	return streams
}

func (s *stream) add(e event) {
	s.Events++
	s.times = append(s.times, e.at)
	if s.Namespace != e.namespace {
		s.Namespace = ""
	}
	if len(s.bursts) == 0 || e.at.Sub(s.bursts[len(s.bursts)-1].at) >= burstLength {
		s.bursts = append(s.bursts, burst{at: e.at})
	}
	s.classifications[e.classification]++
	if s.classifications[e.classification] >= s.classifications[classification{s.Class, s.Cause}] {
		s.Class = e.class
		s.Cause = e.cause
	}
}

func perMinute(count float64, span time.Duration) float64 {
	return model.Round(count / span.Minutes())
}

func indexStreams(streams []*stream) map[*streamInfo]*stream {
	index := make(map[*streamInfo]*stream, len(streams))
	for _, s := range streams {
		index[s.info] = s
	}
	return index
}
