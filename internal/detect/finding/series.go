package finding

import (
	"cmp"
	"slices"
	"time"

	"churn-exporter/internal/config"
	"churn-exporter/internal/lib/bounded"
)

const (
	// bucketWidth lets a storm take no more room than a trickle.
	bucketWidth = time.Second
	// minBuckets is enough for several passes of several writes.
	minBuckets = 48
	// Require three bursts at least 5 s apart, so that one late write cannot stretch a burst into a loop.
	burstGap  = 5 * time.Second
	minBursts = 3
	// margin lets a loop that is held to exactly a threshold reach it.
	margin = 0.95
)

// series counts occurrences in buckets of time, oldest first.
type series struct {
	buckets []bucket
	// startedAt is the time of the first occurrence, whose bucket may be gone.
	startedAt int64
	// uncounted is 1 where a write must have come before the first occurrence. It is added to reach a threshold.
	uncounted float64
}

type bucket struct {
	// at is the time of its first occurrence, in Unix nanoseconds: a third the size of a time.Time.
	at    int64
	count float64
}

// add keeps at most limit buckets.
func (s *series) add(at time.Time, count float64, limit int) {
	now := at.UnixNano()
	s.rewind(now)
	if len(s.buckets) == 0 {
		s.startedAt = now
	} else if time.Duration(now-s.last()) < bucketWidth {
		s.buckets[len(s.buckets)-1].count += count
		return
	}
	s.buckets = bounded.Append(s.buckets, bucket{now, count}, limit)
}

// rewind drops the buckets that lie after now, if the clock has been set back. Otherwise all that
// happens until it has caught up would fall into the last bucket, to be missed or taken for a storm.
func (s *series) rewind(now int64) {
	// Sources deliver a little out of order.
	const lateness = time.Minute
	if len(s.buckets) > 0 && time.Duration(s.last()-now) > lateness {
		s.buckets = slices.DeleteFunc(s.buckets, func(b bucket) bool { return b.at > now })
	}
}

func (s *series) last() int64 { return s.buckets[len(s.buckets)-1].at }

func (s *series) between(i, j int) time.Duration {
	return time.Duration(s.buckets[j].at - s.buckets[i].at)
}

// since returns the index of the first bucket that is at most age older than the last.
func (s *series) since(age time.Duration) int {
	first, _ := slices.BinarySearchFunc(s.buckets, s.last()-int64(age), func(b bucket, at int64) int { return cmp.Compare(b.at, at) })
	return first
}

func (s *series) countFrom(first int) (count float64) {
	for _, b := range s.buckets[first:] {
		count += b.count
	}
	return count
}

// longestPause looks at the pauses that ended at most age before the last bucket.
func (s *series) longestPause(age time.Duration) (longest time.Duration) {
	for i := max(1, s.since(age)); i < len(s.buckets); i++ {
		longest = max(longest, s.between(i-1, i))
	}
	return longest
}

// run returns the first bucket after the last pause that was longer than maxPause, and when that run began.
func (s *series) run(maxPause time.Duration) (first int, began time.Time) {
	for first = len(s.buckets) - 1; first > 0; first-- {
		if s.between(first-1, first) > maxPause {
			return first, time.Unix(0, s.buckets[first].at).UTC()
		}
	}
	return 0, time.Unix(0, s.startedAt).UTC()
}

// lasts reports whether the occurrences have gone on for minSpan, in more than one burst, with no pause longer than maxPause.
func (s *series) lasts(minSpan, maxPause time.Duration) bool {
	first, began := s.run(maxPause)
	if time.Duration(s.last()-began.UnixNano()) < minSpan {
		return false
	}
	// A short span has no room for the bursts.
	if minSpan < minBursts*burstGap {
		return true
	}
	bursts := 1
	for i := first; i < len(s.buckets) && bursts < minBursts; i++ {
		if s.between(first, i) >= burstGap {
			bursts++
			first = i
		}
	}
	return bursts == minBursts
}

// periodOf stretches a threshold's period a little, because a loop that sleeps for exactly a part of it also takes time to work.
func periodOf(limit config.Threshold) time.Duration { return limit.Within + limit.Within/20 }

// reaches reports whether both the count in the last period and the sustained rate come to a given part of a threshold.
func (s *series) reaches(limit config.Threshold, part float64) bool {
	needed := part * float64(limit.Count)
	oldest := s.since(periodOf(limit))
	count := s.countFrom(oldest)
	if s.buckets[oldest].at == s.startedAt {
		count += s.uncounted
	}
	if count < margin*needed {
		return false
	}
	// Two passes of a timer may just fit into the period, and a start-up burst may fill it. So the rate
	// must hold as well: over twice the period, from the start of its second burst to that of its last.
	first := s.since(2 * limit.Within)
	to := s.since(burstGap - 1)
	from := first
	for from < to && s.between(first, from) < burstGap {
		from++
	}
	if from == to {
		from = first
	}
	if from >= to {
		return true
	}
	perSecond := (s.countFrom(from) - s.countFrom(to)) / s.between(from, to).Seconds()
	return perSecond >= margin*(needed-1)/limit.Within.Seconds()
}

// isSteady reports whether the latest occurrences keep one period. A cycle may take stride of them.
func (s *series) isSteady(stride int) bool {
	// Random gaps keep one period now and then. A few must keep it closely, as a timer does. Only
	// many may stray further, as under Argo CD's jitter.
	const few, closely, many, loosely = 4, 0.1, 8, 0.25
	passes := s.passes(burstGap)
	var periods []time.Duration
	for i := len(passes) - 1; i >= stride && len(periods) < many; i -= stride {
		periods = append(periods, s.between(passes[i-stride], passes[i]))
	}
	return len(periods) >= few && keepOnePeriod(periods, closely) || len(periods) == many && keepOnePeriod(periods, loosely)
}

// keepOnePeriod reports whether all periods lie within a share of their middle. It sorts them.
func keepOnePeriod(periods []time.Duration, tolerance float64) bool {
	slices.Sort(periods)
	middle := (periods[0] + periods[len(periods)-1]) / 2
	return float64(middle-periods[0]) <= tolerance*float64(middle)
}

// passes returns the buckets that come after a pause of at least idle, and the very first.
func (s *series) passes(idle time.Duration) []int {
	var starts []int
	for i, b := range s.buckets {
		if b.at == s.startedAt || i > 0 && s.between(i-1, i) >= idle {
			starts = append(starts, i)
		}
	}
	return starts
}

// delay moves all that has happened to a later time.
func (s *series) delay(by time.Duration) {
	s.startedAt += int64(by)
	for i := range s.buckets {
		s.buckets[i].at += int64(by)
	}
}
