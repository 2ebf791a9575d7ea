package run

import (
	"slices"
	"strings"

	"churn-exporter/internal/model"
)

// EmptyResources returns the resources that a command exists to reconcile, if it was given no object of any of them.
// Those are its custom resources or, if it has none, all that it listed or watched.
func EmptyResources(given []model.ObjectCount) (names []string) {
	isCustom := func(c model.ObjectCount) bool {
		return strings.Contains(c.Group, ".") && !strings.HasSuffix(c.Group, ".k8s.io")
	}
	hasCustom := slices.ContainsFunc(given, isCustom)
	for _, c := range given {
		if hasCustom && !isCustom(c) {
			continue
		}
		if c.Objects > 0 {
			return nil
		}
		names = append(names, model.Qualified(c.Group, c.Resource))
	}
	return names
}
