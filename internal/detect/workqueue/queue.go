package workqueue

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"churn-exporter/internal/model"
)

// queueFit is one queue's adds, attributed to their origins.
type queueFit struct {
	regression
	name             string
	depth, meanDepth float64
	// timers and retries are the adds that the controller has scheduled.
	timers, retries float64
	// backgroundAdds holds the adds that follow no event, by origin.
	backgroundAdds map[model.Origin]float64
	// doubtfulAdds are those of them that the fit had first given to writes.
	doubtfulAdds float64
}

func fitQueues(intervals []interval, streams []*stream, tapped bool) map[string]*queueFit {
	fits := sumQueues(intervals)
	if len(fits) == 0 {
		return fits
	}
	seconds := make([]float64, len(intervals))
	var allSeconds float64
	for i, in := range intervals {
		seconds[i] = in.end.Sub(in.start).Seconds()
		allSeconds += seconds[i]
	}
	exposures := make([]*exposure, len(streams))
	for i, s := range streams {
		exposures[i] = newExposure(s, intervals, tapped)
	}
	for _, f := range fits {
		f.seconds = seconds
		f.allSeconds = allSeconds
		f.depth = intervals[len(intervals)-1].queues[f.name].depth
		if f.allAdds > 0 {
			f.fitWithoutCoincidences(exposures, tapped)
		}
	}
	return fits
}

func sumQueues(intervals []interval) map[string]*queueFit {
	fits := map[string]*queueFit{}
	for i, in := range intervals {
		for name, growth := range in.queues {
			f := fits[name]
			if f == nil {
				if len(fits) == maxQueues {
					continue
				}
				f = &queueFit{name: name, regression: regression{adds: make([]float64, len(intervals))}}
				fits[name] = f
			}
			f.adds[i] = growth.adds
			f.allAdds += growth.adds
			f.timers += growth.timers
			f.retries += growth.retries
			f.meanDepth += growth.depth / float64(len(intervals))
		}
	}
	return fits
}

// fitWithoutCoincidences fits the queue again and again, until no stream is given adds that it merely came before.
func (f *queueFit) fitWithoutCoincidences(exposures []*exposure, tapped bool) {
	for {
		f.fit(exposures, f.timers+f.retries)
		exposures = nil
		for _, t := range f.terms {
			t.confidence = f.confidenceIn(t, tapped)
			if !isCoincidence(t, tapped) {
				exposures = append(exposures, t.exposure)
			} else if t.Repeats() {
				f.doubtfulAdds += t.adds()
			}
		}
		if len(exposures) == len(f.terms) {
			return
		}
	}
}

// isCoincidence is true for a term of low confidence, with two exceptions: a start, and
// events that the tap saw delivered and that have not yet come often enough to be tested.
func isCoincidence(t *term, tapped bool) bool {
	isUntested := tapped && len(t.observedBursts) < minBursts
	return t.confidence == model.Low && t.Type != model.DeliveredList && !isUntested
}

func (f *queueFit) confidenceIn(t *term, tapped bool) model.Confidence {
	const (
		// These are odds of about 3,000 and 400 to 1 against chance. Lower odds would
		// be met by chance, as every stream is tested against every queue every few seconds.
		strongTiming = 8
		fairTiming   = 6
		// manyBursts is what a stream needs to be judged by its pace alone.
		manyBursts       = 30
		minExclusiveness = 2.0 / 3
	)
	e := f.evidenceFor(t)
	isExclusive := e.exclusiveness >= minExclusiveness
	// Events that are faster than the scrapes have little timing to go by. They still
	// explain adds that keep pace with them, and that the controller did not schedule.
	areUnscheduled := f.timers+f.retries < t.adds()/2
	isMainStream := t.adds() >= minExclusiveness*(f.allAdds-f.background*f.allSeconds)
	keepsPace := tapped && isMainStream && areUnscheduled && len(t.observedBursts) >= manyBursts && e.keepsPace()
	switch {
	case len(t.observedBursts) < minBursts:
		return model.Low
	case e.timing >= strongTiming && isExclusive:
		return model.High
	case e.timing >= fairTiming || keepsPace:
		return model.Medium
	}
	return model.Low
}

// attributeBackground divides the adds that follow no event among retries and timers, up to as many as the controller scheduled.
func (f *queueFit) attributeBackground() {
	oneOff := f.oneOffAdds()
	steady := max(0, f.background*f.allSeconds-oneOff)
	for _, t := range f.terms {
		moved := max(0, min(f.possibleTimerAdds(t), f.timers+f.retries-steady))
		t.fanOut -= moved / t.total
		steady += moved
		f.doubtfulAdds += moved
	}
	retries := min(steady, f.retries)
	timers := min(steady-retries, f.timers)
	f.backgroundAdds = map[model.Origin]float64{
		model.FromRetries: retries,
		model.FromTimer:   timers,
		model.FromUnknown: oneOff + steady - retries - timers,
	}
}

