package pipeline

import (
	"cmp"
	"slices"

	"churn-exporter/internal/classify/attribute"
	"churn-exporter/internal/detect/identity"
	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/model"
)

// findManager names a write whose request showed only a user. stored is empty unless two versions were compared.
func (p *Pipeline) findManager(w *model.Write, by *model.Requester, stored attribute.Writer, v fieldpath.Version) {
	if by != nil && by.NamedByUser {
		named := model.Requester{Controller: w.Controller, User: w.User}
		w.Controller, w.Evidence = p.state.identities.Manager(named, stored, identity.Target{Object: &w.Object, Owner: w.Owner, Version: v})
	}
}

// party gives a write its controller label and API group, and returns its writer. manager is the name that managedFields show, if any.
func (p *Pipeline) party(w *model.Write, manager string, v fieldpath.Version) operation.Party {
	w.Controller = p.state.identities.Label(w.Controller)
	w.APIGroup = identity.Target{Object: &w.Object, Owner: w.Owner, Version: v}.APIGroup(w.Controller)
	writer := w.Writer()
	if w.Evidence == model.ByRequest {
		p.state.identities.Learn(writer)
	}
	return operation.NewParty(writer, manager, w.User)
}

// Identify completes what a write showed of its writer.
func (s *State) Identify(writer model.Identity) model.Identity { return s.identities.Identify(writer) }

// Identities describes the controllers that --config names.
func (s *State) Identities() []model.Identity { return s.identities.Configured() }

// NamespaceTeams returns the team of each namespace whose label names one.
func (s *State) NamespaceTeams() map[string]string { return s.namespaces.Teams() }

func (s *State) noteNamespace(op *operation.Operation) {
	switch {
	case !op.Object.IsNamespace() || !op.IsStored():
	case op.Verb == operation.Delete:
		s.namespaces.Forget(op.Object.Name)
	case op.After.Object.Exists():
		s.namespaces.Note(op.Object.Name, op.After.Metadata("labels"))
	}
}

// withDirectory lets a filter by account find the program's writes that showed none, and one by an alias the program.
func (s *State) withDirectory(filter model.Filter) model.Filter {
	if filter.Controller == "" {
		return filter
	}
	if !model.IsAccount(filter.Controller) {
		filter.Controller = s.identities.Label(filter.Controller)
	}
	filter.Directory = s.identities
	return filter
}

// identifyParties completes a finding's identities, which hold what its own writes showed.
// A party without a team takes that of the finding's namespace, as its alert does.
func (s *State) identifyParties(f *model.Finding) {
	var parties []model.Identity
	for _, controller := range f.Controllers {
		shown := slices.DeleteFunc(slices.Clone(f.Identities), func(id model.Identity) bool { return id.Controller != controller })
		if len(shown) == 0 {
			shown = []model.Identity{{Controller: controller}}
		}
		for _, writer := range shown {
			id := s.Identify(writer)
			id.Team = cmp.Or(id.Team, s.namespaces.Team(f.Namespace))
			if !slices.Contains(parties, id) {
				parties = append(parties, id)
			}
		}
	}
	f.Identities = nil
	if slices.ContainsFunc(parties, func(id model.Identity) bool { return !id.IsBare() }) {
		f.Identities = parties
	}
}
