package daemon

import (
	"bytes"
	"context"
	"fmt"
	"net/http"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"churn-exporter/test/process"
)

// Labels select the series that have all these values. As in PromQL, an absent
// label equals "". Nil selects every series.
type Labels map[string]string

// String is the selector as PromQL writes it.
func (l Labels) String() string {
	set := model.LabelSet{}
	for key, value := range l {
		set[model.LabelName(key)] = model.LabelValue(value)
	}
	return set.String()
}

func (l Labels) selects(series Series) bool {
	for key, value := range l {
		if series.Labels[key] != value {
			return false
		}
	}
	return true
}

// Series is one line of a scrape.
type Series struct {
	Labels Labels
	Value  float64
}

// Metrics is one scrape, by series name. A histogram appears as its _bucket,
// _sum and _count series.
type Metrics map[string][]Series

// Scrape reads any Prometheus text endpoint.
func Scrape(ctx context.Context, client *http.Client, url string) (Metrics, error) {
	body, err := process.Get(ctx, client, url)
	if err != nil {
		return nil, err
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(body))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", url, err)
	}
	metrics := Metrics{}
	for _, family := range families {
		samples, err := expfmt.ExtractSamples(&expfmt.DecodeOptions{}, family)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", url, err)
		}
		for _, sample := range samples {
			labels := Labels{}
			for key, value := range sample.Metric {
				labels[string(key)] = string(value)
			}
			name := labels[model.MetricNameLabel]
			delete(labels, model.MetricNameLabel)
			metrics[name] = append(metrics[name], Series{Labels: labels, Value: float64(sample.Value)})
		}
	}
	return metrics, nil
}

// Select returns the series of one name that match.
func (m Metrics) Select(name string, match Labels) []Series {
	var selected []Series
	for _, series := range m[name] {
		if match.selects(series) {
			selected = append(selected, series)
		}
	}
	return selected
}

// Sum adds up what Select returns. It is 0 when nothing matches.
func (m Metrics) Sum(name string, match Labels) float64 {
	var sum float64
	for _, series := range m.Select(name, match) {
		sum += series.Value
	}
	return sum
}
