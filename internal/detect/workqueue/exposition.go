package workqueue

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"math"
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	prommodel "github.com/prometheus/common/model"
)

const (
	maxQueues    = 64
	maxQueueName = 128

	// client-go's workqueues export these, with the queue in the label "name".
	addsMetric       = "workqueue_adds_total"
	depthMetric      = "workqueue_depth"
	delayedMetric    = "workqueue_retries_total"
	unfinishedMetric = "workqueue_unfinished_work_seconds"
	// controller-runtime adds these, with the queue in the label "controller".
	reconcileMetric = "controller_runtime_reconcile_total"
	workersMetric   = "controller_runtime_active_workers"
)

var wantedMetrics = []string{addsMetric, depthMetric, delayedMetric, unfinishedMetric, reconcileMetric, workersMetric}

// counts are one queue's counters, or their growth over an interval. depth is a gauge in either case.
type counts struct{ adds, timers, retries, depth float64 }

// queueMetrics is what one scrape says of one queue.
type queueMetrics struct {
	counts
	// isWorking is true while a worker has an item.
	isWorking bool
	// reconciles and failures are zero without controller-runtime.
	reconciles, failures float64
}

// parseQueues reads Prometheus' text format, and returns the metrics by queue.
func parseQueues(exposition io.Reader) (map[string]queueMetrics, error) {
	families, err := parseWanted(exposition)
	if err != nil {
		return nil, err
	}
	queues := map[string]queueMetrics{}
	forEach := func(family, label string, update func(q *queueMetrics, m *dto.Metric, value float64)) {
		for _, m := range families[family].GetMetric() {
			name := labelOf(m, label)
			value := m.GetUntyped().GetValue()
			q, isKnown := queues[name]
			isNewQueue := family == addsMetric && len(queues) < maxQueues
			isValid := value >= 0 && !math.IsInf(value, 0)
			if isValid && (isKnown || isNewQueue) {
				update(&q, m, value)
				queues[name] = q
			}
		}
	}
	setWorking := func(q *queueMetrics, _ *dto.Metric, value float64) { q.isWorking = q.isWorking || value > 0 }

	forEach(addsMetric, "name", func(q *queueMetrics, _ *dto.Metric, value float64) { q.adds += value })
	forEach(depthMetric, "name", func(q *queueMetrics, _ *dto.Metric, value float64) { q.depth += value })
	forEach(unfinishedMetric, "name", setWorking)
	forEach(workersMetric, "controller", setWorking)
	if families[reconcileMetric] == nil {
		// client-go counts every delayed add as a retry, even a timer's. Only controller-runtime tells them apart.
		forEach(delayedMetric, "name", func(q *queueMetrics, _ *dto.Metric, value float64) { q.retries += value })
	}
	forEach(reconcileMetric, "controller", func(q *queueMetrics, m *dto.Metric, value float64) {
		q.reconciles += value
		switch labelOf(m, "result") {
		case "requeue_after":
			q.timers += value
		case "requeue":
			q.retries += value
		case "error":
			q.retries += value
			q.failures += value
		}
	})
	return queues, nil
}

// parseWanted skips all other metrics. Histograms are most of the text, and are not worth parsing several times a second.
func parseWanted(exposition io.Reader) (map[string]*dto.MetricFamily, error) {
	var wanted bytes.Buffer
	lines := bufio.NewScanner(exposition)
	lines.Buffer(nil, 1<<20)
	for lines.Scan() {
		name, _, _ := bytes.Cut(lines.Bytes(), []byte("{"))
		if slices.Contains(wantedMetrics, string(name)) {
			wanted.Write(lines.Bytes())
			wanted.WriteByte('\n')
		}
	}
	parser := expfmt.NewTextParser(prommodel.UTF8Validation)
	families, err := parser.TextToMetricFamilies(&wanted)
	return families, errors.Join(lines.Err(), err)
}

func labelOf(m *dto.Metric, name string) string {
	for _, label := range m.GetLabel() {
		if label.GetName() == name {
			value := label.GetValue()
			return strings.ToValidUTF8(value[:min(len(value), maxQueueName)], "")
		}
	}
	return ""
}
