package pattern

import "churn-exporter/internal/record"

// volatile is a new value in a field, or new items in place of others in a collection.
var volatile = detector{record.VolatileValue, func(s *Subject) bool {
	return s.isChange() && !s.Before.Returns && s.Field.Growth == 0
}}
