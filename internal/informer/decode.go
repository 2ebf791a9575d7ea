package informer

import (
	"k8s.io/apimachinery/pkg/watch"

	"churn-exporter/internal/informer/digest"
	"churn-exporter/internal/informer/pack"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
)

// inList is the kind of event of an object that a list brings.
const inList watch.EventType = ""

// decode returns an object and its JSON, which lives no longer than v, or nil for one in an excluded namespace.
func (f *informer) decode(v value, kind watch.EventType) (*object, string) {
	json := view(v.raw)
	o, family := identify(json)
	if f.filter.excludesNamespace(o.namespace()) {
		return nil, ""
	}
	o.size = uint32(len(json))
	if v.oversize {
		o.oversize = true
		o.origin = originOf(json)
		f.shed(model.ShedOversize)
		return o, ""
	}
	json = f.normalize(v)
	if kind != watch.Deleted {
		f.keep(o, json, family, kind)
	}
	if kind == inList {
		f.listing.add(o)
		f.noteListed(o, json)
	}
	return o, json
}

// normalize returns an object's JSON without whitespace, and with a Secret's values hashed.
func (f *informer) normalize(v value) string {
	json := view(v.raw)
	if v.spaced {
		json = rawjson.Compact(json)
	}
	if model.IsSecret(f.resource.Group, f.resource.Resource) {
		json = f.hasher.Secret(json)
	}
	return json
}

// noteListed passes on an object that was there before its first known write, if it may own others or name their team.
func (f *informer) noteListed(o *object, json string) {
	resource := model.Object{Group: f.resource.Group, Resource: f.resource.Resource}
	if f.listed != nil && (model.MayOwn(resource.Group) || resource.IsNamespace()) {
		f.listed(model.Event{Object: f.identity(o), JSON: json})
	}
}

// keep stores o's JSON in packed form, and carries over what is known from its previous version.
func (f *informer) keep(o *object, json string, family uint64, kind watch.EventType) {
	var earlier *pack.Text
	previous := f.cachedAt(o.key())
	if previous != nil && previous.uid() == o.uid() {
		o.written = previous.written
		o.origin = previous.origin
		earlier = previous.body.Load()
	} else {
		previous = nil
		o.origin = originOf(json)
	}
	if kind == watch.Modified {
		o.written = f.age()
	}
	json, o.digests = f.shorten(json, o, previous)
	if earlier != nil && previous.version() == o.version() && f.packer.Unpack(earlier) == json {
		o.body.Store(earlier) // or a relist would double the memory held
	} else {
		o.body.Store(f.packer.Pack(json, family, earlier))
	}
}

// shorten puts digests in place of large values, until a write shows that the object is better kept whole:
//
//   - it changes a large value, which has to be read back from the API server;
//   - or it comes soon after another, as in a loop, where restoring the values for every write would cost CPU.
func (f *informer) shorten(json string, o, previous *object) (string, digest.Sum) {
	const soonSeconds = 60
	if o.written == 0 {
		return f.digester.Shorten(json)
	}
	if previous == nil || previous.digests == 0 {
		return json, 0
	}
	isWrittenAgain := previous.written != 0 && o.version() != previous.version() && o.written-previous.written < soonSeconds
	if isWrittenAgain {
		return json, 0
	}
	short, sum := f.digester.Shorten(json)
	if sum != previous.digests {
		return json, 0
	}
	return short, sum
}
