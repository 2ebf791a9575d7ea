package report

import (
	"fmt"
	"strings"

	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/model"
)

// orders formats a reordered list by its items' labels, in about width bytes a side. Where that
// is too little for all, it gives the positions that changed: "#2 B, #40 Z" and "#2 Z, #40 B".
func orders(c model.Change, width int) (was, is string, ok bool) {
	before, after, ok := fieldpath.ItemLabels(string(c.Old), string(c.New))
	if !ok {
		return "", "", false
	}
	was = "[" + strings.Join(before, ", ") + "]"
	is = "[" + strings.Join(after, ", ") + "]"
	if len(was) <= width {
		return was, is, true
	}
	var left, right []string
	var used, more int
	for i := range before {
		if before[i] == after[i] {
			continue
		}
		oldLabel, newLabel := excerpts(before[i], after[i], width/2)
		position := fmt.Sprintf("#%d ", i+1)
		used += len(position) + max(len(oldLabel), len(newLabel)) + len(", ")
		// Two positions are always shown, as it takes two to show a swap.
		if used > width && len(left) >= 2 {
			more++
			continue
		}
		left = append(left, position+oldLabel)
		right = append(right, position+newLabel)
	}
	tail := fmt.Sprintf(" (of %d items)", len(before))
	if more > 0 {
		tail = fmt.Sprintf(", and %d more (of %d items)", more, len(before))
	}
	return strings.Join(left, ", ") + tail, strings.Join(right, ", ") + tail, true
}
