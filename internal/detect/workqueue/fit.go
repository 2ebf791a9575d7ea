package workqueue

import (
	"math"
	"slices"
	"time"

	"churn-exporter/internal/model"
)

// A queue's counter says how much was added between two scrapes, and not why. So the adds of an interval are taken to be
//
//	background × its length + Σ fan-out of a source × that source's events in it
//
// and the background and the fan-outs are fitted to all intervals, by expectation maximisation on Poisson
// counts. Each round shares every interval's adds among its terms, and then rescales each term to what it got.

const (
	rounds = 80
	// Most adds follow their event at once, and some much later on a loaded machine.
	promptTime, promptShare = 50 * time.Millisecond, 0.8
	lateTime                = 500 * time.Millisecond
	// startStretch is how much longer a controller takes to start than to hear of an event.
	startStretch = 4
	// informerLag is by how much the controller may hear of a write before our own informers do.
	informerLag = 25 * time.Millisecond
)

// arrived is the share of an event's adds that are on the queue after this long, if the last come at reach.
func arrived(after, reach time.Duration) float64 {
	scaled := float64(after) * float64(lateTime) / float64(reach)
	ramp := func(length time.Duration) float64 { return min(1, max(0, scaled/float64(length))) }
	return promptShare*ramp(promptTime) + (1-promptShare)*ramp(lateTime)
}

// exposure is a source's events, spread over the intervals that their adds would fall in.
type exposure struct {
	*source
	cells []cell
	total float64
	// spans holds for each burst that was observed the cells that it reaches.
	spans [][2]int
}

type cell struct {
	interval int
	events   float64
}

func expose(s *source, intervals []interval, tapped bool) *exposure {
	x, reach := &exposure{source: s}, lateTime
	if s.Type == model.DeliveredList {
		reach = startStretch * lateTime
	}
	var burstAt time.Time
	for _, at := range s.times {
		isBurst := at.Sub(burstAt) >= burstTime
		if isBurst {
			burstAt = at
		}
		if !tapped {
			at = at.Add(-informerLag)
		}
		i, _ := slices.BinarySearchFunc(intervals, at, func(i interval, at time.Time) int { return i.end.Compare(at) })
		first, last := -1, -1
		for ; i < len(intervals) && intervals[i].start.Before(at.Add(reach)); i++ {
			last = x.add(i, arrived(intervals[i].end.Sub(at), reach)-arrived(intervals[i].start.Sub(at), reach))
			if first < 0 {
				first = last
			}
		}
		if isBurst && first >= 0 {
			x.spans = append(x.spans, [2]int{first, last})
		}
	}
	return x
}

// add relies on events coming in order, so that an interval is either new or among the last cells.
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

// term is one source in the model of one queue.
type term struct {
	*exposure
	fanOut     float64
	confidence model.Confidence
}

func (t *term) adds() float64 { return t.fanOut * t.total }

// regression is fitted to one queue.
type regression struct {
	adds, seconds       []float64
	allAdds, allSeconds float64
	background          float64
	terms               []*term
	// expected is what the model says of each interval.
	expected []float64
}

// fit starts from the adds that timers and retries may account for, which decides where the intervals cannot.
func (m *regression) fit(exposures []*exposure, scheduled float64) {
	const leastBackground = 0.02
	m.background = max(min(scheduled, m.allAdds)/2, leastBackground*m.allAdds) / m.allSeconds
	for _, x := range exposures {
		if t := (&term{exposure: x, fanOut: 1}); x.total > 0 && m.isAnswered(t, false) {
			m.terms = append(m.terms, t)
		}
	}
	for {
		m.converge()
		// A write every two seconds may fall in step with a timer of ten, and would be given its adds.
		n := len(m.terms)
		if m.terms = slices.DeleteFunc(m.terms, func(t *term) bool { return t.adds() < 0.5 || !m.isAnswered(t, true) }); len(m.terms) == n {
			return
		}
		m.background = max(m.background, leastBackground*m.allAdds/m.allSeconds)
	}
}

func (m *regression) converge() {
	for range rounds {
		m.expect()
		var got float64
		for i, adds := range m.adds {
			if adds > 0 {
				got += m.seconds[i] * adds / m.expected[i]
			}
		}
		m.background *= got / m.allSeconds
		for _, t := range m.terms {
			got = 0
			for _, c := range t.cells {
				if adds := m.adds[c.interval]; adds > 0 {
					got += c.events * adds / m.expected[c.interval]
				}
			}
			t.fanOut *= got / t.total
		}
	}
	m.expect()
}

func (m *regression) expect() {
	m.expected = m.expected[:0]
	for _, seconds := range m.seconds {
		m.expected = append(m.expected, m.background*seconds+math.SmallestNonzeroFloat32)
	}
	for _, t := range m.terms {
		for _, c := range t.cells {
			m.expected[c.interval] += t.fanOut * c.events
		}
	}
}

// isAnswered is true if most of a source's bursts were followed by adds: any, or once fitted, about as many as it is given.
func (m *regression) isAnswered(t *term, fitted bool) bool {
	answered := 0
	for _, span := range t.spans {
		var got, due float64
		for _, c := range t.cells[span[0] : span[1]+1] {
			if adds := m.adds[c.interval]; fitted {
				got, due = got+adds*t.fanOut*c.events/m.expected[c.interval], due+t.fanOut*c.events
			} else {
				got += adds
			}
		}
		if got > 0 && got >= due/4 {
			answered++
		}
	}
	return 3*answered >= 2*len(t.spans) || t.Type == model.DeliveredList
}

// evidence returns how much better the adds are explained by a source's timing than by spreading them evenly, as a log
// likelihood ratio for each event's worth of adds. It also returns the part of the adds near its events that it was given.
func (m *regression) evidence(t *term) (timing, alone float64) {
	own := make([]float64, len(m.adds))
	for _, c := range t.cells {
		own[c.interval] = t.fanOut * c.events
	}
	for i, adds := range m.adds {
		if adds > 0 {
			even := m.expected[i] - own[i] + t.adds()*m.seconds[i]/m.allSeconds
			timing += adds * math.Log(m.expected[i]/even)
			share := own[i] / m.expected[i]
			alone += adds * share * share
		}
	}
	// The adds of one burst come together, and are one piece of evidence.
	return timing / max(1, t.adds()/float64(max(1, len(t.spans)))), alone / t.adds()
}
