package classify

import (
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"churn-exporter/internal/lib/rawjson"
)

// Past these limits a string is just text.
const (
	maxEmbeddedBytes = 256 << 10
	maxEmbeddedDepth = 64
	// maxEmbedding counts documents in strings in documents in strings.
	maxEmbedding = 2
)

var (
	// Many a line of prose, shell or configuration happens to parse as a YAML mapping.
	proseKeys     = []string{"message", "reason", "description", "error", "lastError", "script", "command", "args"}
	nonYAMLSuffix = []string{".sh", ".py", ".txt", ".md", ".conf", ".cfg", ".ini", ".toml", ".properties", ".env", ".sql", ".lua"}
)

// documents compares two strings as JSON or YAML, if that is what both hold.
func (d *differ) documents(x, y string) (classification Classification, isDocument bool) {
	if d.embedded >= maxEmbedding || len(x) > maxEmbeddedBytes || len(y) > maxEmbeddedBytes {
		return changed, false
	}
	a, jsonX := asJSON(x)
	b, jsonY := asJSON(y)
	if jsonX != jsonY {
		// Whatever reads the string may know only one of the two formats.
		return changed, false
	}
	floor := equivalent
	if !jsonX {
		name := d.path.Name()
		if slices.Contains(proseKeys, name) || slices.Contains(nonYAMLSuffix, path.Ext(name)) {
			return changed, false
		}
		p, ok := asYAML(x)
		if !ok {
			return changed, false
		}
		q, ok := asYAML(y)
		if !ok {
			return changed, false
		}
		a = p.value
		b = q.value
		floor = p.classifyComments(q)
	}
	inner := differ{
		object: d.object, path: slices.Clip(d.path), embedded: d.embedded + 1,
		result: Result{Classification: floor},
	}
	inner.compare(a, b)
	return inner.result.Classification, true
}

func asJSON(text string) (rawjson.Value, bool) {
	trimmed := strings.TrimSpace(text)
	if trimmed == "" || trimmed[0] != '{' && trimmed[0] != '[' {
		return rawjson.Value{}, false
	}
	v, err := rawjson.Parse(text)
	return v, err == nil && isRegular(v, 0) && isValidJSON(text)
}

func isValidJSON(text string) bool { return jsontext.Value(text).IsValid() }

// isRegular is false past the depth limit, and for a repeated key, where parsers
// disagree on which value wins.
func isRegular(v rawjson.Value, depth int) bool {
	if depth > maxEmbeddedDepth {
		return false
	}
	var keys []string
	for child := range v.Children() {
		if !isRegular(child, depth+1) {
			return false
		}
		if v.Kind() == rawjson.Object {
			keys = append(keys, child.Key())
		}
	}
	slices.Sort(keys)
	return len(keys) == len(slices.Compact(keys))
}
