package workqueue

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"churn-exporter/internal/model"
)

// queueFit is one queue's adds, put down to their origins.
type queueFit struct {
	regression
	name             string
	depth, meanDepth float64
	// timers and retries are the adds that the controller has asked for.
	timers, retries float64
	// rest holds the adds that follow no event.
	rest map[model.Origin]float64
	// reclaimed are those of them that the fit had first given to writes, and so are in doubt.
	reclaimed float64
}

func fitQueues(intervals []interval, sources []*source, tapped bool) map[string]*queueFit {
	fits := map[string]*queueFit{}
	for i, in := range intervals {
		for name, grown := range in.queues {
			f := fits[name]
			if f == nil && len(fits) == maxQueues {
				continue
			} else if f == nil {
				f = &queueFit{name: name, regression: regression{adds: make([]float64, len(intervals))}}
				fits[name] = f
			}
			f.adds[i], f.allAdds = grown.adds, f.allAdds+grown.adds
			f.timers, f.retries = f.timers+grown.timers, f.retries+grown.retries
			f.meanDepth += grown.depth / float64(len(intervals))
		}
	}
	if len(fits) == 0 {
		return fits
	}
	seconds, allSeconds := make([]float64, len(intervals)), 0.0
	for i, in := range intervals {
		seconds[i] = in.end.Sub(in.start).Seconds()
		allSeconds += seconds[i]
	}
	exposures := make([]*exposure, len(sources))
	for i, s := range sources {
		exposures[i] = expose(s, intervals, tapped)
	}
	for _, f := range fits {
		f.seconds, f.allSeconds, f.depth = seconds, allSeconds, intervals[len(intervals)-1].queues[f.name].depth
		if f.allAdds > 0 {
			f.fitWithConfidence(exposures, tapped)
		}
	}
	return fits
}

func (f *queueFit) fitWithConfidence(exposures []*exposure, tapped bool) {
	f.fit(exposures, f.timers+f.retries)
	for _, t := range f.terms {
		t.confidence = f.confidence(t, tapped)
	}
	if !tapped && slices.ContainsFunc(f.terms, isCoincidence) {
		// Among all the writes in a cluster, some fall just before any add.
		exposures = nil
		for _, t := range f.terms {
			if !isCoincidence(t) {
				exposures = append(exposures, t.exposure)
			} else if t.Repeats() {
				f.reclaimed += t.adds()
			}
		}
		f.terms = nil
		f.fitWithConfidence(exposures, tapped)
	}
}

func isCoincidence(t *term) bool { return t.confidence == model.Low && t.Type != model.DeliveredList }

func (f *queueFit) confidence(t *term, tapped bool) model.Confidence {
	const (
		// These are odds of about 150 and 12 to 1 against chance.
		strongTiming, fairTiming = 5, 2.5
		mostlyAlone              = 2.0 / 3
		fewestBursts             = 3
	)
	timing, alone := f.evidence(t)
	// The controller asked for too few adds to explain these, and was sent little else.
	byElimination := tapped && f.timers+f.retries < t.adds()/2 && alone >= mostlyAlone
	switch {
	case len(t.spans) < fewestBursts:
		return model.Low
	case timing >= strongTiming && alone >= mostlyAlone:
		return model.High
	case timing >= fairTiming || byElimination:
		return model.Medium
	}
	return model.Low
}

// chargeBackground shares out the adds that follow no event, up to what the controller has asked for.
func (f *queueFit) chargeBackground() {
	oneOff := f.oneOffAdds()
	rest := max(0, f.background*f.allSeconds-oneOff)
	for _, t := range f.terms {
		// A pass on a timer and the event of the write that it makes fall between the same two scrapes. So one add
		// for each such write is the timer's, unless the controller was seen to answer the write.
		// Objects that are always waiting on the queue were put there by their writes.
		if !t.Own && !t.MayBeOwn || !t.Repeats() || f.meanDepth >= float64(t.Objects)/2 {
			continue
		}
		unanswered := t.total * (1 - min(1, float64(t.sameFamily)/float64(t.Events)))
		if t.fanOut > 1.5 {
			unanswered = t.total
		}
		moved := max(0, min(unanswered, t.adds(), f.timers+f.retries-rest))
		t.fanOut, rest, f.reclaimed = t.fanOut-moved/t.total, rest+moved, f.reclaimed+moved
	}
	retries := min(rest, f.retries)
	timers := min(rest-retries, f.timers)
	f.rest = map[model.Origin]float64{model.FromRetries: retries, model.FromTimer: timers, model.FromUnknown: oneOff + rest - retries - timers}
}

