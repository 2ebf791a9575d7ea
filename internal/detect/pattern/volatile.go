package pattern

import "churn-exporter/internal/model"

// volatile is a new value in a field, or new items in place of others in a collection.
var volatile = detector{model.VolatileValue, func(s *Subject) bool {
	return s.isChange() && !s.Before.Returns && s.Field.Growth == 0
}}
