package pipeline

import (
	"slices"

	"churn-exporter/internal/attribute"
	"churn-exporter/internal/classify"
	"churn-exporter/internal/fieldset"
	"churn-exporter/internal/record"
	"churn-exporter/internal/redact"
)

// noteOverwrites fills in what w overwrote. A request may give its writer another name than manager.
func (p *Pipeline) noteOverwrites(w *record.Write, before, after fieldset.Version, changes []classify.Change, manager string) {
	for _, o := range attribute.Overwrites(before, after, changes, w.Time, w.Controller, manager) {
		if !p.showValues {
			o.Path = redact.Path(before.Object, after.Object, o.Path)
		}
		name := record.Keep(o.Manager)
		w.Overwritten = append(w.Overwritten, record.Overwrite{Manager: name, Path: spellPath(o.Path), MaybeOwn: o.MaybeOwn})
		w.Overwrote = append(w.Overwrote, name)
	}
	slices.Sort(w.Overwrote)
	w.Overwrote = slices.Compact(w.Overwrote)
}
