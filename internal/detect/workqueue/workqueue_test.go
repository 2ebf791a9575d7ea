package workqueue

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"churn-exporter/internal/model"
)

var epoch = time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)

const sceneLength = time.Minute

// scene is a simulated controller, whose queue is scraped at uneven times.
type scene struct {
	*Log
	random *rand.Rand
	// These are the moments at which each counter grew by one.
	adds, gadgetAdds, timers, retries []time.Duration
	// scrapedUntil is how far the scrapes have been simulated.
	scrapedUntil time.Duration
}

func every(period time.Duration, do func(at time.Duration)) {
	repeat(time.Second, sceneLength-time.Second, period, do)
}

func repeat(from, until, period time.Duration, do func(at time.Duration)) {
	for at := from; at < until; at += period {
		do(at)
	}
}

// atRandom calls do at the times of a Poisson process.
func (s *scene) atRandom(meanPause time.Duration, do func(at time.Duration)) {
	pause := func() time.Duration { return time.Duration(s.random.ExpFloat64() * float64(meanPause)) }
	for at := pause(); at < sceneLength; at += pause() {
		do(at)
	}
}

func object(name string) model.Object {
	return model.Object{Resource: "configmaps", Kind: "ConfigMap", Namespace: "shop", Name: name, UID: name}
}

func (s *scene) write(at time.Duration, writer, name string) {
	s.Delivered(model.Delivery{
		Time: epoch.Add(at), Type: model.DeliveredUpdate, Object: object(name), Writer: writer, Own: s.tapped && writer == "operator",
		Effect: model.Effect{Class: model.TimestampOnly, Cause: model.Timestamp, Paths: []string{"metadata.annotations.at"}},
	})
}

func (s *scene) add(at time.Duration, n int) {
	s.adds = append(s.adds, slices.Repeat([]time.Duration{at + time.Duration(s.random.Int64N(int64(20*time.Millisecond)))}, n)...)
}

func (s *scene) timer(at time.Duration, n int) {
	s.add(at, n)
	s.timers = append(s.timers, slices.Repeat([]time.Duration{at}, n)...)
}

func (s *scene) request(at time.Duration, outcome model.Outcome, name string) {
	s.Request(model.Request{Time: epoch.Add(at), Outcome: outcome, Object: object(name)})
}

func (s *scene) storm(period time.Duration) {
	every(period, func(at time.Duration) {
		s.write(at, "syncer", "settings")
		s.add(at, 40)
	})
}

func newScene(t *testing.T, tapped bool, seed uint64) *scene {
	return &scene{
		Log:          New(epoch, tapped, func() { t.Error("an event was shed") }),
		random:       rand.New(rand.NewPCG(seed, 0)),
		scrapedUntil: time.Millisecond,
	}
}

// metricsAt returns what a scrape would read.
func (s *scene) metricsAt(at time.Duration) map[string]queueMetrics {
	count := func(moments []time.Duration) float64 {
		n, _ := slices.BinarySearch(moments, at+1)
		return float64(n)
	}
	// The controller started long ago.
	const earlierAdds = 1000
	return map[string]queueMetrics{
		"widget": {counts: counts{adds: earlierAdds + count(s.adds), timers: count(s.timers), retries: count(s.retries)}},
		"gadget": {counts: counts{adds: earlierAdds + count(s.gadgetAdds)}},
	}
}

// analyzeAt scrapes at uneven times up to the given one, and then analyzes the log.
func (s *scene) analyzeAt(until time.Duration) *Analysis {
	for _, moments := range [][]time.Duration{s.adds, s.gadgetAdds, s.timers, s.retries} {
		slices.Sort(moments)
	}
	for s.scrapedUntil < until {
		start := s.scrapedUntil
		s.scrapedUntil += 40*time.Millisecond + time.Duration(s.random.Int64N(int64(320*time.Millisecond)))
		s.addInterval(epoch.Add(start), epoch.Add(s.scrapedUntil), s.metricsAt(start), s.metricsAt(s.scrapedUntil))
	}
	return s.Analyze(epoch.Add(until))
}

// play runs a scene under several seeds.
func play(t *testing.T, tapped bool, script func(*scene), check func(*Analysis) error) {
	t.Helper()
	for seed := range uint64(10) {
		s := newScene(t, tapped, seed)
		script(s)
		a := s.analyzeAt(sceneLength)
		if err := check(a); err != nil {
			t.Fatalf("seed %d, tapped %t: %v\n%s", seed, tapped, err, a.Queues[0].Summary)
		}
	}
}

