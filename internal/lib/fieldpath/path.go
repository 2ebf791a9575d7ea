// Package fieldpath names fields, and reads from metadata.managedFields who owns them.
package fieldpath

import (
	"strconv"
	"strings"

	"churn-exporter/internal/lib/rawjson"
)

// Step leads to an object's member or, when Item exists, to a list's item.
type Step struct {
	Field string
	Item  rawjson.Value
	Index int
	// Keys are the members that tell the item from the others, if the list has such.
	Keys []string
	// Masked is true when Field only stands for the member's name, which may not be shown.
	Masked bool
}

// Path leads from the top of an object to a field.
type Path []Step

// Under reports whether the path is, or lies below, the given members.
func (p Path) Under(fields ...string) bool {
	if len(p) < len(fields) {
		return false
	}
	for i, field := range fields {
		if p[i].Field != field {
			return false
		}
	}
	return true
}

// Field returns the name of the member n steps before the end, or "" if there is none.
func (p Path) Field(n int) string {
	if n >= len(p) {
		return ""
	}
	return p[len(p)-1-n].Field
}

// Name returns the last member on the path, skipping list items.
func (p Path) Name() string {
	for i := len(p) - 1; i >= 0; i-- {
		if !p[i].Item.Exists() {
			return p[i].Field
		}
	}
	return ""
}

// String gives status.conditions[type=Ready].message or metadata.annotations["a.io/b"].
func (p Path) String() string {
	var out strings.Builder
	out.Grow(64)
	for i, step := range p {
		switch {
		case step.Item.Exists():
			out.WriteByte('[')
			out.WriteString(step.Label())
			out.WriteByte(']')
		case !isAlphanumericOr(step.Field, "_-"):
			out.WriteByte('[')
			out.WriteString(strconv.Quote(step.Field))
			out.WriteByte(']')
		default:
			if i > 0 {
				out.WriteByte('.')
			}
			out.WriteString(step.Field)
		}
	}
	return out.String()
}

// Label names a list item: "type=Ready", "port=80,protocol=TCP", or its position.
func (s Step) Label() string {
	label := ""
	for _, key := range s.Keys {
		if value := s.Item.Get(key); value.Exists() {
			if label != "" {
				label += ","
			}
			label += quoteIfNeeded(key) + "=" + quoteIfNeeded(value.Text())
		}
	}
	if label == "" {
		return strconv.Itoa(s.Index)
	}
	return label
}

func quoteIfNeeded(text string) string {
	if isAlphanumericOr(text, "_-./:") {
		return text
	}
	return strconv.Quote(text)
}

func isAlphanumericOr(text, punctuation string) bool {
	for i := range len(text) {
		c := text[i]
		alphanumeric := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
		if !alphanumeric && strings.IndexByte(punctuation, c) < 0 {
			return false
		}
	}
	return text != ""
}

// In follows the path from root. It finds list items by their keys, or else by position.
func (p Path) In(root rawjson.Value) rawjson.Value {
	for _, step := range p {
		if step.Item.Exists() {
			root = step.itemIn(root)
		} else {
			root = root.Get(step.Field)
		}
	}
	return root
}

func (s Step) itemIn(list rawjson.Value) rawjson.Value {
	want := s.Label()
	candidate := Step{Keys: s.Keys}
	for item := range list.Children() {
		candidate.Item = item
		if candidate.Label() == want {
			return item
		}
		candidate.Index++
	}
	return rawjson.Value{}
}
