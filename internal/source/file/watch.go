package file

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"churn-exporter/internal/classify/redact"
	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/lib/timestamp"
	"churn-exporter/internal/model"
	"churn-exporter/internal/source/auditlog"
	"churn-exporter/internal/source/request/latest"
)

// watchReader pairs successive versions of objects, with or without the events around them.
type watchReader struct {
	filter  *Filter
	sink    *period
	listed  func(model.Event)
	notes   *notes
	hasher  *redact.Hasher
	objects *latest.Store[origin]
	files   int
	// clock and newestVersion are the highest seen so far.
	clock         time.Time
	newestVersion uint64
}

type known = latest.Version[origin]

// origin says how an object's latest version was seen.
type origin struct {
	// file numbers the input that the version came from.
	file int
	// maybeDeleted is a version that is either a write or the object's last appearance.
	maybeDeleted *model.Update
}

// sighting is one version of an object.
type sighting struct {
	model.Event
	version fieldpath.Version
	// eventType is empty for a bare object.
	eventType string
	hasTime   bool
	listed    bool
}

func isEventType(name string) bool {
	return slices.Contains([]string{"ADDED", "MODIFIED", "DELETED", "BOOKMARK", "ERROR"}, name)
}

// sight returns a sighting of nothing for an event that is about the watch itself.
func sight(doc document) (sighting, error) {
	if auditlog.IsEvent(doc.value) {
		return sighting{}, errMixed
	}
	s, object := sighting{listed: doc.listed}, doc.value
	if inner := object.Get("object"); inner.Exists() && !object.Get("metadata").Exists() {
		s.eventType = object.CloneText("type")
		switch {
		case !isEventType(s.eventType):
			return s, fmt.Errorf("the watch event's type is %.40q, not ADDED, MODIFIED or DELETED", s.eventType)
		case s.eventType == "ERROR", s.eventType == "BOOKMARK":
			return s, nil
		}
		if stamp := object.Get("time"); stamp.Kind() > rawjson.Null {
			if s.Time, s.hasTime = timestamp.Zoned(stamp.Text()), true; s.Time.IsZero() {
				return s, errors.New(`the watch event's time is not RFC 3339, such as "2026-03-01T10:00:00Z"`)
			}
		}
		object = inner
	}
	var err error
	s.Object, err = identify(object, doc)
	s.version = fieldpath.NewVersion(object)
	return s, err
}

func (w *watchReader) take(s sighting) {
	if s.eventType == "ERROR" {
		w.notes.count(watchErrors)
	}
	if s.Name == "" || !w.filter.takes(s.Object, w.notes) {
		return
	}
	s.ResourceVersion, s.JSON = s.version.Object.Get("metadata").CloneText("resourceVersion"), s.version.Object.Raw()
	if model.IsSecret(s.Group, s.Resource) {
		s.JSON = w.hasher.Secret(s.JSON)
	}
	w.see(s)
	w.newestVersion = max(w.newestVersion, model.VersionNumber(s.ResourceVersion))
}

func (w *watchReader) see(s sighting) {
	before := w.objects.Get(s.Object)
	if before != nil && model.IsOlder(s.ResourceVersion, before.ResourceVersion) {
		w.notes.count(olderVersion)
		return
	}
	replaced := before != nil && before.UID != s.UID
	if before != nil && !replaced && s.eventType != "DELETED" && s.ResourceVersion != "" && s.ResourceVersion == before.ResourceVersion {
		return
	}
	if before != nil && before.State.maybeDeleted != nil {
		w.decide(before.State.maybeDeleted, replaced)
	}
	w.date(&s, before)

	var maybeDeleted *model.Update
	switch {
	case s.eventType == "DELETED":
		w.objects.Remove(s.Object)
		w.sink.Deleted(s.Event)
		return
	case before == nil || replaced:
		w.first(s)
	case s.eventType == "ADDED":
		// A watch began again, and any number of writes may lie between.
		w.sink.missed(s.Event)
	default:
		update := model.Update{Event: s.Event, OldResourceVersion: before.ResourceVersion, OldJSON: before.JSON()}
		if s.eventType == "" && !s.listed && before.State.file == w.files && differsOnlyInVersion(update) {
			maybeDeleted = &update
		} else if update.OldJSON != update.JSON {
			w.updated(update)
		}
	}
	k := w.objects.Put(s.Event)
	k.State.file, k.State.maybeDeleted = w.files, maybeDeleted
}

// date lets managedFields stand in for a missing time. A write that leaves no
// time there takes the latest of the stream.
func (w *watchReader) date(s *sighting, before *known) {
	if !s.hasTime {
		s.Time = timestamp.Later(newestEntry(s.version), timestamp.Zoned(s.version.Metadata("creationTimestamp").Text()))
		if before != nil && !s.Time.After(before.Time) {
			s.Time = timestamp.Later(before.Time, w.clock)
		}
	}
	w.clock = timestamp.Later(w.clock, s.Time)
}

// first tells a new object from one that was there when the watch began.
func (w *watchReader) first(s sighting) {
	if w.listed != nil {
		w.listed(s.Event)
	}
	if s.eventType == "MODIFIED" {
		w.sink.missed(s.Event)
		return
	}
	// The recorder's clock need not be the server's.
	const fresh = 2 * time.Minute
	isFresh := s.Time.Sub(timestamp.Zoned(s.version.Metadata("creationTimestamp").Text())).Abs() <= fresh
	// Without a time of receipt, only its place in the stream shows that it is new.
	isNewest := w.newestVersion > 0 && model.VersionNumber(s.ResourceVersion) > w.newestVersion
	if isFresh && !s.listed && (s.hasTime || isNewest) {
		w.sink.Created(s.Event)
	}
}

func (w *watchReader) updated(u model.Update) {
	if !hasManagedFields(u.JSON) && !hasManagedFields(u.OldJSON) {
		w.notes.count(noManagedFields)
		if u.Time.IsZero() {
			w.notes.count(noTime)
		}
	}
	w.sink.Updated(u)
}

func hasManagedFields(json string) bool { return gjson.Get(json, "metadata.managedFields").Exists() }

// differsOnlyInVersion is how kubectl shows a deletion when it does not print events.
func differsOnlyInVersion(u model.Update) bool {
	member := func(version string) string { return `"resourceVersion":"` + version + `"` }
	return u.ResourceVersion != u.OldResourceVersion &&
		strings.Replace(u.OldJSON, member(u.OldResourceVersion), member(u.ResourceVersion), 1) == u.JSON
}

func (w *watchReader) decide(u *model.Update, isGone bool) {
	if isGone {
		w.sink.Deleted(u.Event)
	} else {
		w.updated(*u)
	}
}

// finish settles the versions that nothing followed. A stored write nearly always
// moves generation or managedFields, so where those are shown, it was a deletion.
func (w *watchReader) finish() {
	w.notes.add(forgotten, w.objects.Forgotten())
	for _, k := range w.objects.All() {
		if u := k.State.maybeDeleted; u != nil {
			w.decide(u, hasManagedFields(u.JSON) || gjson.Get(u.JSON, "metadata.deletionTimestamp").Exists())
		}
	}
}
