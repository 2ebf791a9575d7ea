package pattern

import "churn-exporter/internal/model"

// fight is one party undoing what another wrote, also by removal, and also when no value repeats.
var fight = detector{model.Fight, func(s *Subject) bool {
	return s.Field != nil && !s.Before.Previous.At.IsZero() && reverses(s)
}}

func reverses(s *Subject) bool {
	f, previous := s.Field, &s.Before.Previous
	switch {
	case s.isSameParty():
		return false
	case f.IsRewrite():
		// Each party insists on its own order, spelling or time.
		return f.New == previous.old && !s.By.IsUnknown() && !previous.By.IsUnknown()
	case f.IsCollection():
		// Parties that each mind their own items undo nothing. What is put back may have a new name.
		return f.Left&previous.joined != 0 || f.Joined&previous.left != 0 || previous.reverses && previous.left != 0 && f.Joined != 0
	default:
		// Nor do parties that push a number the same way.
		return f.Direction == 0 || f.Direction != int(previous.direction)
	}
}
