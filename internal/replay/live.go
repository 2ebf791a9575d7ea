package replay

import "churn-exporter/internal/record"

// TakesFromTap applies the filter to one controller's requests, among which Secrets and Events count like the rest.
func (f *Filter) TakesFromTap(o record.Object) bool {
	var skipped notes
	isTaken := f.takes(o, &skipped) || len(skipped.counts) > 0
	f.hasTaken = f.hasTaken || isTaken
	return isTaken
}

// Notes names the patterns that have matched nothing.
func (f *Filter) Notes() []string {
	var n notes
	f.explain(&n)
	return n.lines()
}
