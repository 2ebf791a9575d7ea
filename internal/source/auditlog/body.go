package auditlog

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"churn-exporter/internal/lib/rawjson"
)

// normalizer gives a body one spelling, whichever tools it has passed through. They
// indent, sort or scramble keys, escape other characters and turn integers into floats.
type normalizer struct {
	out []byte
	// members is a stack of the members of the objects being written.
	members []member
}

type member struct {
	key   string
	value rawjson.Value
}

func (r *normalizer) normalize(body rawjson.Value) string {
	r.out = r.out[:0]
	r.object(body, true)
	if !utf8.Valid(r.out) {
		return strings.ToValidUTF8(string(r.out), "\uFFFD")
	}
	return string(r.out)
}

func (r *normalizer) value(v rawjson.Value) {
	switch raw := v.Raw(); {
	case raw[0] == '{':
		r.object(v, false)
	case raw[0] == '[':
		r.out = append(r.out, '[')
		for item := range v.Children() {
			r.value(item)
			r.out = append(r.out, ',')
		}
		r.close(']')
	case raw[0] == '"' && hasOptionalEscape(raw):
		r.out = appendQuoted(r.out, v.Text())
	case v.Kind() == rawjson.Number && strings.ContainsAny(raw, ".eE"):
		if n, err := strconv.ParseFloat(raw, 64); err == nil {
			r.out = jsontext.AppendFloat(r.out, n, 64)
			return
		}
		fallthrough
	default:
		r.out = append(r.out, raw...)
	}
}

func (r *normalizer) object(v rawjson.Value, isRoot bool) {
	first := len(r.members)
	for child := range v.Children() {
		// GKE adds a body's protobuf type.
		key := child.RawKey()
		if isRoot && key == `"@type"` {
			continue
		}
		if hasOptionalEscape(key) {
			key = string(appendQuoted(nil, child.Key()))
		}
		r.members = append(r.members, member{key, child})
	}
	last := len(r.members)
	// Without their closing quotes, keys sort as the API server sorts those of a map.
	slices.SortFunc(r.members[first:], func(a, b member) int { return strings.Compare(a.key[:len(a.key)-1], b.key[:len(b.key)-1]) })
	r.out = append(r.out, '{')
	for i := first; i < last; i++ {
		r.out = append(append(r.out, r.members[i].key...), ':')
		r.value(r.members[i].value)
		r.out = append(r.out, ',')
	}
	r.close('}')
	r.members = r.members[:first]
}

func hasOptionalEscape(quoted string) bool {
	return strings.IndexByte(quoted, '\\') >= 0 && (strings.Contains(quoted, `\u`) || strings.Contains(quoted, `\/`))
}

func appendQuoted(to []byte, text string) []byte {
	to, _ = jsontext.AppendQuote(to, text) // it mends what is not UTF-8
	return to
}

func (r *normalizer) close(bracket byte) {
	if last := len(r.out) - 1; r.out[last] == ',' {
		r.out = r.out[:last]
	}
	r.out = append(r.out, bracket)
}
