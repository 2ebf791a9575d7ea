package pattern

import "churn-exporter/internal/record"

// growth is a list or a map that has gained more than it lost.
var growth = detector{record.Growth, func(s *Subject) bool {
	return s.isChange() && !s.Before.Returns && s.Field.Growth > 0
}}
