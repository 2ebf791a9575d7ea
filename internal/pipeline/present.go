package pipeline

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/tidwall/gjson"

	"churn-exporter/internal/classify"
	"churn-exporter/internal/fieldset"
	"churn-exporter/internal/rawjson"
	"churn-exporter/internal/record"
	"churn-exporter/internal/redact"
	"churn-exporter/internal/words"
)

// What is kept of one write. Once its values have used up maxWriteBytes, the rest get minValueBytes each.
const (
	maxPathBytes  = 256
	maxValueBytes = 2048
	minValueBytes = 96
	maxWriteBytes = 8192
)

const ellipsis = "…"

func spell(changes []classify.Change) []string {
	paths := make([]string, len(changes))
	for i, c := range changes {
		paths[i] = spellPath(c.Path)
	}
	return paths
}

func spellPath(path fieldset.Path) string {
	text := path.String()
	if len(text) <= maxPathBytes {
		return text
	}
	// The hash keeps two long paths with one beginning apart.
	return fmt.Sprintf("%s%s%08x", strings.ToValidUTF8(text[:maxPathBytes], ""), ellipsis, xxhash.Sum64String(text)>>32)
}

// present turns differences into what may be kept and shown.
func (p *Pipeline) present(before, after fieldset.Version, changes []classify.Change, paths []string) []record.Change {
	shown := make([]record.Change, len(changes))
	budget := maxWriteBytes
	for i, c := range changes {
		s := record.Change{Path: paths[i], Class: c.Class, Cause: c.Cause}
		was, is := c.Old.Raw(), c.New.Raw()
		limit := min(maxValueBytes, max(minValueBytes, budget/2))
		switch {
		case c.Keys != nil && len(was) > limit:
			// The order is the news, and the keys alone tell it.
			was, is, s.Clipped = keysOf(c.Old, c.Keys), keysOf(c.New, c.Keys), true
		case !p.showValues && !isEpoch(c):
			var oldMasked, newMasked bool
			was, oldMasked = redact.Mask(before.Object, c.Path, c.Old)
			is, newMasked = redact.Mask(after.Object, c.Path, c.New)
			s.Masked = oldMasked || newMasked
		}
		if len(was) > limit || len(is) > limit {
			was, is = clip(was, is, limit)
			s.Clipped = true
		}
		s.Old, s.New = asJSON(was), asJSON(is)
		budget -= len(was) + len(is)
		shown[i] = s
	}
	return shown
}

func isEpoch(c classify.Change) bool {
	return (c.Cause == record.Timestamp || c.Cause == record.Heartbeat) && c.New.Kind() == rawjson.Number
}

func keysOf(list rawjson.Value, keys []string) string {
	out := []byte{'['}
	for item := range list.Children() {
		out = append(gjson.AppendJSONString(out, fieldset.Step{Item: item, Keys: keys}.Label()), ',')
	}
	out[len(out)-1] = ']'
	return string(out)
}

// clip cuts two values to JSON strings that start a little before they first differ.
func clip(was, is string, limit int) (string, string) {
	x, y := plain(was), plain(is)
	prefix := words.CommonPrefix(x, y)
	start := max(0, prefix-limit/4)
	cut := func(raw, text string) string {
		if len(raw) <= limit && start == 0 || raw == "" {
			return raw
		}
		end := min(len(text), start+limit)
		part := strings.ToValidUTF8(text[start:end], "")
		if start > 0 {
			part = ellipsis + part
		}
		if end < len(text) {
			part += ellipsis
		}
		return string(gjson.AppendJSONString(nil, part))
	}
	return cut(was, x), cut(is, y)
}

func plain(raw string) string {
	if strings.HasPrefix(raw, `"`) {
		return gjson.Parse(raw).Str
	}
	return raw
}

func asJSON(raw string) json.RawMessage {
	if raw == "" {
		return nil
	}
	return json.RawMessage(raw)
}
