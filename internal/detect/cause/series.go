package cause

import (
	"math"
	"slices"
	"time"

	"churn-exporter/internal/lib/bounded"
)

const (
	// Writes of one kind within this time share a mark, so that a storm takes no more room than a trickle.
	resolution = time.Second
	// MinMarks is enough for several passes of several writes.
	MinMarks = 48
)

// Mark stands for the writes of one kind in one moment.
type Mark[K comparable] struct {
	// At is the time of the first, in Unix nanoseconds: a third the size of a time.Time.
	At       int64
	Writes   uint16
	Prompted bool
	Kind     K
}

// Series holds the latest writes to one thing, oldest first. The kinds are the caller's.
type Series[K comparable] struct {
	Marks []Mark[K]
	// Start is the time of the first write, which may have left Marks.
	Start int64
}

// Add counts a write, and keeps at most limit marks. It reports whether the write began a new one.
func (s *Series[K]) Add(at time.Time, prompted bool, kind K, limit int) bool {
	now := at.UnixNano()
	if len(s.Marks) == 0 {
		s.Start = now
	} else {
		now = max(now, s.Last())
	}
	for i := range slices.Backward(s.Marks) {
		m := &s.Marks[i]
		if time.Duration(now-m.At) >= resolution {
			break
		}
		if m.Kind == kind && m.Writes < math.MaxUint16 {
			m.Writes++
			return false
		}
	}
	s.Marks = bounded.Append(s.Marks, Mark[K]{At: now, Writes: 1, Prompted: prompted, Kind: kind}, limit)
	return true
}

// Last is the time of the latest mark, which must exist.
func (s *Series[K]) Last() int64 { return s.Marks[len(s.Marks)-1].At }

// Began is the time of a mark, or for the oldest that is left, of the first write of all.
func (s *Series[K]) Began(i int) int64 {
	if i == 0 {
		return s.Start
	}
	return s.Marks[i].At
}

// Delay moves all that has happened to a later time.
func (s *Series[K]) Delay(by time.Duration) {
	s.Start += int64(by)
	for i := range s.Marks {
		s.Marks[i].At += int64(by)
	}
}
