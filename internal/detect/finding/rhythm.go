package finding

import (
	"slices"
	"time"

	"churn-exporter/internal/model"
)

// shortestTimer is 10 s, less the jitter of a timer that is set to exactly that.
const shortestTimer = 9500 * time.Millisecond

// timerTolerance is generous, as nothing depends on the drive.
const timerTolerance = 0.25

// rhythm says how a series keeps time. Its drive is information, and no verdict depends on it.
type rhythm struct {
	drive     model.Drive
	perSecond float64
	// period is set for a timer.
	period time.Duration
}

func (t *track) rhythm() rhythm {
	r := t.rhythmOf(t.prompted)
	// Only a fight has a rival, and each of its writes follows the other side's.
	if t.rival != nil && r.drive != model.Timer {
		r.drive = model.OtherParty
	}
	return r
}

func (s *series) rhythmOf(prompted lastFour) rhythm {
	first := max(0, len(s.buckets)-minBuckets)
	// A storm that has just begun shows at its own rate, and not at that of the quiet time before it.
	const storm = 10
	if start, _ := s.run(burstGap); len(s.buckets)-start >= storm {
		first = max(first, start)
	}
	recent := series{buckets: s.buckets[first:], startedAt: s.startedAt}
	last := len(recent.buckets) - 1
	r := rhythm{drive: model.UnknownDrive}
	if last < 1 {
		r.perSecond = recent.countFrom(0) / bucketWidth.Seconds()
		return r
	}

	// One pass may be several writes, so the rate is measured from the start of one pass to that of another.
	longestPause := recent.longestPause(recent.between(0, last))
	passes := recent.passes(longestPause / 3)
	if len(passes) < 3 {
		passes = []int{0, last}
	}
	from := passes[0]
	to := passes[len(passes)-1]
	r.perSecond = (recent.countFrom(from) - recent.countFrom(to)) / recent.between(from, to).Seconds()

	var periods []time.Duration
	for i := max(1, len(passes)-4); i < len(passes); i++ {
		periods = append(periods, recent.between(passes[i-1], passes[i]))
	}
	switch {
	case prompted.mostly():
		r.drive = model.OtherParty
	case recent.longestPause(time.Minute) < shortestTimer:
		r.drive = model.Self
	case len(periods) > 1 && keepOnePeriod(periods, timerTolerance) && periods[0] >= shortestTimer:
		r.drive = model.Timer
		r.period = periods[len(periods)/2]
	}
	return r
}

// sumOf adds up the rates of several objects. Its drive is the one behind most writes.
func sumOf(rhythms []rhythm) (sum rhythm) {
	sum.drive = model.UnknownDrive
	if len(rhythms) == 0 {
		return sum
	}
	byDrive := map[model.Drive]float64{}
	var periods []time.Duration
	for _, r := range rhythms {
		sum.perSecond += r.perSecond
		byDrive[r.drive] += r.perSecond
		if r.drive == model.Timer {
			periods = append(periods, r.period)
		}
	}
	for _, drive := range []model.Drive{model.Timer, model.Self, model.OtherParty} {
		if byDrive[drive] > byDrive[sum.drive] {
			sum.drive = drive
		}
	}
	if sum.drive == model.Timer {
		slices.Sort(periods)
		sum.period = periods[len(periods)/2]
	}
	return sum
}
