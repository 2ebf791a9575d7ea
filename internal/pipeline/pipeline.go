// Package pipeline takes what any source sees through classify and attribute,
// and hands the resulting records to a State and a counter.
package pipeline

import (
	"sync"
	"time"

	"churn-exporter/internal/attribute"
	"churn-exporter/internal/classify"
	"churn-exporter/internal/fieldset"
	"churn-exporter/internal/operation"
	"churn-exporter/internal/rawjson"
	"churn-exporter/internal/record"
)

// Counter is told of everything exactly once. It must be safe for concurrent use.
type Counter interface {
	Write(*record.Write)
	Created(record.Object)
	Deleted(record.Object)
	Shed(record.ShedReason)
}

// Discard is a Counter for those who read only the State.
type Discard struct{}

// Write does nothing.
func (Discard) Write(*record.Write) {}

// Created does nothing.
func (Discard) Created(record.Object) {}

// Deleted does nothing.
func (Discard) Deleted(record.Object) {}

// Shed does nothing.
func (Discard) Shed(record.ShedReason) {}

// Pipeline is a record.Sink.
type Pipeline struct {
	state               *State
	counter             Counter
	showValues          bool
	indexes, workspaces sync.Pool
}

// workspace is memory that one write needs only while it is handled. It would otherwise be a third of all garbage.
type workspace struct {
	comparer classify.Comparer
	fields   []operation.Field
}

// New returns a pipeline that masks values unless showValues is true.
func New(state *State, counter Counter, showValues bool) *Pipeline {
	return &Pipeline{state: state, counter: counter, showValues: showValues}
}

// Updated classifies and attributes a stored write.
func (p *Pipeline) Updated(u record.Update) {
	if u.OldGivenUp {
		p.uncompared(u)
		return
	}
	p.parsed(u.OldJSON, rawjson.Value{}, func(before fieldset.Version) {
		p.parsed(u.JSON, before.Object, func(after fieldset.Version) { p.stored(u, before, after) })
	})
}

func (p *Pipeline) stored(u record.Update, before, after fieldset.Version) {
	work := borrow[workspace](&p.workspaces)
	defer p.workspaces.Put(work)
	defer work.comparer.Release()
	result := work.comparer.Compare(u.Object, before, after)
	writer := attribute.Write(before, after, result.Changes)
	w := newWrite(u.Event, after)
	w.Class, w.Cause, w.Rollout, w.Bytes = result.Class, result.Cause, result.Rollout, len(u.JSON)
	if u.By == nil {
		w.Controller, w.Evidence, w.Suspects = record.Keep(writer.Controller), writer.Evidence, keepAll(writer.Suspects)
	}
	if record.IsAccount(w.Controller) && writer.Evidence == record.ByManagedFields {
		// Admission saw the account, and the stored object shows the manager.
		p.state.identities.Learn(record.Keep(writer.Controller), w.Controller)
	}
	p.noteOverwrites(w, before, after, result.Changes, writer.Controller)

	values := p.mask(before, after, result.Changes)
	paths := spell(result.Changes)
	w.Changes, w.ChangesOmitted = present(result.Changes, paths, values), result.Omitted
	p.counter.Write(w)

	op := operation.New(operation.Update, w.Time, &w.Object, operation.NewParty(w.Controller, writer.Controller, w.User), w.Owner, after)
	op.Write, op.Bytes = w, w.Bytes
	op.Describe(operation.Differences{Before: before, After: after, Result: result, Paths: paths, Spell: spellPath}, work.fields)
	work.fields = op.Fields
	p.state.observe(op)
}

// Dropped counts a write that the API server did not store.
func (p *Pipeline) Dropped(e record.Event) {
	p.parsed(e.JSON, rawjson.Value{}, func(v fieldset.Version) {
		w := newWrite(e, v)
		w.Class, w.Cause, w.Changes = record.NoOp, record.Identical, []record.Change{}
		p.counter.Write(w)
		op := operation.New(operation.Drop, w.Time, &w.Object, operation.NewParty(w.Controller, "", w.User), w.Owner, v)
		op.Write = w
		p.state.observe(op)
	})
}

// Unclassified takes an accepted update that cannot be compared with the version before. It counts toward hotspots alone.
func (p *Pipeline) Unclassified(e record.Event) { p.observe(operation.Unclassified, e, "") }

