package workqueue

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"churn-exporter/internal/model"
)

// onlyStorm returns the zero value if there is none.
func onlyStorm(a *Analysis) model.Storm {
	for _, r := range a.Repetitions {
		if r.Storm != nil {
			return *r.Storm
		}
	}
	return model.Storm{}
}

func wantWakes(perMinute float64) func(*Analysis) error {
	return func(a *Analysis) error {
		if got := onlyStorm(a); math.Abs(got.WakesPerMinute-perMinute) > perMinute/10 {
			return fmt.Errorf("got %+v, want %g wakes a minute", got, perMinute)
		}
		return nil
	}
}

func TestAStormCountsOnlyTheQueueThatItNames(t *testing.T) {
	play(t, true, func(s *scene) {
		s.storm(8 * time.Second)
		every(8*time.Second, func(at time.Duration) { s.gadgetAdds = append(s.gadgetAdds, slices.Repeat([]time.Duration{at}, 28)...) })
	}, func(a *Analysis) error {
		if queue := onlyStorm(a).Queue; queue != "widget" {
			return fmt.Errorf("the storm names queue %q", queue)
		}
		return wantWakes(300)(a)
	})
}

func TestAnEventIsNoWork(t *testing.T) {
	for resource, want := range map[string]float64{"events": 300, "configmaps": 0} {
		play(t, true, func(s *scene) {
			s.storm(8 * time.Second)
			every(8*time.Second, func(at time.Duration) {
				s.Request(model.Request{Time: epoch.Add(at + 10*time.Millisecond), Verb: "patch", Outcome: model.Stored, Object: model.Object{Resource: resource}})
			})
		}, wantWakes(want))
	}
}

func TestRandomAddsAreNotBlamedOnAWriter(t *testing.T) {
	for _, writePeriod := range []time.Duration{100 * time.Millisecond, 300 * time.Millisecond, time.Second, 4 * time.Second} {
		for _, addPause := range []time.Duration{25 * time.Millisecond, 200 * time.Millisecond, 500 * time.Millisecond} {
			for _, batch := range []int{1, 10} {
				t.Run(fmt.Sprintf("a write every %s, %d adds every %s", writePeriod, batch, addPause), func(t *testing.T) {
					script := func(s *scene) {
						every(writePeriod, func(at time.Duration) { s.write(at, "bystander", "other") })
						s.atRandom(addPause, func(at time.Duration) { s.add(at, batch) })
					}
					play(t, true, script, wantShares(map[string]float64{"unknown": 1}, 0))
				})
			}
		}
	}
}

func TestAWriterThatCausesTheAddsIsBlamed(t *testing.T) {
	for _, period := range []time.Duration{70 * time.Millisecond, 100 * time.Millisecond, 300 * time.Millisecond, time.Second, 4 * time.Second} {
		for _, fanOut := range []int{1, 10, 40} {
			t.Run(fmt.Sprintf("a write every %s causes %d adds", period, fanOut), func(t *testing.T) {
				for _, isRandom := range []bool{false, true} {
					play(t, true, func(s *scene) {
						wake := func(at time.Duration) {
							s.write(at, "syncer", "settings")
							s.add(at, fanOut)
						}
						if isRandom {
							s.atRandom(period, wake)
						} else {
							repeat(0, sceneLength, period, wake)
						}
					}, func(a *Analysis) error {
						if writer := onlyStorm(a).Writer; writer != "syncer" {
							return fmt.Errorf("the storm's writer is %q", writer)
						}
						return nil
					})
				}
			})
		}
	}
}

// Each case has four minutes of storm, and then half a minute in which something has changed.
func TestAStormEndsSoonAfterItsCause(t *testing.T) {
	const (
		changeAt = 4 * time.Minute
		end      = changeAt + 31*time.Second
		period   = 8 * time.Second
	)
	addToQueue := func(s *scene, at time.Duration) { s.add(at, 40) }
	sendRequests := func(s *scene, at time.Duration) {
		for i := range 40 {
			s.request(at+time.Duration(i+1)*time.Millisecond, model.Dropped, fmt.Sprint(i))
		}
	}
	for _, c := range []struct {
		why                     string
		writesUntil, wakesUntil time.Duration
		want                    float64
	}{
		{"nothing changes", end, end, 300},
		{"a predicate stops the wakes", end, changeAt, 0},
		{"the writer stops", changeAt, changeAt, 0},
	} {
		for _, wake := range []func(*scene, time.Duration){addToQueue, sendRequests} {
			s := newScene(t, true, 1)
			repeat(time.Second, c.writesUntil, period, func(at time.Duration) { s.write(at, "syncer", "settings") })
			repeat(time.Second, c.wakesUntil, period, func(at time.Duration) { wake(s, at) })
			if err := wantWakes(c.want)(s.analyzeAt(end)); err != nil {
				t.Errorf("%s: %v", c.why, err)
			}
		}
	}
}

func TestAStormOutlastsUnreadableMetrics(t *testing.T) {
	for _, tapped := range []bool{true, false} {
		s := newScene(t, tapped, 1)
		s.storm(8 * time.Second)
		s.analyzeAt(sceneLength)

		// No scrape succeeds from here on, for longer than the window.
		const outageEnd = 3 * window
		repeat(sceneLength+5*time.Second, outageEnd, 8*time.Second, func(at time.Duration) {
			s.write(at, "syncer", "settings")
			if err := wantWakes(300)(s.Analyze(epoch.Add(at))); err != nil {
				t.Fatalf("tapped %t, at %s: %v", tapped, at, err)
			}
		})
		if !onlyStorm(s.Analyze(epoch.Add(outageEnd))).MetricsUnreadable {
			t.Error("old figures are passed off as new")
		}
		if err := wantWakes(0)(s.Analyze(epoch.Add(outageEnd + time.Minute))); err != nil {
			t.Errorf("tapped %t, after the writes have stopped: %v", tapped, err)
		}
	}
}
