package pattern

import "churn-exporter/internal/model"

// reorder is the same items in another order, whether or not the order has a meaning.
var reorder = detector{model.ReorderLoop, func(s *Subject) bool {
	return s.Field != nil && s.Field.Cause == model.Reorder
}}
