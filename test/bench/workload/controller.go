package workload

import (
	"bufio"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"
)

// Controller stands in for the metrics of a controller-runtime manager. Each of its queues has a timer, and counts the calls of Wake.
type Controller struct {
	started time.Time
	wakes   []atomic.Int64
}

// NewController returns a Controller with so many queues.
func NewController(queues int) *Controller {
	return &Controller{started: time.Now(), wakes: make([]atomic.Int64, queues)}
}

// Wake adds one item to a queue.
func (c *Controller) Wake(queue int) { c.wakes[queue].Add(1) }

// ServeHTTP serves the metrics, most of which are histograms, as in a real manager.
func (c *Controller) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	const histogramBuckets = 70
	out := bufio.NewWriter(w)
	for queue := range c.wakes {
		period := time.Duration(1+queue%5) * time.Second
		timers := int64(time.Since(c.started) / period)
		wakes := c.wakes[queue].Load()
		labels := fmt.Sprintf(`controller="queue-%[1]d",name="queue-%[1]d"`, queue)
		fmt.Fprintf(out, "workqueue_adds_total{%s} %d\n", labels, timers+wakes)
		fmt.Fprintf(out, "workqueue_retries_total{%s} %d\n", labels, timers)
		fmt.Fprintf(out, "workqueue_depth{%s} 0\n", labels)
		fmt.Fprintf(out, "controller_runtime_reconcile_total{%s,result=\"requeue_after\"} %d\n", labels, timers)
		fmt.Fprintf(out, "controller_runtime_reconcile_total{%s,result=\"success\"} %d\n", labels, wakes)
		for bucket := range histogramBuckets {
			fmt.Fprintf(out, "controller_runtime_reconcile_time_seconds_bucket{%s,le=\"%d\"} %d\n", labels, bucket, timers+wakes)
		}
	}
	_ = out.Flush() // A scraper that has gone needs no answer.
}
