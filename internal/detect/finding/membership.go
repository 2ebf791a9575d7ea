package finding

import (
	"slices"
	"time"

	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/lib/timestamp"
	"churn-exporter/internal/model"
)

// membership is what a finding knows of one of its tracks.
type membership struct {
	// finding is nil once the track has left it.
	finding *finding
	// order counts up as tracks join.
	order uint64
	// until is when the track is over, if nothing more is written.
	until time.Time
	// object is equal for the tracks that count the same operations, whose rates must not be added up.
	object   uint64
	resource uint64
	// example is its object's name as the finding shows it, and empty for a LIST.
	example  string
	paths    tally[string]
	culprits []string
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

// take counts a raised track's occurrence toward the finding, which it opens if need be.
func (f *finding) take(r raisedTrack, order uint64) {
	t := r.track
	if !f.Open {
		f.open(r)
	}
	if !t.isRaised() || t.finding != f {
		f.admit(r, order)
	}
	t.until = r.op.Time.Add(t.judgement.quiet)
	t.membership.culprits = r.culprits
	t.claim = claimOf(r.observation)
	for _, place := range r.Places {
		if path := t.paths.add(place.KeyAt(place.Depth), 1); path != nil {
			*path = r.op.Shown(place.Field, place.Depth)
		}
	}

	f.until = timestamp.Later(f.until, r.op.Time.Add(max(t.judgement.quiet, f.quietBetweenEpisodes())))
	if f.Severity != model.Warning {
		f.Severity = t.judgement.severity
	}
	f.wasWarning = f.wasWarning || f.Severity == model.Warning
	f.Harm = graver(f.Harm, t.judgement.harm)
	if r.restartsPods() {
		f.Harm = model.PodsRestart
	}
	f.Rollout = f.Rollout || r.op.Write != nil && r.op.Write.Rollout
	f.addParties(r)
	f.disputes.take(r.observation)
	explainsBest := r.op.ResourceKey == f.resource && r.Kind <= f.kind
	if explainsBest {
		f.kind = r.Kind
		f.Pattern = r.Pattern
		r.describe(&f.Finding)
		f.Remover = t.remover
	}
}

// admit makes a track one of the finding's.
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
	_, began := t.run(t.judgement.quiet)
	isInThisEpisode := f.Episodes == nil || began.After(f.Episodes[len(f.Episodes)-1].LastSeen)
	if isInThisEpisode && began.Before(f.FirstSeen) {
		f.FirstSeen = began
	}
}
