package metrics

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"churn-exporter/internal/model"
)

// maxControllerSeries is for each counter of a Controller. One controller has a few dozen.
const maxControllerSeries = 1000

// Controller counts what is seen of one controller from its own side. It is a tap.Observer.
type Controller struct{ requests, events, adds *cappedCounter }

// NewController registers the counters, which have no series until there is something to count.
func NewController(registry prometheus.Registerer) *Controller {
	counter := func(name, help string, labels ...string) *cappedCounter {
		vec := promauto.With(registry).NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, append([]string{"group", "resource"}, labels...))
		return &cappedCounter{vec: vec, known: map[string]bool{}}
	}
	return &Controller{
		requests: counter("churn_requests_total", "Requests that passed the tap, by what became of them.", "controller", "verb", "code", "outcome"),
		events:   counter("churn_wakes_total", "Watch events that the tap passed to a controller, by who wrote and what that changed.", "controller", "writer", "class"),
		adds:     counter("churn_queue_adds_total", "A controller's workqueue adds, by their estimated origin.", "queue", "origin", "writer"),
	}
}

// Request counts a request.
func (c *Controller) Request(r model.Request) {
	c.requests.add(1, r.Group, r.Resource, r.Controller, r.Verb, strconv.Itoa(r.Code), string(r.Outcome))
}

// Delivered counts a watch event.
func (c *Controller) Delivered(d model.Delivery) {
	if d.Type != model.DeliveredList {
		c.events.add(1, d.Group, d.Resource, d.Watcher, d.Writer, string(d.Class))
	}
}

// Added counts adds to a workqueue.
func (c *Controller) Added(adds model.QueueAdds) {
	var events model.Wake
	if adds.Wake != nil {
		events = *adds.Wake
	}
	c.adds.add(adds.Count, events.Group, events.Resource, adds.Queue, string(adds.Origin), events.Writer)
}

// EnableTap marks the source as on.
func (m *Metrics) EnableTap() { m.sources.WithLabelValues("tap").Set(1) }

// cappedCounter counts what has no room under one series, with _other for every label.
type cappedCounter struct {
	vec   *prometheus.CounterVec
	mu    sync.Mutex
	known map[string]bool
}

func (c *cappedCounter) add(amount float64, labels ...string) {
	key := strings.Join(labels, "\x00")
	c.mu.Lock()
	if len(c.known) < maxControllerSeries {
		c.known[key] = true
	} else if !c.known[key] {
		labels = slices.Repeat([]string{model.Other}, len(labels))
	}
	c.mu.Unlock()
	c.vec.WithLabelValues(labels...).Add(amount)
}
