package finding

import (
	"time"

	"churn-exporter/internal/detect/proof"
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/model"
)

// judgement is what the rules say of a track.
type judgement struct {
	// severity is empty if the track is not raised. It may then be a hint.
	severity model.Severity
	harm     model.Harm
	isHint   bool
	// reached has a bit for each rule that raises it.
	reached uint8
	// pause is the longest recent time between its occurrences, and quiet the time without any after which it is over.
	pause, quiet time.Duration
	accepted     *model.Acceptance
	// isHeartbeat is true for a track that a built-in `expected:` entry covers.
	isHeartbeat bool
}

// A loop is over once it has been quiet for several times its longest pause.
const (
	pausesToClear = 4
	maxQuiet      = 2 * time.Hour
)

// stayRaised is the part of a threshold at which a raised track stays so, or jitter would clear a loop that goes on.
const stayRaised = 2.0 / 3

func requiredPart(wasReached bool) float64 {
	if wasReached {
		return stayRaised
	}
	return 1
}

// judge applies the rules to a track that has just taken an occurrence.
func (s *Store) judge(o observation, record *record) (j judgement) {
	t := o.track
	if t.count == 1 || o.Kind == proof.Undone && len(t.parties()) < 2 {
		return j
	}
	if o.op.Untimed {
		return s.judgeUntimed(o)
	}
	isUnderInfo := false
	for i, r := range s.rules[o.Kind] {
		wasReached := t.isRaised() && t.judgement.reached&(1<<i) != 0
		var isReached bool
		if r.over == oneObject {
			isReached = !isUnderInfo && s.reachesOnObject(o, r, wasReached)
			// A threshold that a user raises for a pattern's info must silence its warning too.
			isUnderInfo = isUnderInfo || r.severity == model.Info && o.Kind != proof.Refused && !t.reaches(r.limit, requiredPart(wasReached))
		} else {
			isReached = s.reachesInAll(o, r, record, requiredPart(wasReached))
		}
		switch {
		case !isReached:
		case r.severity == "":
			j.isHint = true
		default:
			j.raise(r.severity, r.harm)
			j.reached |= 1 << i
			j.pause = max(j.pause, t.longestPause(2*r.limit.Within))
		}
	}
	return s.complete(o, j)
}

func (s *Store) reachesOnObject(o observation, r rule, wasReached bool) bool {
	t := o.track
	hasTooFewLeft := o.Accumulated > 0 && o.Accumulated < r.limit.Count
	if hasTooFewLeft || !t.reaches(r.limit, requiredPart(wasReached)) {
		return false
	}
	minSpan := s.minSpan * time.Duration(max(1, r.spans))
	return wasReached || t.lasts(minSpan, periodOf(r.limit)) && t.meets(r.needs, o.Kind)
}

const (
	// A new object takes a few new values on its way through its phases, and many such objects are no loop.
	fewestNewValues = 5
	// Where the writes come in bunches, their rate is measured over this many periods.
	bunchedPeriods = 3
)

// weightOf is what an occurrence adds to a total. A pass over many objects once an hour is no storm,
// so an occurrence counts for the part of its pause that lies in the period.
func weightOf(pause time.Duration, r rule) float64 {
	return min(1, float64(r.limit.Within)/float64(max(1, pause)))
}

func bucketsInAll(r rule) int { return int(bunchedPeriods*r.limit.Within/bucketWidth) + 1 }

// reachesInAll adds a track's latest occurrences to its writer's total for the field, and reports whether that has reached a rule.
func (s *Store) reachesInAll(o observation, r rule, record *record, part float64) bool {
	t := o.track
	pause := t.longestPause(time.Minute)
	hasEnough := t.count >= minBursts && (o.Kind != proof.NewValue || t.count >= fewestNewValues)
	isTooSlow := r.over == fastObjects && pause >= shortestTimer
	if !hasEnough || isTooSlow || !t.lasts(s.minSpan, max(time.Minute, 2*pause)) || !t.meets(r.needs, o.Kind) {
		return false
	}
	// Heartbeats never add up. What a user's entry covers has a total of its own, so that it can be listed as accepted.
	entry := s.expected.entryFor(o)
	if entry != nil && entry.BuiltIn {
		return false
	}
	key := bounded.Mix(bounded.Mix(o.Topic, uint64(o.Kind)), uint64(r.over))
	if entry != nil {
		key = bounded.Mix(key, 0)
	}

	weight := weightOf(pause, r)
	// A pass that reports its steps in a status comes back each time. It is one pass, however many steps it has.
	if o.Kind == proof.Returned && r.over == allObjects && !t.beginsPass() {
		weight = 0
	}
	sum := record.total(key)
	sum.add(o.op.Time, weight, bucketsInAll(r))
	if r.over == allObjects && !t.isRaised() {
		s.ceilings[o.Kind].add(o.op.Time, weight, bucketsInAll(r))
	}
	if sum.firstSubject == 0 {
		sum.firstSubject = o.Subject
	}
	sum.isShared = sum.isShared || o.Subject != sum.firstSubject
	needed := margin * part * float64(r.limit.Count)
	_, began := sum.run(burstGap)
	if r.over == fastObjects || o.op.Time.Sub(began) >= r.limit.Within {
		return sum.isShared && sum.countFrom(sum.since(r.limit.Within)) >= needed
	}
	// Objects on one timer are written together, and one pass more may just fit into any period.
	periods := bunchedPeriods + min(1, float64(pause)/float64(r.limit.Within))
	return sum.isShared && sum.countFrom(sum.since(bunchedPeriods*r.limit.Within)) >= periods*needed
}

// beginsPass reports whether the latest occurrence is the first after a pause.
func (t *track) beginsPass() bool {
	last := len(t.buckets) - 1
	return last > 0 && t.buckets[last].count == 1 && t.between(last-1, last) >= burstGap
}

// judgeUntimed goes by the count alone. Without a clock, new times and new values may be any poll or any work.
func (s *Store) judgeUntimed(o observation) (j judgement) {
	switch {
	case o.track.count < untimedCount:
	case o.Kind == proof.Undone, o.Kind == proof.Reverted:
		j.raise(model.Warning, model.ConfigurationUndone)
	case o.Kind == proof.Returned, o.Kind == proof.Reordered, o.Kind == proof.Unchanged, o.Kind == proof.SameName:
		j.raise(model.Warning, model.Load)
	}
	return s.complete(o, j)
}

// complete adds when a raised track is over, and whether an `expected:` entry accepts it.
func (s *Store) complete(o observation, j judgement) judgement {
	if j.severity == "" && !j.isHint {
		return j
	}
	j.quiet = max(s.minQuiet, min(maxQuiet, pausesToClear*j.pause))
	entry := s.expected.entryFor(o)
	j.accepted = accepting(entry, o.track)
	switch {
	case j.accepted == nil:
	case entry.BuiltIn:
		return judgement{isHeartbeat: true}
	default:
		j.isHint = false
	}
	return j
}

func (j *judgement) raise(severity model.Severity, harm model.Harm) {
	if j.severity != model.Warning {
		j.severity = severity
	}
	j.harm = graver(j.harm, harm)
}

func graver(a, b model.Harm) model.Harm {
	if b.Gravity() > a.Gravity() {
		return b
	}
	return a
}