// wantShares checks the queue's origins, by writer or else by name, and the number of storms.
func wantShares(want map[string]float64, storms int) func(*Analysis) error {
	return func(a *Analysis) error {
		got := map[string]float64{}
		for _, o := range a.Queues[0].Origins {
			if o.Wake != nil {
				got[o.Wake.Writer] += o.Share
			} else {
				got[string(o.Origin)] += o.Share
			}
		}
		for name, share := range want {
			if math.Abs(got[name]-share) > 0.1 {
				return fmt.Errorf("shares are %v, want %v", got, want)
			}
		}
		if len(a.Repetitions) != storms {
			return fmt.Errorf("%d storms, want %d", len(a.Repetitions), storms)
		}
		return nil
	}
}

func TestOrigins(t *testing.T) {
	for why, c := range map[string]struct {
		script func(*scene)
		want   map[string]float64
		storms int
	}{
		"a stamp wakes every object": {func(s *scene) { s.storm(8 * time.Second) }, map[string]float64{"syncer": 1}, 1},
		"a predicate stops the stamp, and a timer adds as much": {func(s *scene) {
			every(8*time.Second, func(at time.Duration) { s.write(at, "syncer", "settings") })
			every(7300*time.Millisecond, func(at time.Duration) { s.timer(at+3*time.Second, 40) })
		}, map[string]float64{"timer": 1}, 0},
		"a bystander writes more often": {func(s *scene) {
			s.storm(8 * time.Second)
			every(700*time.Millisecond, func(at time.Duration) { s.write(at, "bystander", "other") })
		}, map[string]float64{"syncer": 1}, 1},
		"a bystander falls in step with every fifth tick of a timer": {func(s *scene) {
			every(2*time.Second, func(at time.Duration) { s.write(at, "bystander", "other") })
			every(10*time.Second, func(at time.Duration) { s.timer(at, 40) })
		}, map[string]float64{"timer": 1}, 0},
		"a bystander writes just after each stamp, and in between": {func(s *scene) {
			s.storm(8 * time.Second)
			every(4*time.Second, func(at time.Duration) { s.write(at+time.Second, "bystander", "other") })
		}, map[string]float64{"syncer": 1}, 1},
		"one burst is no timer, though each pass asks for one": {func(s *scene) { s.timer(30*time.Second, 40) }, map[string]float64{"unknown": 1}, 0},
		"a stamp and a timer share the queue": {func(s *scene) {
			s.storm(8 * time.Second)
			every(200*time.Millisecond, func(at time.Duration) { s.timer(at, 1) })
		}, map[string]float64{"syncer": 0.52, "timer": 0.48}, 1},
		"the stamps are faster than the scrapes": {func(s *scene) { s.storm(250 * time.Millisecond) }, map[string]float64{"syncer": 1}, 1},
		"failed passes are retried": {func(s *scene) {
			every(time.Second, func(at time.Duration) {
				s.add(at, 3)
				s.retries = append(s.retries, at, at, at)
			})
		}, map[string]float64{"retries": 1}, 0},
		"nothing explains the adds": {func(s *scene) { every(time.Second, func(at time.Duration) { s.add(at, 3) }) }, map[string]float64{"unknown": 1}, 0},
		"a pass on a timer writes, and a predicate stops the event": {func(s *scene) {
			every(3*time.Second, func(at time.Duration) {
				s.timer(at, 1)
				s.write(at+25*time.Millisecond, "operator", "a")
			})
		}, map[string]float64{"timer": 1}, 0},
		"each stamp leads to a stored write, which is work": {func(s *scene) {
			s.storm(8 * time.Second)
			every(8*time.Second, func(at time.Duration) {
				s.request(at+700*time.Millisecond, model.Stored, "a")
				s.write(at+710*time.Millisecond, "operator", "a")
			})
		}, map[string]float64{"syncer": 1}, 0},
	} {
		t.Run(why, func(t *testing.T) {
			play(t, true, c.script, wantShares(c.want, c.storms))
			play(t, false, c.script, wantShares(c.want, c.storms))
		})
	}
}

