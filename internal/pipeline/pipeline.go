// Package pipeline takes what any source sees through classify and attribute,
// and hands the resulting records to the tracker and a counter.
package pipeline

import (
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"

	"churn-exporter/internal/attribute"
	"churn-exporter/internal/classify"
	"churn-exporter/internal/fieldset"
	"churn-exporter/internal/rawjson"
	"churn-exporter/internal/record"
	"churn-exporter/internal/tracker"
)

// Counter is told of everything exactly once. It must be safe for concurrent use.
type Counter interface {
	Write(*record.Write)
	Created(record.Object)
	Deleted(record.Object)
	Shed(record.ShedReason)
}

// Pipeline is a record.Sink.
type Pipeline struct {
	tracker    *tracker.Tracker
	counter    Counter
	showValues bool
	docs       sync.Pool
}

// New returns a pipeline that masks values unless showValues is true.
func New(t *tracker.Tracker, counter Counter, showValues bool) *Pipeline {
	return &Pipeline{tracker: t, counter: counter, showValues: showValues}
}

// Updated classifies and attributes a stored write.
func (p *Pipeline) Updated(u record.Update) {
	p.parsed(u.OldJSON, rawjson.Value{}, func(before fieldset.Version) {
		p.parsed(u.JSON, before.Object, func(after fieldset.Version) { p.stored(u, before, after) })
	})
}

func (p *Pipeline) stored(u record.Update, before, after fieldset.Version) {
	result := classify.Compare(u.Object, before, after)
	writer := attribute.Write(before, after, result.Changes)
	w := newWrite(u.Event, after)
	w.Class, w.Cause, w.Rollout, w.Bytes = result.Class, result.Cause, result.Rollout, len(u.JSON)
	if u.By == nil {
		w.Controller, w.Evidence, w.Suspects = keep(writer.Controller), writer.Evidence, keepAll(writer.Suspects)
	}
	p.noteOverwrites(w, before, after, result.Changes, writer.Controller)

	paths := spell(result.Changes)
	w.Changes, w.ChangesOmitted = p.present(before, after, result.Changes, paths), result.Omitted
	shape := shapeOf(before, after, result, paths)
	if writer.Controller != record.Unknown {
		shape.Manager = keep(writer.Controller)
	}
	p.counter.Write(w)
	p.tracker.Observe(w, shape)
}

// Dropped counts a write that the API server did not store.
func (p *Pipeline) Dropped(e record.Event) {
	p.parsed(e.JSON, rawjson.Value{}, func(v fieldset.Version) {
		w := newWrite(e, v)
		w.Class, w.Cause, w.Changes = record.NoOp, record.Identical, []record.Change{}
		p.counter.Write(w)
		p.tracker.Observe(w, tracker.Shape{})
	})
}

// Created counts a new object.
func (p *Pipeline) Created(e record.Event) {
	object := keepObject(e.Object)
	p.counter.Created(object)
	p.parsed(e.JSON, rawjson.Value{}, func(v fieldset.Version) {
		c := tracker.Creation{Time: e.Time, Object: object, Controller: keep(attribute.Creator(v)), Owner: ownerOf(v), Replicas: replicas(v)}
		if e.By != nil {
			c.Controller, c.User = keep(e.By.Controller), e.By.User
		}
		for member := range v.Object.Children() {
			if key := member.Key(); key != "metadata" && key != "status" {
				c.Content += xxhash.Sum64String(member.Raw())
			}
		}
		p.tracker.Created(c)
	})
}

// Deleted counts a removed object.
func (p *Pipeline) Deleted(e record.Event) {
	p.counter.Deleted(keepObject(e.Object))
	var deleter record.Requester
	if e.By != nil {
		deleter = record.Requester{Controller: keep(e.By.Controller), User: e.By.User}
	}
	p.parsed(e.JSON, rawjson.Value{}, func(v fieldset.Version) { p.tracker.Deleted(e.Time, e.Object, deleter, ownerOf(v)) })
}

// Rejected notes a write that the API server refused.
func (p *Pipeline) Rejected(r record.Rejection) {
	p.tracker.Rejected(r.Time, keepObject(r.Object), keep(r.By.Controller), keep(r.Status))
}

// parsed lends use an indexed object, which is absent if json is empty.
func (p *Pipeline) parsed(json string, like rawjson.Value, use func(fieldset.Version)) {
	if json == "" {
		use(fieldset.Version{})
		return
	}
	doc, reused := p.docs.Get().(*rawjson.Doc)
	if !reused {
		doc = new(rawjson.Doc)
	}
	defer p.docs.Put(doc)
	object, err := doc.ParseLike(json, like)
	if err != nil {
		// The sources have checked the syntax, which leaves the limits.
		p.counter.Shed(record.ShedOversize)
		return
	}
	use(fieldset.NewVersion(object))
}

func newWrite(e record.Event, v fieldset.Version) *record.Write {
	w := &record.Write{
		Time: e.Time.UTC(), Object: keepObject(e.Object), ResourceVersion: keep(e.ResourceVersion),
		Controller: record.Unknown, Evidence: record.NoEvidence, Owner: ownerOf(v),
	}
	if e.By != nil {
		w.Controller, w.Evidence, w.User = keep(e.By.Controller), record.ByRequest, keep(e.By.User)
	}
	return w
}

func ownerOf(v fieldset.Version) *record.Owner {
	for ref := range v.Metadata("ownerReferences").Children() {
		if ref.Get("controller").Raw() == "true" {
			text := func(key string) string { return keep(ref.Get(key).Text()) }
			return &record.Owner{APIVersion: text("apiVersion"), Kind: text("kind"), Name: text("name"), UID: text("uid")}
		}
	}
	return nil
}

// maxName is above the 253 bytes of the longest names that the API server validates.
const maxName = 320

// keep makes a name fit to be held: short, valid as a label, and no longer a part of its object's memory.
func keep(name string) string {
	return strings.Clone(strings.ToValidUTF8(name[:min(len(name), maxName)], "\uFFFD"))
}

func keepAll(names []string) []string {
	for i, name := range names {
		names[i] = keep(name)
	}
	return names
}

func keepObject(o record.Object) record.Object {
	return record.Object{
		Group: keep(o.Group), Resource: keep(o.Resource), Kind: keep(o.Kind),
		Namespace: keep(o.Namespace), Name: keep(o.Name), UID: keep(o.UID),
	}
}
