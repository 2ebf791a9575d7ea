package fieldpath

import (
	"slices"
	"strings"

	"churn-exporter/internal/lib/words"
)

// maxFormatted bounds a pointer or a jq expression, since a key can be of any length.
const maxFormatted = 1024

// InList reports whether the path leads to or through an item of a list.
func (p Path) InList() bool {
	return slices.ContainsFunc(p, func(s Step) bool { return s.Item.Exists() })
}

// IsMasked reports whether a name on the path is masked. No pointer or jq expression can follow such a path.
func (p Path) IsMasked() bool {
	return slices.ContainsFunc(p, func(s Step) bool { return s.Masked })
}

// Pointer formats the path as an RFC 6901 JSON pointer. It gives "" if that is too long, and for a
// path through a list: a pointer knows an item only by its position, which another may take.
func (p Path) Pointer() string {
	if p.InList() || p.IsMasked() {
		return ""
	}
	var out strings.Builder
	escape := strings.NewReplacer("~", "~0", "/", "~1")
	for _, step := range p {
		out.WriteString("/" + escape.Replace(step.Field))
	}
	return ifShort(out.String())
}

// JQ formats the path as a jq expression that finds list items by key. It gives "" if that is too long, or if an item has no key.
func (p Path) JQ() string {
	if p.IsMasked() {
		return ""
	}
	var out strings.Builder
	for i, step := range p {
		startsTerm := i == 0 || p[i-1].Item.Exists()
		if startsTerm && i > 0 {
			out.WriteString(" | ")
		}
		switch {
		case !step.Item.Exists() && isAlphanumericOr(step.Field, "_") && step.Field[0] > '9':
			out.WriteString("." + step.Field)
		case !step.Item.Exists():
			if startsTerm {
				out.WriteByte('.')
			}
			out.WriteString("[" + words.QuoteJSON(step.Field) + "]")
		case step.Keys == nil || startsTerm:
			return ""
		default:
			out.WriteString(selecting(step.keyTests()))
		}
	}
	return ifShort(out.String())
}

// JQOfItem is JQ for the items of the list at p that equal a JSON value.
func (p Path) JQOfItem(value string) string {
	list := p.JQ()
	if list == "" {
		return ""
	}
	return ifShort(list + selecting(". == "+value))
}

// selecting skips an absent list, on which a plain [] would fail the whole expression.
func selecting(test string) string { return "[]? | select(" + test + ")" }

func (s Step) keyTests() string {
	tests := make([]string, len(s.Keys))
	for i, key := range s.Keys {
		member := Path{{Field: key}}.JQ()
		value := s.Item.Get(key).Raw()
		switch {
		case value == "":
			value = "null"
		case key == "protocol" && value == `"TCP"`:
			// The server fills this in, and the expression must find the port in its manifest too.
			member = "(" + member + " // " + value + ")"
		}
		tests[i] = member + " == " + value
	}
	return strings.Join(tests, " and ")
}

func ifShort(text string) string {
	if len(text) > maxFormatted {
		return ""
	}
	return text
}
