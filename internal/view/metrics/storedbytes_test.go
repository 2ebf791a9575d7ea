package metrics_test

import (
	"fmt"
	"testing"
	"time"

	"churn-exporter/internal/model"
)

func TestStoredBytesKeepTheirSumsUnderTheCap(t *testing.T) {
	for _, test := range []struct {
		why                   string
		resources, namespaces int
		// largest is a label of a series that must have stayed exact, with its bytes.
		largest string
		bytes   float64
	}{
		{"there is room for all", 2, 5, "namespace=n0", 2 * 10},
		{"the largest namespace keeps its name", 2, 500, "namespace=n499", 2 * 5000},
		{"each resource keeps its sum", 20, 3, "resource=r19", 60},
		{"resources are folded last", 50, 3, "resource=_other", 31 * 60},
	} {
		f := newFixture(t, 100)
		var census model.Census
		total := 0
		for r := range test.resources {
			for n := range test.namespaces {
				h := model.Holding{Resource: fmt.Sprint("r", r), Namespace: fmt.Sprint("n", n), Amount: model.Amount{Bytes: 5 * (n + 1)}}
				// Two creators share a series.
				census.Objects = append(census.Objects, h, h)
				total += 2 * h.Bytes
			}
		}
		f.registry.MustRegister(f.StoredBytes(func(model.Filter, time.Time) model.Census { return census }))
		if sum, series := f.sum(t, "churn_stored_bytes", ""); sum != float64(total) || series > 20 {
			t.Errorf("%s: %v bytes of %d in %d series", test.why, sum, total, series)
		}
		if got, _ := f.sum(t, "churn_stored_bytes", test.largest); got != test.bytes {
			t.Errorf("%s: %s has %v bytes, want %v", test.why, test.largest, got, test.bytes)
		}
	}
}
