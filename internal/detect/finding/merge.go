package finding

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/detect/proof"
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/model"
)

const (
	// One bug has a finding in each of this many namespaces, and one more for all the rest.
	maxPerBug = 10
	// A program that is installed in each namespace has as many names, so one field has a limit too.
	maxPerTopic = 20
)

// file counts an operation toward the finding of its raised tracks, and returns that, or nil if there is no room for it.
// One write has one cause, so all of its tracks are in one finding.
func (s *Store) file(observed []observation) *finding {
	slices.SortStableFunc(observed, func(a, b observation) int { return cmp.Compare(a.Kind, b.Kind) })
	raised := make([]raisedTrack, len(observed))
	for i, o := range observed {
		raised[i].observation = o
		raised[i].culprits, raised[i].identities = o.track.culprits(o.Kind)
	}
	lead := raised[0]
	f := s.findingFor(raised)
	if f == nil {
		return nil
	}
	wasOpen := f.Open
	severityBefore := f.Severity
	for _, r := range raised {
		if acceptsAlike(r.track.judgement.accepted, f.Accepted) {
			s.joins++
			s.takeOver(r.track, f)
			f.take(r, s.joins)
		}
	}
	f.count(lead.op)
	f.Clues.SecretsUnseen = !s.watchesSecrets()
	if lead.op.Verb != operation.Query {
		f.ledger.allPerSecond = s.traffic.perSecond(f.FirstSeen, lead.op.Time)
	}
	if !wasOpen || f.Severity != severityBefore {
		s.options.Changed(f.current())
	}
	return f
}

func (s *Store) watchesSecrets() bool {
	return s.seesSecrets || s.coverage[[2]string{"", "secrets"}].State == model.Watching
}

// takeOver ends the finding that a track is about to leave for another, if it is that one's last. As it was the
// same bug, it is not listed as cleared, unless the next is only an accepted loop, which would hide that it was raised.
func (s *Store) takeOver(t *track, next *finding) {
	if !t.isRaised() || t.finding == next || len(t.finding.tracks) > 1 {
		return
	}
	last := t.finding
	s.close(last)
	if next.Accepted == nil || last.Accepted != nil {
		s.unlistCleared(last)
	}
}

// findingFor returns the finding that one of the tracks is in, or that of the same bug, or a new one.
func (s *Store) findingFor(raised []raisedTrack) *finding {
	lead := raised[0]
	accepted := lead.track.judgement.accepted
	for _, r := range raised {
		t := r.track
		// Measuring a rate is too slow for each write of a storm, so a track's place is checked once in each bucket.
		if t.isRaised() && acceptsAlike(t.finding.Accepted, accepted) && (t.buckets[len(t.buckets)-1].count > 1 || t.finding.hasLikePace(r)) {
			return t.finding
		}
	}

	topic := topicOf(lead.observation)
	namespace := lead.op.Object.Namespace
	isCompatible := func(f *finding) bool {
		return f.Storm == nil && acceptsAlike(f.Accepted, accepted) && f.hasLikePace(lead)
	}
	isSameParties := func(f *finding) bool { return isCompatible(f) && f.sharesParties(lead) && !f.hasNamesake(lead) }
	isAlike := func(f *finding) bool {
		return f.Namespace == namespace && slices.Contains(f.topics, topic) && isSameParties(f)
	}
	if f := firstWhere(s.open, isAlike); f != nil {
		return f
	}
	if f := firstWhere(s.open, func(f *finding) bool { return isSameParties(f) && f.isInStep(lead) }); f != nil {
		return f
	}

	var ofBug, ofTopic int
	var folded *finding
	for _, f := range s.open {
		if f.resource != lead.op.ResourceKey || f.Pattern != lead.Pattern || !isCompatible(f) {
			continue
		}
		isSameBug := f.sharesParties(lead)
		isSameTopic := slices.Contains(f.topics, topic)
		switch {
		case f.isFolded && isSameBug:
			return f
		case f.isFolded && isSameTopic:
			folded = f
		case isSameBug:
			ofBug++
		}
		if isSameTopic {
			ofTopic++
		}
	}
	if folded != nil && ofTopic > maxPerTopic {
		return folded
	}
	isFolded := ofBug >= maxPerBug || ofTopic >= maxPerTopic
	if isFolded && namespace != "" {
		namespace = model.Other
	}
	if !s.makeRoom(lead) {
		return nil
	}
	// A finding that comes back keeps its id, and its earlier episodes.
	f := firstWhere(s.cleared, isAlike)
	if f == nil {
		object := lead.op.Object
		f = &finding{resource: lead.op.ResourceKey, kind: lead.Kind, isFolded: isFolded, Finding: model.Finding{
			ID: s.newID(lead, namespace), Accepted: accepted, Group: object.Group, Resource: object.Resource, Kind: object.Kind, Namespace: namespace,
		}}
	}
	s.unlistCleared(f)
	s.open = append(s.open, f)
	return f
}

