package auditlog

import (
	"slices"
	"time"
)

const (
	// maxStrays is how many events at each end of a log may be put down to a wrong clock.
	maxStrays = 8
	// minStrayDistance is how far from the rest they must lie. In a longer log, it is the length of the rest.
	minStrayDistance = 24 * time.Hour
)

// span finds the period that a log covers, in one pass over its times in any order.
type span struct {
	// earliest and latest each hold the times at one end, outermost first.
	earliest, latest []time.Time
	count            int
}

func (s *span) add(t time.Time) {
	s.count++
	s.earliest = withOutermost(s.earliest, t, time.Time.Compare)
	s.latest = withOutermost(s.latest, t, func(a, b time.Time) int { return b.Compare(a) })
}

// withOutermost inserts a time into a sorted list, and keeps one more than maxStrays.
func withOutermost(times []time.Time, t time.Time, compare func(a, b time.Time) int) []time.Time {
	at, _ := slices.BinarySearchFunc(times, t, compare)
	times = slices.Insert(times, at, t)
	return times[:min(len(times), maxStrays+1)]
}

// period returns the first and the last time, apart from strays, which it counts. Both are zero if there was none.
func (s *span) period() (first, last time.Time, strays int) {
	if s.count == 0 {
		return time.Time{}, time.Time{}, 0
	}
	// The bulk of the log is all but a few events at each end, and at least four fifths of it.
	few := min(maxStrays, s.count/10)
	bulkFirst := s.earliest[few]
	bulkLast := s.latest[few]
	reach := max(minStrayDistance, bulkLast.Sub(bulkFirst))
	early := slices.IndexFunc(s.earliest, func(t time.Time) bool { return bulkFirst.Sub(t) <= reach })
	late := slices.IndexFunc(s.latest, func(t time.Time) bool { return t.Sub(bulkLast) <= reach })
	return s.earliest[early], s.latest[late], early + late
}
