package informer

import (
	"cmp"
	"slices"
	"time"
	"unique"

	"churn-exporter/internal/classify/attribute"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/lib/timestamp"
	"churn-exporter/internal/model"
)

const (
	// Growth is measured over one to two of these periods.
	growthPeriod = 30 * time.Minute
	mostLargest  = 10
)

// origin says who created an object, where and when.
type origin struct {
	// created is in Unix seconds, and zero if it is not known.
	created uint32
	// holder is interned, so that a census need not fetch each object's names from memory to sum by namespace.
	holder unique.Handle[holder]
}

func originOf(json string) origin {
	metadata := rawjson.Find(json, "metadata")
	created := timestamp.Zoned(metadata.Get("creationTimestamp").Text())
	return origin{
		created: uint32(max(created.Unix(), 0)),
		holder:  unique.Make(holder{namespace: metadata.Get("namespace").Text(), creator: model.Sanitize(attribute.LikelyCreator(metadata))}),
	}
}

type holder struct{ namespace, creator string }

// holdings sums one informer's objects. They are counted afresh each time, as a running sum would drift across relists.
type holdings map[unique.Handle[holder]]model.Amount

func (h holdings) add(o *object) {
	h[o.holder] = h[o.holder].Plus(model.Amount{Count: 1, Bytes: int(o.size)})
}

// MarkGrowth counts the live objects if it is time to, so that Census can tell their growth. Call it every few seconds.
func (w *Watcher) MarkGrowth(now time.Time) {
	w.marksMu.Lock()
	defer w.marksMu.Unlock()
	if !w.Ready() || now.Sub(w.markTimes[1]) < growthPeriod {
		return
	}
	w.markTimes = [2]time.Time{w.markTimes[1], now}
	for _, f := range w.informers() {
		var latest holdings
		state, _ := f.health.current()
		if state == model.Watching && !f.isFilling() {
			latest = holdings{}
			for _, o := range f.stored() {
				latest.add(o)
			}
		}
		f.marks = [2]holdings{f.marks[1], latest}
	}
}

// Census counts the live objects that pass a filter. It ignores the filter's Name.
func (w *Watcher) Census(filter model.Filter, now time.Time) model.Census {
	w.marksMu.Lock()
	defer w.marksMu.Unlock()
	since := cmp.Or(w.markTimes[0], now.Add(-growthPeriod))
	census := model.Census{Objects: []model.Holding{}, Largest: []model.LargeObject{}, GrowthSeconds: int(now.Sub(since).Seconds())}
	for _, f := range w.informers() {
		if filter.CoversResource(f.resource.Group, f.resource.Resource) {
			f.addTo(&census, filter, since)
		}
	}
	model.SortHoldings(census.Objects)
	return census
}

func (f *informer) addTo(census *model.Census, filter model.Filter, since time.Time) {
	objects := f.stored()
	all := holdings{}
	old := holdings{}
	for _, o := range objects {
		all.add(o)
		if f.marks[0] == nil && int64(o.created) < since.Unix() {
			old.add(o)
		}
	}
	present := f.selectFrom(all, filter)
	earlier := f.selectFrom(f.marks[0], filter)
	if f.marks[0] == nil {
		// What was deleted or resized before the watch began has left no trace.
		earlier = f.selectFrom(old, filter)
		census.GrowthIsNew = census.GrowthIsNew || len(present) > 0
	}

	for key, amount := range present {
		h := key.Value()
		census.Objects = append(census.Objects, model.Holding{
			Controller: h.creator, Group: f.resource.Group, Resource: f.resource.Resource, Namespace: model.Sanitize(h.namespace),
			Amount: amount, Growth: amount.Minus(earlier[key]),
		})
		census.Total = census.Total.Plus(amount)
		census.Growth = census.Growth.Plus(amount)
	}
	for _, amount := range earlier {
		census.Growth = census.Growth.Minus(amount)
	}
	for _, o := range objects {
		isLarge := len(census.Largest) < mostLargest || int(o.size) >= census.Largest[mostLargest-1].Bytes
		if isLarge && f.passes(o.holder.Value(), filter) {
			f.offerAsLargest(census, o)
		}
	}
}

func (f *informer) passes(h holder, filter model.Filter) bool {
	creator := model.Identity{Controller: f.label(h.creator)}
	return (filter.Namespace == "" || filter.Namespace == h.namespace) && filter.CoversWriter(creator)
}

// selectFrom returns the holdings that pass a filter, under their creators' labels. Those may change with the configuration, so no object keeps one.
func (f *informer) selectFrom(all holdings, filter model.Filter) holdings {
	selected := holdings{}
	for key, amount := range all {
		if h := key.Value(); f.passes(h, filter) {
			labelled := unique.Make(holder{namespace: h.namespace, creator: f.label(h.creator)})
			selected[labelled] = selected[labelled].Plus(amount)
		}
	}
	return selected
}

func (f *informer) offerAsLargest(census *model.Census, o *object) {
	largest := census.Largest
	offered := model.LargeObject{Object: f.identity(o), Controller: f.label(o.holder.Value().creator), Bytes: int(o.size)}
	// Ties are broken by name, so that the list holds still from one refresh to the next.
	at, _ := slices.BinarySearchFunc(largest, offered, func(a, b model.LargeObject) int {
		return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Name, b.Name), cmp.Compare(a.UID, b.UID))
	})
	largest = slices.Insert(largest, at, offered)
	census.Largest = largest[:min(len(largest), mostLargest)]
}
