package cause_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"churn-exporter/internal/detect/cause"
	"churn-exporter/internal/model"
)

const minRun = 20 * time.Second

var start = time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

// A timer that passed for anything else, even for a moment, would be judged at a fifth of its threshold.
func TestATimerIsKnownByItsThirdPassWhateverItsPassesAre(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 9))
	for range 300 {
		period, writes := 12+random.Float64()*random.Float64()*600, 1+random.IntN(6)
		work := random.Float64() * min(8, 0.3*period)
		var s cause.Series[int]
		at := 0.0
		for pass := range 12 {
			offsets := make([]float64, writes)
			for i := range offsets[1:] {
				offsets[i+1] = random.Float64() * work
			}
			slices.Sort(offsets)
			for _, offset := range offsets {
				s.Add(start.Add(seconds(at+offset)), false, 0, cause.MinMarks)
				r := s.Rhythm(minRun)
				isRight := r.Drive == model.Timer && math.Abs(r.PerSecond*period/float64(writes)-1) <= 0.2
				if !isRight && (r.Settled || pass >= 2) {
					t.Fatalf("%d writes in %.1f s, every %.1f s, in pass %d: %+v", writes, work, period, pass+1, r)
				}
			}
			at += period * (0.95 + 0.1*random.Float64())
		}
	}
}

func TestWritesWithNoRestAreNoTimer(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 9))
	for range 300 {
		longest := 0.1 + random.Float64()*6
		var s cause.Series[int]
		for at := 0.0; at < 60; at += random.Float64() * longest {
			s.Add(start.Add(seconds(at)), false, 0, cause.MinMarks)
		}
		if r := s.Rhythm(minRun); r.Drive != model.Self {
			t.Fatalf("pauses of up to %.1f s: %+v", longest, r)
		}
	}
}

// A steady period is what raises five restarts in two hours, so people's edits must seldom make one.
func TestChanceSeldomMakesASteadyPeriod(t *testing.T) {
	const days = 1000
	random, steady := rand.New(rand.NewPCG(3, 9)), 0
	for range days {
		var s cause.Series[int]
		isSteady := false
		for at, edit := 0.0, 0; edit < 8; at, edit = at+random.ExpFloat64()*900, edit+1 {
			s.Add(start.Add(seconds(at)), false, 0, cause.MinMarks)
			isSteady = isSteady || s.Rhythm(minRun).Steady
		}
		if isSteady {
			steady++
		}
	}
	if steady > days/40 {
		t.Errorf("%d of %d runs of eight edits at random times were steady", steady, days)
	}
}
