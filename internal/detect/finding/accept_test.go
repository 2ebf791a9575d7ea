package finding_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"churn-exporter/internal/detect/advice"
	"churn-exporter/internal/model"
)

func (s *scene) configure(t *testing.T, yaml string) {
	t.Helper()
	s.Configure(load(t, yaml))
}

func TestTheOfferedEntryAcceptsItsLoopAtOnceAndUntilItLapses(t *testing.T) {
	for why, pass := range map[string]func(s *scene, i int){
		"a stamp": func(s *scene, _ int) { s.stamp("a", "x"); s.wait(second) },
		"a no-op": func(s *scene, _ int) { s.drop("a", "x"); s.wait(minute) },
		"a slow fight": func(s *scene, i int) {
			s.write("abc"[i%3:][:1], "x", `{"metadata":{"labels":{"a.io/b":"v%d"}}}`, i%3)
			s.wait(5 * minute)
		},
		"a pile":    func(s *scene, i int) { s.create("a", fmt.Sprint(i), "1"); s.wait(3 * second) },
		"a deleter": func(s *scene, _ int) { s.live("a", "b", "x", `{}`, nil); s.wait(30 * second) },
		"a storm on a timer": func(s *scene, _ int) {
			s.repeat(120, second/6, func(i int) { s.stamp("a", fmt.Sprint(i)) })
		},
	} {
		t.Run(why, func(t *testing.T) {
			s := newScene(t)
			passes := 0
			goOn := func(n int) {
				for range n {
					pass(s, passes)
					passes++
				}
			}
			goOn(30)
			open := s.Findings(model.Filter{})
			if len(open) != 1 {
				t.Fatalf("raised %q", s.raised())
			}
			entry := strings.Replace(advice.Entry(&open[0], s.now), `reason: ""`, "reason: reported", 1)
			s.configure(t, entry)
			for _, when := range []string{"at once", "later"} {
				accepted := s.Accepted(model.Filter{})
				if len(s.Findings(model.Filter{})) > 0 || len(accepted) != 1 || accepted[0].ID != open[0].ID || accepted[0].Accepted.Reason != "reported" {
					t.Fatalf("%s after\n%s\nraised %q, accepted %+v", when, entry, s.raised(), accepted)
				}
				goOn(30)
			}
			if why := s.Hotspots(model.Filter{Controller: "a"})[0].NotRaised; !strings.HasSuffix(why, "reported") {
				t.Errorf("the hotspot says %q", why)
			}

			before, _, _ := strings.Cut(entry, "until:")
			s.configure(t, before+"until: "+s.now.Add(second).Format(time.RFC3339Nano))
			if len(s.Findings(model.Filter{})) > 0 {
				t.Error("it is raised before the entry lapses")
			}
			s.wait(2 * second)
			if again := s.Findings(model.Filter{}); len(again) != 1 || again[0].ID != open[0].ID || len(s.Accepted(model.Filter{})) > 0 {
				t.Errorf("once the entry has lapsed: %+v", again)
			}
		})
	}
}

func TestAnEntryForOneObjectLeavesTheOthersRaised(t *testing.T) {
	s := newSceneWith(t, "", false)
	stamps := func() { s.repeat(240, second/4, func(i int) { s.stamp("a", fmt.Sprint(i%4)) }) }
	stamps()
	s.configure(t, `expected: [{resource: things, name: "0", maxPerMinute: 100}]`)
	if open := s.Findings(model.Filter{}); len(open) != 1 || open[0].Objects != 3 {
		t.Errorf("at once: %+v", open)
	}
	stamps()
	accepted := s.Accepted(model.Filter{})
	shares := s.ExpectedShares()
	if len(accepted) != 1 || accepted[0].Objects != 1 || len(shares) != 1 || shares[0].Class != model.TimestampOnly || !near(shares[0].Share, 0.25) {
		t.Errorf("accepted %+v, shares %+v", accepted, shares)
	}
}

func TestAnEntryCoversWritesThatMakeNoFinding(t *testing.T) {
	s := newSceneWith(t, "expected: [{resource: things, controller: a, maxPerMinute: 5}]", false)
	s.repeat(300, second/2, func(i int) { s.drop("ab"[i%2:][:1], fmt.Sprint(i)) })
	if shares := s.ExpectedShares(); len(shares) != 1 || shares[0].Controller != "a" || shares[0].Share != 1 {
		t.Errorf("got %+v", shares)
	}
}

func TestALoopPastItsEntrysRateIsNotAlsoListedAsAccepted(t *testing.T) {
	s := newSceneWith(t, "expected: [{resource: things, maxPerMinute: 40}]", true)
	s.repeat(100, second, func(int) { s.stamp("a", "x") })
	if s.raised() != "timestamp-loop by a" || len(s.Accepted(model.Filter{})) > 0 {
		t.Errorf("raised %q, accepted %d", s.raised(), len(s.Accepted(model.Filter{})))
	}
}

func TestNewThresholdsApplyToLoopsThatAreUnderWay(t *testing.T) {
	s := newScene(t)
	s.repeat(10, minute, func(int) { s.stamp("a", "x") })
	s.configure(t, "thresholds: {timestamp-loop: {count: 3, within: 10m}}")
	s.repeat(3, minute, func(int) { s.stamp("a", "x") })
	if s.raised() != "timestamp-loop by a" {
		t.Errorf("raised %q", s.raised())
	}
}

func TestWhatAFindingCosts(t *testing.T) {
	s := newScene(t)
	s.repeat(60, 2*second, func(i int) {
		s.template("a", "app", fmt.Sprint("sum", i+10))
		body := strings.TrimSuffix(s.objects["x"], "}")
		s.write(kcm, "x", `%s,"status":{"n":%d}}`, body, i+10)
		s.objects["x"] = body + "}"
		s.write("b", fmt.Sprint(i), `{"spec":{}}`)
		s.write("b", fmt.Sprint(i), `{"spec":{"v":1}}`)
	})
	own := float64(len(s.objects["x"]))
	const perHour = 1800
	got := s.Raised()[0].Cost
	if !near(got.FollowOnPerWrite, 1) {
		t.Errorf("each write sets off one other, not %v", got.FollowOnPerWrite)
	}
	if !near(got.RolloutsPerHour, perHour) || !near(got.FollowOnPerHour, perHour) || !near(got.Share, 0.5) || !near(got.BytesPerHour, perHour*(2*own+18)) {
		t.Errorf("got %+v", got)
	}
}

func TestAHotspotSaysThatItsLoopIsAccepted(t *testing.T) {
	for _, limit := range []int{10, 100} {
		s := newScene(t)
		s.configure(t, fmt.Sprintf(`expected: [{resource: "*", maxPerMinute: %d, reason: known}]`, limit))
		s.repeat(60, second, func(int) { s.stamp("a", "x") })
		h := s.Hotspots(model.Filter{})[0]
		if want := limit > 60; h.Accepted != want || strings.Contains(h.NotRaised, "Reason: known") != want {
			t.Errorf("with a limit of %d a minute, accepted is %t: %q", limit, h.Accepted, h.NotRaised)
		}
	}
}
