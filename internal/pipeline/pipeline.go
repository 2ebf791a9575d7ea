// Package pipeline takes what any source sees through classify and attribute,
// and hands the resulting records to a State and a counter.
package pipeline

import (
	"sync"
	"time"

	"churn-exporter/internal/classify"
	"churn-exporter/internal/classify/attribute"
	"churn-exporter/internal/classify/redact"
	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
)

// Counter is told of everything exactly once. It must be safe for concurrent use.
type Counter interface {
	Write(*model.Write)
	Created(model.Creation)
	Deleted(model.Object)
	Shed(model.ShedReason)
}

// Discard is a Counter for those who read only the State.
type Discard struct{}

// Write does nothing.
func (Discard) Write(*model.Write) {}

// Created does nothing.
func (Discard) Created(model.Creation) {}

// Deleted does nothing.
func (Discard) Deleted(model.Object) {}

// Shed does nothing.
func (Discard) Shed(model.ShedReason) {}

// Pipeline is a model.Sink.
type Pipeline struct {
	state               *State
	counter             Counter
	showValues          bool
	masker              *redact.Masker
	indexes, workspaces sync.Pool
	// released is closed once the past has been fed. It is nil if there is none.
	released chan struct{}
}

// workspace is memory that one write needs only while it is handled. It would otherwise be a third of all garbage.
type workspace struct {
	comparer classify.Comparer
	fields   []operation.Field
}

// New returns a pipeline that masks values unless showValues is true.
func New(state *State, counter Counter, showValues bool) *Pipeline {
	return &Pipeline{state: state, counter: counter, showValues: showValues, masker: redact.NewMasker()}
}

// Updated classifies and attributes a stored write.
func (p *Pipeline) Updated(u model.Update) {
	if u.OldUnknown {
		p.uncompared(u)
		return
	}
	p.parsed(u.OldJSON, rawjson.Value{}, func(before fieldpath.Version) {
		p.parsed(u.JSON, before.Object, func(after fieldpath.Version) { p.stored(u, before, after) })
	})
}

func (p *Pipeline) stored(u model.Update, before, after fieldpath.Version) {
	work := borrow[workspace](&p.workspaces)
	defer p.workspaces.Put(work)
	defer work.comparer.Release()
	before.Time = u.OldTime
	after.Time = u.Time
	result := work.comparer.Compare(u.Object, before, after)
	writer := attribute.Write(before, after, result.Changes)
	w := newWrite(u.Event, after)
	w.Class = result.Class
	w.Cause = result.Cause
	w.Rollout = result.Rollout
	w.Bytes = len(u.JSON)
	if u.By == nil {
		w.Controller = model.Sanitize(writer.Controller)
		w.Evidence = writer.Evidence
		w.Suspects = sanitizeAll(writer.Suspects)
	}
	p.findManager(w, u.By, writer, after)
	p.noteOverwrites(w, before, after, result.Changes, writer.Controller)

	op := p.operationOf(operation.Update, u.Event, w, writer.Controller, after)
	op.Describe(before, result, formatPath, work.fields)
	work.fields = op.Fields

	values := p.mask(before, after, result.Changes)
	w.Changes = present(result.Changes, formatPaths(result.Changes), values)
	w.ChangesOmitted = result.Omitted
	p.counter.Write(w)
	p.submit(op)
}

// operationOf takes the writer's name in managedFields, if the object shows one. It settles w's controller, so it comes before w is counted.
func (p *Pipeline) operationOf(verb operation.Verb, e model.Event, w *model.Write, manager string, v fieldpath.Version) *operation.Operation {
	op := operation.New(verb, w.Time, &w.Object, p.party(w, manager, v), w.Owner, v)
	op.Untimed = e.Untimed
	op.Request = withRequester(operation.Request{}, e.By)
	op.Write = w
	op.Bytes = w.Bytes
	return op
}

// withRequester adds what a source that saw the request knows of its client. by may be nil.
func withRequester(request operation.Request, by *model.Requester) operation.Request {
	if by != nil {
		request.Duration = by.Waited
		request.ClientVersion = by.Version
	}
	return request
}

// Dropped counts a write that the API server did not store.
func (p *Pipeline) Dropped(e model.Event) {
	p.parsed(e.JSON, rawjson.Value{}, func(v fieldpath.Version) {
		w := newWrite(e, v)
		w.Class = model.NoOp
		w.Cause = model.Identical
		w.Changes = []model.Change{}
		w.DropExplanation = p.ExplainDrop(e)
		p.findManager(w, e.By, attribute.Writer{}, v)
		op := p.operationOf(operation.Drop, e, w, "", v)
		p.counter.Write(w)
		p.submit(op)
	})
}

// Unclassified takes an accepted update that cannot be compared with the version before. It counts toward hotspots alone.
func (p *Pipeline) Unclassified(e model.Event) {
	p.observe(operation.Unclassified, e, operation.Request{})
}

