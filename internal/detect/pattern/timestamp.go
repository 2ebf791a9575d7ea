package pattern

import "churn-exporter/internal/model"

// timestamp is one instant written over another.
var timestamp = detector{model.TimestampLoop, func(s *Subject) bool {
	return s.Field != nil && (s.Field.Cause == model.Timestamp || s.Field.Cause == model.Heartbeat)
}}