// oneOffAdds are those of up to two bursts that stand out from the background. A timer would have come round again.
func (f *queueFit) oneOffAdds() (sum float64) {
	const bursts, standsOut = 2, 4
	var shares []float64
	for i, adds := range f.adds {
		if adds > 0 {
			shares = append(shares, adds*f.background*f.seconds[i]/f.expected[i])
		}
	}
	slices.SortFunc(shares, func(a, b float64) int { return cmp.Compare(b, a) })
	shares = append(shares, make([]float64, bursts+1)...)
	for _, share := range shares[:bursts] {
		if share > standsOut*shares[bursts] {
			sum += share
		}
	}
	return sum
}

func (f *queueFit) span() time.Duration { return time.Duration(f.allSeconds * float64(time.Second)) }

func (f *queueFit) queue() model.Queue {
	q := model.Queue{
		Name: f.name, Adds: int(f.allAdds), AddsPerMinute: perMinute(f.allAdds, f.span()), Depth: int(f.depth), Origins: []model.QueueShare{},
	}
	add := func(adds float64, share model.QueueShare) {
		if adds >= 0.5 && adds >= f.allAdds/200 {
			share.Share, share.AddsPerMinute = model.Round(adds/f.allAdds), perMinute(adds, f.span())
			q.Origins = append(q.Origins, share)
		}
	}
	for _, t := range f.terms {
		if t.Type == model.DeliveredList {
			add(t.adds(), model.QueueShare{Origin: model.FromStart})
		} else {
			add(t.adds(), model.QueueShare{Origin: model.FromWrites, Confidence: t.confidence, AddsPerEvent: model.Round(t.fanOut), Wake: &t.Wake})
		}
	}
	for _, origin := range slices.Sorted(maps.Keys(f.rest)) {
		share := model.QueueShare{Origin: origin}
		if origin != model.FromUnknown {
			// The counters say that such adds were asked for, and not when they came.
			if share.Confidence = model.Medium; f.reclaimed > f.rest[origin]/4 {
				share.Confidence = model.Low
			}
		}
		add(f.rest[origin], share)
	}
	slices.SortStableFunc(q.Origins, func(a, b model.QueueShare) int { return cmp.Compare(b.AddsPerMinute, a.AddsPerMinute) })
	q.Summary = queueSentence(&q)
	return q
}

func (f *queueFit) termOf(s *source) *term {
	if i := slices.IndexFunc(f.terms, func(t *term) bool { return t.source == s }); i >= 0 {
		return f.terms[i]
	}
	return nil
}

// answered returns the sources that put something on a queue.
func (a *Analysis) answered(sources []*source) []*source {
	// An own write may wake its object once, and come with the timer's add for the same pass.
	const ownFanOut = 2.5
	return slices.DeleteFunc(sources, func(s *source) bool {
		fanOut := 0.0
		for _, f := range a.fits {
			if t := f.termOf(s); t != nil {
				fanOut = max(fanOut, t.fanOut)
			}
		}
		s.MayBeOwn = fanOut < ownFanOut
		return fanOut == 0
	})
}

// AddsBetween shares out the adds of the intervals that ended after from and by to, for counters, which cannot be fitted again.
func (a *Analysis) AddsBetween(from, to time.Time) []model.QueueAdds {
	var all []model.QueueAdds
	within := func(i int) bool { return a.intervals[i].end.After(from) && !a.intervals[i].end.After(to) }
	for name, f := range a.fits {
		var rest, allRest float64
		for i, adds := range f.adds {
			if within(i) {
				rest += adds
			}
		}
		for _, t := range f.terms {
			got := model.QueueAdds{Queue: name, Origin: model.FromWrites, Wake: &t.Wake}
			if t.Type == model.DeliveredList {
				got.Origin, got.Wake = model.FromStart, nil
			}
			for _, c := range t.cells {
				if within(c.interval) {
					got.Count += f.adds[c.interval] * t.fanOut * c.events / f.expected[c.interval]
				}
			}
			all, rest = append(all, got), rest-got.Count
		}
		for _, adds := range f.rest {
			allRest += adds
		}
		for origin, adds := range f.rest {
			all = append(all, model.QueueAdds{Queue: name, Origin: origin, Count: rest * adds / allRest})
		}
	}
	// Less than this is the fit's noise, and would make a series of its own.
	return slices.DeleteFunc(all, func(adds model.QueueAdds) bool { return !(adds.Count >= 0.01) })
}