// Created counts a new object.
func (p *Pipeline) Created(e model.Event) {
	p.observe(operation.Create, e, operation.Request{})
}

// Deleted counts a removed object.
func (p *Pipeline) Deleted(e model.Event) {
	p.counter.Deleted(sanitizeObject(e.Object))
	p.observe(operation.Delete, e, operation.Request{})
}

// Refused notes a write that the API server refused.
func (p *Pipeline) Refused(r model.Refusal) {
	p.observe(operation.Refusal, r.Event, operation.Request{
		Verb: model.Sanitize(r.Verb), Subresource: model.Sanitize(r.Subresource),
		Status: model.Sanitize(r.Status), Cause: plainPrefix(r.Cause), Field: plainPrefix(r.Field),
	})
}

// Queried notes a request that stored nothing.
func (p *Pipeline) Queried(q model.Query) {
	key := bounded.Mix(bounded.Hash(q.Verb, q.Subresource, q.By.Controller, q.By.User), bounded.Mix(q.Selector, q.Sender))
	request := operation.Request{Verb: model.Sanitize(q.Verb), Key: key, IsPartial: q.IsPartial}
	p.observe(operation.Query, model.Event{Time: q.Time, Object: q.Object, By: &q.By}, request)
}

// Listed takes an object that was there before its watch began, for the dependents that it asks for, or the team that it names.
func (p *Pipeline) Listed(e model.Event) {
	p.parsed(e.JSON, rawjson.Value{}, func(v fieldpath.Version) {
		object := sanitizeObject(e.Object)
		p.state.noteListed(operation.New(operation.Create, e.Time, &object, operation.Party{}, nil, v))
	})
}

// observe hands on an operation that makes no model.Write.
func (p *Pipeline) observe(verb operation.Verb, e model.Event, request operation.Request) {
	p.parsed(e.JSON, rawjson.Value{}, func(v fieldpath.Version) {
		w := newWrite(e, v)
		manager := ""
		if verb == operation.Create {
			manager = attribute.Creator(v)
		}
		if e.By == nil && manager != "" {
			w.Controller = model.Sanitize(manager)
		}
		op := operation.New(verb, w.Time, &w.Object, p.party(w, manager, v), w.Owner, v)
		op.Untimed = e.Untimed
		op.Request = withRequester(request, e.By)
		if verb == operation.Create || verb == operation.Unclassified {
			op.Bytes = len(e.JSON)
		}
		if verb == operation.Create {
			p.counter.Created(model.Creation{Object: w.Object, Controller: w.Controller, Bytes: op.Bytes})
		}
		p.submit(op)
	})
}

// index is the memory for one version.
type index struct {
	doc     rawjson.Doc
	version fieldpath.Version
}

// parsed lends use an indexed object, which is absent if json is empty.
func (p *Pipeline) parsed(json string, like rawjson.Value, use func(fieldpath.Version)) {
	if json == "" {
		use(fieldpath.Version{})
		return
	}
	x := borrow[index](&p.indexes)
	defer p.indexes.Put(x)
	defer x.doc.Release()
	object, err := x.doc.ParseLike(json, like)
	if err != nil {
		// The sources have checked the syntax, which leaves the limits.
		p.counter.Shed(model.ShedOversize)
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

func newWrite(e model.Event, v fieldpath.Version) *model.Write {
	w := &model.Write{
		Time: e.Time.UTC(), Object: sanitizeObject(e.Object), ResourceVersion: model.Sanitize(e.ResourceVersion),
		Controller: model.Unknown, Evidence: model.NoEvidence, Owner: ownerOf(v),
	}
	if e.By != nil {
		w.Controller = model.Sanitize(e.By.Controller)
		w.Evidence = model.ByRequest
		w.User = model.Sanitize(e.By.User)
	}
	return w
}

func ownerOf(v fieldpath.Version) *model.Owner {
	for ref := range v.Metadata("ownerReferences").Children() {
		if ref.Get("controller").Raw() == "true" {
			text := func(key string) string { return model.Sanitize(ref.Get(key).Text()) }
			return &model.Owner{APIVersion: text("apiVersion"), Kind: text("kind"), Name: text("name"), UID: text("uid")}
		}
	}
	return nil
}

func sanitizeAll(names []string) []string {
	for i, name := range names {
		names[i] = model.Sanitize(name)
	}
	return names
}

func sanitizeObject(o model.Object) model.Object {
	return model.Object{
		Group: model.Sanitize(o.Group), Resource: model.Sanitize(o.Resource), Kind: model.Sanitize(o.Kind),
		Namespace: model.Sanitize(o.Namespace), Name: model.Sanitize(o.Name), UID: model.Sanitize(o.UID),
	}
}

// Measured takes the latest measure of a wake storm. Wakes are no operations, and make no hotspot.
func (p *Pipeline) Measured(r *model.Repetition, now time.Time) {
	p.awaitPast()
	p.state.mu.Lock()
	defer p.state.unlockAndTell()
	p.state.findings.Measured(r, now)
}
