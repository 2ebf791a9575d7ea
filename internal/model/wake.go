package model

import "time"

// DeliveryType says what a watch told its controller.
type DeliveryType string

// The types of delivery.
const (
	DeliveredUpdate   DeliveryType = "update"
	DeliveredCreation DeliveryType = "creation"
	DeliveredDeletion DeliveryType = "deletion"
	// DeliveredList stands for all the objects with which a cache was filled.
	DeliveredList DeliveryType = "list"
)

// Delivery is one event that a controller was sent or, without the tap, may have been sent.
type Delivery struct {
	Time time.Time
	Type DeliveryType
	Object
	// Watcher is the controller whose watch it was, if the tap saw it.
	Watcher string
	Writer  string
	// Own is true where the write passed the tap, too.
	Own bool
	// Incomplete marks the start of a streaming list. A second DeliveredList follows when all the objects have come.
	Incomplete bool
	Effect
}

// Wakes says why a controller is busy.
type Wakes struct {
	// Seconds is the time that the figures cover.
	Seconds int     `json:"seconds"`
	Items   []Wake  `json:"items"`
	Queues  []Queue `json:"queues"`
	// QueuesUnseen says why Queues is empty, if their metrics were not read.
	QueuesUnseen string `json:"queuesUnseen,omitempty"`
}

// Wake sums the events of one resource that share their writer and fields. It has the class that most of them have.
type Wake struct {
	Type     DeliveryType `json:"type"`
	Group    string       `json:"group"`
	Resource string       `json:"resource"`
	Kind     string       `json:"kind"`
	// Namespace is empty unless all the objects share it.
	Namespace string   `json:"namespace"`
	Objects   int      `json:"objects"`
	Examples  []string `json:"examples"`
	Watcher   string   `json:"watcher,omitempty"`
	Writer    string   `json:"writer"`
	Own       bool     `json:"own"`
	// MayBeOwn is true, without the tap, of writes that wake about one object each: the controller itself may make them.
	MayBeOwn bool `json:"mayBeOwn,omitempty"`
	Effect
	Events          int     `json:"events"`
	EventsPerMinute float64 `json:"eventsPerMinute"`
	Next            Next    `json:"next"`
	Summary         string  `json:"summary"`
}

// Repeats is false for objects that each changed once or twice, as they do on their way to being ready.
func (w Wake) Repeats() bool { return w.Events >= 3*w.Objects }

// Next counts the requests that followed events. Without the tap, only Stored is known.
type Next struct {
	Stored  int `json:"stored"`
	Dropped int `json:"dropped"`
	Refused int `json:"refused"`
	Reads   int `json:"reads"`
	// Events counts the writes of Kubernetes Events, which the other counts leave out.
	Events int `json:"events"`
}

// Queue is one workqueue, with its adds put down to their origins, the largest first.
type Queue struct {
	Name          string       `json:"name"`
	Adds          int          `json:"adds"`
	AddsPerMinute float64      `json:"addsPerMinute"`
	Depth         int          `json:"depth"`
	Origins       []QueueShare `json:"origins"`
	Summary       string       `json:"summary"`
}

// Origin says what put an item on a queue.
type Origin string

// The origins.
const (
	FromWrites  Origin = "writes"
	FromStart   Origin = "start"
	FromTimer   Origin = "timer"
	FromRetries Origin = "retries"
	FromUnknown Origin = "unknown"
)

// Confidence says how sure an origin is. docs/operators.md defines the values.
type Confidence string

// The degrees of confidence.
const (
	High   Confidence = "high"
	Medium Confidence = "medium"
	Low    Confidence = "low"
)

// QueueShare is the part of a queue's adds that has one origin.
type QueueShare struct {
	Origin        Origin     `json:"origin"`
	Share         float64    `json:"share"`
	AddsPerMinute float64    `json:"addsPerMinute"`
	Confidence    Confidence `json:"confidence,omitempty"`
	// AddsPerEvent and Wake are set for FromWrites.
	AddsPerEvent float64 `json:"addsPerEvent,omitempty"`
	Wake         *Wake   `json:"wake,omitempty"`
}

// QueueAdds is a number of adds that have one origin. Wake is set for FromWrites.
type QueueAdds struct {
	Queue  string
	Origin Origin
	Wake   *Wake
	Count  float64
}
