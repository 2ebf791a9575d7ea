package classify

import (
	"slices"

	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
)

// differ walks two documents side by side.
type differ struct {
	object        model.Object
	before, after fieldpath.Version
	path          fieldpath.Path
	// embedded counts the strings that enclose the documents being compared.
	embedded int

	result Result
	// steps holds the paths of the result's changes, end to end.
	steps           []fieldpath.Step
	touchedTemplate bool
}

type groupKind struct{ group, kind string }

func (d *differ) groupKind() groupKind { return groupKind{d.object.Group, d.object.Kind} }

func (d *differ) compare(a, b rawjson.Value) {
	if a.Raw() == b.Raw() {
		return
	}
	switch {
	case d.isEmpty(a) && d.isEmpty(b):
		if !d.isLabelMap() {
			d.emit(Change{Classification: d.emptiness(), Old: a, New: b})
		}
	case a.Kind() == rawjson.Object && b.Kind() == rawjson.Object:
		d.members(a, b)
	case d.opensAs(rawjson.Object, a, b):
		d.oneSided(a, b)
	case d.opensAs(rawjson.Array, a, b):
		d.lists(a, b)
	case a.IsScalar() && b.IsScalar():
		// Two encoders may escape one string differently.
		if a.Kind() != b.Kind() || a.Text() != b.Text() {
			d.emit(Change{Classification: d.scalars(a, b), Old: a, New: b})
		}
	default:
		d.emit(Change{Classification: d.changeOrAck(), Old: a, New: b})
	}
}

// opensAs reports whether each side is of the kind, or stands for nothing at all.
func (d *differ) opensAs(kind rawjson.Kind, a, b rawjson.Value) bool {
	fits := func(v rawjson.Value) bool {
		return v.Kind() == kind || v.Kind() <= rawjson.Null && d.embedded == 0 && !d.atItem()
	}
	return fits(a) && fits(b)
}

func (d *differ) members(a, b rawjson.Value) {
	var emptyLeft, emptyCame bool
	for x, y := range rawjson.Pairs(a, b) {
		if x.Raw() == y.Raw() {
			continue
		}
		emptyLeft = emptyLeft || x.Raw() == "{}" && !y.Exists()
		emptyCame = emptyCame || y.Raw() == "{}" && !x.Exists()
		key := either(y, x).Key()
		if d.isBookkeeping(key) {
			continue
		}
		d.path = append(d.path, fieldpath.Step{Field: key})
		d.compare(x, y)
		d.path = d.path[:len(d.path)-1]
	}
	if emptyLeft && emptyCame && d.path.Under("status") {
		// As from {running: {}} to {waiting: {}}, where the key is the value.
		d.emit(Change{Classification: changed, Old: a, New: b})
	}
}

// oneSided reports an object that appeared or vanished by its fields, so that a
// field has one path whether or not its parent came with it.
func (d *differ) oneSided(a, b rawjson.Value) {
	if !d.isLabelMap() && !d.path.Under("status") && isBlank(a) && isBlank(b) {
		// An empty selector selects everything, and an absent one nothing.
		d.emit(Change{Classification: changed, Old: a, New: b})
		return
	}
	d.members(a, b)
}

// isBlank reports whether v has no member that would count as a change on its own.
func isBlank(v rawjson.Value) bool {
	for member := range v.Children() {
		if member.Kind() != rawjson.Null && (member.Kind() != rawjson.Array || member.First().Exists()) {
			return false
		}
	}
	return true
}

func (d *differ) isEmpty(v rawjson.Value) bool {
	inStatus := d.path.Under("status")
	if d.embedded > 0 && !inStatus {
		// In Helm values and merge patches, null is an instruction.
		return false
	}
	switch v.Kind() {
	case rawjson.Absent, rawjson.Null:
		return true
	case rawjson.Array:
		return !v.First().Exists()
	case rawjson.String:
		return inStatus && v.Raw() == `""`
	case rawjson.Object:
		return (inStatus || d.isLabelMap()) && !v.First().Exists()
	default:
		return false
	}
}

func (d *differ) isLabelMap() bool {
	return len(d.path) == 2 && (d.path.Under("metadata", "labels") || d.path.Under("metadata", "annotations"))
}

func (d *differ) atItem() bool {
	return len(d.path) > 0 && d.path[len(d.path)-1].Item.Exists()
}

func (d *differ) isBookkeeping(key string) bool {
	switch {
	case d.embedded > 0:
		return false
	case len(d.path) == 0:
		// The items of a LIST lack these, and no write can change them.
		return key == "kind" || key == "apiVersion"
	case len(d.path) == 1 && d.path.Under("metadata"):
		return key == "resourceVersion" || key == "generation" || key == "managedFields"
	default:
		return key == "deprecated.daemonset.template.generation" && len(d.path) == 2 && d.path.Under("metadata", "annotations")
	}
}

func (d *differ) emit(c Change) {
	r := &d.result
	if d.embedded > 0 {
		r.Classification = graver(r.Classification, c.Classification)
		return
	}
	if c.Classification == restamped {
		c.Classification = d.restamp(c)
	}
	if c.Class == model.Real && d.path.Under("metadata") {
		c.Class = model.MetadataOnly
	}
	d.touchedTemplate = d.touchedTemplate || d.path.Under("spec", "template")
	r.StatusOnly = r.StatusOnly && d.path.Under("status")

	before := r.Classification
	r.Classification = graver(r.Classification, c.Classification)
	if len(r.Changes) >= MaxChanges && r.Classification == before {
		r.Omitted++
		return
	}
	d.steps = append(d.steps, d.path...)
	c.Path = slices.Clip(d.steps[len(d.steps)-len(d.path):])
	r.Changes = append(r.Changes, c)
}

func either(first, second rawjson.Value) rawjson.Value {
	if first.Exists() {
		return first
	}
	return second
}
