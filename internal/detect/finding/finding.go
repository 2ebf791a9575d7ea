package finding

import (
	"slices"
	"time"

	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/detect/pattern"
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/lib/timestamp"
	"churn-exporter/internal/model"
)

// The bounds on one finding.
const (
	maxParties  = 8
	maxFields   = 64
	maxSuspects = 16
	maxExamples = 10
	maxFollowOn = 16
	maxTimeline = 60
	maxSamples  = 4
	maxEpisodes = 16
)

// finding is a bug and its loops. The embedded record tells of its whole life, and of how it ran at its widest.
type finding struct {
	model.Finding
	resource uint64
	// fields holds generalOf its loops.
	fields   []uint64
	isFolded bool
	loops    map[*loop]struct{}
	// names holds its objects' names alone, for filters.
	objects, names, namespaces, writers bounded.Distinct
	// earlierMembers counts the objects that its families had made before they were raised.
	earlierMembers int
	// until is when it clears, if nothing more is written.
	until time.Time
	// pace is the writes a second on each of its objects, and widest the most objects that have looped at once.
	pace      float64
	widest    int
	remaining *model.Remaining
	ledger    ledger
	lately    []written
	disputes  disputes
	// wasWatched is true once a watch has covered it, and blindAt is the last time that none did.
	wasWatched bool
	blindAt    time.Time
}

// membership is what a finding knows of one of its loops.
type membership struct {
	// finding is nil once the loop has left it.
	finding *finding
	// order counts up as loops join.
	order uint64
	// until is when the loop is over, if nothing more is written.
	until    time.Time
	object   uint64
	example  string
	path     string
	parties  []string
	severity model.Severity
	harm     model.Harm
	rollout  bool
	// about and claim are what a new set of `expected:` entries is tried on.
	about model.Object
	claim claim
}

func (l *loop) leave() {
	if l.finding != nil {
		delete(l.finding.loops, l)
		l.finding = nil
	}
}

func (f *finding) holds(l *loop) bool { return l.membership != nil && l.finding == f }

func newFinding(id string, v *verdict, namespace string, isFolded bool) *finding {
	object := v.turn.Object
	return &finding{
		resource: v.turn.ResourceKey, isFolded: isFolded,
		Finding: model.Finding{ID: id, Pattern: v.pattern, Accepted: v.accepted, Group: object.Group, Resource: object.Resource, Kind: object.Kind, Namespace: namespace},
	}
}

// take counts a raised loop's turn toward the finding, which it opens if need be.
func (f *finding) take(v *verdict, order uint64) {
	l, t := v.loop, v.turn
	if !f.Open {
		f.open(v)
	}
	if !f.holds(l) {
		f.admit(l, t, order)
	}
	l.until, l.parties, l.severity, l.harm, l.rollout = t.Time.Add(l.quiet()), v.parties, v.severity, v.harm, startsRollout(t)
	if l.claim.controller == "" || !t.By.IsUnknown() || isFight(t) {
		l.about, l.claim = *t.Object, claimOf(t)
	}
	f.until = timestamp.Later(f.until, l.until)
	f.disputes.take(v)
	f.MayHaveMeaning = f.MayHaveMeaning || mayHaveMeaning(t)

	if f.Severity != model.Warning {
		f.Severity = v.severity
	}
	f.Harm, f.Rollout, f.Controllers = graver(f.Harm, v.harm), f.Rollout || l.rollout, union(f.Controllers, v.parties)
	f.addAccounts(v)
	for _, name := range v.parties {
		f.writers.Add(bounded.Hash(name))
	}
	if pattern.Rank(v.pattern) <= pattern.Rank(f.Pattern) {
		f.Pattern, f.Recreation, f.Remover = v.pattern, t.recreation(), ""
		if v.pattern != model.Fight && len(v.parties) == 2 {
			f.Remover = l.remover
		}
		if t.Field != nil {
			f.Cause = t.Field.Cause
		} else if t.Write != nil {
			f.Cause = t.Write.Cause
		}
	}
}

// open starts an episode with the writes that the first loop made on its way to the threshold.
func (f *finding) open(v *verdict) {
	if !f.FirstSeen.IsZero() {
		if len(f.Episodes) == maxEpisodes {
			// The first stays, as it says when the bug began.
			f.Episodes = slices.Delete(f.Episodes, 1, 2)
		}
		f.Episodes = append(f.Episodes, model.Episode{FirstSeen: f.FirstSeen, LastSeen: f.LastSeen})
	}
	l := v.loop
	f.Open, f.FirstSeen, f.loops, f.pace, f.Timeline = true, v.turn.Time, map[*loop]struct{}{}, l.rhythm.PerSecond, nil
	marks, _ := l.streak()
	for _, m := range marks[:len(marks)-1] {
		f.Timeline = bounded.Append(f.Timeline, model.Turn{Time: time.Unix(0, m.At).UTC(), Controller: l.writers[m.Kind.writer].Controller()}, maxTimeline)
	}
	if l.rival != nil && v.pattern == model.Fight {
		f.sample(l.rival)
	}
}

