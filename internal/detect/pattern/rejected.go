package pattern

import (
	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/model"
)

// rejected is a write that the API server refuses.
var rejected = detector{model.RejectedLoop, func(s *Subject) bool {
	return s.Verb == operation.Refusal
}}
