package history

import (
	"cmp"
	"slices"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"churn-exporter/internal/model"
)

// Target counts all of an hour's writes to one resource in one namespace.
type Target struct {
	Group, Resource, Namespace string
	Tally
}

// Targets splits an Activity's total by what was written, the most wasted first.
func (l *Rates) Targets(filter model.Filter, now time.Time) []Target {
	first := stepNumber(now) - ActivitySteps + 1
	sums := map[writerKey]Tally{}
	add := func(key writerKey, part steps) {
		key.controller = ""
		sum := sums[key]
		sum.add(new(Series).include([]steps{part}, first))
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
	var targets []Target
	for key, sum := range sums {
		if sum.Writes() > 0 {
			targets = append(targets, Target{key.group, key.resource, key.namespace, sum})
		}
	}
	slices.SortFunc(targets, func(a, b Target) int {
		return cmp.Or(b.Wasted-a.Wasted, b.Writes()-a.Writes(), cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Group, b.Group), cmp.Compare(a.Namespace, b.Namespace))
	})
	return targets
}
