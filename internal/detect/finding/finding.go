package finding

import (
	"slices"
	"time"

	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/detect/proof"
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/lib/timestamp"
	"churn-exporter/internal/model"
)

// The bounds on one finding.
const (
	maxParties   = 8
	maxResources = 16
	maxTopics    = 64
	maxSuspects  = 16
	maxExamples  = 10
	maxTimeline  = 60
	maxSamples   = 4
	maxEpisodes  = 16
)

// finding is a bug and its tracks. The embedded value tells of its whole life, and of how it ran at its widest.
type finding struct {
	model.Finding
	// resource is the ResourceKey of its first track, and kind the one of that resource's tracks that explains most.
	resource uint64
	kind     proof.Kind
	// topics holds topicOf its tracks.
	topics   []uint64
	isFolded bool
	tracks   map[*track]struct{}
	// names holds its objects' names alone, for filters.
	objects, names, namespaces, writers bounded.Distinct
	// earlierMembers counts the objects that its families had made before they were raised.
	earlierMembers int
	// until is when it clears, if nothing more is written.
	until time.Time
	// wasWarning is true once it has been a warning, in any episode.
	wasWarning bool
	// pace is the occurrences a second on each of its objects, and widest the most objects that have looped at once.
	pace      float64
	widest    int
	remaining *model.Remaining
	ledger    ledger
	disputes  disputes
	// roots holds rootOf its latest operations.
	roots []uint64
	// wasWatched is true once a watch has covered it, and unwatchedAt is the last time that none did.
	wasWatched  bool
	unwatchedAt time.Time
}

// membership is what a finding knows of one of its tracks.
type membership struct {
	// finding is nil once the track has left it.
	finding *finding
	// order counts up as tracks join.
	order uint64
	// until is when the track is over, if nothing more is written.
	until time.Time
	// object is shared by the tracks that count the same writes.
	object   uint64
	resource uint64
	example  string
	paths    tally[string]
	culprits []string
	harm     model.Harm
	rollout  bool
	// claim is what a new set of `expected:` entries is tried on.
	claim claim
}

func (t *track) isRaised() bool { return t.membership != nil && t.finding != nil }

func (t *track) leave() {
	if t.isRaised() {
		delete(t.finding.tracks, t)
		t.finding = nil
	}
}

// raisedTrack is an observation whose track has passed a threshold, with who is to blame.
type raisedTrack struct {
	observation
	culprits []string
	// identities holds the parties of which more than a name is known.
	identities []model.Identity
}

// take counts a raised track's occurrence toward the finding, which it opens if need be.
func (f *finding) take(r raisedTrack, order uint64) {
	t := r.track
	if !f.Open {
		f.open(r)
	}
	if !t.isRaised() || t.finding != f {
		f.admit(r, order)
	}
	t.until = r.op.Time.Add(t.verdict.quiet)
	t.membership.culprits = r.culprits
	t.claim = claimOf(r.observation)
	t.rollout = r.op.Write != nil && r.op.Write.Rollout
	t.harm = t.verdict.harm
	for _, place := range r.Places {
		if path := t.paths.add(place.KeyAt(place.Depth), 1); path != nil {
			*path = r.op.Shown(place.Field, place.Depth)
		}
	}

	f.until = timestamp.Later(f.until, r.op.Time.Add(max(t.verdict.quiet, f.quietBetweenEpisodes())))
	if f.Severity != model.Warning {
		f.Severity = t.verdict.severity
	}
	f.wasWarning = f.wasWarning || f.Severity == model.Warning
	f.Harm = graver(f.Harm, t.harm)
	if r.restartsPods() {
		f.Harm = model.PodsRestart
	}
	f.Rollout = f.Rollout || t.rollout
	f.addParties(r)
	f.disputes.take(r.observation)
	if r.op.ResourceKey == f.resource && r.Kind <= f.kind {
		f.kind = r.Kind
		f.Pattern = r.Pattern
		r.describe(&f.Finding)
		f.Remover = t.remover
	}
}

func (o observation) restartsPods() bool {
	if o.op.Write != nil {
		return o.op.Write.Rollout
	}
	return o.op.Object.IsPod() && (o.Kind == proof.SameName || o.Kind == proof.Replacement)
}

// describe fills in what advice needs to know of an occurrence.
func (o observation) describe(f *model.Finding) {
	f.Recreation = o.Recreation
	f.Clues = o.Clues
	f.Owner = o.op.Owner
	f.Refusal = o.op.Request.Status
	f.Verb = ""
	if o.op.Verb == operation.Query || slices.Contains([]string{"get", "list", "watch"}, o.op.Request.Verb) {
		f.Verb = o.op.Request.Verb
	}
	if w := o.op.Write; w != nil {
		f.Cause = w.Cause
		for _, place := range o.Places {
			f.Cause = place.Cause
			f.MayHaveMeaning = f.MayHaveMeaning || !place.IsChange() && !place.Class.Wasted()
		}
	}
}

func (o observation) paths() (paths []string) {
	for _, place := range o.Places {
		paths = withPath(paths, o.op.Shown(place.Field, place.Depth))
	}
	return paths
}

