package metrics

import (
	"strconv"

	"churn-exporter/internal/model"
)

// Controller counts one controller's requests, watch events and workqueue adds. It is a tap.Observer.
type Controller struct{ metrics *Metrics }

// Controller returns the counters of the tap and of --workqueue.metrics-url.
func (m *Metrics) Controller() *Controller { return &Controller{m} }

// Request counts a request.
func (c *Controller) Request(r model.Request) {
	c.metrics.counters.add(c.metrics.requests, 1, labelValues{r.Group, r.Resource, r.Controller, r.Verb, strconv.Itoa(r.Code), string(r.Outcome)})
}

// Delivered counts a watch event.
func (c *Controller) Delivered(d model.Delivery) {
	if d.Type != model.DeliveredList {
		c.metrics.counters.add(c.metrics.wakes, 1, labelValues{d.Group, d.Resource, d.Watcher, d.Writer, string(d.Class)})
	}
}

// Added counts adds to a workqueue.
func (c *Controller) Added(adds model.QueueAdds) {
	var events model.Wake
	if adds.Wake != nil {
		events = *adds.Wake
	}
	c.metrics.counters.add(c.metrics.queueAdds, adds.Count, labelValues{events.Group, events.Resource, adds.Queue, string(adds.Origin), events.Writer})
}

// EnableTap marks the source as on.
func (m *Metrics) EnableTap() { m.sources.WithLabelValues("tap").Set(1) }
