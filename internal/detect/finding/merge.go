package finding

import (
	"fmt"
	"slices"
	"time"

	"churn-exporter/internal/detect/identity"
	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/detect/pattern"
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/model"
)

const (
	// One bug has a finding in each of this many namespaces, and one more for all the rest.
	maxPerBug = 10
	// A program that is installed in each namespace has as many names, so one field and pattern has a limit too.
	maxPerField = 20
	// maxLately is more than the objects that a controller's workers have in hand at once.
	maxLately = 16
)

// file counts an operation toward the findings of its raised loops, and returns them. One bug is one finding: a
// loop keeps the one that it has, or joins that of another field in the same pass, or that of its like on another object.
func (s *Store) file(op *operation.Operation, raised []verdict) (joined []*finding) {
	// A new finding is named after the pattern that explains most.
	slices.SortStableFunc(raised, func(a, b verdict) int { return pattern.Rank(a.pattern) - pattern.Rank(b.pattern) })
	var news []*finding
	join := func(f *finding, v *verdict) {
		wasNews := f.Open && (f.Severity == model.Warning || v.severity == model.Info)
		if !f.Open {
			f.Drive = v.loop.rhythm.Drive
		}
		s.joins++
		if f.take(v, s.joins); !wasNews && !slices.Contains(news, f) {
			news = append(news, f)
		}
		if !slices.Contains(joined, f) {
			joined = append(joined, f)
			f.count(op, v.loop.rollout)
			f.lately = bounded.Append(f.lately, written{op.ObjectKey, op.Time, v.loop.rhythm.PerSecond}, maxLately)
			f.ledger.allPerSecond = s.traffic.perSecond(f.FirstSeen, op.Time)
		}
	}
	var newcomers []*verdict
	for i := range raised {
		if v := &raised[i]; v.loop.membership != nil && v.loop.finding != nil && v.loop.finding.suits(v) {
			join(v.loop.finding, v)
		} else {
			newcomers = append(newcomers, v)
		}
	}
	for _, v := range newcomers {
		if f := s.findingFor(v, joined); f != nil {
			s.dropIfOutgrown(v.loop)
			join(f, v)
		}
	}
	// They are announced last, when they have all of their fields.
	for _, f := range news {
		if f.Open {
			s.listener.Changed(f.current())
		}
	}
	return joined
}

// dropIfOutgrown forgets an accepted finding whose only loop is about to leave it, having gone past its entry's rate.
func (s *Store) dropIfOutgrown(l *loop) {
	s.open = slices.DeleteFunc(s.open, func(f *finding) bool { return f.Accepted != nil && len(f.loops) == 1 && f.holds(l) })
}

func (s *Store) findingFor(v *verdict, sameWrite []*finding) *finding {
	if f := first(sameWrite, func(f *finding) bool { return f.Open && f.sharesParties(v) && f.suits(v) }); f != nil {
		return f
	}
	if f := first(s.open, func(f *finding) bool { return f.isSamePass(v) && f.sharesParties(v) && f.suits(v) }); f != nil {
		return f
	}
	field, namespace := generalOf(v.turn), v.turn.Object.Namespace
	isLike := func(f *finding) bool {
		return f.resource == v.turn.ResourceKey && f.Namespace == namespace && slices.Contains(f.fields, field) && f.sharesParties(v) && f.suits(v) && !f.hasNamesake(v)
	}
	if f := first(s.open, isLike); f != nil {
		return f
	}

	var ofBug, ofField int
	var folded *finding
	for _, f := range s.open {
		if f.resource != v.turn.ResourceKey || f.Pattern != v.pattern || !f.suits(v) {
			continue
		}
		sameBug, sameField := f.sharesParties(v), slices.Contains(f.fields, field)
		switch {
		case f.isFolded && sameBug:
			return f
		case f.isFolded && sameField:
			folded = f
		case sameBug:
			ofBug++
		}
		if sameField {
			ofField++
		}
	}
	if folded != nil && ofField > maxPerField {
		return folded
	}
	folds := ofBug >= maxPerBug || ofField >= maxPerField
	if folds && namespace != "" {
		namespace = model.Other
	}
	if !s.makeRoom(v) {
		return nil
	}
	// A finding that comes back keeps its id, and its earlier episodes.
	f := first(s.cleared, isLike)
	if f == nil {
		f = newFinding(s.newID(v, namespace), v, namespace, folds)
	}
	s.cleared = slices.DeleteFunc(s.cleared, func(other *finding) bool { return other == f })
	s.open = append(s.open, f)
	return f
}

