package file

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/lib/timestamp"
	"churn-exporter/internal/model"
	"churn-exporter/internal/model/scope"
	"churn-exporter/internal/source/auditlog"
)

// version is one version of an object in a recording or a dump.
// Its Time is that of the watch event, and is zero unless the recorder has added one.
type version struct {
	model.Event
	// eventType is empty for an object that is in no watch event.
	eventType  string
	isListItem bool
	// hasUnreadableTime is true if the watch event has a time that is not RFC 3339.
	hasUnreadableTime bool
	hasManagedFields  bool
	creationTime      time.Time
	// entryTimes are those of the entries in managedFields.
	entryTimes []time.Time
}

func isEventType(name string) bool {
	return slices.Contains([]string{"ADDED", "MODIFIED", "DELETED", "BOOKMARK", "ERROR"}, name)
}

// readVersion returns a version without a name for an event that is about the watch itself.
func readVersion(doc document) (version, error) {
	if auditlog.IsEvent(doc.value) {
		return version{}, errMixed
	}
	v := version{isListItem: doc.isListItem}
	object := doc.value
	isWatchEvent := object.Get("object").Exists() && !object.Get("metadata").Exists()
	if isWatchEvent {
		v.eventType = object.CloneText("type")
		if !isEventType(v.eventType) {
			return v, fmt.Errorf("the watch event's type is %.40q, not ADDED, MODIFIED or DELETED", v.eventType)
		}
		if v.eventType == "ERROR" || v.eventType == "BOOKMARK" {
			return v, nil
		}
		received := object.Get("time")
		v.Time = timestamp.Zoned(received.Text())
		v.hasUnreadableTime = v.Time.IsZero() && received.Exists() && received.Kind() != rawjson.Null
		object = object.Get("object")
	}
	metadata := object.Get("metadata")
	v.JSON = object.Raw()
	v.ResourceVersion = metadata.CloneText("resourceVersion")
	v.hasManagedFields = metadata.Get("managedFields").Exists()
	v.creationTime = timestamp.Zoned(metadata.Get("creationTimestamp").Text())
	for _, entry := range fieldpath.Entries(object) {
		v.entryTimes = append(v.entryTimes, timestamp.Zoned(entry.Time))
	}
	var err error
	v.Object, err = identify(object, doc)
	return v, err
}

func identify(object rawjson.Value, doc document) (model.Object, error) {
	metadata := object.Get("metadata")
	o := model.Object{
		Kind:      cmp.Or(object.CloneText("kind"), doc.kind),
		Namespace: metadata.CloneText("namespace"),
		Name:      metadata.CloneText("name"),
		UID:       metadata.CloneText("uid"),
	}
	switch {
	case o.Kind == "Table":
		return o, errors.New("this is a table, not an object; save kubectl's output with -o json or -o yaml")
	case o.Kind == "Status" && o.Name == "":
		return o, errors.New("this is an error reply of the API server, not an object")
	case o.Kind == "" || o.Name == "":
		return o, errors.New("this is no watch event, audit event or object: it lacks kind or metadata.name")
	}
	if group, _, ok := strings.Cut(cmp.Or(object.CloneText("apiVersion"), doc.apiVersion), "/"); ok {
		o.Group = group
	}
	o.Resource = scope.Plural(o.Kind)
	return o, nil
}

// newestTime returns the latest time that the object itself gives, or the zero time.
func (v *version) newestTime() time.Time { return timestamp.Later(v.creationTime, v.writeTime(nil)) }

// writeTime returns the latest time in managedFields that the version before did not have, or the zero time.
// Only what is new counts, so that one entry with a wrong time does not date every later write.
func (v *version) writeTime(earlier []time.Time) time.Time {
	var latest time.Time
	for _, t := range v.entryTimes {
		// A restore from a backup brings entries that are older than the object.
		if !t.Before(v.creationTime) && !slices.ContainsFunc(earlier, t.Equal) {
			latest = timestamp.Later(latest, t)
		}
	}
	return latest
}
