package report

import (
	"fmt"
	"time"

	"churn-exporter/internal/lib/words"
)

// Covered says how much a report rests on.
type Covered struct {
	// From and To are left out if the input had no times.
	From time.Time `json:"from,omitzero"`
	To   time.Time `json:"to,omitzero"`
	// Writes counts the accepted updates, and Classified those whose content was seen.
	Writes     int `json:"writes"`
	Classified int `json:"classified"`
	// FilteredOut is true if the filters left nothing to look at.
	FilteredOut bool `json:"filteredOut,omitempty"`
	// Inconclusive is true if a lack of findings proves nothing, because too little could be judged.
	Inconclusive bool `json:"inconclusive,omitempty"`
}

// String is a report's opening line.
func (c Covered) String() string {
	counts := fmt.Sprintf("%d of %s classified.", c.Classified, words.Count(c.Writes, "update"))
	if c.From.IsZero() {
		return "Covers no known period: " + counts + " Rates and periods are unknown."
	}
	return fmt.Sprintf("Covers %s, from %s to %s: %s", c.To.Sub(c.From).Round(time.Second),
		c.From.UTC().Format(time.RFC3339), c.To.UTC().Format(time.RFC3339), counts)
}

// Cover notes the period that was looked at, and how many updates in it could not be classified.
// Nothing may be counted afterwards.
func (r *Report) Cover(from, to time.Time, unclassified int, filteredOut bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.covered = &Covered{From: from.UTC(), To: to.UTC(), Writes: r.updates + unclassified, Classified: r.updates, FilteredOut: filteredOut}
}

// Covered returns what Cover noted.
func (r *Report) Covered() Covered {
	r.mu.Lock()
	defer r.mu.Unlock()
	return *r.covered
}

// MarkInconclusive keeps the report from saying that there are no findings. It must follow Cover.
func (r *Report) MarkInconclusive() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.covered.Inconclusive = true
}

// Flush prints the writes that have been listed so far. Finish reports any error.
func (r *Report) Flush() {
	r.mu.Lock()
	defer r.mu.Unlock()
	_ = r.out.Flush()
}
