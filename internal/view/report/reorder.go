package report

import (
	"fmt"
	"strings"

	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/model"
)

// orders spells a reordered list by its items' labels, in about width bytes a side. Where that
// is too little for all, it gives the positions that changed: "#2 B, #40 Z" and "#2 Z, #40 B".
func orders(c model.Change, width int) (was, is string, ok bool) {
	before, after, ok := fieldpath.ItemLabels(string(c.Old), string(c.New))
	if !ok {
		return "", "", false
	}
	if was, is = "["+strings.Join(before, ", ")+"]", "["+strings.Join(after, ", ")+"]"; len(was) <= width {
		return was, is, true
	}
	var left, right []string
	used, more := 0, 0
	for i := range before {
		if before[i] == after[i] {
			continue
		}
		x, y := excerpts(before[i], after[i], width/2)
		x, y = fmt.Sprintf("#%d %s", i+1, x), fmt.Sprintf("#%d %s", i+1, y)
		// It takes two places to show a swap.
		if used += max(len(x), len(y)) + len(", "); used > width && len(left) >= 2 {
			more++
			continue
		}
		left, right = append(left, x), append(right, y)
	}
	tail := fmt.Sprintf(" (of %d items)", len(before))
	if more > 0 {
		tail = fmt.Sprintf(", and %d more (of %d items)", more, len(before))
	}
	return strings.Join(left, ", ") + tail, strings.Join(right, ", ") + tail, true
}
