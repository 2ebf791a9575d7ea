package workqueue

import (
	"math"
	"slices"
	"time"

	"churn-exporter/internal/model"
)

// A queue's counter says how many items were added between two scrapes, but not why. So the adds of an interval are modeled as
//
//	background rate × the interval's length + Σ a stream's fan-out × that stream's events in the interval
//
// The background and the fan-outs are fitted to all intervals, by expectation maximization on Poisson counts.
// Each round divides every interval's adds among the terms, and then scales each term to what it was given.

const (
	fitRounds = 80
	// promptShare of an event's adds come within promptDelay. On a loaded machine, the rest take up to maxDelay.
	promptShare = 0.8
	promptDelay = 50 * time.Millisecond
	maxDelay    = 500 * time.Millisecond
	// maxStartDelay is maxDelay for a cache that was filled: a controller takes longer to start than to react.
	maxStartDelay = 2 * time.Second
	// informerLag is by how much the controller may hear of a write before our own informers do.
	informerLag = 25 * time.Millisecond
)

// arrivedShare is the share of an event's adds that are on the queue after elapsed, if the last of them takes longest.
func arrivedShare(elapsed, longest time.Duration) float64 {
	scaled := float64(elapsed) * float64(maxDelay) / float64(longest)
	ramp := func(length time.Duration) float64 { return min(1, max(0, scaled/float64(length))) }
	return promptShare*ramp(promptDelay) + (1-promptShare)*ramp(maxDelay)
}

// exposure is a stream's events, divided among the intervals in which their adds would fall.
type exposure struct {
	*stream
	cells []cell
	// total is the sum of the cells' events. It leaves out the events that came while the metrics were not read.
	total float64
	// observedBursts holds the cells that each burst reaches, for the bursts that reach any.
	observedBursts []cellRange
}

// cell is the part of a stream's events that falls in one interval.
type cell struct {
	interval int
	events   float64
}

// cellRange includes both ends.
type cellRange struct{ first, last int }

func newExposure(s *stream, intervals []interval, tapped bool) *exposure {
	x := &exposure{stream: s}
	longest := maxDelay
	if s.Type == model.DeliveredList {
		longest = maxStartDelay
	}
	var burstStart time.Time
	for _, at := range s.times {
		startsBurst := at.Sub(burstStart) >= burstLength
		if startsBurst {
			burstStart = at
		}
		if !tapped {
			at = at.Add(-informerLag)
		}
		reached := cellRange{first: -1}
		i, _ := slices.BinarySearchFunc(intervals, at, func(i interval, at time.Time) int { return i.end.Compare(at) })
		for ; i < len(intervals) && intervals[i].start.Before(at.Add(longest)); i++ {
			share := arrivedShare(intervals[i].end.Sub(at), longest) - arrivedShare(intervals[i].start.Sub(at), longest)
			reached.last = x.add(i, share)
			if reached.first < 0 {
				reached.first = reached.last
			}
		}
		if startsBurst && reached.first >= 0 {
			x.observedBursts = append(x.observedBursts, reached)
		}
	}
	return x
}

// add counts events in an interval, and returns the index of its cell. Events come in
// order of time, so the interval is either new or among the last few cells.
func (x *exposure) add(interval int, events float64) (index int) {
	index = len(x.cells)
	for index > 0 && x.cells[index-1].interval >= interval {
		index--
	}
	if index == len(x.cells) {
		x.cells = append(x.cells, cell{interval: interval})
	}
	x.cells[index].events += events
	x.total += events
	return index
}

// term is one stream in the model of one queue.
type term struct {
	*exposure
	// fanOut is the number of adds for each event.
	fanOut     float64
	confidence model.Confidence
}

func (t *term) adds() float64 { return t.fanOut * t.total }

// addTo adds the term's part of each interval's adds.
func (t *term) addTo(adds []float64) {
	fanOut := t.fanOut
	for _, c := range t.cells {
		adds[c.interval] += fanOut * c.events
	}
}

// regression is the model of one queue. Its slices of numbers have one entry for each interval.
type regression struct {
	adds, seconds       []float64
	allAdds, allSeconds float64
	// background is the adds per second that follow no event.
	background float64
	terms      []*term
	// expected holds the adds that the model predicts, and surprise the real adds divided by them.
	expected, surprise []float64
}

// fit finds the background and the fan-outs. The background starts from the adds that timers and
// retries have scheduled, which decides the result where the timing cannot.
func (m *regression) fit(exposures []*exposure, scheduled float64) {
	const minBackgroundShare = 0.02
	minBackground := minBackgroundShare * m.allAdds / m.allSeconds
	m.background = min(scheduled, m.allAdds) / 2 / m.allSeconds
	m.terms = nil
	for _, x := range exposures {
		if x.total > 0 && x.holdsForMostBursts(m.hasAdds) {
			m.terms = append(m.terms, &term{exposure: x, fanOut: 1})
		}
	}
	for {
		m.background = max(m.background, minBackground)
		m.converge()
		before := len(m.terms)
		m.terms = slices.DeleteFunc(m.terms, m.isSpurious)
		if len(m.terms) == before {
			return
		}
	}
}

