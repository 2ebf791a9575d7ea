package terminal

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"churn-exporter/internal/model"
)

// maxRecent is how many earlier writes a watch opens with.
const maxRecent = 50

// recentWrites returns the latest updates within LookBack, oldest first.
func (v *View) recentWrites(ctx context.Context) ([]model.Entry, error) {
	if v.LookBack == 0 {
		return nil, nil
	}
	list, err := v.Client.List(ctx, "writes", v.Filter)
	if err != nil {
		return nil, err
	}
	var entries []model.Entry
	for _, raw := range list.Items {
		w := &model.Write{}
		if err := json.Unmarshal(raw, w); err != nil {
			return nil, err
		}
		isWanted := time.Since(w.Time) <= v.LookBack && model.Qualified(w.Group, w.Resource) == v.Filter.Resource
		if isWanted && len(entries) < maxRecent {
			entries = append(entries, model.Entry{Verb: model.VerbUpdate, Write: w, Identity: w.Writer()})
		}
	}
	slices.Reverse(entries)
	return entries, nil
}

// isAmong reports whether the feed repeats a recent write, as it does one made between its start and their reading.
func isAmong(recent []model.Entry, e model.Entry) bool {
	return e.Write != nil && slices.ContainsFunc(recent, func(r model.Entry) bool {
		return r.UID == e.UID && r.ResourceVersion == e.ResourceVersion && r.Time.Equal(e.Time)
	})
}
