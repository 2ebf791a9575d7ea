package pattern

import (
	"churn-exporter/internal/operation"
	"churn-exporter/internal/record"
)

// rejected is a write that the API server refuses.
var rejected = detector{record.RejectedLoop, func(s *Subject) bool {
	return s.Verb == operation.Refusal
}}
