package tracker

import (
	"fmt"
	"slices"
	"time"

	"churn-exporter/internal/bounded"
	"churn-exporter/internal/record"
)

// newcomer is a loop that needs a finding.
type newcomer struct {
	*loop
	field *FieldChange
}

// raise counts the act toward the finding of a loop that has passed its threshold. A loop without
// one waits for the end of the act, so that it can join that of another field in the same write.
func (t *Tracker) raise(a *act, l *loop, field *FieldChange) {
	if f := l.finding; f != nil && f.Open && slices.Contains(f.Controllers, a.controller) {
		t.join(a, l, field, f)
	} else {
		a.newcomers = append(a.newcomers, newcomer{l, field})
	}
}

func (t *Tracker) join(a *act, l *loop, field *FieldChange, f *finding) {
	t.open.Get(f.key)
	if isNewObject := f.addObject(a.object.Name); isNewObject && l.finding != f {
		f.include(a, l)
	}
	l.finding = f
	f.Cause, f.Runaway = field.Cause, l.isRunaway
	f.Rollout = f.Rollout || a.write != nil && a.write.Rollout && field.Steps.Under("spec", "template")
	if !slices.Contains(a.joined, f) {
		a.joined = append(a.joined, f)
		f.count(a)
	}
}

// conclude ends an act. New findings are announced last, when they have all of their paths.
func (t *Tracker) conclude(a *act) {
	var opened []*finding
	for _, n := range a.newcomers {
		f, isNew := t.findingFor(a, n.loop, n.field)
		if f != nil {
			t.join(a, n.loop, n.field, f)
		}
		if isNew {
			opened = append(opened, f)
		}
	}
	for _, f := range opened {
		if f.Open && t.listener.Opened != nil {
			t.listener.Opened(f.snapshot())
		}
	}
}

func (t *Tracker) findingFor(a *act, l *loop, field *FieldChange) (f *finding, isNew bool) {
	parties := l.parties()
	// A fight has two parties, which may have one name.
	if len(parties) == 0 || l.pattern == record.Fight && len(parties) < 2 && l.rival != a.controller {
		return nil, false
	}
	key := mix(mix(a.resource, hash(parties...)), mix(hash(string(l.pattern), a.object.Namespace), field.family()))
	if f = t.byField[key]; f == nil {
		// Fields that loop in the same writes are one bug.
		if i := slices.IndexFunc(a.joined, func(f *finding) bool {
			return f.Open && f.Pattern == l.pattern && slices.Equal(f.Controllers, parties)
		}); i >= 0 {
			f = a.joined[i]
		} else if f, isNew = t.openFinding(a, l, key, parties), true; f == nil {
			return nil, false
		}
		if len(f.fieldKeys) < maxPaths {
			t.byField[key], f.fieldKeys = f, append(f.fieldKeys, key)
		}
	}
	if field.Path != "" && len(f.Fields) < maxPaths && !slices.ContainsFunc(f.Fields, func(known record.Field) bool { return known.Path == field.Path }) {
		f.Fields = append(f.Fields, record.Field{Path: field.Path, Pointer: field.Steps.Pointer(), JQ: field.Steps.JQ()})
	}
	return f, isNew
}

func (t *Tracker) openFinding(a *act, l *loop, key uint64, parties []string) *finding {
	group := mix(a.resource, hash(string(l.pattern)))
	if displaced, full := t.open.Displaced(group); full && !t.admits(a.at, displaced.LastSeen) {
		t.evicted(StoreFindings)
		return nil
	}
	start := time.Unix(0, l.start).UTC()
	f := &finding{
		key: key, earlier: stretch{start: start}, current: stretch{start: start, longestGap: l.longestGap()},
		Finding: record.Finding{
			ID: fmt.Sprintf("%016x", key), Open: true, Pattern: l.pattern, Controllers: parties,
			Group: a.object.Group, Resource: a.object.Resource, Kind: a.object.Kind, Namespace: a.object.Namespace,
			FirstSeen: start, LastSeen: a.at,
		},
	}
	if l.pattern != record.Fight && len(parties) == 2 {
		f.Remover = l.rival
	}
	for _, m := range l.marks[:len(l.marks)-1] {
		f.Timeline = bounded.Append(f.Timeline, record.Turn{Time: time.Unix(0, m.at).UTC(), Controller: m.controller}, maxTimeline)
	}
	t.seedSamples(f, a)
	t.cleared.Remove(key)
	if evicted, full := t.open.Add(group, key, f); full {
		t.evicted(StoreFindings)
		t.close(evicted)
	}
	return f
}

// seedSamples gives a new fight the other party's last write, and so its suspects.
func (t *Tracker) seedSamples(f *finding, a *act) {
	if f.Pattern != record.Fight {
		return
	}
	for _, w := range t.writes.Recent(record.Filter{Name: a.object.Name}, maxTimeline) {
		if w.Object == *a.object && (w.Controller != a.controller || w.User != a.write.User) && slices.Contains(f.Controllers, w.Controller) {
			f.Samples = append(f.Samples, w)
			f.suspect(w.Suspects)
			return
		}
	}
}

func (t *Tracker) sweep(now time.Time) {
	if now.Sub(t.lastSweep).Abs() < time.Second {
		return
	}
	t.lastSweep = now
	for f := range t.open.Newest() {
		if now.Sub(f.LastSeen) > f.quietTime() {
			f.wentQuiet = true
			t.open.Remove(f.key)
			t.close(f)
		}
	}
}

func (t *Tracker) close(f *finding) {
	f.Open = false
	for _, key := range f.fieldKeys {
		delete(t.byField, key)
	}
	last := f.snapshot()
	if t.listener.Cleared != nil {
		t.listener.Cleared(last)
	}
	if t.cleared.Add(f.key, &finding{Finding: last, objects: f.objects}) {
		t.evicted(StoreFindings)
	}
	// Loops and stirs may point here for a long time, and need only these two facts.
	*f = finding{wentQuiet: f.wentQuiet}
}
