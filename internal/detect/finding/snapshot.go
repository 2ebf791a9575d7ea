package finding

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"churn-exporter/internal/detect/cause"
	"churn-exporter/internal/model"
)

// measure lets go of the loops that ended before the finding's last write, and sums up the rest.
func (f *finding) measure() (sum cause.Sum, objects int) {
	// Fields that move together are one write, so each object counts with its fastest loop.
	fastest := make(map[uint64]*loop, len(f.loops))
	for l := range f.loops {
		if l.until.Before(f.LastSeen) {
			l.leave()
		} else if known := fastest[l.object]; known == nil || cmp.Or(cmp.Compare(l.rhythm.PerSecond, known.rhythm.PerSecond), cmp.Compare(known.order, l.order)) > 0 {
			fastest[l.object] = l
		}
	}
	for _, l := range fastest {
		sum.Add(l.rhythm)
		f.FastestPerMinute = max(f.FastestPerMinute, l.rhythm.PerSecond*60)
		// The slowest thresholds take about as many passes as it takes to tell that there is no steady period.
		const passes = 8
		f.Redetection = max(f.Redetection, min(maxQuiet, passes*l.rhythm.Pause))
	}
	if objects = len(fastest); objects > 0 {
		f.pace = sum.PerSecond / float64(objects)
	}
	if objects >= f.widest {
		f.widest = objects
		setRhythm(&f.Finding, sum)
	}
	return sum, objects
}

func setRhythm(f *model.Finding, sum cause.Sum) {
	f.WritesPerMinute = model.Round(sum.PerSecond * 60)
	f.Drive, f.PeriodSeconds = sum.Drive()
}

// whole describes all that the finding has been, in a copy that shares nothing which the store will change.
func (f *finding) whole() model.Finding {
	if f.Open {
		f.noteRemaining()
	}
	s := f.copy()
	s.Remaining = f.remaining
	if s.Episodes != nil {
		s.FirstSeen = s.Episodes[0].FirstSeen
	}
	return f.finish(s)
}

// noteRemaining compares what still loops with all that has.
func (f *finding) noteRemaining() {
	now := f.current()
	// The members of a family come and go by its nature.
	if f.remaining = nil; f.Pattern != model.RecreateLoop && (now.Objects < f.widest || len(now.Paths) < len(f.Paths)) {
		f.remaining = &model.Remaining{Paths: now.Paths, Objects: now.Objects, WritesPerMinute: now.WritesPerMinute}
	}
}

// current describes an open finding by what still loops.
func (f *finding) current() model.Finding {
	sum, objects := f.measure()
	s := f.copy()
	if objects == 0 {
		// Its objects have been deleted, or had to make room.
		return f.finish(s)
	}
	setRhythm(&s, sum)
	// The loops of a family outlive its members.
	byLoop := f.Pattern != model.RecreateLoop
	if byLoop {
		s.Objects, s.Examples = objects, nil
	}
	s.Disputes, s.MoreDisputes = f.disputes.since(f.LastSeen)
	s.Controllers, s.Paths, s.Severity, s.Harm, s.Rollout = nil, []string{}, model.Info, "", false
	for _, l := range f.inOrder() {
		s.Controllers, s.Paths = union(s.Controllers, l.parties), withPath(s.Paths, l.path)
		s.Harm, s.Rollout = graver(s.Harm, l.harm), s.Rollout || l.rollout
		if l.severity == model.Warning {
			s.Severity = model.Warning
		}
		if byLoop && len(s.Examples) < maxExamples && !slices.Contains(s.Examples, l.example) {
			s.Examples = append(s.Examples, l.example)
		}
	}
	return f.finish(s)
}

func (f *finding) inOrder() []*loop {
	return slices.SortedFunc(maps.Keys(f.loops), func(a, b *loop) int { return cmp.Compare(a.order, b.order) })
}

func (f *finding) copy() model.Finding {
	s := f.Finding
	s.Controllers, s.Examples, s.Paths = slices.Clone(f.Controllers), slices.Clone(f.Examples), append([]string{}, f.Paths...)
	s.Disputes, s.MoreDisputes = f.disputes.since(time.Time{})
	s.Timeline, s.Samples, s.FollowOn = slices.Clone(f.Timeline), slices.Clone(f.Samples), append([]model.FollowOn{}, f.FollowOn...)
	slices.SortStableFunc(s.FollowOn, func(a, b model.FollowOn) int { return cmp.Compare(b.Writes, a.Writes) })
	s.Objects, s.ClearsAfter = f.objects.Count()+f.earlierMembers, f.clearsAfter()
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
	s.Suspects = []string{}
	if !slices.Contains(s.Controllers, s.Remover) || len(s.Controllers) != 2 {
		s.Remover = ""
	}
	for _, name := range f.Suspects {
		if slices.Contains(s.Controllers, model.Unknown) && !slices.Contains(s.Controllers, name) {
			s.Suspects = append(s.Suspects, name)
		}
	}
	s.Inferred = inferred(s.Controllers, s.Samples)
	return s
}

// inferred returns the parties that the samples name by inference alone.
func inferred(parties []string, samples []*model.Write) []string {
	var names []string
	for _, name := range parties {
		isGuessed := func(w *model.Write) bool { return w.Controller == name && w.Evidence == model.Inferred }
		isKnown := func(w *model.Write) bool { return w.Controller == name && w.Evidence != model.Inferred }
		if slices.ContainsFunc(samples, isGuessed) && !slices.ContainsFunc(samples, isKnown) {
			names = append(names, name)
		}
	}
	return names
}
