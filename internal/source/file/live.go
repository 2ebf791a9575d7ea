package file

import "churn-exporter/internal/model"

// TakesFromTap applies the filter to one controller's requests, among which Secrets and Events count like the rest.
func (f *Filter) TakesFromTap(o model.Object) bool {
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
