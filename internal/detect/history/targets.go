package history

import (
	"cmp"
	"slices"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"churn-exporter/internal/model"
)

// Targets splits an Activity's total by what was written, the most wasted first.
func (l *Rates) Targets(filter model.Filter, now time.Time) []model.Target {
	first := stepNumber(now) - model.ActivitySteps + 1
	sums := map[writerKey]model.Tally{}
	add := func(key writerKey, part steps) {
		key.controller = ""
		sum := sums[key]
		sum.Add(include(new(model.Series), []steps{part}, first))
		sums[key] = sum
	}
	for _, from := range []*simplelru.LRU[writerKey, *steps]{l.byKey, l.byWriter} {
		for _, key := range from.Keys() {
			if filter.Covers(key.group, key.resource, key.namespace) && filter.CoversController(key.controller) {
				part, _ := from.Peek(key)
				add(key, *part)
			}
		}
	}
	if filter.Namespace == "" && filter.Resource == "" && filter.CoversController(model.Other) {
		add(writerKey{resource: model.Other, namespace: model.Other}, l.folded)
	}
	var targets []model.Target
	for key, sum := range sums {
		if sum.Writes() > 0 {
			targets = append(targets, model.Target{Group: key.group, Resource: key.resource, Namespace: key.namespace, Tally: sum})
		}
	}
	slices.SortFunc(targets, func(a, b model.Target) int {
		return cmp.Or(b.Wasted-a.Wasted, b.Writes()-a.Writes(), cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Group, b.Group), cmp.Compare(a.Namespace, b.Namespace))
	})
	return targets
}
