// Package config holds the thresholds at which findings are raised, and the churn that is normal.
package config

import (
	"iter"
	"reflect"
	"time"
)

// Config is the built-in defaults with a user's file laid over them.
type Config struct {
	Thresholds Thresholds `yaml:"thresholds"`
	// Expected is searched in order, and the user's entries come first.
	Expected    []Expected   `yaml:"expected"`
	Controllers []Controller `yaml:"controllers"`
	// TeamLabel is the key of the label that names a namespace's team.
	TeamLabel string `yaml:"teamLabel"`
}

// Threshold is a number of times within a period.
type Threshold struct {
	Count  int           `yaml:"count"`
	Within time.Duration `yaml:"within"`
}

// Thresholds are for one object, except where a comment says otherwise. docs/config.md explains each.
type Thresholds struct {
	// MinSpan is how long writes must have gone on, so that no burst counts.
	MinSpan time.Duration `yaml:"minSpan"`
	// MinQuiet is the least time without a write after which a finding clears.
	MinQuiet time.Duration `yaml:"minQuiet"`

	// NoOpLoop and ReorderLoop raise an info, which Load makes a warning.
	NoOpLoop      Threshold `yaml:"no-op-loop"`
	ReorderLoop   Threshold `yaml:"reorder-loop"`
	Load          Threshold `yaml:"load"`
	TimestampLoop Threshold `yaml:"timestamp-loop"`
	Heartbeat     Threshold `yaml:"heartbeat"`
	// ManyObjects sums the objects that are each written every 10 s, and AllObjects all that repeat.
	ManyObjects Threshold `yaml:"manyObjects"`
	AllObjects  Threshold `yaml:"allObjects"`

	// Fight counts cycles of two writes.
	Fight        Threshold `yaml:"fight"`
	FlipFlop     Threshold `yaml:"flip-flop"`
	SlowFlipFlop Threshold `yaml:"slowFlipFlop"`

	RecreateLoop Threshold `yaml:"recreate-loop"`
	Replacements Threshold `yaml:"replacements"`
	// Runaway counts the copies that stay in one family, and Pile the different objects that stay in one namespace.
	Runaway Threshold `yaml:"runaway"`
	Pile    Threshold `yaml:"pile"`

	RejectedLoop     Threshold `yaml:"rejected-loop"`
	SlowRefusals     Threshold `yaml:"slowRefusals"`
	BlockedEvictions Threshold `yaml:"blockedEvictions"`
	// ReadLoop raises an info for one LIST or watch, which Lists makes a warning.
	ReadLoop Threshold `yaml:"read-loop"`
	Lists    Threshold `yaml:"lists"`
	Gets     Threshold `yaml:"gets"`

	Restarts         Threshold `yaml:"restarts"`
	FrequentRestarts Threshold `yaml:"frequentRestarts"`
	Growth           Threshold `yaml:"growth"`
	VolatileValue    Threshold `yaml:"volatile-value"`
	// ManyValues sums the new values of one field over all objects.
	ManyValues Threshold `yaml:"manyValues"`
	// WakeStorm counts a whole controller's queue adds or requests.
	WakeStorm Threshold `yaml:"wake-storm"`
}

// All yields each threshold with its key.
func (t *Thresholds) All() iter.Seq2[string, Threshold] {
	return func(yield func(string, Threshold) bool) {
		for field, value := range reflect.ValueOf(*t).Fields() {
			if threshold, ok := reflect.TypeAssert[Threshold](value); ok && !yield(field.Tag.Get("yaml"), threshold) {
				return
			}
		}
	}
}
