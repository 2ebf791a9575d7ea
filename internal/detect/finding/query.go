package finding

import (
	"cmp"
	"slices"
	"strings"

	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/model"
)

// The findings that these return have no summary or advice yet: putting them into words needs no lock.

// Open returns the open findings as they are now, worst first.
func (s *Store) Open(filter model.Filter) []model.Finding {
	return worstFirst(describe(s.open, false, filter, (*finding).current))
}

// Cleared returns the findings that have lately ended, newest first.
func (s *Store) Cleared(filter model.Filter) []model.Finding {
	found := describe(s.cleared, false, filter, (*finding).whole)
	slices.Reverse(found)
	return found
}

// Raised returns all that each finding has been, open or cleared, worst first.
func (s *Store) Raised(filter model.Filter) []model.Finding {
	return worstFirst(describe(slices.Concat(s.open, s.cleared), false, filter, (*finding).whole))
}

// Accepted returns the loops that would be findings but for the user's `expected:` entries: those that go on, or all that there have been.
func (s *Store) Accepted(filter model.Filter, withCleared bool) []model.Finding {
	if withCleared {
		return worstFirst(describe(slices.Concat(s.open, s.cleared), true, filter, (*finding).whole))
	}
	return worstFirst(describe(s.open, true, filter, (*finding).current))
}

// Find returns an open or cleared finding by its id.
func (s *Store) Find(id string) (model.Finding, bool) {
	f := firstWhere(slices.Concat(s.open, s.cleared), func(f *finding) bool { return f.ID == id })
	switch {
	case f == nil:
		return model.Finding{}, false
	case f.Open:
		return f.current(), true
	default:
		return f.whole(), true
	}
}

func describe(findings []*finding, accepted bool, filter model.Filter, as func(*finding) model.Finding) []model.Finding {
	found := []model.Finding{}
	for _, f := range findings {
		if (f.Accepted != nil) == accepted && f.passes(filter) {
			found = append(found, as(f))
		}
	}
	return found
}

func (f *finding) passes(filter model.Filter) bool {
	coversOther := func(resource string) bool {
		plural, group, _ := strings.Cut(resource, ".")
		return filter.CoversResource(group, plural)
	}
	return (filter.CoversResource(f.Group, f.Resource) || slices.ContainsFunc(f.AlsoOn, coversOther)) &&
		(filter.Namespace == "" || f.namespaces.Has(bounded.Hash(filter.Namespace))) &&
		(filter.Name == "" || f.names.Has(bounded.Hash(filter.Name)) || slices.Contains(f.Examples, filter.Name)) &&
		f.involves(filter)
}

// involves reports whether the filter's controller is one of the finding's writers or suspects.
func (f *finding) involves(filter model.Filter) bool {
	coversName := func(controller string) bool { return filter.CoversWriter(model.Identity{Controller: controller}) }
	isSuspect := slices.Contains(f.Controllers, model.Unknown) && slices.Contains(f.Suspects, filter.Controller)
	return filter.Controller == "" || f.writers.Has(bounded.Hash(filter.Controller)) || isSuspect ||
		slices.ContainsFunc(f.Identities, filter.CoversWriter) || slices.ContainsFunc(f.Controllers, coversName)
}

// worstFirst puts warnings first, and among them the gravest harm.
func worstFirst(found []model.Finding) []model.Finding {
	slices.SortFunc(found, func(a, b model.Finding) int {
		// "warning" sorts after "info".
		return cmp.Or(cmp.Compare(b.Severity, a.Severity), b.Harm.Gravity()-a.Harm.Gravity(), cmp.Compare(b.WritesPerMinute, a.WritesPerMinute), cmp.Compare(a.ID, b.ID))
	})
	return found
}
