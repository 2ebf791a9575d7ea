package request

import (
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
	"churn-exporter/internal/source/request/latest"
)

// Versions holds the latest version seen of each object, and judges requests against it. It is not safe for concurrent use.
type Versions struct {
	store *latest.Store[versionState]
	// oldDoc and newDoc are reused, which halves the time that parsing takes.
	oldDoc, newDoc rawjson.Doc
}

type version = latest.Version[versionState]

type versionState struct {
	// stale is true after a write whose result was not seen.
	stale bool
}

// NewVersions returns Versions that hold at most maxBytes, counted after compression.
func NewVersions(maxBytes int) *Versions {
	return &Versions{store: latest.NewStore[versionState](maxBytes)}
}

// Observe takes a version that a read or a watch has shown, and reports whether it is newer than the latest.
func (v *Versions) Observe(e model.Event) bool {
	before := v.get(e.Object)
	isSame := before != nil && before.ResourceVersion == e.ResourceVersion
	isOlder := before != nil && model.IsOlder(e.ResourceVersion, before.ResourceVersion)
	if isOlder || isSame && before.HasBody() {
		return false
	}
	v.store.Put(e)
	return !isSame
}

// UpdateTo pairs an event with the latest version of its object. The old side is empty if none is known.
func (v *Versions) UpdateTo(e model.Event) model.Update {
	known := v.get(e.Object)
	if known == nil {
		return model.Update{Event: e}
	}
	return model.Update{Event: e, OldResourceVersion: known.ResourceVersion, OldJSON: known.JSON(), OldTime: known.Time}
}

// Forget drops an object that was deleted.
func (v *Versions) Forget(o model.Object) {
	if v.get(o) != nil {
		v.store.Remove(o)
	}
}

// get returns nil for an unknown object, also if another object of the same name is known.
func (v *Versions) get(o model.Object) *version {
	known := v.store.Get(o)
	if known == nil || known.UID != o.UID && known.UID != "" && o.UID != "" {
		return nil
	}
	return known
}

// parse indexes two versions of an object until its next call. One that is empty or past rawjson's limits comes back absent.
func (v *Versions) parse(oldJSON, newJSON string) (before, after rawjson.Value) {
	before, _ = v.oldDoc.Parse(oldJSON)
	after, _ = v.newDoc.ParseLike(newJSON, before)
	return before, after
}
