package finding_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"churn-exporter/internal/model"
)

func TestOneBugIsOneFindingWithItsParties(t *testing.T) {
	for _, c := range []struct {
		why, want string
		play      func(s *scene)
	}{
		{"a cycle of three values", "flip-flop by a", func(s *scene) {
			s.repeat(30, 2*second, func(i int) { s.write("a", "x", `{"status":{"phase":"p%d"}}`, i%3) })
		}},
		{"the same step again and again", "flip-flop by a", func(s *scene) {
			s.repeat(30, 4*second, func(i int) { s.write("a", "x", `{"status":{"ready":%d,"total":3}}`, i%2*3) })
		}},
		{"a flip and a stamp in the same writes", "flip-flop by a", func(s *scene) {
			s.repeat(30, 2*second, func(i int) { s.write("a", "x", `{"status":{"phase":"p%d","at":%q}}`, i%2, s.now.Format(time.RFC3339)) })
		}},
		{"a reorder that moves a hash", "reorder-loop by a", func(s *scene) {
			lists := []string{`{"name":"A"},{"name":"B"}`, `{"name":"B"},{"name":"A"}`}
			s.repeat(30, 2*second, func(i int) {
				s.write("a", "x", `{"metadata":{"annotations":{"hash":"h%d"}},"spec":{"env":[%s]}}`, i%2, lists[i%2])
			})
		}},
		{"an acknowledgement that chases itself", "volatile-value by a", func(s *scene) {
			s.repeat(30, second, func(i int) {
				s.write("a", "x", `{"metadata":{"generation":%d},"status":{"observedGeneration":%d}}`, i+1, i)
			})
		}},
		{"a status that answers an annotation in two steps", "timestamp-loop by a", func(s *scene) {
			s.repeat(30, 2*second, func(int) {
				stamp := s.now.Format(time.RFC3339)
				for _, step := range [][2]string{{"a", "Ready"}, {"b", "Working"}, {"b", "Ready"}} {
					s.write(step[0], "x", `{"metadata":{"annotations":{"at":%q}},"status":{"phase":%q}}`, stamp, step[1])
					s.wait(second / 2)
				}
			})
		}},
		{"two writes of one pass", "timestamp-loop by a", func(s *scene) {
			const both = `{"metadata":{"annotations":{"at":%q}},"status":{"at":%q}}`
			s.repeat(30, 2*second, func(int) {
				now := s.now.Format(time.RFC3339)
				s.write("a", "x", both, now, s.now.Add(-2*second).Format(time.RFC3339))
				s.write("a", "x", both, now, now)
			})
		}},
		{"a fight over a key that differs on each object", "fight by a+b", func(s *scene) {
			s.repeat(80, second, func(i int) { s.write("ab"[i/4%2:][:1], fmt.Sprint(i%4), `{"data":{"key%d":"v%d"}}`, i%4, i/4%2) })
		}},
		{"three parties", "fight by a+b+c", func(s *scene) {
			s.repeat(30, 2*second, func(i int) { s.write("abc"[i%3:][:1], "x", `{"spec":{"v":"v%d"}}`, i%3) })
		}},
		{"five slow parties", "fight by a+b+c+d+e", func(s *scene) {
			s.repeat(12, 4*minute, func(i int) { s.write("abcde"[i%5:][:1], "x", `{"spec":{"v":"v%d"}}`, i%5) })
		}},
		{"a fight in which one party writes twice", "fight by a+b", func(s *scene) {
			s.repeat(90, second, func(i int) { s.write("abb"[i%3:][:1], "x", `{"spec":{"v":"v%d"}}`, i%3) })
		}},
		{"a fight in which a write now and then leaves no trace", "fight by a+b", func(s *scene) {
			s.repeat(90, 2*second, func(i int) { s.write(pick(i%9 == 8, "ab"[i%2:][:1], model.Unknown), "x", `{"spec":{"v":"v%d"}}`, i%2) })
		}},
		{"a passer-by in a flip-flop", "flip-flop by a", func(s *scene) {
			s.repeat(60, 2*second, func(i int) { s.write(pick(i == 30, "a", "b"), "x", `{"spec":{"v":"v%d"}}`, i%2) })
		}},
		{"two operators that each fight a third over one field", "fight by a+c, fight by b+c", func(s *scene) {
			s.repeat(40, 2*second, func(i int) { s.write("acbc"[i%4:][:1], fmt.Sprint(i%4/2), `{"spec":{"v":"v%d"}}`, i%2) })
		}},
		{"a status field whose remover a watch cannot name", "flip-flop by _unknown+a", func(s *scene) {
			s.repeat(20, 4*second, func(int) {
				s.write("a", "x", `{"status":{"address":"x"}}`)
				s.wait(second)
				s.write(model.Unknown, "x", `{"status":{}}`)
			})
		}},
		{"the same in a longer cycle", "flip-flop by _unknown+a", func(s *scene) {
			s.repeat(40, 2*second, func(i int) {
				if i%4 == 3 {
					s.write(model.Unknown, "x", `{"status":{}}`)
				} else {
					s.write("a", "x", `{"status":{"phase":"p%d"}}`, i%4)
				}
			})
		}},
		{"two who each insist on an order", "fight by a+b", func(s *scene) {
			s.repeat(20, 30*second, func(int) {
				s.write("a", "x", `{"spec":{"hosts":[1,2]}}`)
				s.wait(second)
				s.write("b", "x", `{"spec":{"hosts":[2,1]}}`)
			})
		}},
		{"fields that reach their threshold in different writes", "reorder-loop by a (info)", func(s *scene) {
			s.write("a", "x", `{"spec":{"a":[1,2],"b":[2,1]}}`)
			s.repeat(10, 30*second, func(i int) { s.write("a", "x", `{"spec":{"a":%s,"b":%[1]s}}`, []string{"[1,2]", "[2,1]"}[i%2]) })
		}},
		{"no-ops that become a warning, on objects that start apart", "no-op-loop by a", func(s *scene) {
			s.repeat(200, second, func(i int) { s.drop("a", fmt.Sprint(i%min(5, 1+i/10))) })
		}},
		{"what others do to each new bearer of a name", "recreate-loop by a", func(s *scene) {
			s.repeat(30, second, func(int) {
				s.live("a", model.Unknown, "x", `{}`, func(uid string) {
					s.write("b", "x", `{"metadata":{"annotations":{"ip":"1"}}}`)
					s.wait(4 * second)
					s.live("c", model.Unknown, "child", `{"metadata":{"ownerReferences":[{"controller":true,"uid":"`+uid+`"}]}}`, nil)
				})
			})
		}},
		{"one account that deletes under another name", "recreate-loop by a", func(s *scene) {
			s.repeat(6, 30*second, func(int) {
				created := s.event("a", "x", `{}`)
				deleted := s.event("manager", "x", `{}`)
				created.By.User = "u"
				deleted.By.User = "u"
				s.sink.Created(created)
				s.sink.Deleted(deleted)
			})
		}},
		{"a deleter that a request names", "recreate-loop by a+b", func(s *scene) {
			s.repeat(5, 30*second, func(int) { s.live("a", "b", "x", `{}`, nil) })
		}},
		{"children that pile up, and their owner's count of them", "recreate-loop by a", func(s *scene) {
			s.repeat(80, second, func(i int) {
				s.create("a", fmt.Sprint(i), "1")
				s.write("a", "o", `{"status":{"children":%d}}`, i)
			})
		}},
		{"an operator that passes a loop on to what it owns", "volatile-value by a", func(s *scene) {
			s.repeat(200, second/4, func(i int) {
				s.write("a", "o", `{"metadata":{"generation":%d},"spec":{"v":"v%[1]d"}}`, i)
				s.write("b", "child", `{%s,"spec":{"v":"v%d"}}`, owned, i)
			})
		}},
		{"two loops that merely share an object", "timestamp-loop by a, timestamp-loop by b", func(s *scene) {
			stamps := [2]time.Time{s.now, s.now}
			s.repeat(60, second, func(i int) {
				stamps[i%2] = s.now
				s.write("ab"[i%2:][:1], "x", `{"status":{"a":%q,"b":%q}}`, stamps[0].Format(time.RFC3339), stamps[1].Format(time.RFC3339))
			})
		}},
		{"Kubernetes' own no-ops, which answer nothing", "no-op-loop by " + kcm, func(s *scene) {
			s.repeat(60, second, func(int) { s.drop(kcm, "x") })
		}},
	} {
		t.Run(c.why, func(t *testing.T) {
			t.Parallel()
			s := newScene(t)
			c.play(s)
			if s.raised() != c.want {
				t.Errorf("raised %q, want %q", s.raised(), c.want)
			}
		})
	}
}