func firstWhere(findings []*finding, test func(*finding) bool) *finding {
	if at := slices.IndexFunc(findings, test); at >= 0 {
		return findings[at]
	}
	return nil
}

// topicOf is equal for one bug on different objects of a resource.
func topicOf(o observation) uint64 {
	topic := o.Topic
	if len(o.Places) > 0 {
		// The keys of these maps often differ from object to object.
		path := o.Places[0].Path
		if slices.Contains([]string{"data", "labels", "annotations"}, path.Field(1)) {
			topic = bounded.Hash(path.Field(1), path.Field(2))
		}
	}
	if o.Kind == proof.Reordered || o.Kind == proof.Restart {
		topic = 0
	}
	return bounded.Mix(bounded.Mix(o.op.ResourceKey, topic), bounded.Hash(string(o.Pattern)))
}

// rootOf is shared by an object, its owner and the owner's other dependents.
func rootOf(op *operation.Operation) uint64 { return cmp.Or(op.OwnerKey, op.ObjectKey) }

// isInStep reports whether a track is written in the same passes as the finding's: in one namespace,
// at a like rate, and either under one owner or at the same moments.
func (f *finding) isInStep(r raisedTrack) bool {
	const sameMoment, likeRate = 5 * time.Second, 2.5
	namespace := r.op.Object.Namespace
	isRelated := slices.Contains(f.roots, rootOf(r.op)) || slices.Contains(f.roots, r.op.ObjectKey)
	isSimultaneous := r.op.Time.Sub(f.LastSeen) <= sameMoment
	// The dependents of a cluster-scoped owner lie in many namespaces, and a finding names one.
	isNear := f.Namespace == namespace || f.Namespace == "" || namespace == "" || f.Namespace == model.Other && isRelated
	return isNear && (isRelated || isSimultaneous) && f.isWithin(likeRate, r.track.rhythm().perSecond)
}

func (f *finding) isWithin(factor, pace float64) bool {
	return pace <= factor*f.pace && f.pace <= factor*pace
}

// hasLikePace reports whether a track runs about as fast as the finding's others.
// That keeps the few objects that spin apart from the many that the same controller only polls.
func (f *finding) hasLikePace(r raisedTrack) bool {
	const apart = 4
	isAlone := len(f.tracks) == 1 && r.track.isRaised() && r.track.finding == f
	if isAlone {
		return true
	}
	isPolled := func(perSecond float64) bool { return perSecond*shortestTimer.Seconds() <= 1 }
	pace := r.track.rhythm().perSecond
	isAlike := f.Severity == r.track.judgement.severity && (f.Harm != model.Load || isPolled(f.pace) == isPolled(pace))
	return isAlike || f.isWithin(apart, pace)
}

// sharesParties holds when one side has only parties of the other. An untraced writer may be anyone.
// Two operators that each fight Kubernetes over one field share a party, and are still two bugs.
func (f *finding) sharesParties(r raisedTrack) bool {
	within := func(some, all []string) bool {
		return !slices.ContainsFunc(some, func(name string) bool { return name != model.Unknown && !slices.Contains(all, name) })
	}
	return within(r.culprits, f.Controllers) || within(f.Controllers, r.culprits)
}

// hasNamesake keeps apart the bugs of two operators that are both called manager.
func (f *finding) hasNamesake(r raisedTrack) bool {
	return len(r.identities) > 0 && !slices.ContainsFunc(r.identities, func(id model.Identity) bool { return !f.isNamesake(id) })
}

// newID depends on nothing but what every source shows of the bug, so that links outlive a restart, and two exporters agree.
func (s *Store) newID(r raisedTrack, namespace string) string {
	key := bounded.Mix(topicOf(r.observation), bounded.Hash(namespace))
	// A party that only removes or deletes has no name in a watch, and either side of a fight may be one.
	if r.Kind != proof.Undone {
		writer := r.track.firstNamed()
		key = bounded.Mix(key, bounded.Hash(writer.Controller, writer.APIGroup))
	}
	for ; ; key++ {
		id := formatID(key)
		if _, isTaken := s.Find(id); !isTaken {
			return id
		}
	}
}

func formatID(key uint64) string { return fmt.Sprintf("%016x", key) }

// makeRoom takes it from the resource and pattern with the most findings, and only for one that has clearly
// fewer. What is evicted then cannot push its way back in, so findings do not flap.
func (s *Store) makeRoom(r raisedTrack) bool {
	if len(s.open) < maxOpen {
		return true
	}
	s.noteEvictedFinding()
	type group struct {
		resource uint64
		pattern  model.Pattern
	}
	sizes := map[group]int{}
	var victim *finding
	most := 0
	for _, f := range s.open {
		g := group{f.resource, f.Pattern}
		sizes[g]++
		if sizes[g] > most {
			victim = f
			most = sizes[g]
		}
	}
	if sizes[group{r.op.ResourceKey, r.Pattern}]+2 > most {
		return false
	}
	s.close(victim)
	return true
}
