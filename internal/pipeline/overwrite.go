package pipeline

import (
	"slices"

	"churn-exporter/internal/classify"
	"churn-exporter/internal/classify/attribute"
	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/model"
)

// noteOverwrites fills in what w overwrote. A request may give its writer another name than manager.
func (p *Pipeline) noteOverwrites(w *model.Write, before, after fieldpath.Version, changes []classify.Change, manager string) {
	for _, o := range attribute.Overwrites(before, after, changes, w.Time, w.Controller, manager) {
		o.Path = p.maskPath(before, after, o.Path)
		name := model.Sanitize(o.Manager)
		w.Overwritten = append(w.Overwritten, model.Overwrite{Manager: name, Path: formatPath(o.Path), MaybeOwn: o.MaybeOwn})
		w.Overwrote = append(w.Overwrote, name)
	}
	slices.Sort(w.Overwrote)
	w.Overwrote = slices.Compact(w.Overwrote)
}
