package pattern

import "churn-exporter/internal/model"

// growth is a list or a map that has gained more than it lost.
var growth = detector{model.Growth, func(s *Subject) bool {
	return s.isChange() && !s.Before.Returns && s.Field.Growth > 0
}}
