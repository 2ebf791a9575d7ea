package advice

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"churn-exporter/internal/lib/words"
	"churn-exporter/internal/model"
)

// wakeSummary leads with the wakes, which are the harm. The writes that cause them may be few.
func wakeSummary(f *model.Finding) string {
	storm := f.Storm
	if storm == nil {
		return fmt.Sprintf("%s keeps being woken by writes to %s", writers(f.Controllers), objects(f))
	}
	unit := "counted in requests"
	if storm.Queue != "" {
		unit = "counted in adds to queue " + storm.Queue
	}
	text := fmt.Sprintf("%s is woken for nothing %s times a minute, whenever %s writes %s on %s (%s for each write, %s)",
		writers(f.Controllers), words.Rate(storm.WakesPerMinute), writers([]string{storm.Writer}), fields(f.Paths), objects(f),
		words.Rate(storm.WakesPerEvent), unit)
	if storm.MetricsUnreadable {
		text += ", as measured before its metrics became unreadable"
	}
	return text
}

func wakeStorm(f *model.Finding) []string {
	kind := cmp.Or(f.Kind, model.Qualified(f.Group, f.Resource))
	steps := []string{fmt.Sprintf("If the controller does not need %s, put a predicate on its watch of %s that passes an update only when %s.", fields(f.Paths), kind, predicateCondition(f))}
	if f.Storm != nil && f.Storm.WakesPerEvent >= 2 && f.Storm.Queue != "" {
		steps = append(steps, "Each write wakes many objects. Have the watch's mapping, such as EnqueueRequestsFromMapFunc, return only those that use the object that changed. A field index finds them.")
	}
	return append(steps,
		"A filter on generation, such as GenerationChangedPredicate, also hides label changes, and those of annotations and status. On a kind without a generation, such as a ConfigMap or a Secret, it hides every update. "+
			"Set it on the one watch, never with WithEventFilter, and join it to LabelChangedPredicate with predicate.Or if labels matter.",
		"If each wake does work outside the cluster, add an expected entry for wake-storm with --config.")
}

// predicateCondition completes the sentence "... passes an update only when".
func predicateCondition(f *model.Finding) string {
	allUnder := func(prefix string) bool {
		return len(f.Paths) > 0 && !slices.ContainsFunc(f.Paths, func(path string) bool { return !strings.HasPrefix(path, prefix) })
	}
	switch {
	case f.Group == "" && (f.Resource == "configmaps" || f.Resource == "secrets") && allUnder("metadata."):
		return "its data differs: predicate.Funcs, with an UpdateFunc that compares the old object with the new"
	case f.Group != "" && allUnder("status."):
		return "something that it reads differs. If it reads only the spec, that is predicate.GenerationChangedPredicate; otherwise, predicate.Funcs with an UpdateFunc that compares those fields"
	}
	return "a field that it reads differs: predicate.Funcs, with an UpdateFunc that compares the old object with the new"
}
