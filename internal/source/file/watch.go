package file

import (
	"cmp"
	"strings"
	"time"

	"churn-exporter/internal/classify/redact"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/lib/timestamp"
	"churn-exporter/internal/model"
	"churn-exporter/internal/source/request/latest"
)

// watchReader pairs successive versions of objects, with or without watch events around them.
type watchReader struct {
	filter *Filter
	emit   func(c *change, sortTime time.Time)
	listed func(model.Event)
	notes  *notes
	hasher *redact.Hasher
	// objects is shared by all files, so that two dumps can be compared.
	objects *latest.Store[objectState]

	// compared counts the updates, and relisted the objects that had changed when a watch began again.
	compared, relisted int
	// unseenVersions counts those that came after a newer version of their object, and had not been read before.
	unseenVersions int

	// files counts the files so far. The rest is about the current one.
	files         int
	timeline      *timeline
	newestVersion uint64
	// startVersion is the newest version before the file's first update: that of a watch's list, or of a dump.
	startVersion uint64
	hasUpdate    bool
}

type storedVersion = latest.Version[objectState]

// objectState is what is remembered of an object's latest version, beside its body.
type objectState struct {
	// file numbers the input that the version came from.
	file int
	// seenSince is the version from which none is missing. A file that overlaps another repeats those after it.
	seenSince string
	// lastSeenIn numbers the last input that held the version, be it as a repeat.
	lastSeenIn int
	// received is the time of the version's watch event, if that had one.
	received         time.Time
	hasManagedFields bool
	entryTimes       []time.Time
	// maybeDeleted is set while the version may be either an update or the object's deletion.
	maybeDeleted *pending
}

func (w *watchReader) beginFile() {
	w.files++
	w.timeline = &timeline{emit: w.emit}
	w.newestVersion = 0
	w.hasUpdate = false
}

func (w *watchReader) take(v version) {
	if v.eventType == "ERROR" {
		w.notes.count(watchErrors)
	}
	if v.Name == "" || !w.filter.takes(v.Object, w.notes) {
		return
	}
	if v.hasUnreadableTime {
		w.notes.count(unreadableTimes)
	}
	if model.IsSecret(v.Group, v.Resource) {
		v.JSON = w.hasher.Secret(v.JSON)
	}
	w.compare(&v)
	w.newestVersion = max(w.newestVersion, model.VersionNumber(v.ResourceVersion))
	if !w.hasUpdate || w.startVersion == 0 {
		w.startVersion = w.newestVersion
	}
}

// compare finds what has happened to an object since its last version.
func (w *watchReader) compare(v *version) {
	before := w.objects.Get(v.Object)
	w.hasUpdate = w.hasUpdate || v.eventType == "MODIFIED" || before != nil && before.State.file == w.files
	if before != nil && model.IsOlder(v.ResourceVersion, before.ResourceVersion) {
		if model.IsOlder(v.ResourceVersion, before.State.seenSince) {
			w.unseenVersions++
		}
		return
	}
	isSameObject := before != nil && before.UID == v.UID
	isRepeat := isSameObject && v.ResourceVersion != "" && v.ResourceVersion == before.ResourceVersion
	if isRepeat && v.eventType != "DELETED" {
		before.State.lastSeenIn = w.files
		return
	}
	if before != nil && before.State.maybeDeleted != nil {
		w.resolve(before.State.maybeDeleted, !isSameObject)
	}

	state := objectState{
		file:             w.files,
		lastSeenIn:       w.files,
		seenSince:        v.ResourceVersion,
		received:         v.Time,
		hasManagedFields: v.hasManagedFields,
		entryTimes:       v.entryTimes,
	}
	if before != nil && before.State.lastSeenIn == w.files {
		state.seenSince = before.State.seenSince
	}
	switch {
	case v.eventType == "DELETED":
		w.objects.Remove(v.Object)
		w.add(newPending(deleted, v))
		return
	case !isSameObject:
		w.firstVersion(v)
	case v.eventType == "ADDED":
		// The watch began again, and any number of writes may lie in between.
		w.relisted++
		w.add(newPending(missed, v))
	default:
		w.compared++
		state.maybeDeleted = w.nextVersion(v, before)
	}
	stored := w.objects.Put(v.Event)
	stored.Time = v.newestTime()
	stored.State = state
}

