package finding_test

import (
	"fmt"
	"strings"
	"testing"

	"churn-exporter/internal/model"
)

func TestWhatIsNotProvedIsAHint(t *testing.T) {
	counts := func(status string) func(*scene) {
		return func(s *scene) { s.repeat(30, 5*second, func(i int) { s.write("a", "x", status, i, i%2) }) }
	}
	for _, c := range []struct {
		why    string
		want   model.Pattern
		advice string
		play   func(*scene)
	}{
		{"a counter", model.VolatileValue, "status.passes", counts(`{"status":{"passes":%[1]d}}`)},
		{"a count toward a total", "", "", counts(`{"status":{"done":%[1]d,"total":90}}`)},
		{"a phase that flips beside a counter", model.FlipFlop, "status.phase", counts(`{"status":{"passes":%d,"phase":"p%d"}}`)},
		{"a poll", "", "", func(s *scene) { s.repeat(30, minute, func(int) { s.stamp("a", "x") }) }},
		{"a pile of different objects", model.RecreateLoop, "existing object", func(s *scene) {
			s.repeat(200, second, func(i int) { s.member("a", fmt.Sprint("request-", i), `{"spec":{"key":"k%d"}}`, i) })
		}},
		{"revisions at a steady period", model.RecreateLoop, "revision", func(s *scene) {
			s.repeat(10, 3*minute, func(i int) { s.create("a", fmt.Sprint("app.v", i), fmt.Sprint(i)) })
		}},
		{"a flood of access reviews", model.ReadLoop, "Keep each answer", func(s *scene) {
			s.repeat(200, second/2, func(int) { s.query("a", "create", "", 0) })
		}},
	} {
		s := newScene(t)
		c.play(s)
		// A busier writer, which a hint is listed before.
		s.repeat(1000, 0, func(i int) { s.stamp("busy", fmt.Sprint(i)) })
		first := s.Hotspots(model.Filter{})[0]
		if first.LooksLike != c.want || !strings.Contains(strings.Join(first.Advice.Steps, " "), c.advice) || s.raised() != "" {
			t.Errorf("%s: raised %q, and first comes %+v", c.why, s.raised(), first)
		}
	}
}

func TestAHotspotNamesThePlace(t *testing.T) {
	s := newScene(t)
	s.repeat(200, second, func(i int) {
		s.write("kubelet", fmt.Sprint("flapping-", i%2), `{%s,"status":{"ready":%t}}`, owned, i%4 < 2)
		s.write("kubelet", fmt.Sprintf("team-%d/x", i), `{"status":{"phase":"Running"}}`)
	})
	got := s.Hotspots(model.Filter{})[0]
	if got.Namespace != "shop" || got.Owner == nil || got.Owner.Name != "o" {
		t.Errorf("got %+v", got)
	}
}

func TestOneBugOnSeveralKindsIsOneFinding(t *testing.T) {
	for period, want := range map[int]int{1: 1, 5: 2} {
		s := newScene(t)
		s.repeat(200, second, func(i int) {
			s.resource = "things.example.com"
			s.stamp("a", "x")
			if i%period == 0 {
				s.resource = "configmaps"
				s.write("a", "y", `{"data":{"v":"v%d"}}`, i/period%2)
			}
		})
		found := s.Raised()
		if len(found) != want || want == 1 && (len(found[0].AlsoOn) != 1 || len(found[0].Paths) != 2) {
			t.Errorf("a second kind in one pass of %d: %+v", period, found)
		}
	}
}

func TestAdviceComesFromWhatTheObjectsShow(t *testing.T) {
	recreate := func(s *scene, json string) {
		s.repeat(8, 30*second, func(int) { s.live("a", model.Unknown, "x", json, nil) })
	}
	listOwner := func(s *scene, namespace, json string) {
		s.sink.Listed(model.Event{Object: model.Object{Group: "example.com", Namespace: namespace, UID: "o"}, JSON: json})
	}
	for want, play := range map[string]func(*scene){
		"Owner other/o, is in another namespace": func(s *scene) {
			listOwner(s, "other", `{}`)
			recreate(s, "{"+owned+"}")
		},
		"has a deletionTimestamp": func(s *scene) {
			listOwner(s, "shop", `{"metadata":{"deletionTimestamp":"2026-03-01T09:00:00Z"}}`)
			recreate(s, "{"+owned+"}")
		},
		"ttlSecondsAfterFinished": func(s *scene) { recreate(s, `{"spec":{"ttlSecondsAfterFinished":10}}`) },
		"with the reason SysctlForbidden": func(s *scene) {
			s.repeat(20, 5*second, func(i int) {
				s.member("a", fmt.Sprint("web-", i), `{%s,"spec":{}}`, owned)
				s.report("kubelet", fmt.Sprint("web-", i), `{"phase":"Failed","reason":"SysctlForbidden"}`)
			})
		},
		"names itself as the source": func(s *scene) {
			s.repeat(200, second/4, func(i int) {
				s.write("a", "x", `{"metadata":{"resourceVersion":"%d","annotations":{"from":"shop/x","version":"%d"}}}`, i+1, i)
			})
		},
		"Secrets were not watched": func(s *scene) {
			s.repeat(8, 10*minute, func(i int) { s.template("a", "app", fmt.Sprint("sum", i)) })
		},
		"FieldValueForbidden, in spec": func(s *scene) {
			s.repeat(20, 3*second, func(int) {
				s.sink.Refused(model.Refusal{Event: s.event("a", "x", ""), Status: "422 Invalid", Cause: "FieldValueForbidden", Field: "spec"})
			})
		},
	} {
		s := newScene(t)
		play(s)
		found := s.Raised()
		if len(found) != 1 {
			t.Errorf("%s: raised %q", want, s.raised())
			continue
		}
		steps := strings.Join(found[0].Advice.Steps, " ")
		if !strings.Contains(steps, want) || strings.Contains(steps, "Update the object in place") {
			t.Errorf("want %q, and no general advice, in: %s", want, steps)
		}
	}
}

func TestInputWithoutAClockIsJudgedByCounts(t *testing.T) {
	for writes, want := range map[int]string{10: "", 90: "flip-flop by a"} {
		s := newScene(t)
		for i := range writes {
			e := s.event("a", "x", fmt.Sprintf(`{"spec":{"v":"v%d"}}`, i%2))
			e.Untimed = true
			s.sink.Updated(model.Update{Event: e, OldJSON: fmt.Sprintf(`{"spec":{"v":"v%d"}}`, 1-i%2)})
		}
		if got := s.raised(); got != want {
			t.Errorf("%d flips: raised %q", writes, got)
		}
	}
}