// open starts an episode with the occurrences that the first track had on its way to the threshold.
func (f *finding) open(r raisedTrack) {
	if !f.FirstSeen.IsZero() {
		if len(f.Episodes) == maxEpisodes {
			// The first stays, as it says when the bug began.
			f.Episodes = slices.Delete(f.Episodes, 1, 2)
		}
		f.Episodes = append(f.Episodes, model.Episode{FirstSeen: f.FirstSeen, LastSeen: f.LastSeen})
	}
	t := r.track
	f.Open = true
	f.Severity = ""
	f.FirstSeen = r.op.Time
	f.Untimed = r.op.Untimed
	f.tracks = map[*track]struct{}{}
	f.pace = t.rhythm().perSecond
	f.Timeline = nil
	// A bucket has no writer of its own. It has the one that is as far from the end, which is right where each holds one write.
	first, _ := t.run(t.verdict.quiet)
	for i := max(first, len(t.buckets)-len(t.writers)); i < len(t.buckets)-1; i++ {
		if writer := t.writers[len(t.writers)-len(t.buckets)+i]; len(r.culprits) == 1 || len(t.buckets) == t.count {
			f.Timeline = append(f.Timeline, model.Turn{Time: time.Unix(0, t.buckets[i].at).UTC(), Controller: writer.Controller()})
		}
	}
	if t.rival != nil {
		f.sample(t.rival)
	}
}

// quietBetweenEpisodes keeps a loop that comes in bursts from clearing after each. Its tracks cannot
// learn so long a pause, as they start afresh when it clears. One relapse is no rhythm, so it takes two.
func (f *finding) quietBetweenEpisodes() time.Duration {
	if len(f.Episodes) < 2 {
		return 0
	}
	last := f.Episodes[len(f.Episodes)-1]
	before := f.Episodes[len(f.Episodes)-2]
	quiet := pausesToClear * min(f.FirstSeen.Sub(last.LastSeen), last.FirstSeen.Sub(before.LastSeen))
	if quiet > maxQuiet {
		return 0
	}
	return quiet
}

func (f *finding) admit(r raisedTrack, order uint64) {
	t := r.track
	op := r.op
	isFamily := op.Verb == operation.Create && r.Recreation != model.SameName && r.Subject != op.NameKey
	if isFamily && t.membership == nil && op.ResourceKey == f.resource {
		f.earlierMembers += t.count - 1
	}
	t.leave()
	t.membership = &membership{finding: f, order: order, object: op.NameKey, resource: op.ResourceKey, example: f.example(op.Object)}
	if isFamily || op.Verb == operation.Query {
		t.object = r.Subject
	}
	f.tracks[t] = struct{}{}

	if topic := topicOf(r.observation); len(f.topics) < maxTopics && !slices.Contains(f.topics, topic) {
		f.topics = append(f.topics, topic)
	}
	if resource := model.Qualified(op.Object.Group, op.Object.Resource); !f.isOn(resource) && len(f.AlsoOn) < maxResources {
		f.AlsoOn = append(slices.Clone(f.AlsoOn), resource)
	}
	// An episode does not reach back into the one before.
	_, began := t.run(t.verdict.quiet)
	if began.Before(f.FirstSeen) && (f.Episodes == nil || began.After(f.Episodes[len(f.Episodes)-1].LastSeen)) {
		f.FirstSeen = began
	}
}

func (f *finding) isOn(resource string) bool {
	return resource == model.Qualified(f.Group, f.Resource) || slices.Contains(f.AlsoOn, resource)
}

// addParties leaves the old list of identities as it is, since snapshots share it.
func (f *finding) addParties(r raisedTrack) {
	f.Controllers = union(f.Controllers, r.culprits)
	for _, name := range r.culprits {
		f.writers.Add(bounded.Hash(name))
	}
	for _, id := range r.identities {
		switch at := slices.IndexFunc(f.Identities, id.MayBe); {
		case at < 0 && len(f.Identities) < maxParties:
			f.Identities = append(slices.Clone(f.Identities), id)
		case at >= 0 && f.Identities[at].Account == "" && id.Account != "":
			f.Identities = slices.Clone(f.Identities)
			f.Identities[at] = id
		}
	}
}

// isNamesake reports whether the finding's party of this name is known to be another program.
func (f *finding) isNamesake(writer model.Identity) bool {
	hasName := slices.ContainsFunc(f.Identities, func(id model.Identity) bool { return id.Controller == writer.Controller })
	return hasName && len(f.Identities) < maxParties && !slices.ContainsFunc(f.Identities, writer.MayBe)
}

// count notes an operation once, however many of the finding's tracks it is part of.
func (f *finding) count(op *operation.Operation) {
	const rootsKept = 16
	f.ledger.add(op)
	f.names.Add(bounded.Hash(op.Object.Name))
	f.namespaces.Add(bounded.Hash(op.Object.Namespace))
	f.LastSeen = timestamp.Later(f.LastSeen, op.Time)
	f.Timeline = bounded.Append(f.Timeline, model.Turn{Time: op.Time, Controller: op.By.Controller()}, maxTimeline)
	if !slices.Contains(f.roots, rootOf(op)) {
		f.roots = bounded.Append(f.roots, rootOf(op), rootsKept)
	}
	// The rest describes the objects that the finding is named after. A LIST names none.
	if op.ResourceKey != f.resource || op.Object.Name == "" {
		return
	}
	if f.objects.Add(op.NameKey) && len(f.Examples) < maxExamples {
		f.Examples = append(f.Examples, f.example(op.Object))
	}
	f.Owner = op.Owner
	f.GenerationClimbs = f.GenerationClimbs || op.GenerationMoved
	if op.Write != nil {
		f.sample(op.Write)
	}
}

func (f *finding) example(object *model.Object) string {
	if f.Namespace == model.Other && object.Name != "" {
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

func (f *finding) close() {
	f.noteRemaining()
	for t := range f.tracks {
		t.leave()
	}
	f.Open = false
	f.tracks = nil
	f.Unobserved = false
	f.UnobservedSince = time.Time{}
	f.wasWatched = false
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