func near(got, want float64) bool { return math.Abs(got-want) <= want/10 }

func TestSeverityHarmDriveAndRate(t *testing.T) {
	for _, c := range []struct {
		why, want         string
		period, perMinute float64
		play              func(s *scene)
	}{
		{"a stamp that wakes the next", "warning load self", 0, 1200, func(s *scene) {
			s.repeat(600, second/20, func(int) { s.stamp("a", "x") })
		}},
		{"a stamp each second, beside another party's poll", "warning load self", 0, 60, func(s *scene) {
			s.repeat(120, second, func(i int) {
				const both = `{"metadata":{"generation":%d},"spec":{"at":%[1]d},"status":{"at":%q}}`
				if i%15 == 0 {
					s.write("b", "x", both, i/15, s.now.Add(-second).Format(time.RFC3339))
				}
				s.write("a", "x", both, i/15, s.now.Format(time.RFC3339))
			})
		}},
		{"a poll of three writes, just raised", "info load timer", 30, 6, func(s *scene) {
			s.repeat(3, 30*second, func(int) { s.drop("a", "x"); s.drop("a", "x"); s.drop("a", "x") })
		}},
		{"a poll of many objects at once", "info load timer", 120, 25, func(s *scene) {
			s.repeat(5, 2*minute, func(int) { s.repeat(50, 0, func(i int) { s.drop("a", fmt.Sprint(i)) }) })
		}},
		{"a no-op after each of another's real writes", "warning load other", 0, 20, func(s *scene) {
			s.repeat(30, 2*second, func(i int) {
				s.write("b", "x", `{"status":{"done":%d,"total":50}}`, i)
				s.wait(second)
				s.drop("a", "x")
			})
		}},
		{"no-ops at no steady period", "info load unknown", 0, 2.2, func(s *scene) {
			for i := range 23 {
				s.drop("a", "x")
				s.wait(jitter(i, 10*second))
			}
		}},
		{"a slow rollout", "warning pods-restart timer", 600, 0.1, func(s *scene) {
			s.repeat(5, 10*minute, func(i int) { s.template("a", "app", fmt.Sprint("sum", i)) })
		}},
		{"a fight that one party's timer sets off", "warning configuration-undone timer", 300, 0.4, func(s *scene) {
			s.repeat(4, 5*minute-second, func(int) {
				s.write("a", "x", `{"spec":{"v":"a"}}`)
				s.wait(second)
				s.write("b", "x", `{"spec":{"v":"b"}}`)
			})
		}},
		{"a creation a second", "warning storage-fills self", 0, 60, func(s *scene) {
			s.repeat(150, second, func(i int) { s.create("a", fmt.Sprint(i), "1") })
		}},
	} {
		t.Run(c.why, func(t *testing.T) {
			s := newScene(t)
			c.play(s)
			found := s.Raised()
			if len(found) != 1 {
				t.Fatalf("raised %q", s.raised())
			}
			f := found[0]
			if got := fmt.Sprint(f.Severity, " ", f.Harm, " ", f.Drive); got != c.want || !near(f.PeriodSeconds, c.period) || !near(f.WritesPerMinute, c.perMinute) {
				t.Errorf("%s, every %v s, %v a minute", got, f.PeriodSeconds, f.WritesPerMinute)
			}
		})
	}
}

