package http

import (
	"bytes"
	"encoding/json"
	"strings"

	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
	"churn-exporter/internal/view/report"
)

// diff is one change, ready to be drawn.
type diff struct {
	model.Change
	// Before and After are empty where the field is absent.
	Before, After []line
	// OrderBefore and OrderAfter stand in for them when a list was only reordered.
	OrderBefore, OrderAfter []span
	Secret                  bool
}

func newDiff(w *model.Write, c model.Change) diff {
	d := diff{Change: c, Secret: model.IsSecret(w.Group, w.Resource)}
	if c.Cause == model.Reorder {
		if was, is, ok := fieldpath.ItemLabels(string(c.Old), string(c.New)); ok {
			left, arrived := changedItems(was, is)
			d.OrderBefore = marked(was, left)
			d.OrderAfter = marked(is, arrived)
			return d
		}
	}
	was := formatValue(c.Old, c.New)
	is := formatValue(c.New, c.Old)
	d.Before, d.After = highlight(was, is)
	return d
}

func marked(labels []string, changed []bool) []span {
	spans := make([]span, len(labels))
	for i, label := range labels {
		spans[i] = span{Text: report.Printable(label), Changed: changed[i]}
	}
	return spans
}

// formatValue formats one side of a change. It keeps the quotes of a string, which tell "1" from 1, except where both sides are text of several lines.
func formatValue(value, other json.RawMessage) string {
	if bytes.HasPrefix(value, []byte(`"`)) {
		text := rawjson.Fragment(value).Text()
		if strings.Contains(text, "\n") && strings.Contains(rawjson.Fragment(other).Text(), "\n") {
			return text
		}
		return `"` + strings.ReplaceAll(text, "\n", `\n`) + `"`
	}
	// Indenting deep nesting multiplies its size.
	const maxIndented = 8192
	const oneLine = 80
	var indented bytes.Buffer
	if max(len(value), len(other)) > oneLine && json.Indent(&indented, value, "", "  ") == nil && indented.Len() <= maxIndented {
		return indented.String()
	}
	return string(value)
}
