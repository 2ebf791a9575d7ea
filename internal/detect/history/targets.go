package history

import (
	"cmp"
	"slices"
	"time"

	"churn-exporter/internal/model"
)

// Targets splits an Activity's total by resource and namespace, the most wasted first.
func (r *Rates) Targets(filter model.Filter, now time.Time) []model.Target {
	p := r.periodUpTo(now)
	var unused model.Series
	sums := map[model.Target]model.Tally{}
	for key, part := range r.series(filter) {
		target := model.Target{Group: key.group, Resource: key.resource, Namespace: key.namespace}
		sum := sums[target]
		sum.Add(p.addTo(&unused, *part))
		sums[target] = sum
	}
	var targets []model.Target
	for target, sum := range sums {
		if sum.Writes() > 0 {
			target.Tally = sum
			targets = append(targets, target)
		}
	}
	slices.SortFunc(targets, func(a, b model.Target) int {
		return cmp.Or(
			b.Wasted-a.Wasted,
			b.Writes()-a.Writes(),
			cmp.Compare(a.Resource, b.Resource),
			cmp.Compare(a.Group, b.Group),
			cmp.Compare(a.Namespace, b.Namespace),
		)
	})
	return targets
}
