package metrics

import (
	"fmt"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"churn-exporter/internal/model"
)

func TestAControllersCountersAreCappedAndLoseNothing(t *testing.T) {
	const extra = 50
	c := NewController(prometheus.NewRegistry())
	for i := range maxControllerSeries + extra {
		c.Delivered(model.Delivery{Type: model.DeliveredUpdate, Writer: fmt.Sprint(i)})
	}
	const other = model.Other
	if n, folded := testutil.CollectAndCount(c.events.vec), testutil.ToFloat64(c.events.vec.WithLabelValues(other, other, other, other, other)); n != maxControllerSeries+1 || folded != extra {
		t.Errorf("%d series, with %g events folded", n, folded)
	}
}
