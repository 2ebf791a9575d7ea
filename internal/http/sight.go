package http

import "churn-exporter/internal/model"

// sight says how much of the cluster the exporter can see now. Every page shows it, since none can be trusted without it.
type sight struct {
	// Status is the word in the header.
	Status     string
	IsStarting bool
	// Lost names the first of the LostCount resources that are not watched, and Reason is why the first is not.
	Lost      []string
	LostCount int
	Reason    string
	// Unavailable lists the APIs whose resources are unknown.
	Unavailable []string
}

// IsBlind is true when no watch works.
func (v sight) IsBlind() bool { return v.Status == "Blind" }

func (s *server) sight() sight {
	if s.Saved != nil {
		return sight{}
	}
	v := sight{Status: "Live", IsStarting: !s.Ready()}
	if s.Unavailable != nil {
		v.Unavailable = s.Unavailable()
	}
	coverage, seen := s.Coverage(), 0
	for _, c := range coverage {
		// A resource that is forbidden in some namespaces may be watched in others.
		if c.State == model.Watching || c.State == model.Forbidden && c.DeniedIn != nil && c.Objects > 0 {
			seen++
		}
		if c.State == model.Watching || c.State == model.Syncing && v.IsStarting {
			continue
		}
		const named = 5
		if v.LostCount++; v.LostCount <= named {
			v.Lost = append(v.Lost, model.Qualified(c.Group, c.Resource)+" ("+string(c.State)+")")
		}
		if v.Reason == "" {
			v.Reason = c.Reason
		}
	}
	switch {
	case v.IsStarting:
		v.Status = "Starting"
	case seen == 0 && !s.Tap:
		v.Status = "Blind"
	case v.LostCount > 0 || v.Unavailable != nil:
		v.Status = "Partial"
	}
	return v
}
