package pattern

import "churn-exporter/internal/record"

// timestamp is one instant written over another.
var timestamp = detector{record.TimestampLoop, func(s *Subject) bool {
	return s.Field != nil && (s.Field.Cause == record.Timestamp || s.Field.Cause == record.Heartbeat)
}}
