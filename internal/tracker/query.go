package tracker

import (
	"cmp"
	"slices"
	"time"

	"churn-exporter/internal/history"
	"churn-exporter/internal/record"
)

func covers(f record.Filter, found *finding) bool {
	return f.Covers(found.Group, found.Resource, found.Namespace) &&
		(f.Name == "" || found.objects.Has(hash(f.Name)) || slices.Contains(found.Examples, f.Name)) &&
		(f.Controller == "" || slices.Contains(found.Controllers, f.Controller) || slices.Contains(found.Suspects, f.Controller))
}

// Findings returns the open findings, worst first.
func (t *Tracker) Findings(filter record.Filter) []record.Finding {
	t.mu.Lock()
	defer t.mu.Unlock()
	return worstFirst(t.openFindings(filter))
}

// Cleared returns the findings that have lately ended, newest first.
func (t *Tracker) Cleared(filter record.Filter) []record.Finding {
	t.mu.Lock()
	defer t.mu.Unlock()
	found := t.clearedFindings(filter)
	slices.Reverse(found)
	return found
}

// Raised returns the open and the cleared findings, worst first.
func (t *Tracker) Raised() []record.Finding {
	t.mu.Lock()
	defer t.mu.Unlock()
	return worstFirst(append(t.openFindings(record.Filter{}), t.clearedFindings(record.Filter{})...))
}

// Finding returns an open or cleared finding by its id.
func (t *Tracker) Finding(id string) (record.Finding, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for f := range t.open.Newest() {
		if f.ID == id {
			return f.snapshot(), true
		}
	}
	for _, f := range t.cleared.Values() {
		if f.ID == id {
			return f.Finding, true
		}
	}
	return record.Finding{}, false
}

func (t *Tracker) openFindings(filter record.Filter) []record.Finding {
	found := []record.Finding{}
	for f := range t.open.Newest() {
		if covers(filter, f) {
			found = append(found, f.snapshot())
		}
	}
	return found
}

func (t *Tracker) clearedFindings(filter record.Filter) []record.Finding {
	found := []record.Finding{}
	for _, f := range t.cleared.Values() {
		if covers(filter, f) {
			found = append(found, f.Finding)
		}
	}
	return found
}

// worstFirst puts loops that restart pods above those that only cost writes.
func worstFirst(found []record.Finding) []record.Finding {
	slices.SortFunc(found, func(a, b record.Finding) int {
		if a.Rollout != b.Rollout {
			if a.Rollout {
				return -1
			}
			return 1
		}
		return cmp.Or(cmp.Compare(b.WritesPerMinute, a.WritesPerMinute), cmp.Compare(a.ID, b.ID))
	})
	return found
}

// Writes returns up to limit recent writes, newest first. They must not be changed.
func (t *Tracker) Writes(filter record.Filter, limit int) []*record.Write {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.writes.Recent(filter, limit)
}

// Overwrites is like Writes, for those that overwrote another manager's metadata.
func (t *Tracker) Overwrites(filter record.Filter, limit int) []*record.Write {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.writes.Overwrites(filter, limit)
}

// Activity returns the hour up to now.
func (t *Tracker) Activity(filter record.Filter, now time.Time, limit int) *history.Activity {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.rates.Activity(filter, now, limit)
}
