package http

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"churn-exporter/internal/model"
)

func TestChartStacksRates(t *testing.T) {
	a := &model.Activity{Step: 30 * time.Second, Start: time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)}
	a.Steps[118].ByClass = [4]int{10, 0, 0, 40}
	// Half the writes in half a step are the same rate.
	a.Steps[119].ByClass = [4]int{5, 0, 0, 20}
	now := a.Start.Add(time.Hour - 15*time.Second)
	c := newWindow(a, a.Start, now, false).chart(&a.Series)

	if top := c.YTicks[len(c.YTicks)-1]; top != (tick{At: 0, Label: "100"}) || len(c.Columns) != 2 {
		t.Fatalf("top tick %v and %d columns, want 100 and 2", top, len(c.Columns))
	}
	want := []bar{{Class: model.NoOp, Y: 80, Height: 20}, {Class: model.Real, Y: 0, Height: 80}}
	for _, col := range c.Columns {
		if diff := cmp.Diff(want, col.Bars); diff != "" {
			t.Errorf("bars (-want +got):\n%s", diff)
		}
	}
	if w := newWindow(a, now.Add(-10*time.Minute), now, false); w.end-w.first != 21 {
		t.Errorf("ten minutes after the start, the chart has %d steps, want 21", w.end-w.first)
	}
}

func TestTheChartOfSavedInputHasDatesAndItsLastWrites(t *testing.T) {
	end := time.Date(2026, 3, 2, 4, 0, 1, 0, time.UTC)
	a := &model.Activity{Step: 5 * time.Minute, Start: end.Truncate(time.Minute).Add(-119 * 5 * time.Minute)}
	a.Steps[119].ByClass = [4]int{5, 0, 0, 0}
	c := newWindow(a, end.Add(-6*time.Hour), end, true).chart(&a.Series)
	var labels []string
	for _, tick := range c.XTicks {
		labels = append(labels, tick.Date+" "+tick.Label)
	}
	if diff := cmp.Diff([]string{"Mar 1 22:00", "Mar 2 00:00", " 02:00"}, labels); diff != "" {
		t.Error(diff)
	}
	if len(c.Columns) != 1 {
		t.Errorf("%d columns, want the one of the input's last second", len(c.Columns))
	}
}

func TestTimelineLinksChangesOfWriter(t *testing.T) {
	var turns []model.Turn
	for i, name := range []string{"b", "a", "a", "b"} {
		turns = append(turns, model.Turn{Time: time.Unix(int64(i), 0), Controller: name})
	}
	got := newTimeline(turns)
	if len(got.Lanes) != 2 || len(got.Links) != 2 || got.Links[0].From.Y != 75 || got.Links[0].To.Y != 25 {
		t.Errorf("want two lanes and two changes of turn, the first from b to a; got %+v", got)
	}
}
