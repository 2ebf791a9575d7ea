package pipeline

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"churn-exporter/internal/classify"
	"churn-exporter/internal/classify/redact"
	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/lib/words"
	"churn-exporter/internal/model"
)

// What is kept of one write. Once its values have used up maxWriteBytes, the rest get minValueBytes each.
const (
	maxPathBytes  = 256
	maxValueBytes = 2048
	minValueBytes = 96
	maxWriteBytes = 8192
)

const ellipsis = "…"

func formatPaths(changes []classify.Change) []string {
	paths := make([]string, len(changes))
	for i, c := range changes {
		paths[i] = formatPath(c.Path)
	}
	return paths
}

func formatPath(path fieldpath.Path) string {
	text := path.String()
	if len(text) <= maxPathBytes {
		return text
	}
	// The hash keeps two long paths with one beginning apart.
	return fmt.Sprintf("%s%s%08x", strings.ToValidUTF8(text[:maxPathBytes], ""), ellipsis, xxhash.Sum64String(text)>>32)
}

// mask returns the values of changes as they may be shown, and takes credentials out of their paths.
// It must come after all that follows a path through an object, and before all that keeps one.
func (p *Pipeline) mask(before, after fieldpath.Version, changes []classify.Change) []redact.Values {
	values := make([]redact.Values, len(changes))
	for i, c := range changes {
		if p.showValues {
			values[i] = redact.Values{Old: c.Old.Raw(), New: c.New.Raw()}
		} else {
			values[i] = p.masker.Change(before.Object, after.Object, c)
		}
		changes[i].Path = p.maskPath(before, after, c.Path)
	}
	return values
}

func (p *Pipeline) maskPath(before, after fieldpath.Version, path fieldpath.Path) fieldpath.Path {
	if p.showValues {
		return path
	}
	return p.masker.Path(before.Object, after.Object, path)
}

// present turns differences into what is kept of them, gravest first.
func present(changes []classify.Change, paths []string, values []redact.Values) []model.Change {
	shown := make([]model.Change, 0, len(changes))
	budget := maxWriteBytes
	for _, i := range gravestFirst(changes, make([]int, 0, classify.MaxChanges)) {
		c := changes[i]
		s := fit(values[i], c, min(maxValueBytes, max(minValueBytes, budget/2)))
		s.Path = paths[i]
		s.Class = c.Class
		s.Cause = c.Cause
		budget -= len(s.Old) + len(s.New)
		shown = append(shown, s)
	}
	return shown
}

// gravestFirst appends the positions of changes to positions. Every view cuts a long list
// short, and must not cut off the change that gave the write its class.
func gravestFirst(changes []classify.Change, positions []int) []int {
	for i := range changes {
		positions = append(positions, i)
	}
	slices.SortStableFunc(positions, func(i, j int) int {
		if changes[i].Classification == changes[j].Classification {
			return 0
		}
		return changes[j].Gravity() - changes[i].Gravity()
	})
	return positions
}

// fit shortens the two values of a change to limit.
func fit(v redact.Values, change classify.Change, limit int) model.Change {
	c := model.Change{Masked: v.Masked}
	if change.ListOrder && len(v.Old) > limit {
		// The order is the news, and labels alone tell it.
		if was, is, ok := labelsOf(v, change.Keys); ok {
			v.Old = jsonList(was)
			v.New = jsonList(is)
			c.Clipped = true
			c.Masked = strings.Contains(v.Old, model.Dots)
		}
	}
	if len(v.Old) > limit || len(v.New) > limit {
		v.Old, v.New = clip(v.Old, v.New, limit)
		c.Clipped = true
	}
	c.Old = asJSON(v.Old)
	c.New = asJSON(v.New)
	return c
}

// labelsOf names the items of lists that are already masked, as a key may be a credential.
func labelsOf(v redact.Values, keys []string) (was, is []string, ok bool) {
	if keys == nil {
		return fieldpath.ItemLabels(v.Old, v.New)
	}
	byKey := func(list string) (labels []string) {
		items, _ := rawjson.Parse(list) // It was a part of a parsed document.
		for item := range items.Children() {
			labels = append(labels, fieldpath.Step{Item: item, Index: len(labels), Keys: keys}.Label())
		}
		return labels
	}
	return byKey(v.Old), byKey(v.New), true
}

func jsonList(texts []string) string {
	out := []byte{'['}
	for i, text := range texts {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, words.QuoteJSON(text)...)
	}
	return string(append(out, ']'))
}

// clip cuts two values to JSON strings that start a little before they first differ.
func clip(was, is string, limit int) (string, string) {
	x := plain(was)
	y := plain(is)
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
		return words.QuoteJSON(part)
	}
	return cut(was, x), cut(is, y)
}

func plain(raw string) string {
	if strings.HasPrefix(raw, `"`) {
		text, _ := rawjson.Parse(raw) // It was a part of a parsed document.
		return text.Text()
	}
	return raw
}

func asJSON(raw string) json.RawMessage {
	if raw == "" {
		return nil
	}
	return json.RawMessage(raw)
}

// plainPrefix returns a dotted path up to the first step that may be a credential, as a map's key may.
func plainPrefix(path string) string {
	path, _, _ = strings.Cut(path, "[")
	steps := strings.Split(path, ".")
	if end := slices.IndexFunc(steps, func(step string) bool { return !redact.IsPlainName(step) }); end >= 0 {
		steps = steps[:end]
	}
	return model.Sanitize(strings.Join(steps, "."))
}
