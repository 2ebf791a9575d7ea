package cause

import (
	"slices"
	"time"

	"churn-exporter/internal/model"
)

const (
	// shortestTimer is 10 s, less the jitter of a timer that is set to exactly that.
	shortestTimer = 9500 * time.Millisecond
	// A period is steady within this share of the median. Argo CD's jitter takes a fifth.
	tolerance = 0.25
	// Where each write is a pass, a timer may stray further: wait.Jitter can double a period. Where
	// the passes are one of many ways to cut the writes, they must keep closer, or one would fit by chance.
	looseTolerance, tightTolerance = 0.4, 0.1
	// periodsJudged are few enough that a change of pace soon shows.
	periodsJudged = 8
	// Timers start out of step, so only this many passes without a steady period show that there is none.
	irregularPasses = 6
	// steadyPeriods in a row, between five passes, are rarely chance.
	steadyPeriods = 4
)

// Rhythm says how a series of writes keeps time.
type Rhythm struct {
	Drive model.Drive
	// Settled is false while it is too early to tell the drive.
	Settled bool
	// Period is the time between passes, or zero if that varies. One pass may be several writes close together.
	Period time.Duration
	// Steady is true when each of the last five passes came on time.
	Steady    bool
	PerSecond float64
	// Pause is the longest recent time without a write.
	Pause time.Duration
}

// Rhythm takes writes for a run, in which each wakes the next, once they have gone on for minRun.
func (s *Series[K]) Rhythm(minRun time.Duration) Rhythm {
	recent := Series[K]{Marks: s.Marks[max(0, len(s.Marks)-MinMarks):], Start: s.Start}
	r, last := Rhythm{Drive: model.UnknownDrive}, len(recent.Marks)-1
	if last < 1 {
		if minRun < resolution {
			r.Drive, r.Settled = model.Self, true
		}
		return r
	}
	slow := recent.passes(shortestTimer)
	run := 0
	if len(slow) > 0 {
		run = slow[len(slow)-1]
	}
	// The rate is measured between these two marks.
	from, to := 0, last
	if passes, period, steady := recent.steadyPasses(); period > 0 {
		r.Period, r.Steady, from, to = period, steady, passes[0], passes[len(passes)-1]
	} else if len(slow) > 1 {
		from, to = slow[max(0, len(slow)-1-periodsJudged)], run
	}

	isRun := last > run && time.Duration(recent.Last()-recent.Began(run)) >= min(minRun, shortestTimer)
	switch {
	case r.Period >= shortestTimer && recent.between(max(run, to), last) < r.Period:
		r.Drive, r.Settled = model.Timer, true
	case isRun:
		r.Drive, r.Settled = model.Self, true
		if r.Period == 0 || r.Period >= shortestTimer || from < run {
			r.Period, r.Steady, from, to = 0, false, run, last
		}
	default:
		r.Settled = len(slow) >= irregularPasses
	}
	if recent.arePrompted(from) && last >= 2 {
		r.Drive, r.Settled = model.OtherParty, r.Settled || last >= steadyPeriods
	}

	writes := 0
	for i := from; i < to; i++ {
		writes += int(recent.Marks[i].Writes)
		r.Pause = max(r.Pause, recent.between(i, i+1))
	}
	r.PerSecond = float64(writes) / max(recent.between(from, to), resolution).Seconds()
	return r
}

func (s *Series[K]) between(i, j int) time.Duration {
	return time.Duration(s.Marks[j].At - s.Marks[i].At)
}

// passes returns the marks that come after a pause of at least idle, and the first write of all.
func (s *Series[K]) passes(idle time.Duration) []int {
	starts := make([]int, 0, len(s.Marks))
	for i, m := range s.Marks {
		if i == 0 && m.At == s.Start || i > 0 && s.between(i-1, i) >= idle {
			starts = append(starts, i)
		}
	}
	return starts
}

// steadyPasses looks for a length of pause that cuts the marks into passes at one period. It tries
// the shortest first, then each that stands out from the next shorter, and each that is long enough to be a timer's rest.
func (s *Series[K]) steadyPasses() (passes []int, period time.Duration, steady bool) {
	pauses := make([]time.Duration, 0, MinMarks)
	for i := 1; i < len(s.Marks); i++ {
		if pause := s.between(i-1, i); pause >= resolution {
			pauses = append(pauses, pause)
		}
	}
	slices.Sort(pauses)
	for i, idle := range pauses {
		var within float64
		switch {
		case i == 0 && idle >= shortestTimer:
			within = looseTolerance
		case i == 0 || 2*idle >= 3*pauses[i-1]:
			within = tolerance
		case idle >= shortestTimer && idle > pauses[i-1]:
			within = tightTolerance
		default:
			continue
		}
		passes = s.passes(idle)
		passes = passes[max(0, len(passes)-1-periodsJudged):]
		// The writes of one pass are close together: most of the period is idle.
		if period, steady = s.periodOf(passes, within); period > 0 && (i == 0 || 2*idle >= period) {
			// Edits at random times fall into passes too, if a pass may be any length.
			const brief = 10
			return passes, period, steady && (i == 0 || brief*pauses[i-1] <= period || pauses[i-1] < shortestTimer)
		}
	}
	return nil, 0, false
}

// periodOf returns the median time between passes if most keep to it, and whether the latest all do.
func (s *Series[K]) periodOf(passes []int, within float64) (period time.Duration, steady bool) {
	if len(passes) < 3 {
		return 0, false
	}
	periods := make([]time.Duration, 0, periodsJudged)
	for i := range passes[1:] {
		periods = append(periods, s.between(passes[i], passes[i+1]))
	}
	sorted := slices.Sorted(slices.Values(periods))
	n := len(sorted)
	median := (sorted[(n-1)/2] + sorted[n/2]) / 2
	var onTime, inARow int
	var timeKept time.Duration
	for _, p := range periods {
		off := float64((p - median).Abs()) / float64(median)
		if off <= within {
			onTime, timeKept = onTime+1, timeKept+p
		}
		if inARow++; off > min(within, tolerance) {
			inARow = 0
		}
	}
	total := s.between(passes[0], passes[n])
	if n > steadyPeriods && median >= shortestTimer {
		// One long pause is the controller's restart.
		total -= sorted[n-1]
	}
	if 4*onTime < 3*n || 2*timeKept < total {
		return 0, false
	}
	return median, inARow >= steadyPeriods
}

// arePrompted allows for a few writes whose cause went unseen.
func (s *Series[K]) arePrompted(from int) bool {
	prompted := 0
	for _, m := range s.Marks[from:] {
		if m.Prompted {
			prompted++
		}
	}
	return 4*prompted >= 3*len(s.Marks[from:])
}