func TestObjectsMergeAndTheRateIsTheirSum(t *testing.T) {
	s := newScene(t)
	s.repeat(200, second/4, func(i int) { s.stamp("a", fmt.Sprint(i%8)) })
	found := s.Findings(model.Filter{Name: "7", Resource: "things", Controller: "a", Namespace: "shop"})
	if len(found) != 1 || found[0].Objects != 8 || !near(found[0].WritesPerMinute, 240) {
		t.Fatalf("want one finding of 240 a minute on 8 objects, got %+v", found)
	}
	if other := s.Findings(model.Filter{Name: "8"}); len(other) > 0 {
		t.Errorf("an object that took no part has %d findings", len(other))
	}
}

func TestAFewThatSpinDoNotDragInTheManyThatArePolled(t *testing.T) {
	for want, write := range map[string]func(s *scene, name string){
		"warning 3":          func(s *scene, name string) { s.stamp("a", name) },
		"warning 3, info 60": func(s *scene, name string) { s.drop("a", name) },
	} {
		s := newScene(t)
		s.repeat(900, second/2, func(i int) {
			// The spinners are polled too, until their loop starts.
			write(s, fmt.Sprint(i%63))
			if i > 400 {
				s.wait(time.Millisecond)
				write(s, fmt.Sprint(i%3))
			}
		})
		var got []string
		for _, f := range s.Findings(model.Filter{}) {
			got = append(got, fmt.Sprint(f.Severity, " ", f.Objects))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}

func TestAFewThatSpinStandApartFromAPollThatIsAStormItself(t *testing.T) {
	s := newScene(t)
	s.repeat(2500, second/10, func(i int) {
		s.stamp("a", fmt.Sprint(i%300))
		if i%5 == 0 {
			s.stamp("a", fmt.Sprint("spinner", i%2))
		}
	})
	var got []string
	for _, f := range s.Findings(model.Filter{}) {
		got = append(got, fmt.Sprint(f.Drive, " ", f.Objects))
	}
	if want := "timer 300, self 2"; strings.Join(got, ", ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestAnOpenFindingShowsWhatStillLoops(t *testing.T) {
	s := newScene(t)
	const both = `{"status":{"a":%q,"b":%q}}`
	s.repeat(400, second/5, func(i int) {
		s.write("a", fmt.Sprint(i%10), both, s.now.Format(time.RFC3339), s.now.Format(time.RFC3339))
	})
	if left := s.Raised()[0].Remaining; left != nil {
		t.Errorf("nothing has stopped, but only this remains: %+v", left)
	}
	fixed := s.now.Format(time.RFC3339)
	s.repeat(40, 2*second, func(int) { s.write("a", "7", both, fixed, s.now.Format(time.RFC3339)) })

	open := s.Findings(model.Filter{})[0]
	whole := s.Raised()[0]
	if !slices.Equal(open.Paths, []string{"status.b"}) || !slices.Equal(open.Examples, []string{"7"}) || open.Objects != 1 || !near(open.WritesPerMinute, 30) {
		t.Errorf("open: %s, %v a minute", open.Summary, open.WritesPerMinute)
	}
	if len(whole.Paths) != 2 || whole.Objects != 10 || !near(whole.WritesPerMinute, 300) {
		t.Errorf("in a report: %s, %v a minute", whole.Summary, whole.WritesPerMinute)
	}
	if left := whole.Remaining; left == nil || !slices.Equal(left.Paths, open.Paths) || left.Objects != 1 || !near(left.WritesPerMinute, 30) {
		t.Errorf("a report says that this remains: %+v", left)
	}
}

func TestEachKindOfRecreationHasItsWords(t *testing.T) {
	for want, play := range map[string]func(s *scene, i int){
		"again after it is deleted": func(s *scene, _ int) { s.sink.Deleted(s.create("a", "x", "1")) },
		"again under new names":     func(s *scene, i int) { s.sink.Deleted(s.create("a", fmt.Sprint(i), "1")) },
		"creating more":             func(s *scene, i int) { s.create("a", fmt.Sprint(i), "1") },
	} {
		s := newScene(t)
		s.repeat(30, 10*second, func(i int) { play(s, i) })
		if !strings.Contains(s.Raised()[0].Summary, want) {
			t.Errorf("got %q, want %q", s.Raised()[0].Summary, want)
		}
	}
}

func TestAnswersToARecreationFollowOn(t *testing.T) {
	s := newScene(t)
	s.repeat(10, 10*second, func(int) {
		s.live("a", "a", "x", `{}`, func(string) { s.write(kcm, "x", `{"status":{"ready":1}}`) })
	})
	if got := s.Raised()[0].FollowOn; len(got) != 2 || got[0].Controller != kcm || got[0].Writes != 6 || got[1].Writes != 6 {
		t.Errorf("want the answers to the fifth creation and those after it, and their deletions, got %+v", got)
	}
}

func TestAFindingClearsAfterATimeFittedToItsPeriodAndKeepsItsEpisodes(t *testing.T) {
	for period, quiet := range map[time.Duration]time.Duration{second: minute, 2 * minute: 8 * minute} {
		s := newScene(t)
		start := s.now
		drop := func(int) { s.drop("a", "x") }
		s.repeat(30, period, drop)
		s.wait(quiet - period)
		if got := strings.Join(s.log, " "); got != "opened" {
			t.Errorf("every %s, just before %s: %s", period, quiet, got)
		}
		id := s.Raised()[0].ID
		s.wait(2 * second)
		drop(0)
		if got := strings.Join(s.log, " "); got != "opened cleared" || len(s.Cleared(model.Filter{})) != 1 {
			t.Errorf("every %s, after %s and one stray write: %s", period, quiet, got)
		}
		s.repeat(30, period, drop)
		open := s.Findings(model.Filter{})
		whole := s.Raised()
		if len(open) != 1 || len(whole) != 1 || open[0].ID != id || !open[0].FirstSeen.After(start) || !whole[0].FirstSeen.Equal(start) || len(whole[0].Episodes) != 2 {
			t.Errorf("every %s, once resumed: %+v", period, whole)
		}
	}
}

func TestALoopSlowedToAHealthyRateClears(t *testing.T) {
	s := newScene(t)
	s.repeat(60, second, func(int) { s.stamp("a", "x") })
	s.repeat(8, 30*second, func(int) { s.stamp("a", "x") })
	if got := strings.Join(s.log, " "); got != "opened cleared" {
		t.Errorf("got %s", got)
	}
}
