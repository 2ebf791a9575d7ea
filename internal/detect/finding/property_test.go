package finding_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"churn-exporter/internal/model"
)

// loops are warnings whose proof is not a steady period. Each function plays one pass.
var loops = []struct {
	name   string
	period time.Duration
	pass   func(s *scene, i int)
}{
	{"dropped writes", 3 * second, func(s *scene, _ int) { s.drop("a", "x") }},
	{"restamps", 4 * second, func(s *scene, _ int) { s.stamp("a", "x") }},
	{"a status that flips", 4 * second, func(s *scene, i int) { s.write("a", "x", `{"status":{"phase":"p%d"}}`, i%2) }},
	{"a slow fight", 5 * minute, func(s *scene, i int) { s.write("ab"[i%2:][:1], "x", `{"spec":{"v":"v%d"}}`, i%2) }},
	{"a name made again", 2 * minute, func(s *scene, _ int) { s.live("a", "a", "x", `{}`, nil) }},
	{"refusals", 4 * second, func(s *scene, _ int) { s.refuse("a", "x", "403 Forbidden") }},
	{"growth", minute, func(s *scene, i int) { s.write("a", "x", `{"status":{"l":[%s0]}}`, strings.Repeat("0,", i)) }},
	{"an order that restarts Pods", 10 * minute, func(s *scene, i int) {
		env := []string{`{"name":"A"},{"name":"B"}`, `{"name":"B"},{"name":"A"}`}[i%2]
		s.write("a", "x", `{"spec":{"template":{"spec":{"containers":[{"name":"c","env":[%s]}]}}}}`, env)
	}},
}

func TestJitterOfHalfThePeriodLowersNoWarningAndClearsNone(t *testing.T) {
	for _, loop := range loops {
		for seed := range uint64(10) {
			random := rand.New(rand.NewPCG(seed, 1))
			s := newScene(t)
			for i := range 100 {
				loop.pass(s, i)
				s.wait(loop.period/2 + time.Duration(random.Int64N(int64(loop.period))))
			}
			found := s.Findings(model.Filter{})
			if len(found) != 1 || found[0].Severity != model.Warning || slices.Contains(s.log, "cleared") {
				t.Errorf("%s, seed %d: raised %q, log %v", loop.name, seed, s.raised(), s.log)
			}
		}
	}
}

func TestOnePauseDoesNotLowerAWarning(t *testing.T) {
	s := newScene(t)
	s.repeat(30, 2*second, func(int) { s.drop("a", "x") })
	s.repeat(10, 14*second, func(int) { s.drop("a", "x") })
	if found := s.Findings(model.Filter{}); len(found) != 1 || found[0].Severity != model.Warning {
		t.Errorf("got %+v", found)
	}
}

func TestWritersThatTouchOnlyTheirOwnItemsNeverFight(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 2))
		// An item of a keyed list, an item without a key, and a key of a map.
		shapes := [][2]string{{`{"spec":{"l":[%s]}}`, `{"name":"%s"}`}, {`{"metadata":{"finalizers":[%s]}}`, `"%s"`}, {`{"data":{%s}}`, `"%s":"v"`}}
		shape := shapes[seed%3]
		play := func(removesOthers bool) string {
			s := newScene(t)
			var items []string
			for i := range 300 {
				writer := random.IntN(2 + int(seed%2))
				owner := writer
				item := fmt.Sprintf(shape[1], fmt.Sprintf("w%d-%d", owner, random.IntN(4)))
				if removesOthers {
					writer = i % 2
					item = fmt.Sprintf(shape[1], "w0-0")
				}
				if at := slices.Index(items, item); at >= 0 {
					items = slices.Delete(items, at, at+1)
				} else {
					items = append(items, item)
				}
				s.write(fmt.Sprint("writer", writer), "x", shape[0], strings.Join(items, ","))
				s.wait(time.Duration(1+random.IntN(30)) * second)
			}
			return s.raised()
		}
		if got := play(false); strings.Contains(got, "fight") {
			t.Errorf("seed %d: raised %q", seed, got)
		}
		if got := play(true); !strings.Contains(got, "fight") {
			t.Errorf("seed %d: one removes the other's item, and raised %q", seed, got)
		}
	}
}

func TestASlowLoopIsFoundBesideManyHealthyPods(t *testing.T) {
	s := newScene(t)
	s.resource = "pods"
	const job = `{"metadata":{"generateName":"job-","ownerReferences":[{"controller":true,"apiVersion":"batch/v1","kind":"Job","uid":"j%d"}]},"spec":{}}`
	for pass := range 7 {
		s.live(kcm, model.Unknown, fmt.Sprint("web-", pass), "{"+owned+"}", func(string) {
			// More than there is room for come and go between any two replacements.
			s.repeat(17000, 50*time.Millisecond, func(i int) {
				s.sink.Created(s.event(kcm, fmt.Sprint("job-", pass, i), fmt.Sprintf(job, i)))
			})
		})
	}
	if got := s.raised(); got != "recreate-loop by _unknown+"+kcm {
		t.Errorf("raised %q", got)
	}
}
