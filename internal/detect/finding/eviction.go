package finding

import (
	"time"

	"churn-exporter/internal/detect/proof"
)

// MayHaveMissed reports whether a finding, or some objects of one, may be missing for lack of room.
func (s *Store) MayHaveMissed() bool { return s.mayHaveMissed }

// NoteEviction counts a record that there was no room for, and asks each rule whether it could have become a finding.
func (s *Store) NoteEviction(e proof.Eviction) {
	s.options.EvictedTrack()
	for _, kind := range e.Kinds {
		for _, r := range s.rules[kind] {
			s.mayHaveMissed = s.mayHaveMissed || s.couldReach(e, kind, r)
		}
	}
}

func (s *Store) noteEvictedTrack(t *track, now time.Time) {
	s.NoteEviction(proof.Eviction{Kinds: []proof.Kind{t.kind}, Count: t.count, Idle: now.Sub(time.Unix(0, t.last())), At: now})
}

func (s *Store) noteEvictedFinding() {
	s.options.EvictedFinding()
	s.mayHaveMissed = true
}

// couldReach assumes the worst: that the record's next operation was just about to come, and that it will be evicted
// like this each time. A loop that is any faster keeps its record, because the least recently used go first.
func (s *Store) couldReach(e proof.Eviction, kind proof.Kind, r rule) bool {
	switch {
	case r.severity == "":
		return false
	case r.over == fastObjects:
		return e.Count > 0 && e.Idle < shortestTimer
	case r.over == oneObject:
		// At the rule's rate each operation allows for one pause. Those of a burst add up, to one period at most.
		pauses := max(1, r.limit.Count-1)
		allowedEach := periodOf(r.limit) / time.Duration(pauses)
		return e.Idle < allowedEach*time.Duration(min(e.Count, pauses))
	default:
		// A new track adds to a total only after its first few occurrences, so those are what is lost.
		lost := float64(min(e.Count, fewestNewValues)) * weightOf(e.Idle, r)
		ceiling := &s.ceilings[kind]
		ceiling.add(e.At, lost, bucketsInAll(r))
		return ceiling.countFrom(ceiling.since(r.limit.Within)) >= margin*float64(r.limit.Count)
	}
}
