package model

import "time"

// Repetition is a wake storm as measured over the last few minutes, whether or not it matters.
type Repetition struct {
	// Controller is the one that is woken. Without the tap, it goes by the name of its queue.
	Controller string
	// Object has the name that it concerns most, and the namespace if there is only one.
	Object
	Objects int
	// Times are those of the events, in order.
	Times []time.Time
	Storm *Storm
}

// Storm is a kind of event that keeps waking a controller, which then stores nothing.
type Storm struct {
	// Writer, Class and Paths describe the events.
	Writer string   `json:"writer"`
	Class  Class    `json:"class"`
	Paths  []string `json:"-"`
	// WakesPerMinute and WakesPerEvent are adds to Queue, the workqueue that gets most of them. Without a Queue, they are requests.
	WakesPerMinute float64 `json:"wakesPerMinute"`
	WakesPerEvent  float64 `json:"wakesPerEvent"`
	Queue          string  `json:"queue,omitempty"`
	// MetricsUnreadable is true while the controller's metrics cannot be read. The figures are then the last that were measured.
	MetricsUnreadable bool `json:"metricsUnreadable,omitempty"`
	// Span is the time that the events stand for.
	Span time.Duration `json:"-"`
}
