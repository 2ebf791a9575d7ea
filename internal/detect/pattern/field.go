package pattern

import (
	"math"
	"math/bits"
	"slices"
	"time"

	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/lib/bounded"
)

const maxFields = 20000

// FieldPast is what a field's earlier writes say about the one at hand.
type FieldPast struct {
	// Previous is the write before, and has no time if none was seen.
	Previous FieldWrite
	// Returns is true when the field has lately had its new value before.
	Returns bool
	// RemovedUntraced is true when one of the last few writes was a removal that left no trace of its writer.
	RemovedUntraced bool
	// Grown counts the writes that have added to a collection since one last took from it.
	Grown int
	// EndsIn is how long the field will take to reach an end at its pace, if Ends.
	Ends   bool
	EndsIn time.Duration
	// OwnerReplicas is how many dependents the object's owner asks for, or zero if that is not known.
	OwnerReplicas int
}

// FieldWrite is one write to a field.
type FieldWrite struct {
	By operation.Party
	At time.Time
	// Waited is the time since the write before it.
	Waited time.Duration
	// Continues is true when its party also wrote the one before, and Held is then the time since the first of its writes in a row.
	Held      time.Duration
	Continues bool
	FollowOn  bool
	// IsFirst is true when no write before it was seen.
	IsFirst bool

	reverses          bool
	direction         int8
	old, joined, left uint64
}

// fieldMemory is the recent life of one field of one object.
type fieldMemory struct {
	// values holds the latest values, and zero for absent.
	values [8]uint64
	count  uint32
	grown  int32
	last   FieldWrite
	// These have a bit for each of the latest writes: it turned the field round; it was an untraced removal.
	turns, untracedRemovals uint8
	// newKeys is true when the last keys to join a map had not been in it before.
	newKeys bool
	// The field has made progress from this value, and since this time in Unix nanoseconds.
	progressFrom  float64
	progressSince int64
	// restarts counts the times that it has gone back to its start, with no rest since the first.
	restarts uint8
}

// field returns false for a subject that there is no room to follow, and for a map whose keys come back: each of those is a field of its own.
func (d *Detector) field(s Subject, f *operation.Field) (Subject, bool) {
	s.Field, s.Key = f, bounded.Mix(s.ObjectKey, bounded.Hash(f.Path))
	if (f.Old == 0 || f.New == 0) && !f.IsCollection() {
		// The ever-new keys of a map must crowd out only each other.
		const mapDepth = 2
		for _, step := range f.Steps[:min(len(f.Steps)-1, mapDepth)] {
			s.Group = bounded.Mix(s.Group, bounded.Hash(step.Field))
		}
	}
	m := d.fields.Row(s.Group, s.Key, s.EndsWith, s.Time)
	if m == nil {
		return s, false
	}
	if m.count == 0 {
		m.remember(f.Old)
	}
	s.Before = FieldPast{Previous: m.last, Returns: m.had(f.New), OwnerReplicas: d.families.demandOf(s.OwnerKey).Replicas}
	if f.IsMap {
		if f.New != 0 {
			m.newKeys = !s.Before.Returns
		}
		s.Before.Returns = false
	}
	m.take(&s)
	return s, !f.IsMap || m.newKeys
}

func (m *fieldMemory) remember(value uint64) {
	m.values[int(m.count)%len(m.values)] = value
	m.count++
}

func (m *fieldMemory) had(value uint64) bool {
	return slices.Contains(m.values[:min(int(m.count), len(m.values))], value)
}

// take remembers a write, and completes what the past says about it.
func (m *fieldMemory) take(s *Subject) {
	f := s.Field
	m.remember(f.New)
	turns := int(m.last.direction)*f.Direction < 0
	m.turns = push(m.turns, turns)
	m.untracedRemovals = push(m.untracedRemovals, s.By.IsUnknown() && (f.New == 0 || f.Growth < 0))
	if f.Growth < 0 {
		m.grown = 0
	} else if f.Growth > 0 {
		m.grown++
	}
	s.Before.RemovedUntraced, s.Before.Grown = m.untracedRemovals != 0, int(m.grown)

	// A step that was made before, that turns the field round, or that comes while it wanders as a reading does, leads to no end.
	const wandering, rest = 4, 10 * time.Second
	if s.Time.Sub(m.last.At) >= rest {
		m.restarts = 0
	}
	if s.Before.Ends = f.Progress.HasEnd && !s.Before.Returns && !turns && bits.OnesCount8(m.turns) < wandering; s.Before.Ends {
		s.Before.Ends = !m.startsOver(f.Progress)
		s.Before.EndsIn = m.timeToEnd(f.Progress, s.Time.UnixNano())
	} else {
		m.progressSince = 0
	}

	this := FieldWrite{By: s.By, At: s.Time, FollowOn: s.Link.FollowOn, IsFirst: m.last.At.IsZero(), direction: int8(f.Direction), old: f.Old, joined: f.Joined, left: f.Left}
	if !m.last.At.IsZero() {
		this.Waited, this.Continues = s.Time.Sub(m.last.At), s.isSameParty()
		if this.Continues {
			this.Held = m.last.Held + this.Waited
		}
		this.reverses = reverses(s)
	}
	m.last = this
}

// startsOver reports whether progress has begun again so often that it leads to no end.
func (m *fieldMemory) startsOver(p operation.Progress) bool {
	const tooOften = 2
	// The two steps after a reset both turn the field round.
	hasTurned := m.progressSince == 0 && m.turns&0b110 != 0
	// One that only slips back resumes beyond where its last run began.
	if hasTurned && math.Abs(p.End-p.Value) >= math.Abs(p.End-m.progressFrom) {
		m.restarts = min(m.restarts+1, tooOften)
	}
	return m.restarts >= tooOften
}

func (m *fieldMemory) timeToEnd(p operation.Progress, now int64) time.Duration {
	covered := math.Abs(p.Value - m.progressFrom)
	if m.progressSince == 0 || covered == 0 {
		m.progressFrom, m.progressSince = p.Value, now
		return 0
	}
	return time.Duration(min(float64(now-m.progressSince)*math.Abs(p.End-p.Value)/covered, math.MaxInt64/2))
}

func push(latest uint8, bit bool) uint8 {
	if bit {
		return latest<<1 | 1
	}
	return latest << 1
}

// isSameParty also holds for an untraced write to a status that nobody else writes: it is most likely its owner's.
func (s *Subject) isSameParty() bool {
	previous := s.Before.Previous.By
	return s.By.Is(previous) || (s.By.IsUnknown() || previous.IsUnknown()) && s.Field.InStatus() && !s.StatusShared
}

// isChange reports whether the subject is a field that took another value, not merely another spelling, order or time.
func (s *Subject) isChange() bool { return s.Field != nil && !s.Field.IsRewrite() }