// holdsForMostBursts reports whether a test passes on the cells of two thirds of the bursts. A start needs no such proof.
func (x *exposure) holdsForMostBursts(test func([]cell) bool) bool {
	passed := 0
	for _, reached := range x.observedBursts {
		if test(x.cells[reached.first : reached.last+1]) {
			passed++
		}
	}
	return 3*passed >= 2*len(x.observedBursts) || x.Type == model.DeliveredList
}

func (m *regression) hasAdds(cells []cell) bool {
	return slices.ContainsFunc(cells, func(c cell) bool { return m.adds[c.interval] > 0 })
}

// isSpurious is true for a term whose adds come after only a few of its bursts. For example, a
// write every two seconds may fall in step with a ten-second timer, and be given the timer's adds.
func (m *regression) isSpurious(t *term) bool {
	return t.adds() < 0.5 || !t.holdsForMostBursts(func(cells []cell) bool {
		adds, events := m.attributed(t, cells)
		return adds > 0 && adds >= t.fanOut*events/4
	})
}

// attributed returns the adds that the model gives to a term in some of its cells, and the events there.
func (m *regression) attributed(t *term, cells []cell) (adds, events float64) {
	for _, c := range cells {
		adds += m.surprise[c.interval] * c.events
		events += c.events
	}
	return t.fanOut * adds, events
}

// recentFanOut is a term's fan-out over its last few observed bursts.
func (m *regression) recentFanOut(t *term, bursts int) float64 {
	first := t.observedBursts[max(0, len(t.observedBursts)-bursts)].first
	adds, events := m.attributed(t, t.cells[first:])
	return adds / max(1, events)
}

func (m *regression) converge() {
	for range fitRounds {
		m.predict()
		var backgroundAdds float64
		for i, surprise := range m.surprise {
			backgroundAdds += surprise * m.background * m.seconds[i]
		}
		m.background = backgroundAdds / m.allSeconds
		for _, t := range m.terms {
			adds, _ := m.attributed(t, t.cells)
			t.fanOut = adds / t.total
		}
	}
	m.predict()
}

// predict fills in expected, which it keeps above zero so that it can be divided by, and surprise.
func (m *regression) predict() {
	m.expected = m.expected[:0]
	for _, seconds := range m.seconds {
		m.expected = append(m.expected, m.background*seconds+math.SmallestNonzeroFloat32)
	}
	for _, t := range m.terms {
		t.addTo(m.expected)
	}
	m.surprise = m.surprise[:0]
	for i, adds := range m.adds {
		m.surprise = append(m.surprise, adds/m.expected[i])
	}
}

// evidence compares a term with the alternative that its adds came at random times.
type evidence struct {
	// timing is the log likelihood ratio of the term to that alternative.
	timing float64
	// exclusiveness is the term's share of the adds near its events.
	exclusiveness float64
	// dispersion is the variance of the adds around the model, relative to that of random counts.
	dispersion float64
	// correlation is that of each interval's error with the next one's.
	correlation float64
}

func (m *regression) evidenceFor(t *term) (e evidence) {
	own := make([]float64, len(m.adds))
	t.addTo(own)
	var previousError, covariance float64
	for i, adds := range m.adds {
		modelError := adds - m.expected[i]
		e.dispersion += square(modelError) / m.allAdds
		covariance += modelError * previousError / m.allAdds
		previousError = modelError
		if adds == 0 {
			continue
		}
		ifRandom := m.expected[i] - own[i] + t.adds()*m.seconds[i]/m.allSeconds
		e.timing += adds * math.Log(m.expected[i]/ifRandom)
		e.exclusiveness += adds * square(own[i]/m.expected[i]) / t.adds()
	}
	e.correlation = covariance / max(e.dispersion, math.SmallestNonzeroFloat32)
	// Adds that come together, after one burst or in a batch of their own, are one piece of evidence.
	addsPerBurst := t.adds() / float64(max(1, len(t.observedBursts)))
	e.timing /= max(1, addsPerBurst, e.dispersion)
	return e
}

func square(x float64) float64 { return x * x }

// keepsPace reports whether the adds follow the number of events in each interval more closely than random ones would.
func (e evidence) keepsPace() bool {
	const (
		// Random counts have a dispersion of 1.
		maxDispersion = 0.5
		// With a large fan-out, an event whose adds fall on the wrong side of a scrape raises the dispersion. But
		// the next interval then makes up for it, which gives a correlation of -0.5, where random counts have 0.
		maxCorrelation = -0.35
	)
	return e.dispersion <= maxDispersion || e.correlation <= maxCorrelation
}