func TestAQueueReadsAsASentence(t *testing.T) {
	const want = "queue `widget`: 320 adds a minute. 100% follow `syncer`'s writes to `metadata.annotations.at` of ConfigMap `shop/settings`, " +
		"40 each. None led to a stored write. Confidence: high."
	play(t, true, func(s *scene) { s.storm(8 * time.Second) }, func(a *Analysis) error {
		// The last scrape falls a little past the minute.
		if got := strings.NewReplacer("318", "320", "319", "320").Replace(a.Queues[0].Summary); got != want {
			return fmt.Errorf("want %s", want)
		}
		var counted float64
		for _, half := range []time.Time{epoch, epoch.Add(sceneLength / 2)} {
			for _, adds := range a.AddsBetween(half, half.Add(sceneLength/2)) {
				counted += adds.Count
			}
		}
		if math.Abs(counted-320) > 0.1 {
			return fmt.Errorf("the counters got %g adds, want 320", counted)
		}
		return nil
	})
}

func TestRequestsShowAStormWithoutMetrics(t *testing.T) {
	for lag, storms := range map[time.Duration]int{10 * time.Millisecond: 1, -time.Second: 0} {
		play(t, true, func(s *scene) {
			every(8*time.Second, func(at time.Duration) {
				s.write(at, "syncer", "settings")
				// With the negative lag, the controller is as busy before each stamp as after it.
				for i := range 40 {
					s.request(at+lag+time.Duration(i)*50*time.Millisecond, model.Dropped, fmt.Sprint(i))
				}
			})
		}, wantShares(nil, storms))
	}
}

func TestTheLogIsBounded(t *testing.T) {
	shed := 0
	s := &scene{Log: New(epoch, true, func() { shed++ })}
	for i := range 2 * maxEvents {
		s.write(time.Duration(i)*time.Millisecond, fmt.Sprint(i%(maxStreams+1)), "a")
		s.request(time.Duration(i)*time.Millisecond, model.Read, "a")
	}
	if len(s.events) > maxEvents || len(s.requests) > maxRequests || len(s.streams) > maxStreams || shed == 0 {
		t.Errorf("%d events, %d requests, %d streams, %d shed", len(s.events), len(s.requests), len(s.streams), shed)
	}
	if a := s.Analyze(epoch.Add(time.Hour)); len(a.Items)+len(s.streams) > 0 {
		t.Errorf("an hour later, %d items and %d streams are left", len(a.Items), len(s.streams))
	}
}

func TestParseQueues(t *testing.T) {
	const queue = `# TYPE workqueue_adds_total counter
workqueue_adds_total{controller="a",name="a"} 7
workqueue_depth{name="a",priority="0"} 1
workqueue_depth{name="a",priority="-100"} 2
workqueue_retries_total{name="a"} 5
workqueue_adds_total{name="broken"} NaN
`
	const results = `controller_runtime_reconcile_total{controller="a",result="error"} 1
controller_runtime_reconcile_total{controller="a",result="requeue_after"} 4
controller_runtime_reconcile_total{controller="a",result="success"} 9
`
	for text, want := range map[string]counts{
		queue:           {adds: 7, depth: 3, retries: 5},
		queue + results: {adds: 7, depth: 3, retries: 1, timers: 4},
	} {
		got, err := parseQueues(strings.NewReader(text))
		if err != nil || len(got) != 1 || got["a"].counts != want {
			t.Errorf("got %v, %v; want %v from:\n%s", got, err, want, text)
		}
	}
}

func TestStatus(t *testing.T) {
	const failure = `controller_runtime_reconcile_total{controller="a",result="error"} 3` + "\n"
	for _, c := range []struct {
		why, metric       string
		isBusy, isFailing bool
	}{
		{"an empty queue is idle", `workqueue_depth{name="a"} 0`, false, false},
		{"an item is waiting", `workqueue_depth{name="a"} 1`, true, false},
		{"client-go has an item in progress", `workqueue_unfinished_work_seconds{name="a"} 0.5`, true, false},
		{"controller-runtime has a worker running", `controller_runtime_active_workers{controller="a"} 1`, true, false},
		{"every reconcile failed", failure + `controller_runtime_reconcile_total{controller="a",result="success"} 0`, false, true},
		{"a retry succeeded", failure + `controller_runtime_reconcile_total{controller="a",result="requeue_after"} 1`, false, false},
	} {
		queues, err := parseQueues(strings.NewReader(`workqueue_adds_total{name="a"} 4` + "\n" + c.metric))
		if err != nil {
			t.Fatal(err)
		}
		got := statusOf(queues, epoch)
		if slices.Contains(got.Busy, "a") != c.isBusy || slices.Contains(got.Failing, "a") != c.isFailing {
			t.Errorf("%s: got %+v", c.why, got)
		}
	}
}
