package pattern

import "churn-exporter/internal/model"

// flipFlop is a field that goes back to a value that it has lately had.
var flipFlop = detector{model.FlipFlop, func(s *Subject) bool {
	return s.isChange() && s.Before.Returns
}}
