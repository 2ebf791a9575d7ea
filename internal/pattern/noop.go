package pattern

import "churn-exporter/internal/record"

// noOp is a write that changes nothing, or only a spelling.
var noOp = detector{record.NoOpLoop, func(s *Subject) bool {
	if s.Field != nil {
		return s.Field.Cause == record.Equivalent
	}
	return s.Write != nil && s.Write.Class == record.NoOp
}}
