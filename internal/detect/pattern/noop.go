package pattern

import "churn-exporter/internal/model"

// noOp is a write that changes nothing, or only a spelling.
var noOp = detector{model.NoOpLoop, func(s *Subject) bool {
	if s.Field != nil {
		return s.Field.Cause == model.Equivalent
	}
	return s.Write != nil && s.Write.Class == model.NoOp
}}
