package attribute

import (
	"slices"

	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
)

// LikelyCreator names who made an object, given the metadata of any of its versions. That is the only
// manager of its main resource, or else the only one whose entry still has the time of the creation.
// The name shares the memory of metadata.
func LikelyCreator(metadata rawjson.Fragment) string {
	const mostManagers = 16
	created := metadata.Get("creationTimestamp").Text()
	all := make([]string, 0, mostManagers)
	sinceCreation := make([]string, 0, mostManagers)
	for item := range metadata.Get("managedFields").Items() {
		e := readEntry(item)
		if !e.IsWriter() || e.Subresource != "" {
			continue
		}
		if len(all) == mostManagers {
			return model.Unknown
		}
		if !slices.Contains(all, e.Manager) {
			all = append(all, e.Manager)
		}
		if e.Time == created && !slices.Contains(sinceCreation, e.Manager) {
			sinceCreation = append(sinceCreation, e.Manager)
		}
	}
	switch {
	case len(all) == 1:
		return all[0]
	case len(sinceCreation) == 1:
		return sinceCreation[0]
	default:
		return model.Unknown
	}
}

// readEntry reads an item of managedFields without its fields.
func readEntry(item rawjson.Fragment) (e fieldpath.Entry) {
	for key, value := range item.Members() {
		switch key {
		case "manager":
			e.Manager = value.Text()
		case "subresource":
			e.Subresource = value.Text()
		case "time":
			e.Time = value.Text()
		}
	}
	return e
}
