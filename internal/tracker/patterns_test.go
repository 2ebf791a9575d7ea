package tracker_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"churn-exporter/internal/config"
	"churn-exporter/internal/record"
)

const (
	second = time.Second
	minute = time.Minute
	kcm    = "kube-controller-manager"
)

func TestWhatIsRaised(t *testing.T) {
	for _, c := range []struct {
		why, want string
		play      func(s *scene)
	}{
		{"five dropped writes in ten minutes", "no-op-loop by a", func(s *scene) {
			s.repeat(5, 2*minute, func(int) { s.sink.Dropped(s.event("a", "x", "")) })
		}},
		{"five in twelve minutes", "", func(s *scene) {
			s.repeat(20, 3*minute, func(int) { s.sink.Dropped(s.event("a", "x", "")) })
		}},
		{"a burst and a straggler", "", func(s *scene) {
			s.repeat(50, second/20, func(int) { s.stamp("a", "x") })
			s.wait(25 * second)
			s.stamp("a", "x")
		}},
		{"a stamp a minute on each of many", "timestamp-loop by a", func(s *scene) {
			s.repeat(400, minute/100, func(i int) { s.stamp("a", fmt.Sprint(i%100)) })
		}},
		{"the same in an item whose key differs on each", "timestamp-loop by a", func(s *scene) {
			s.repeat(500, minute/100, func(i int) {
				s.write("a", fmt.Sprint(i%100), `{"status":{"members":[{"name":"m%d","at":%q}]}}`, i%100, s.now.Format(time.RFC3339))
			})
		}},
		{"two items in one write count once", "", func(s *scene) {
			s.repeat(400, minute/40, func(i int) {
				s.write("a", fmt.Sprint(i%40), `{"status":{"members":[{"name":"m","at":%q},{"name":"n","at":%[1]q}]}}`, s.now.Format(time.RFC3339))
			})
		}},
		{"the same on few", "", func(s *scene) {
			s.repeat(400, minute/40, func(i int) { s.stamp("a", fmt.Sprint(i%40)) })
		}},
		{"one pass over many", "", func(s *scene) {
			for range 3 {
				s.repeat(300, second/5, func(i int) { s.stamp("a", fmt.Sprint(i)) })
				s.wait(time.Hour)
			}
		}},
		{"many Leases at their normal rate", "", func(s *scene) {
			s.resource = "leases.coordination.k8s.io"
			s.repeat(3000, second/25, func(i int) { s.write("a", fmt.Sprint(i%50), `{"spec":{"renewTime":%q}}`, s.now.Format(time.RFC3339)) })
		}},
		{"a Lease above it", "timestamp-loop by a", func(s *scene) {
			s.resource = "leases.coordination.k8s.io"
			s.repeat(300, second/5, func(int) { s.write("a", "x", `{"spec":{"renewTime":%q}}`, s.now.Format(time.RFC3339Nano)) })
		}},
		{"a cycle of three values", "flip-flop by a", func(s *scene) {
			s.repeat(30, 2*second, func(i int) { s.write("a", "x", `{"status":{"phase":"p%d"}}`, i%3) })
		}},
		{"a count toward a total", "", func(s *scene) {
			s.repeat(50, second, func(i int) { s.write("a", "x", `{"status":{"done":%d,"total":50,"file":"f%[1]d"}}`, i) })
		}},
		{"progress in a message", "", func(s *scene) {
			s.repeat(50, second, func(i int) { s.write("a", "x", `{"status":{"message":"copied %d of 80 tables"}}`, i) })
		}},
		{"a total that is itself a counter", "volatile-value by a", func(s *scene) {
			s.repeat(50, second, func(i int) { s.write("a", "x", `{"status":{"passes":%d,"totalPasses":%[1]d}}`, i) })
		}},
		{"a counter beside an unrelated number", "volatile-value by a", func(s *scene) {
			s.repeat(50, second, func(i int) { s.write("a", "x", `{"spec":{"targetPort":8080,"replicas":99},"status":{"passes":%d}}`, i) })
		}},
		{"a counter beside a setting with its word", "volatile-value by a", func(s *scene) {
			s.repeat(50, second, func(i int) { s.write("a", "x", `{"spec":{"syncIntervalSeconds":300},"status":{"syncCount":%d}}`, i) })
		}},
		{"polls have no end", "volatile-value by a", func(s *scene) {
			s.repeat(50, second, func(i int) { s.write("a", "x", `{"status":{"polls":%d,"totalBytes":9000}}`, i) })
		}},
		{"a total by another word", "", func(s *scene) {
			s.repeat(50, second, func(i int) { s.write("a", "x", `{"status":{"successCount":%d,"totalTasks":90}}`, i) })
		}},
		{"progress in stages", "", func(s *scene) {
			s.repeat(60, 2*second, func(i int) { s.write("a", "x", `{"status":{"message":"table t%d: %d%%"}}`, i/4, 25+i%4*25) })
		}},
		{"a percentage that wanders", "volatile-value by a", func(s *scene) {
			s.repeat(60, second, func(i int) { s.write("a", "x", `{"status":{"message":"disk is %d%% full"}}`, i*37%97) })
		}},
		{"a percentage that slips back now and then", "", func(s *scene) {
			s.repeat(90, second, func(i int) { s.write("a", "x", `{"status":{"message":"%d.%d%% copied"}}`, i-i%6/5*3, i%10) })
		}},
		{"a rollout that steps a partition down", "", func(s *scene) {
			s.repeat(30, 3*second, func(i int) { s.write("a", "x", `{"spec":{"partition":%d}}`, 30-i) })
		}},
		{"replicas that flip are no rollout", "flip-flop by a", func(s *scene) {
			s.repeat(13, 2*second, func(i int) { s.write("a", "x", `{"spec":{"replicas":%d}}`, 1+i%2) })
		}},
		{"a list that fills up to one in the spec", "", func(s *scene) {
			s.repeat(30, 5*second, func(i int) {
				s.write("a", "x", `{"spec":{"nodes":[%s0]},"status":{"upgradedNodes":[%s0]}}`, strings.Repeat("0,", 30), strings.Repeat("0,", i))
			})
		}},
		{"a size toward a total", "", func(s *scene) {
			s.repeat(50, second, func(i int) { s.write("a", "x", `{"status":{"sent":"%d00Mi","total":"6Gi"}}`, i+1) })
		}},
		{"a count down to the spec", "", func(s *scene) {
			s.repeat(50, second, func(i int) { s.write("a", "x", `{"spec":{"workers":2},"status":{"readyWorkers":%d}}`, 60-i) })
		}},
		{"the same step again and again", "flip-flop by a", func(s *scene) {
			s.repeat(30, 4*second, func(i int) { s.write("a", "x", `{"status":{"ready":%d,"total":3}}`, i%2*3) })
		}},
		{"many new objects pass through their phases", "", func(s *scene) {
			s.repeat(500, second/10, func(i int) { s.write("a", fmt.Sprint(i%100), `{"status":{"phase":"p%d"}}`, i/100) })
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
		{"a status fight in which one party takes two steps", "fight by a+b", func(s *scene) {
			s.repeat(30, 7*second, func(i int) { s.write("abb"[i%3:i%3+1], "x", `{"status":{"phase":"p%d"}}`, i%3) })
		}},
		{"two ways of deploying", "", func(s *scene) {
			s.repeat(10, 5*minute, func(i int) { s.write([]string{"helm", "kubectl-set"}[i%2], "x", `{"spec":{"image":"v%d"}}`, i) })
		}},
		{"conflicts on many objects", "rejected-loop by a", func(s *scene) {
			s.repeat(1000, second/10, func(i int) {
				s.sink.Rejected(record.Rejection{Event: s.event("a", fmt.Sprint(i%200), ""), Status: "409 Conflict"})
			})
		}},
		{"a slow refusal that retrying cannot end", "rejected-loop by a", func(s *scene) {
			s.repeat(10, 30*second, func(int) { s.sink.Rejected(record.Rejection{Event: s.event("a", "x", ""), Status: "422 Invalid"}) })
		}},
		{"a fight in which no value repeats", "fight by a+b", func(s *scene) {
			s.repeat(6, 10*minute, func(i int) { s.write("ab"[i%2:i%2+1], "x", `{"spec":{"ca":"v%d"}}`, i) })
		}},
		{"two cycles are not enough", "", func(s *scene) {
			s.repeat(5, minute, func(i int) { s.write("ab"[i%2:i%2+1], "x", `{"spec":{"ca":"v%d"}}`, i%2) })
		}},
		{"two who push one counter", "", func(s *scene) {
			s.repeat(20, minute, func(i int) { s.write("ab"[i%2:i%2+1], "x", `{"spec":{"epoch":%d}}`, i) })
		}},
		{"two who mind their own items", "", func(s *scene) {
			lists := []string{`["a"]`, `["a","b"]`, `["b"]`, `[]`}
			s.repeat(20, minute, func(i int) { s.write("ab"[i%2:i%2+1], "x", `{"metadata":{"finalizers":%s}}`, lists[i%4]) })
		}},
		{"a life cycle handed back and forth", "", func(s *scene) {
			s.repeat(30, minute, func(i int) { s.write("abb"[i%3:i%3+1], "x", `{"status":{"phase":"p%d"}}`, i%3) })
		}},
		{"a lock taken and released", "", func(s *scene) {
			s.repeat(10, 4*minute, func(int) {
				s.write("a", "x", `{"metadata":{"annotations":{"lock":"held"}}}`)
				s.wait(30 * second)
				s.write(record.Unknown, "x", `{"metadata":{}}`)
			})
		}},
		{"a finalizer held for a moment", "", func(s *scene) {
			s.stripped("a", `{"metadata":{"finalizers":["f"]}}`, 3*second)
		}},
		{"a request that is served at once", "", func(s *scene) {
			s.stripped("kubectl-annotate", `{"metadata":{"annotations":{"sync":"now"}}}`, second)
		}},
		{"a controller's annotation that is stripped at once", "fight by _unknown+a", func(s *scene) {
			s.stripped("a", `{"metadata":{"annotations":{"team":"x"}}}`, second)
		}},
		{"a label that Flux restores at its interval", "fight by _unknown+kustomize-controller", func(s *scene) {
			s.stripped("kustomize-controller", `{"metadata":{"labels":{"team":"x"}}}`, 30*second)
		}},
		{"a status field whose remover a watch cannot name", "flip-flop by _unknown+a", func(s *scene) {
			s.repeat(20, 4*second, func(int) {
				s.write("a", "x", `{"status":{"address":"x"}}`)
				s.wait(second)
				s.write(record.Unknown, "x", `{"status":{}}`)
			})
		}},
		{"the same in a longer cycle is one finding", "flip-flop by _unknown+a", func(s *scene) {
			s.repeat(40, 2*second, func(i int) {
				if i%4 == 3 {
					s.write(record.Unknown, "x", `{"status":{}}`)
				} else {
					s.write("a", "x", `{"status":{"phase":"p%d"}}`, i%4)
				}
			})
		}},
		{"a manifest that is applied by hand, and respelled", "", func(s *scene) {
			s.repeat(8, 5*minute, func(i int) {
				s.write([]string{"kubectl", "b"}[i%2], "x", `{"spec":{"d":%q}}`, []string{"720h", "720h0m0s"}[i%2])
			})
		}},
		{"two spellings, slowly", "fight by a+b", func(s *scene) {
			s.repeat(8, 5*minute, func(i int) { s.write("ab"[i%2:i%2+1], "x", `{"spec":{"d":%q}}`, []string{"720h", "720h0m0s"}[i%2]) })
		}},
		{"two orders, fast, are one finding", "reorder-loop by a+b", func(s *scene) {
			s.repeat(20, 30*second, func(int) {
				s.write("a", "x", `{"spec":{"hosts":[1,2]}}`)
				s.wait(second)
				s.write("b", "x", `{"spec":{"hosts":[2,1]}}`)
			})
		}},
		{"two operators of one name", "fight by manager", func(s *scene) {
			s.repeat(8, minute, func(i int) { s.writeAs("manager", fmt.Sprint("system:serviceaccount:ops:", i%2), i%2) })
		}},
		{"Kubernetes' controllers are one party", "", func(s *scene) {
			s.repeat(8, minute, func(i int) { s.writeAs(kcm, fmt.Sprint("system:serviceaccount:kube-system:", i%2), i%2) })
		}},
		{"fields that reach their threshold in different writes", "reorder-loop by a", func(s *scene) {
			s.write("a", "x", `{"spec":{"a":[1,2],"b":[2,1]}}`)
			s.repeat(10, 30*second, func(i int) { s.write("a", "x", `{"spec":{"a":%s,"b":%[1]s}}`, []string{"[1,2]", "[2,1]"}[i%2]) })
		}},
		{"a slow fight with the control plane over a field that it churns normally", "fight by a+" + kcm, func(s *scene) {
			s.resource = "endpoints"
			s.repeat(8, 3*minute, func(i int) { s.write([]string{"a", kcm}[i%2], "x", `{"subsets":[{"ip":"v%d"}]}`, i%2) })
		}},
		{"one writer whom admission sees only now and then", "", func(s *scene) {
			s.repeat(12, minute, func(i int) {
				s.write([]string{"sa:shop/a", record.Unknown}[i%2], "x",
					`{"metadata":{"managedFields":[{"manager":"a","time":%q}]},"spec":{"v":"v%d"}}`, s.now.Format(time.RFC3339), i)
			})
		}},
		{"a list that is pruned", "", func(s *scene) {
			s.repeat(100, 15*second, func(i int) { s.write("a", "x", `{"status":{"l":[%s0]}}`, strings.Repeat("0,", i%15)) })
		}},
		{"a scale-up", "", func(s *scene) {
			s.resource = "pods"
			s.repeat(1000, second/5, func(i int) { s.create(kcm, fmt.Sprint(i), "1") })
		}},
		{"as many copies as their owner asks for", "", func(s *scene) {
			s.write("b", "o", `{"spec":{"replicas":40}}`)
			s.repeat(50, 3*second, func(i int) { s.create("a", fmt.Sprint(i), "1") })
		}},
		{"far more than that", "recreate-loop by a", func(s *scene) {
			s.write("b", "o", `{"spec":{"replicas":40}}`)
			s.repeat(70, 20*second, func(i int) { s.create("a", fmt.Sprint(i), "1") })
		}},
		{"what others do to each new bearer of a name", "recreate-loop by a", func(s *scene) {
			s.repeat(30, second, func(int) {
				s.live("a", record.Unknown, "x", `{}`, func(uid string) {
					s.write("b", "x", `{"metadata":{"annotations":{"ip":"1"}}}`)
					s.wait(4 * second)
					s.live("c", record.Unknown, "child", `{"metadata":{"ownerReferences":[{"controller":true,"uid":"`+uid+`"}]}}`, nil)
				})
			})
		}},
		{"two owners that take one name from each other", "recreate-loop by a", func(s *scene) {
			s.repeat(10, 5*second, func(i int) {
				s.live("a", "a", "x", fmt.Sprintf(`{"metadata":{"ownerReferences":[{"controller":true,"uid":"o%d"}]}}`, i%2), nil)
			})
		}},
		{"one account that deletes under another name", "recreate-loop by a", func(s *scene) {
			s.repeat(6, 30*second, func(int) {
				created, deleted := s.event("a", "x", `{}`), s.event("manager", "x", `{}`)
				created.By.User, deleted.By.User = "u", "u"
				s.sink.Created(created)
				s.sink.Deleted(deleted)
			})
		}},
		{"a deleter that a request names", "recreate-loop by a+b", func(s *scene) {
			s.repeat(6, 30*second, func(int) { s.live("a", "b", "x", `{}`, nil) })
		}},
		{"a pod that comes back with each rollout", "", func(s *scene) {
			s.resource = "pods"
			s.repeat(20, minute, func(int) { s.live(kcm, record.Unknown, "db-0", `{}`, nil) })
		}},
		{"a pod that is killed as soon as it is back", "recreate-loop by _unknown+" + kcm, func(s *scene) {
			s.resource = "pods"
			s.repeat(20, 5*second, func(int) { s.live(kcm, record.Unknown, "db-0", `{}`, nil) })
		}},
		{"a few dozen different children", "", func(s *scene) {
			s.repeat(50, 3*second, func(i int) { s.create("a", fmt.Sprint(i), fmt.Sprint(i)) })
		}},
		{"as many copies", "recreate-loop by a", func(s *scene) {
			s.repeat(50, 3*second, func(i int) { s.create("a", fmt.Sprint(i), "1") })
		}},
		{"copies that are cleaned up", "", func(s *scene) {
			s.repeat(200, 2*second, func(i int) { s.sink.Deleted(s.create("a", fmt.Sprint(i), "1")) })
		}},
		{"conflicts", "rejected-loop by a", func(s *scene) {
			s.repeat(15, 2*second, func(int) { s.sink.Rejected(record.Rejection{Event: s.event("a", "x", ""), Status: "409 Conflict"}) })
		}},
		{"an operator that passes a loop on to what it owns", "volatile-value by a", func(s *scene) {
			s.repeat(30, 2*second, func(i int) {
				s.write("a", "parent", `{"metadata":{"generation":%d},"spec":{"v":"v%[1]d"}}`, i)
				s.write("b", "child", `{"metadata":{"ownerReferences":[{"controller":true,"uid":"parent"}]},"spec":{"v":"v%d"}}`, i)
			})
		}},
		{"two loops that merely share an object", "timestamp-loop by a, timestamp-loop by b", func(s *scene) {
			stamps := [2]time.Time{s.now, s.now}
			s.repeat(60, second, func(i int) {
				stamps[i%2] = s.now
				s.write("ab"[i%2:i%2+1], "x", `{"status":{"a":%q,"b":%q}}`, stamps[0].Format(time.RFC3339), stamps[1].Format(time.RFC3339))
			})
		}},
	} {
		t.Run(c.why, func(t *testing.T) {
			s := newScene(t)
			if c.play(s); s.raised() != c.want {
				t.Errorf("raised %q, want %q", s.raised(), c.want)
			}
		})
	}
}

func TestAnExpectedEntryHoldsUpToItsRate(t *testing.T) {
	for period, want := range map[time.Duration]string{2 * second: "", 3 * second / 2: "timestamp-loop by a"} {
		s := newScene(t, config.Expected{Resource: config.Globs{"things"}, Path: config.Globs{"status.at"}, MaxPerMinute: 30})
		if s.repeat(200, period, func(int) { s.stamp("a", "x") }); s.raised() != want {
			t.Errorf("every %s: raised %q", period, s.raised())
		}
	}
}

func TestObjectsMergeAndTheRateIsTheirSum(t *testing.T) {
	s := newScene(t)
	s.repeat(200, second/4, func(i int) { s.stamp("a", fmt.Sprint(i%8)) })
	found := s.Findings(record.Filter{Name: "7", Resource: "things", Controller: "a", Namespace: "shop"})
	if len(found) != 1 || found[0].Objects != 8 || found[0].WritesPerMinute < 230 || found[0].WritesPerMinute > 250 {
		t.Fatalf("want one finding of 240 a minute on 8 objects, got %+v", found)
	}
	if other := s.Findings(record.Filter{Name: "8"}); len(other) > 0 {
		t.Errorf("an object that took no part has %d findings", len(other))
	}
}

func TestOneNameUnderAnOwnerIsNoRunaway(t *testing.T) {
	s := newScene(t)
	s.repeat(5, 10*second, func(int) { s.sink.Deleted(s.create("a", "x", "1")) })
	if got := s.Raised()[0].Summary; !strings.Contains(got, "again after it is deleted") {
		t.Error(got)
	}
}

func TestAnswersToARecreationFollowOn(t *testing.T) {
	s := newScene(t)
	s.repeat(10, 10*second, func(int) {
		s.live("a", record.Unknown, "x", `{}`, func(string) { s.write(kcm, "x", `{"status":{"ready":1}}`) })
	})
	if got := s.Raised()[0].FollowOn; len(got) != 1 || got[0].Controller != kcm || got[0].Writes != 6 {
		t.Errorf("want the answers to the fifth creation and those after it, got %+v", got)
	}
}

func TestCreationsHaveTheirOwnRate(t *testing.T) {
	s := newScene(t)
	s.repeat(150, second, func(i int) { s.create("a", fmt.Sprint(i), "1") })
	if got := s.Raised()[0].WritesPerMinute; got != 60 {
		t.Errorf("one a second gives %v a minute", got)
	}
}

func TestAFindingClearsAfterATimeFittedToItsPeriod(t *testing.T) {
	for period, quiet := range map[time.Duration]time.Duration{second: minute, 2 * minute: 8 * minute} {
		s := newScene(t)
		drop := func(int) { s.sink.Dropped(s.event("a", "x", "")) }
		s.repeat(30, period, drop)
		s.wait(quiet - period)
		if got := strings.Join(s.log, " "); got != "opened" {
			t.Errorf("every %s, just before %s: %s", period, quiet, got)
		}
		s.wait(2 * second)
		drop(0)
		if got := strings.Join(s.log, " "); got != "opened cleared" || len(s.Cleared(record.Filter{})) != 1 {
			t.Errorf("every %s, after %s and one stray write: %s", period, quiet, got)
		}
		s.repeat(30, period, drop)
		if len(s.Findings(record.Filter{})) != 1 || len(s.Raised()) != 1 {
			t.Errorf("every %s, once resumed: %s", period, s.raised())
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
