package history

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"churn-exporter/internal/model"
)

var ratesStart = time.Date(2026, 3, 1, 22, 0, 0, 0, time.UTC)

// asSeen is a directory that knows nothing.
type asSeen struct{}

func (asSeen) Identify(writer model.Identity) model.Identity {
	return writer
}

func TestRatesCoverAnHourOrTheWholeInput(t *testing.T) {
	for _, tc := range []struct {
		why           string
		whole         bool
		writing, idle time.Duration
		writes        int
		step          time.Duration
	}{
		{"a live exporter keeps an hour", false, 6 * time.Hour, 0, 60, 30 * time.Second},
		{"a short input keeps the shortest step", true, 30 * time.Minute, 0, 31, 30 * time.Second},
		{"a long input gets longer steps", true, 6 * time.Hour, 0, 361, 5 * time.Minute},
		{"so does one that goes on after its last write", true, 30 * time.Minute, 24 * time.Hour, 31, 30 * time.Minute},
		{"past the round lengths, steps double", true, time.Hour, 100 * 24 * time.Hour, 61, 24 * time.Hour},
	} {
		rates := NewRates(tc.whole, func() {})
		for after := time.Duration(0); after <= tc.writing; after += time.Minute {
			rates.Add(&model.Write{Time: ratesStart.Add(after), Class: model.Real})
		}
		got := rates.Activity(model.Filter{}, ratesStart.Add(tc.writing+tc.idle), 1, asSeen{})
		charted := 0
		for _, step := range got.Steps {
			charted += step.Writes()
		}
		if got.Total.Writes() != tc.writes || charted != tc.writes || got.Step != tc.step {
			t.Errorf("%s: %d writes, %d of them in steps of %s; want %d and %s", tc.why, got.Total.Writes(), charted, got.Step, tc.writes, tc.step)
		}
	}
}

func TestAWholeInputLosesNoWrite(t *testing.T) {
	const writes = 20_000
	random := rand.New(rand.NewPCG(1, 2))
	evictions := 0
	rates := NewRates(true, func() { evictions++ })
	for i := range writes {
		// Out of order, over a widening period, and in more series than there is room for.
		w := &model.Write{Time: ratesStart.Add(time.Duration(random.IntN(20*i+1)-10*i) * time.Second), Class: model.NoOp}
		w.Controller = fmt.Sprint("writer-", random.IntN(3*maxSeries))
		if i%100 == 0 {
			w.Time = time.Time{}
		}
		rates.Add(w)
	}
	inTargets := 0
	for _, target := range rates.Targets(model.Filter{}, ratesStart) {
		inTargets += target.Wasted
	}
	total := rates.Activity(model.Filter{}, ratesStart, 0, asSeen{}).Total
	if total.Wasted != writes || inTargets != writes || evictions == 0 {
		t.Errorf("%d in total and %d in targets after %d evictions, want %d", total.Wasted, inTargets, evictions, writes)
	}
}

func TestRatesTellAccountsApartAndRankRoutineUnknownsLast(t *testing.T) {
	rates := NewRates(false, func() {})
	add := func(count int, controller, user string) {
		for range count {
			rates.Add(&model.Write{Time: ratesStart, Class: model.Real, Controller: controller, User: user})
		}
	}
	add(9, model.Unknown, "")
	add(3, "manager", "system:serviceaccount:db:operator")
	add(2, "manager", "system:serviceaccount:mq:operator")
	for controller, want := range map[string]string{
		"":               "manager (sa:db/operator) 3; manager (sa:mq/operator) 2; _unknown 9; ",
		"sa:mq/operator": "manager (sa:mq/operator) 2; ",
	} {
		got := ""
		for _, c := range rates.Activity(model.Filter{Controller: controller}, ratesStart, 10, asSeen{}).Controllers {
			got += fmt.Sprintf("%s %d; ", c.Identity, c.Total.Writes())
		}
		if got != want {
			t.Errorf("under %q: got %q, want %q", controller, got, want)
		}
	}
}