func newPending(kind changeKind, v *version) *pending {
	return &pending{
		change:           change{kind: kind, Update: model.Update{Event: v.Event}},
		hasManagedFields: v.hasManagedFields,
	}
}

// firstVersion tells a new object from one that was there when the watch began.
func (w *watchReader) firstVersion(v *version) {
	if w.listed != nil {
		w.listed(v.Event)
	}
	if v.eventType == "MODIFIED" {
		w.add(newPending(missed, v))
		return
	}
	creation := newPending(created, v)
	creation.Time = cmp.Or(v.Time, v.newestTime())
	// The recorder's clock need not agree with the server's.
	const maxAge = 2 * time.Minute
	isYoung := creation.Time.Sub(v.creationTime).Abs() <= maxAge
	// Without a time of receipt, only its place in the stream shows that it is new.
	isNewest := w.newestVersion > 0 && model.VersionNumber(v.ResourceVersion) > w.newestVersion
	if isYoung && !v.isListItem && (!v.Time.IsZero() || isNewest) {
		w.add(creation)
	}
}

// nextVersion passes on an update. One that may be a deletion instead is returned, to be resolved later.
func (w *watchReader) nextVersion(v *version, before *storedVersion) (maybeDeleted *pending) {
	update := newPending(updated, v)
	update.OldResourceVersion = before.ResourceVersion
	update.OldJSON = before.JSON()
	update.OldTime = before.State.received
	update.Time = cmp.Or(v.Time, v.writeTime(before.State.entryTimes))
	update.previous = before.Time
	update.hasManagedFields = v.hasManagedFields || before.State.hasManagedFields
	update.spansFiles = before.State.file != w.files
	isBare := v.eventType == ""
	switch {
	case update.OldJSON == update.JSON:
		return nil
	case isBare && (v.isListItem || update.spansFiles):
		update.isSnapshot = true
		if v.hasManagedFields {
			update.Time = cmp.Or(update.Time, timestamp.Later(before.Time, v.newestTime()))
		}
	case isBare && differsOnlyInVersion(update.Update):
		// By the time that it is resolved, its place in the stream is lost.
		update.isSnapshot = true
		update.Time = w.timeline.latestTime()
		return update
	}
	w.add(update)
	return nil
}

// differsOnlyInVersion is how kubectl shows a deletion when it does not print watch events.
func differsOnlyInVersion(u model.Update) bool {
	member := func(version string) string { return `"resourceVersion":"` + version + `"` }
	return u.ResourceVersion != u.OldResourceVersion &&
		strings.Replace(u.OldJSON, member(u.OldResourceVersion), member(u.ResourceVersion), 1) == u.JSON
}

func (w *watchReader) resolve(p *pending, isGone bool) {
	if isGone {
		p.kind = deleted
	}
	w.add(p)
}

func (w *watchReader) add(p *pending) {
	if p.kind == updated && !p.hasManagedFields {
		w.notes.count(noManagedFields)
	}
	w.timeline.add(p)
}

// finish resolves the versions that nothing followed. A stored write nearly always moves
// generation or managedFields, so where managedFields are shown, such a version was a deletion.
func (w *watchReader) finish() {
	w.notes.add(evictedObjects, w.objects.Evicted())
	for _, stored := range w.objects.All() {
		if p := stored.State.maybeDeleted; p != nil {
			w.resolve(p, p.hasManagedFields || rawjson.Find(p.JSON, "metadata", "deletionTimestamp").Exists())
		}
	}
}
