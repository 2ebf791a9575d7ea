package file

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
	"churn-exporter/internal/model/scope"
)

func identify(object rawjson.Value, doc document) (model.Object, error) {
	metadata := object.Get("metadata")
	o := model.Object{
		Kind:      cmp.Or(object.CloneText("kind"), doc.kind),
		Namespace: metadata.CloneText("namespace"), Name: metadata.CloneText("name"), UID: metadata.CloneText("uid"),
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

// newestEntry returns the time of the latest write that left one in managedFields.
func newestEntry(v fieldpath.Version) time.Time {
	t, _ := time.Parse(time.RFC3339, fieldpath.Newest(v.Entries))
	return t
}
