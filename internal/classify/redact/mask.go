package redact

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"churn-exporter/internal/classify"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/lib/timestamp"
	"churn-exporter/internal/model"
)

// Values holds the two sides of a change as JSON. An absent side is empty.
type Values struct {
	Old, New string
	Masked   bool
}

// Mask returns the values of a write's changes, with whatever may be a credential replaced by Dots.
// A value is masked if any of these holds:
//
//  1. Its place says so, in either version: it lies under a name such as password, env or
//     data, in an item with such a name, or after such a flag.
//  2. Its text says so, or that of the value which it replaces or is replaced by.
//  3. The same write has it, masked, in another place.
//
// The names of members and of list items, booleans and instants stay.
func Mask(before, after rawjson.Value, changes []classify.Change) []Values {
	var m masker
	values, anyShown := make([]Values, len(changes)), false
	for i, c := range changes {
		values[i] = m.change(before, after, c)
		anyShown = anyShown || !values[i].Masked || c.Old.IsComposite() || c.New.IsComposite()
	}
	if !anyShown || len(m.found.texts) == 0 {
		return values
	}
	slices.Sort(m.found.texts)
	m = masker{known: m.found}
	for i, c := range changes {
		values[i] = m.change(before, after, c)
	}
	return values
}

type masker struct {
	// found gathers what this pass masks, and known holds what the pass before it did.
	found, known secrets
	out          []byte
	masked       bool
}

func (m *masker) change(before, after rawjson.Value, c classify.Change) Values {
	if !isMaskable(c.Old) && !isMaskable(c.New) {
		return Values{Old: c.Old.Raw(), New: c.New.Raw()}
	}
	place := placeOf(before, c.Path, c.Old) | placeOf(after, c.Path, c.New)
	if place == 0 && (m.isSecret(c.Old) || m.isSecret(c.New)) {
		place = namesCredential
	}
	m.masked = false
	was, is := m.side(c.Old, place), m.side(c.New, place)
	return Values{Old: was, New: is, Masked: m.masked}
}

func isMaskable(v rawjson.Value) bool {
	if v.Kind() == rawjson.String {
		return v.Raw() != `""` && !timestamp.Whole(v.Text())
	}
	return v.Kind() == rawjson.Number || v.IsComposite()
}

// isSecret judges a scalar by its text alone.
func (m *masker) isSecret(v rawjson.Value) bool {
	text := v.Text()
	return text != "" && (holdsCredential(text) || m.known.has(v, text))
}

func (m *masker) side(v rawjson.Value, place meaning) string {
	if place == 0 && !v.IsComposite() {
		return v.Raw()
	}
	wasMasked := m.masked
	m.out, m.masked = slices.Grow(m.out[:0], min(len(v.Raw())+1, 1<<10)), false
	if m.value(v, place); m.masked {
		return string(m.out)
	}
	m.masked = wasMasked
	return v.Raw()
}

func (m *masker) value(v rawjson.Value, place meaning) {
	switch {
	case v.Kind() == rawjson.Object:
		m.object(v, place)
	case v.Kind() == rawjson.Array:
		m.out = append(m.out, '[')
		var previous rawjson.Value
		for item := range v.Children() {
			m.value(item, place|itemPlace(v, previous, item))
			m.out, previous = append(m.out, ','), item
		}
		m.close(']')
	case isMaskable(v) && (place != 0 || m.isSecret(v)):
		text := v.Text()
		m.found.add(text, place != namesBulk)
		m.out, m.masked = gjson.AppendJSONString(m.out, onlyInstants(text)), true
	default:
		m.out = append(m.out, v.Raw()...)
	}
}

func (m *masker) object(v rawjson.Value, place meaning) {
	isItem := v.Key() == ""
	m.out = append(m.out, '{')
	for member := range v.Children() {
		name := member.Key()
		shown := name
		if says(name, isCredential) {
			shown, m.masked = model.Dots, true
		}
		m.out = append(gjson.AppendJSONString(m.out, shown), ':')
		if isItem && member.IsScalar() && isItemLabel(name) && !holdsCredential(member.Text()) {
			m.out = append(m.out, member.Raw()...)
		} else {
			m.value(member, place|memberPlace(v, name))
		}
		m.out = append(m.out, ',')
	}
	m.close('}')
}

func (m *masker) close(bracket byte) {
	if m.out[len(m.out)-1] == ',' {
		m.out = m.out[:len(m.out)-1]
	}
	m.out = append(m.out, bracket)
}

func onlyInstants(text string) string {
	const most = 8
	var kept []string
	for m := range timestamp.All(text) {
		if kept = append(kept, text[m.Start:m.End]); len(kept) == most {
			break
		}
	}
	if kept == nil {
		return model.Dots
	}
	return model.Dots + " " + strings.Join(kept, " "+model.Dots+" ") + " " + model.Dots
}