func (f *finding) admit(l *loop, t turn, order uint64) {
	wasRaised := l.membership != nil
	if wasRaised {
		l.leave()
	}
	f.loops[l] = struct{}{}
	l.membership = &membership{finding: f, order: order, object: t.NameKey, example: f.example(t.Object)}
	if t.Family != nil {
		if l.object = t.Key; !t.Family.SameName && !wasRaised {
			f.earlierMembers += l.writes
		}
	}
	if t.Field != nil {
		l.path = t.Field.Path
		f.Paths = withPath(f.Paths, l.path)
	}
	if general := generalOf(t); len(f.fields) < maxFields && !slices.Contains(f.fields, general) {
		f.fields = append(f.fields, general)
	}
	// An episode does not reach back into the one before.
	if _, began := l.streak(); began.Before(f.FirstSeen) && (f.Episodes == nil || began.After(f.Episodes[len(f.Episodes)-1].LastSeen)) {
		f.FirstSeen = began
	}
}

// count notes an operation once, however many of the finding's loops it is part of.
func (f *finding) count(op *operation.Operation, startsRollout bool) {
	if f.ledger.operations, f.ledger.bytes = f.ledger.operations+1, f.ledger.bytes+op.Bytes; startsRollout {
		f.ledger.rollouts++
	}
	if f.objects.Add(op.NameKey) && len(f.Examples) < maxExamples {
		f.Examples = append(f.Examples, f.example(op.Object))
	}
	f.names.Add(bounded.Hash(op.Object.Name))
	f.namespaces.Add(bounded.Hash(op.Object.Namespace))
	f.LastSeen, f.Owner, f.Refusal = timestamp.Later(f.LastSeen, op.Time), op.Owner, op.Status
	f.GenerationClimbs = f.GenerationClimbs || op.GenerationMoved
	f.Timeline = bounded.Append(f.Timeline, model.Turn{Time: op.Time, Controller: op.By.Controller()}, maxTimeline)
	if op.Write != nil {
		f.sample(op.Write)
	}
}

func (f *finding) example(object *model.Object) string {
	if f.Namespace == model.Other {
		return object.Namespace + "/" + object.Name
	}
	return object.Name
}

func (f *finding) sample(w *model.Write) {
	f.Samples = bounded.Append(f.Samples, w, maxSamples)
	for _, name := range w.Suspects {
		if len(f.Suspects) < maxSuspects && !slices.Contains(f.Suspects, name) {
			f.Suspects = append(f.Suspects, name)
		}
	}
}

func (f *finding) addFollowOn(op *operation.Operation) {
	if !f.Open {
		return
	}
	f.ledger.followOns, f.ledger.bytes = f.ledger.followOns+1, f.ledger.bytes+op.Bytes
	key := model.FollowOn{Controller: op.By.Controller(), Group: op.Object.Group, Resource: op.Object.Resource}
	find := func() int {
		return slices.IndexFunc(f.FollowOn, func(known model.FollowOn) bool {
			known.Writes = 0
			return known == key
		})
	}
	if find() < 0 && len(f.FollowOn) >= maxFollowOn {
		key = model.FollowOn{Controller: model.Other, Resource: model.Other}
	}
	if find() < 0 {
		f.FollowOn = append(f.FollowOn, key)
	}
	f.FollowOn[find()].Writes++
}

func (f *finding) close() {
	f.noteRemaining()
	for l := range f.loops {
		l.leave()
	}
	f.Open, f.loops = false, nil
	f.Unobserved, f.UnobservedSince, f.wasWatched = false, time.Time{}, false
}

func withPath(paths []string, path string) []string {
	if path == "" || len(paths) == model.MaxPaths || slices.Contains(paths, path) {
		return paths
	}
	return append(paths, path)
}

// union adds names to a sorted list, which it may change.
func union(sorted, names []string) []string {
	for _, name := range names {
		if at, found := slices.BinarySearch(sorted, name); !found && len(sorted) < maxParties {
			sorted = slices.Insert(sorted, at, name)
		}
	}
	return sorted
}