// Created counts a new object.
func (p *Pipeline) Created(e record.Event) {
	p.counter.Created(keepObject(e.Object))
	p.observe(operation.Create, e, "")
}

// Deleted counts a removed object.
func (p *Pipeline) Deleted(e record.Event) {
	p.counter.Deleted(keepObject(e.Object))
	p.observe(operation.Delete, e, "")
}

// Refused notes a write that the API server refused.
func (p *Pipeline) Refused(r record.Refusal) {
	p.observe(operation.Refusal, r.Event, record.Keep(r.Status))
}

// Listed takes an object that was there before its watch began, for the dependents that it asks for.
func (p *Pipeline) Listed(e record.Event) {
	p.parsed(e.JSON, rawjson.Value{}, func(v fieldset.Version) { p.state.noteOwner(e.UID, operation.DemandOf(&e.Object, v)) })
}

// observe hands on an operation that makes no record.Write.
func (p *Pipeline) observe(verb operation.Verb, e record.Event, status string) {
	p.parsed(e.JSON, rawjson.Value{}, func(v fieldset.Version) {
		controller, manager, user := record.Unknown, "", ""
		if verb == operation.Create {
			manager = attribute.Creator(v)
			controller = manager
		}
		if e.By != nil {
			controller, user = e.By.Controller, e.By.User
		}
		object := keepObject(e.Object)
		op := operation.New(verb, e.Time.UTC(), &object, operation.NewParty(record.Keep(controller), manager, user), ownerOf(v), v)
		if op.Status = status; verb == operation.Create || verb == operation.Unclassified {
			op.Bytes = len(e.JSON)
		}
		p.state.observe(op)
	})
}

// index is the memory for one version.
type index struct {
	doc     rawjson.Doc
	version fieldset.Version
}

// parsed lends use an indexed object, which is absent if json is empty.
func (p *Pipeline) parsed(json string, like rawjson.Value, use func(fieldset.Version)) {
	if json == "" {
		use(fieldset.Version{})
		return
	}
	x := borrow[index](&p.indexes)
	defer p.indexes.Put(x)
	defer x.doc.Release()
	object, err := x.doc.ParseLike(json, like)
	if err != nil {
		// The sources have checked the syntax, which leaves the limits.
		p.counter.Shed(record.ShedOversize)
		return
	}
	x.version.Reset(object)
	use(x.version)
	clear(x.version.Entries) // They would keep the text alive.
}

func borrow[T any](pool *sync.Pool) *T {
	if spare, ok := pool.Get().(*T); ok {
		return spare
	}
	return new(T)
}

func newWrite(e record.Event, v fieldset.Version) *record.Write {
	w := &record.Write{
		Time: e.Time.UTC(), Object: keepObject(e.Object), ResourceVersion: record.Keep(e.ResourceVersion),
		Controller: record.Unknown, Evidence: record.NoEvidence, Owner: ownerOf(v),
	}
	if e.By != nil {
		w.Controller, w.Evidence, w.User = record.Keep(e.By.Controller), record.ByRequest, record.Keep(e.By.User)
	}
	return w
}

func ownerOf(v fieldset.Version) *record.Owner {
	for ref := range v.Metadata("ownerReferences").Children() {
		if ref.Get("controller").Raw() == "true" {
			text := func(key string) string { return record.Keep(ref.Get(key).Text()) }
			return &record.Owner{APIVersion: text("apiVersion"), Kind: text("kind"), Name: text("name"), UID: text("uid")}
		}
	}
	return nil
}

func keepAll(names []string) []string {
	for i, name := range names {
		names[i] = record.Keep(name)
	}
	return names
}

func keepObject(o record.Object) record.Object {
	return record.Object{
		Group: record.Keep(o.Group), Resource: record.Keep(o.Resource), Kind: record.Keep(o.Kind),
		Namespace: record.Keep(o.Namespace), Name: record.Keep(o.Name), UID: record.Keep(o.UID),
	}
}

// Measured takes the latest measure of a controller's reads or wakes. They are no operations, and make no hotspot.
func (p *Pipeline) Measured(r *record.Repetition, now time.Time) {
	p.state.mu.Lock()
	defer p.state.unlockAndTell()
	p.state.findings.Measured(r, now)
}
