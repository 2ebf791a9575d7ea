package pattern

import "churn-exporter/internal/model"

// recreate is an object made again: under its old name, as a copy, or as one more of a family that only grows.
// Each new Event says the same thing again, or the one before would have been counted up.
var recreate = detector{model.RecreateLoop, func(s *Subject) bool {
	f := s.Family
	return f != nil && (f.SameName || f.Copy || f.Piles || s.Object.IsEvent())
}}
