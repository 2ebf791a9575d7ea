// Package config holds the thresholds at which findings are raised, and the churn that is normal.
package config

import (
	"time"

	"churn-exporter/internal/model"
)

// Config is the built-in defaults with a user's file laid over them.
type Config struct {
	Thresholds Thresholds `yaml:"thresholds"`
	// Expected is searched in order, and the user's entries come first.
	Expected    []Expected   `yaml:"expected"`
	Controllers []Controller `yaml:"controllers"`
}

// Threshold is a number of times within a period.
type Threshold struct {
	Count  int           `yaml:"count"`
	Within time.Duration `yaml:"within"`
}

// Thresholds are per object and field, except where a comment says otherwise.
type Thresholds struct {
	// MinSpan is how long writes must have gone on, so that no burst counts.
	MinSpan       time.Duration `yaml:"minSpan"`
	NoOpLoop      Threshold     `yaml:"no-op-loop"`
	ReorderLoop   Threshold     `yaml:"reorder-loop"`
	TimestampLoop Threshold     `yaml:"timestamp-loop"`
	FlipFlop      Threshold     `yaml:"flip-flop"`
	VolatileValue Threshold     `yaml:"volatile-value"`
	// Fight counts cycles of two writes.
	Fight        Threshold `yaml:"fight"`
	Growth       Threshold `yaml:"growth"`
	RecreateLoop Threshold `yaml:"recreate-loop"`
	RejectedLoop Threshold `yaml:"rejected-loop"`
	// WakeStorm counts queue adds or requests, and ReadLoop the LISTs of one resource. Both are for a whole controller.
	WakeStorm Threshold `yaml:"wake-storm"`
	ReadLoop  Threshold `yaml:"read-loop"`
	// Runaway counts the copies created, and not deleted, in one family.
	Runaway Threshold `yaml:"runaway"`
	// ManyObjects counts the writes on all objects that each loop slowly on one field.
	ManyObjects Threshold `yaml:"manyObjects"`

	// Given holds the keys that a user's file sets. Each of those decides alone, whatever the drive and the harm.
	Given map[string]bool `yaml:"-"`
}

// For returns a pattern's threshold.
func (t *Thresholds) For(pattern model.Pattern) Threshold {
	switch pattern {
	case model.NoOpLoop:
		return t.NoOpLoop
	case model.ReorderLoop:
		return t.ReorderLoop
	case model.TimestampLoop:
		return t.TimestampLoop
	case model.FlipFlop:
		return t.FlipFlop
	case model.VolatileValue:
		return t.VolatileValue
	case model.Fight:
		return t.Fight
	case model.Growth:
		return t.Growth
	case model.RecreateLoop:
		return t.RecreateLoop
	case model.WakeStorm:
		return t.WakeStorm
	case model.ReadLoop:
		return t.ReadLoop
	default:
		return t.RejectedLoop
	}
}
