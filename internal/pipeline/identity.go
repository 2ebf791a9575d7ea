package pipeline

import (
	"slices"

	"churn-exporter/internal/model"
)

// Identify describes a writer, given the account that its requests showed, if any.
func (s *State) Identify(controller, account string) model.Identity {
	return s.identities.Identify(controller, account)
}

// Identities describes each controller of which more than a name is known.
func (s *State) Identities() []model.Identity { return s.identities.All() }

// withAliases makes a filter by controller take in the program's other names.
func (s *State) withAliases(filter model.Filter) model.Filter {
	if filter.Controller != "" {
		filter.Identity = new(s.Identify(filter.Controller, ""))
	}
	return filter
}

// identifyParties fills in a finding's identities, which come with the accounts that its own requests showed.
func (s *State) identifyParties(f *model.Finding) {
	shown := f.Identities
	f.Identities = nil
	for _, controller := range f.Controllers {
		before := len(f.Identities)
		for _, id := range shown {
			if id.Controller == controller {
				f.Identities = append(f.Identities, s.Identify(controller, id.Account))
			}
		}
		if len(f.Identities) == before {
			f.Identities = append(f.Identities, s.Identify(controller, ""))
		}
	}
	if !slices.ContainsFunc(f.Identities, func(id model.Identity) bool { return !id.IsBare() }) {
		f.Identities = nil
	}
}

func (s *State) identifyHotspots(ranked []model.Hotspot) []model.Hotspot {
	for i, h := range ranked {
		if id := s.Identify(h.Controller, h.Account); !id.IsBare() {
			ranked[i].Identity = &id
		}
	}
	return ranked
}
