package pipeline

import (
	"time"

	"churn-exporter/internal/record"
)

// Measured takes the latest measure of a controller's reads or wakes. They are no operations, and make no hotspot.
func (p *Pipeline) Measured(r *record.Repetition, now time.Time) {
	p.state.mu.Lock()
	defer p.state.unlockAndTell()
	p.state.findings.Measured(r, now)
}
