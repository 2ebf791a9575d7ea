package oneshot

import (
	"fmt"
	"strings"

	"churn-exporter/internal/informer"
	"churn-exporter/internal/lib/words"
	"churn-exporter/internal/model"
)

func countState(coverage []model.Coverage, state model.State) int {
	n := 0
	for _, c := range coverage {
		if c.State == state {
			n++
		}
	}
	return n
}

func countObjects(coverage []model.Coverage) int {
	n := 0
	for _, c := range coverage {
		n += c.Objects
	}
	return n
}

func countGaps(coverage []model.Coverage) (gaps uint64) {
	for _, c := range coverage {
		gaps += c.Gaps
	}
	return gaps
}

func nothingWatched(watcher *informer.Watcher, coverage []model.Coverage) error {
	if unavailable := watcher.Unavailable(); len(coverage) == 0 && len(unavailable) > 0 {
		return fmt.Errorf("nothing to watch: %s did not answer discovery", strings.Join(unavailable, ", "))
	}
	if len(coverage) == 0 {
		return fmt.Errorf("nothing to watch: the cluster has no resource that matches --resources %s", strings.Join(watcher.Unmatched(), ","))
	}
	first := coverage[0]
	return fmt.Errorf("no resource could be watched; %s is %s: %s\nWith access to some namespaces only, name them in --namespaces",
		model.Qualified(first.Group, first.Resource), first.State, first.Reason)
}

func coverageNotes(watcher *informer.Watcher, coverage []model.Coverage) []string {
	var notes, unseen []string
	for _, c := range coverage {
		if c.State != model.Watching {
			unseen = append(unseen, fmt.Sprintf("%s (%s)", model.Qualified(c.Group, c.Resource), c.State))
		}
	}
	if shown := min(len(unseen), 5); shown > 0 {
		notes = append(notes, fmt.Sprintf("%s could not be watched, among them %s.", words.Count(len(unseen), "resource"), strings.Join(unseen[:shown], ", ")))
	}
	if unavailable := watcher.Unavailable(); len(unavailable) > 0 {
		notes = append(notes, strings.Join(unavailable, ", ")+" did not answer discovery, so nothing there was watched.")
	}
	if gaps := countGaps(coverage); gaps > 0 {
		notes = append(notes, fmt.Sprintf("%d objects changed while a watch was down, and those writes were not seen.", gaps))
	}
	for _, pattern := range watcher.Unmatched() {
		notes = append(notes, fmt.Sprintf("--resources %q matches nothing in the cluster.", pattern))
	}
	return notes
}
