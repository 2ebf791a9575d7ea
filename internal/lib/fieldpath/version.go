package fieldpath

import (
	"time"

	"churn-exporter/internal/lib/rawjson"
)

// Version is one state of an object, with its managedFields read once for all who need them.
type Version struct {
	Object  rawjson.Value
	Entries []Entry
	// Time is when the version was written, and zero if the source does not know.
	Time time.Time
}

// NewVersion reads object's managedFields.
func NewVersion(object rawjson.Value) Version {
	return Version{Object: object, Entries: Entries(object)}
}

// Reset makes v a version of object, in the memory that it already has.
func (v *Version) Reset(object rawjson.Value) {
	v.Object = object
	v.Time = time.Time{}
	v.Entries = readEntries(object, v.Entries)
}

// Metadata returns a member of the top-level metadata.
func (v Version) Metadata(key string) rawjson.Value {
	return v.Object.Get("metadata").Get(key)
}
