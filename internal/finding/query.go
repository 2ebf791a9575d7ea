package finding

import (
	"cmp"
	"slices"

	"churn-exporter/internal/bounded"
	"churn-exporter/internal/record"
)

// The findings that these return have no summary or advice yet: putting them into words needs no lock.

// Open returns the open findings as they are now, worst first.
func (s *Store) Open(filter record.Filter) []record.Finding {
	return worstFirst(describe(s.open, false, filter, (*finding).current))
}

// Cleared returns the findings that have lately ended, newest first.
func (s *Store) Cleared(filter record.Filter) []record.Finding {
	found := describe(s.cleared, false, filter, (*finding).whole)
	slices.Reverse(found)
	return found
}

// Raised returns all that each finding has been, open or cleared, worst first.
func (s *Store) Raised(filter record.Filter) []record.Finding {
	return worstFirst(describe(slices.Concat(s.open, s.cleared), false, filter, (*finding).whole))
}

// Accepted returns the loops that would be findings but for the user's `expected:` entries: those that go on, or all that there have been.
func (s *Store) Accepted(filter record.Filter, withCleared bool) []record.Finding {
	if withCleared {
		return worstFirst(describe(slices.Concat(s.open, s.cleared), true, filter, (*finding).whole))
	}
	return worstFirst(describe(s.open, true, filter, (*finding).current))
}

// Find returns an open or cleared finding by its id.
func (s *Store) Find(id string) (record.Finding, bool) {
	switch f := first(slices.Concat(s.open, s.cleared), func(f *finding) bool { return f.ID == id }); {
	case f == nil:
		return record.Finding{}, false
	case f.Open:
		return f.current(), true
	default:
		return f.whole(), true
	}
}

func describe(findings []*finding, accepted bool, filter record.Filter, as func(*finding) record.Finding) []record.Finding {
	found := []record.Finding{}
	for _, f := range findings {
		if (f.Accepted != nil) == accepted && f.passes(filter) {
			found = append(found, as(f))
		}
	}
	return found
}

func (f *finding) passes(filter record.Filter) bool {
	return filter.CoversResource(f.Group, f.Resource) &&
		(filter.Namespace == "" || f.namespaces.Has(bounded.Hash(filter.Namespace))) &&
		(filter.Name == "" || f.names.Has(bounded.Hash(filter.Name)) || slices.Contains(f.Examples, filter.Name)) &&
		(filter.Controller == "" || slices.ContainsFunc(filter.Controllers(), f.hasWriter) ||
			slices.Contains(f.Controllers, record.Unknown) && slices.Contains(f.Suspects, filter.Controller))
}

// worstFirst puts warnings first, and among them the gravest harm.
func worstFirst(found []record.Finding) []record.Finding {
	slices.SortFunc(found, func(a, b record.Finding) int {
		// "warning" sorts after "info".
		return cmp.Or(cmp.Compare(b.Severity, a.Severity), b.Harm.Gravity()-a.Harm.Gravity(), cmp.Compare(b.WritesPerMinute, a.WritesPerMinute), cmp.Compare(a.ID, b.ID))
	})
	return found
}
