package workqueue

import (
	"cmp"
	"slices"
	"time"

	"churn-exporter/internal/model"
)

// Analysis is what a Log shows at one moment.
type Analysis struct {
	model.Wakes
	// Repetitions are the wake storms, whether or not they reach a threshold.
	Repetitions []model.Repetition

	intervals []interval
	fits      map[string]*queueFit
}

// Analyze works on a copy of the log, so that it blocks no source. Only one call may run at a time.
func (l *Log) Analyze(now time.Time) *Analysis {
	l.mu.Lock()
	l.evict(now.Add(-window))
	span := max(now.Sub(l.since), time.Second)
	events := slices.Clone(l.events)
	requests := slices.Clone(l.requests)
	intervals := slices.Clone(l.intervals)
	l.mu.Unlock()
	slices.SortStableFunc(events, func(a, b event) int { return a.at.Compare(b.at) })
	slices.SortStableFunc(requests, func(a, b request) int { return a.at.Compare(b.at) })

	streams := groupEvents(events, span)
	a := &Analysis{
		Wakes:     model.Wakes{Seconds: int(span.Round(time.Second).Seconds()), Items: []model.Wake{}, Queues: []model.Queue{}},
		intervals: intervals,
		fits:      fitQueues(intervals, streams, l.tapped),
	}
	shown := streams
	if l.tapped {
		attributeRequests(streams, events, requests)
	} else {
		// Of all the writes in a cluster, only those that cause adds are of interest.
		shown = a.streamsWithAdds(streams)
		attributeWrites(shown, streams, events)
	}
	a.describe(shown, l.tapped)
	a.Repetitions = l.storms(a, streams, now)
	return a
}

// describe fills in Items and Queues.
func (a *Analysis) describe(streams []*stream, tapped bool) {
	const maxItems = 50
	for _, s := range streams {
		s.Summary = wakeSentence(&s.Wake, tapped)
		if s.Type != model.DeliveredList && len(a.Items) < maxItems {
			a.Items = append(a.Items, s.Wake)
		}
	}
	for _, fit := range a.fits {
		fit.attributeBackground()
		a.Queues = append(a.Queues, fit.queue())
	}
	slices.SortFunc(a.Queues, func(x, y model.Queue) int { return cmp.Or(y.Adds-x.Adds, cmp.Compare(x.Name, y.Name)) })
}

// busiestQueue returns the queue to which a stream adds most, and the stream's term there. Both are nil if there is none.
func (a *Analysis) busiestQueue(s *stream) (queue *queueFit, busiest *term) {
	for _, fit := range a.fits {
		t := fit.termOf(s)
		if t == nil {
			continue
		}
		// The name breaks a tie, so that the answer does not depend on map order.
		if busiest == nil || cmp.Or(cmp.Compare(t.fanOut, busiest.fanOut), cmp.Compare(queue.name, fit.name)) > 0 {
			queue = fit
			busiest = t
		}
	}
	return queue, busiest
}

// streamsWithAdds returns the streams that put something on a queue, and marks those that may be the controller's own writes.
func (a *Analysis) streamsWithAdds(streams []*stream) (withAdds []*stream) {
	// An own write may wake its object once, and come with the timer's add for the same reconcile.
	const maxOwnFanOut = 2.5
	for _, s := range streams {
		if _, t := a.busiestQueue(s); t != nil {
			s.MayBeOwn = t.fanOut < maxOwnFanOut
			withAdds = append(withAdds, s)
		}
	}
	return withAdds
}

// AddsBetween attributes the adds of the intervals that ended after from and no later than to.
// It is for counters, which take each add once and cannot be corrected by a later fit.
func (a *Analysis) AddsBetween(from, to time.Time) []model.QueueAdds {
	isWithin := func(i int) bool { return a.intervals[i].end.After(from) && !a.intervals[i].end.After(to) }
	var all []model.QueueAdds
	for _, fit := range a.fits {
		all = append(all, fit.addsWithin(isWithin)...)
	}
	// A smaller count is noise from the fit, and would create a series of its own.
	const minCount = 0.01
	return slices.DeleteFunc(all, func(adds model.QueueAdds) bool { return adds.Count < minCount })
}