func first(findings []*finding, test func(*finding) bool) *finding {
	if at := slices.IndexFunc(findings, test); at >= 0 {
		return findings[at]
	}
	return nil
}

// generalOf is the same for one field on different objects, and for one sort of request.
func generalOf(t turn) uint64 {
	if t.Field == nil {
		return bounded.Hash(string(t.Pattern))
	}
	if steps := t.Field.Steps; len(steps) > 1 && slices.Contains([]string{"data", "labels", "annotations"}, steps.Field(1)) {
		// The keys of these maps often differ from object to object.
		return bounded.Hash(steps.Field(1), steps.Field(2), string(t.Pattern))
	}
	return t.Field.General()
}

// written is an object that a finding's loops have just written to.
type written struct {
	object    uint64
	at        time.Time
	perSecond float64
}

// isSamePass holds for a write right beside one of the finding's, on the same object and at the same rate.
func (f *finding) isSamePass(v *verdict) bool {
	const together, alike = time.Second, 1.25
	pace := v.loop.rhythm.PerSecond
	return v.turn.Verb == operation.Update && slices.ContainsFunc(f.lately, func(w written) bool {
		return w.object == v.turn.ObjectKey && v.turn.Time.Sub(w.at) <= together && pace <= alike*w.perSecond && w.perSecond <= alike*pace
	})
}

// sharesParties holds when one side has only parties of the other. An untraced writer may be anyone.
// Two operators that each fight Kubernetes over one field share a party, and are still two bugs.
func (f *finding) sharesParties(v *verdict) bool {
	within := func(some, all []string) bool {
		return !slices.ContainsFunc(some, func(name string) bool { return name != model.Unknown && !slices.Contains(all, name) })
	}
	return within(v.parties, f.Controllers) || within(f.Controllers, v.parties)
}

// suits keeps accepted loops apart from the rest, and the few objects that spin from the many that the same controller only polls.
func (f *finding) suits(v *verdict) bool {
	const apart = 4
	if !acceptsAlike(f.Accepted, v.accepted) {
		return false
	}
	pace := v.loop.rhythm.PerSecond
	isAlike := f.Severity == v.severity && (v.harm != model.Load || (f.Drive == model.Timer) == (v.loop.rhythm.Drive == model.Timer))
	return isAlike || len(f.loops) <= 1 && f.holds(v.loop) || pace <= apart*f.pace && f.pace <= apart*pace
}

// newID depends on nothing but the bug, so that links outlive a restart.
func (s *Store) newID(v *verdict, namespace string) string {
	key := bounded.Mix(bounded.Mix(v.turn.ResourceKey, generalOf(v.turn)), bounded.Hash(string(v.pattern), namespace, v.parties[0]))
	if accounts := v.accounts(); len(accounts) > 0 && identity.IsGeneric(accounts[0].Controller) {
		key = bounded.Mix(key, bounded.Hash(accounts[0].Account))
	}
	for ; ; key++ {
		id := fmt.Sprintf("%016x", key)
		if hasID := func(f *finding) bool { return f.ID == id }; first(s.open, hasID) == nil && first(s.cleared, hasID) == nil {
			return id
		}
	}
}

// makeRoom takes it from the resource and pattern with the most findings, and only for one that has clearly
// fewer. What is pushed out then cannot push its way back in, so findings do not flap.
func (s *Store) makeRoom(v *verdict) bool {
	if len(s.open) < maxOpen {
		return true
	}
	s.listener.ShedFinding()
	type group struct {
		resource uint64
		pattern  model.Pattern
	}
	sizes := map[group]int{}
	var victim *finding
	most := 0
	for _, f := range s.open {
		g := group{f.resource, f.Pattern}
		if sizes[g]++; sizes[g] > most {
			victim, most = f, sizes[g]
		}
	}
	if sizes[group{v.turn.ResourceKey, v.pattern}]+2 > most {
		return false
	}
	s.close(victim)
	return true
}