// possibleTimerAdds returns how many of the adds given to the controller's own writes may belong to a timer.
//
// A reconcile on a timer, and the event of the write that it makes, fall between the same two scrapes.
// So one add for each such write may be the timer's, unless the controller was seen to react to the write.
func (f *queueFit) possibleTimerAdds(t *term) float64 {
	isOwnLoop := (t.Own || t.MayBeOwn) && t.Repeats()
	// Objects that are always waiting on the queue were put there by their writes.
	areAlwaysQueued := f.meanDepth >= float64(t.Objects)/2
	if !isOwnLoop || areAlwaysQueued {
		return 0
	}
	// With two adds for each write, one is the reaction and one the timer's.
	if t.fanOut > 1.5 {
		return t.total
	}
	reactedShare := min(1, float64(t.followedInFamily)/float64(t.Events))
	return min(t.total*(1-reactedShare), t.adds())
}

// oneOffAdds sums the one or two intervals whose background is far above all others. A timer would have fired more often.
func (f *queueFit) oneOffAdds() (sum float64) {
	const (
		maxOutliers   = 2
		outlierFactor = 4
	)
	// The zeros make sure that there is an interval to compare with.
	backgrounds := make([]float64, maxOutliers+1)
	for i, adds := range f.adds {
		if adds > 0 {
			backgrounds = append(backgrounds, adds*f.background*f.seconds[i]/f.expected[i])
		}
	}
	slices.SortFunc(backgrounds, func(a, b float64) int { return cmp.Compare(b, a) })
	for _, adds := range backgrounds[:maxOutliers] {
		if adds > outlierFactor*backgrounds[maxOutliers] {
			sum += adds
		}
	}
	return sum
}

func (f *queueFit) span() time.Duration { return time.Duration(f.allSeconds * float64(time.Second)) }

func (f *queueFit) queue() model.Queue {
	q := model.Queue{
		Name:          f.name,
		Adds:          int(f.allAdds),
		AddsPerMinute: perMinute(f.allAdds, f.span()),
		Depth:         int(f.depth),
		Origins:       []model.QueueShare{},
	}
	addOrigin := func(adds float64, share model.QueueShare) {
		if isNoise := adds < max(0.5, f.allAdds/200); isNoise {
			return
		}
		share.Share = model.Round(adds / f.allAdds)
		share.AddsPerMinute = perMinute(adds, f.span())
		q.Origins = append(q.Origins, share)
	}
	for _, t := range f.terms {
		if t.Type == model.DeliveredList {
			addOrigin(t.adds(), model.QueueShare{Origin: model.FromStart})
		} else {
			addOrigin(t.adds(), model.QueueShare{Origin: model.FromWrites, Confidence: t.confidence, AddsPerEvent: model.Round(t.fanOut), Wake: &t.Wake})
		}
	}
	for _, origin := range slices.Sorted(maps.Keys(f.backgroundAdds)) {
		addOrigin(f.backgroundAdds[origin], model.QueueShare{Origin: origin, Confidence: f.backgroundConfidence(origin)})
	}
	slices.SortStableFunc(q.Origins, func(a, b model.QueueShare) int { return cmp.Compare(b.AddsPerMinute, a.AddsPerMinute) })
	q.Summary = queueSentence(&q)
	return q
}

// backgroundConfidence is never high, because the counters say that adds were scheduled, but not when they came.
func (f *queueFit) backgroundConfidence(origin model.Origin) model.Confidence {
	switch {
	case origin == model.FromUnknown:
		return ""
	case f.doubtfulAdds > f.backgroundAdds[origin]/4:
		return model.Low
	}
	return model.Medium
}

func (f *queueFit) termOf(s *stream) *term {
	if i := slices.IndexFunc(f.terms, func(t *term) bool { return t.stream == s }); i >= 0 {
		return f.terms[i]
	}
	return nil
}

// addsWithin attributes the adds of the chosen intervals.
func (f *queueFit) addsWithin(isChosen func(interval int) bool) (all []model.QueueAdds) {
	var background float64
	for i, adds := range f.adds {
		if isChosen(i) {
			background += adds
		}
	}
	for _, t := range f.terms {
		cells := slices.DeleteFunc(slices.Clone(t.cells), func(c cell) bool { return !isChosen(c.interval) })
		count, _ := f.attributed(t, cells)
		background -= count
		if t.Type == model.DeliveredList {
			all = append(all, model.QueueAdds{Queue: f.name, Origin: model.FromStart, Count: count})
		} else {
			all = append(all, model.QueueAdds{Queue: f.name, Origin: model.FromWrites, Wake: &t.Wake, Count: count})
		}
	}
	var allBackground float64
	for _, adds := range f.backgroundAdds {
		allBackground += adds
	}
	for origin, adds := range f.backgroundAdds {
		if adds > 0 {
			all = append(all, model.QueueAdds{Queue: f.name, Origin: origin, Count: background * adds / allBackground})
		}
	}
	return all
}
