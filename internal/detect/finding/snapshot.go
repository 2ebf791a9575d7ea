package finding

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"churn-exporter/internal/model"
)

// extent is what a finding's tracks add up to at one time.
type extent struct {
	rhythm
	// objects counts those of the finding's own resource or, if it only lists them, its different LISTs.
	objects int
	// examples names them all, oldest first.
	examples []string
}

// measure drops the tracks that ended before the finding's last write, and sums up the rest.
func (f *finding) measure() (now extent) {
	// Fields that move together are one write, so each object counts with its fastest track.
	fastest := make(map[uint64]rhythm, len(f.tracks))
	isNamed := map[string]bool{}
	lists := 0
	for _, t := range f.inOrder() {
		if t.until.Before(f.LastSeen) {
			t.leave()
			continue
		}
		f.addPaths(&f.Finding, t)
		r := t.rhythm()
		if r.perSecond >= fastest[t.object].perSecond {
			fastest[t.object] = r
		}
		f.FastestPerMinute = max(f.FastestPerMinute, r.perSecond*60)
		switch {
		case t.resource != f.resource, isNamed[t.example]:
		case t.example == "":
			lists++
		default:
			isNamed[t.example] = true
			now.examples = append(now.examples, t.example)
		}
	}
	now.objects = cmp.Or(len(now.examples), lists)
	if len(fastest) == 0 {
		return now
	}
	// In a fixed order, since a sum of floating-point numbers depends on it.
	now.rhythm = sumOf(slices.SortedFunc(maps.Values(fastest), func(a, b rhythm) int { return cmp.Compare(a.perSecond, b.perSecond) }))
	f.pace = now.perSecond / float64(len(fastest))
	if now.objects >= f.mostObjects {
		f.mostObjects = now.objects
		setRhythm(&f.Finding, now.rhythm)
	}
	return now
}

// addPaths adds the fields that a track keeps writing.
func (f *finding) addPaths(to *model.Finding, t *track) {
	paths := &to.Paths
	if t.resource != f.resource {
		paths = &to.OtherPaths
	}
	for _, path := range t.paths.top(model.MaxPaths, 0) {
		*paths = withPath(*paths, path)
	}
}

func setRhythm(f *model.Finding, r rhythm) {
	f.Drive = model.UnknownDrive
	if f.Untimed {
		return
	}
	f.WritesPerMinute = model.Round(r.perSecond * 60)
	f.Drive = r.drive
	f.PeriodSeconds = model.Round(r.period.Seconds())
}

// whole describes all that the finding has been, in a copy that shares nothing which the store will change.
func (f *finding) whole() model.Finding {
	if f.Open {
		f.noteRemaining()
	}
	s := f.copy()
	s.Remaining = f.remaining
	if f.wasWarning {
		s.Severity = model.Warning
	}
	if s.Episodes != nil {
		s.FirstSeen = s.Episodes[0].FirstSeen
	}
	return f.finish(s)
}

// noteRemaining compares what still loops with all that has.
func (f *finding) noteRemaining() {
	now := f.current()
	f.remaining = nil
	if f.hasLastingObjects() && now.Objects < f.mostObjects {
		f.remaining = &model.Remaining{Paths: now.Paths, Objects: now.Objects, WritesPerMinute: now.WritesPerMinute}
	}
}

// hasLastingObjects is false where the tracks are not objects: the members of a family come and go, and a LIST names none.
func (f *finding) hasLastingObjects() bool {
	return f.Pattern != model.RecreateLoop && f.objects.Count() > 0
}

// current describes an open finding by what still loops.
func (f *finding) current() model.Finding {
	now := f.measure()
	s := f.copy()
	if now.objects == 0 {
		// Its objects have been deleted, or were evicted.
		return f.finish(s)
	}
	setRhythm(&s, now.rhythm)
	if f.hasLastingObjects() {
		s.Objects = now.objects
		s.Examples = append([]string{}, now.examples[:min(len(now.examples), maxExamples)]...)
	}
	s.Disputes, s.MoreDisputes = f.disputes.since(f.LastSeen)
	s.Controllers = nil
	s.Paths = []string{}
	s.OtherPaths = nil
	for _, t := range f.inOrder() {
		s.Controllers = union(s.Controllers, t.membership.culprits)
		f.addPaths(&s, t)
	}
	return f.finish(s)
}

func (f *finding) inOrder() []*track {
	return slices.SortedFunc(maps.Keys(f.tracks), func(a, b *track) int { return cmp.Compare(a.order, b.order) })
}

func (f *finding) copy() model.Finding {
	s := f.Finding
	s.Controllers = slices.Clone(f.Controllers)
	s.Examples = append([]string{}, f.Examples...)
	s.Paths = append([]string{}, f.Paths...)
	s.OtherPaths = slices.Clone(f.OtherPaths)
	s.Disputes, s.MoreDisputes = f.disputes.since(time.Time{})
	s.Timeline = slices.Clone(f.Timeline)
	s.Samples = slices.Clone(f.Samples)
	s.FollowOn = append([]model.FollowOn{}, f.FollowOn...)
	slices.SortStableFunc(s.FollowOn, func(a, b model.FollowOn) int { return cmp.Compare(b.Writes, a.Writes) })
	s.Objects = f.objects.Count() + f.earlierMembers
	s.ClearsAfter = f.clearsAfter()
	if f.Episodes != nil {
		s.Episodes = append(slices.Clone(f.Episodes), model.Episode{FirstSeen: f.FirstSeen, LastSeen: f.LastSeen})
	}
	if f.Namespace == model.Other {
		s.Namespaces = f.namespaces.Count()
	}
	return s
}

// finish fills in what follows from a snapshot's rate and parties.
func (f *finding) finish(s model.Finding) model.Finding {
	s.Cost = f.ledger.at(s.WritesPerMinute)
	if !slices.Contains(s.Controllers, s.Remover) || len(s.Controllers) != 2 {
		s.Remover = ""
	}
	s.Suspects = []string{}
	for _, name := range f.Suspects {
		if slices.Contains(s.Controllers, model.Unknown) && !slices.Contains(s.Controllers, name) {
			s.Suspects = append(s.Suspects, name)
		}
	}
	s.Inferred = inferred(s.Controllers, s.Samples)
	return s
}
