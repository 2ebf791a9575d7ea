// Package redact keeps credentials out of memory and out of sight.
//
// No list of what credentials look like is complete, so a value is shown only when it is known to be harmless:
//
//  1. Under a name that suggests a credential, in ConfigMap data and in env values,
//     only booleans and timestamps are.
//  2. Anywhere else, so is what has a harmless shape: see IsHarmless.
//  3. Names, references, labels, images and finalizers are, by their place.
//  4. Of two texts that differ only in harmless parts, those parts are.
//
// Both sides of a change are judged by the stricter of their two places. A map key is judged like a name.
// All else is replaced by a mark, such as •••#7, which is equal for equal values.
package redact

import (
	"slices"
	"strings"

	"churn-exporter/internal/classify"
	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/lib/words"
	"churn-exporter/internal/model"
)

// Values holds the two sides of a change as JSON. An absent side is empty.
type Values struct {
	Old, New string
	// Masked is true when either side is not the whole value.
	Masked bool
}

// Masker masks values, and remembers the marks that it gave. It is safe for concurrent use.
type Masker struct{ marks *marks }

// NewMasker returns a Masker whose marks start at 1.
func NewMasker() *Masker { return &Masker{marks: newMarks()} }

// Value returns the JSON of the value at path in object as it may be shown, and whether any of it is masked.
func (m *Masker) Value(object rawjson.Value, path fieldpath.Path) (shown string, masked bool) {
	value := path.In(object)
	w := writer{marks: m.marks, object: object}
	shown = w.format(value, placeOf(object, value))
	return shown, w.masked
}

// Change returns the values of one difference between before and after, as they may be shown.
func (m *Masker) Change(before, after rawjson.Value, c classify.Change) Values {
	if isEpoch(c) {
		return Values{Old: c.Old.Raw(), New: c.New.Raw()}
	}
	p := min(placeOf(before, c.Old), placeOf(after, c.New))
	w := writer{marks: m.marks, object: after}
	areTexts := c.Old.Kind() == rawjson.String && c.New.Kind() == rawjson.String
	if areTexts && (!p.shows(c.Old) || !p.shows(c.New)) {
		if was, is, ok := differingParts(c, p, w.mark); ok {
			return Values{Old: words.QuoteJSON(was), New: words.QuoteJSON(is), Masked: true}
		}
	}
	was := w.format(c.Old, p)
	is := w.format(c.New, p)
	return Values{Old: was, New: is, Masked: w.masked}
}

// isEpoch reports whether both sides are numbers that were classified as timestamps.
func isEpoch(c classify.Change) bool {
	isTimestamp := c.Cause == model.Timestamp || c.Cause == model.Heartbeat
	return isTimestamp && quantity.MatchString(c.Old.Text()) && quantity.MatchString(c.New.Text())
}

// Path returns a path through before or after as it may be shown. A map key that may be a
// credential is replaced by its mark, and a list item with such a key is known by its position.
func (m *Masker) Path(before, after rawjson.Value, path fieldpath.Path) fieldpath.Path {
	shown := path
	replace := func(i int, step fieldpath.Step) {
		if &shown[0] == &path[0] {
			shown = slices.Clone(path)
		}
		shown[i] = step
	}
	p := ordinary
	for i, step := range path {
		if step.Item.Exists() {
			if !showsKeys(before, after, step) {
				step.Keys = nil
				replace(i, step)
			}
			p = min(p, ordinary)
			continue
		}
		if !p.showsKey(step.Field) {
			replace(i, fieldpath.Step{Field: m.marks.ofKey(namespaceOf(after), step.Field), Masked: true})
		}
		p = p.ofObject(step.Field)
	}
	return shown
}

// showsKeys reports whether the keys of a list item may be shown. A custom resource may key a list by any member.
func showsKeys(before, after rawjson.Value, step fieldpath.Step) bool {
	root := after
	if !root.Holds(step.Item) {
		root = before
	}
	for _, key := range step.Keys {
		value := step.Item.Get(key)
		if !isName(key) || !placeOf(root, value).shows(value) {
			return false
		}
	}
	return true
}

func namespaceOf(object rawjson.Value) string {
	return object.Get("metadata").Get("namespace").Text()
}

// writer copies JSON, with marks in place of what may not be shown.
type writer struct {
	marks *marks
	// object is the whole object that the values are from.
	object rawjson.Value
	masked bool
}

func (w *writer) format(v rawjson.Value, p place) string {
	if !v.IsComposite() && p.shows(v) {
		return v.Raw()
	}
	var out strings.Builder
	w.write(&out, v, p)
	return out.String()
}

func (w *writer) write(out *strings.Builder, v rawjson.Value, p place) {
	switch {
	case v.IsComposite():
		w.writeChildren(out, v, p)
	case p.shows(v):
		out.WriteString(v.Raw())
	default:
		w.writeMark(out, w.mark(v.Text()))
	}
}

func (w *writer) writeChildren(out *strings.Builder, parent rawjson.Value, p place) {
	raw := parent.Raw()
	out.WriteByte(raw[0])
	var previous rawjson.Value
	for child := range parent.Children() {
		if previous.Exists() {
			out.WriteByte(',')
		}
		if parent.Kind() == rawjson.Object {
			w.writeKey(out, child, p)
		}
		w.write(out, child, p.ofChild(parent, previous, child))
		previous = child
	}
	out.WriteByte(raw[len(raw)-1])
}

func (w *writer) writeKey(out *strings.Builder, member rawjson.Value, p place) {
	if p.showsKey(member.Key()) {
		out.WriteString(member.RawKey())
	} else {
		w.writeMark(out, w.marks.ofKey(namespaceOf(w.object), member.Key()))
	}
	out.WriteByte(':')
}

func (w *writer) mark(text string) string { return w.marks.ofValue(namespaceOf(w.object), text) }

func (w *writer) writeMark(out *strings.Builder, mark string) {
	out.WriteString(`"` + mark + `"`)
	w.masked = true
}
