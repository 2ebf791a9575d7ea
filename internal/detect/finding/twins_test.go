package finding_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"churn-exporter/internal/model"
)

// twins is a scene that must raise nothing, and the same scene, one detail apart, that must raise want.
// Alone, the first would pass on a detector that does nothing.
type twins struct {
	quiet, loud, want string
	play              func(s *scene, loud bool)
}

func playTwins(t *testing.T, all []twins) {
	t.Helper()
	for _, c := range all {
		t.Run(c.quiet, func(t *testing.T) {
			t.Parallel()
			quiet := newScene(t)
			c.play(quiet, false)
			if quiet.raised() != "" {
				t.Errorf("raised %q", quiet.raised())
			}
			if hotspots := quiet.Hotspots(model.Filter{}); len(hotspots) == 0 || hotspots[0].NotRaised == "" {
				t.Errorf("nothing says why: %+v", hotspots)
			}
			loud := newScene(t)
			c.play(loud, true)
			if loud.raised() != c.want {
				t.Errorf("but %s: raised %q, want %q", c.loud, loud.raised(), c.want)
			}
		})
	}
}

func TestNothingChanged(t *testing.T) {
	playTwins(t, []twins{
		{"five dropped writes in twelve minutes", "five in ten", "no-op-loop by a (info)", func(s *scene, loud bool) {
			s.repeat(pick(loud, 20, 5), pick(loud, 3*minute, 2*minute), func(int) { s.drop("a", "x") })
		}},
		{"a burst and a straggler", "a burst that goes on", "timestamp-loop by a", func(s *scene, loud bool) {
			s.repeat(50, pick(loud, second/20, second/2), func(int) { s.stamp("a", "x") })
			s.wait(25 * second)
			s.stamp("a", "x")
		}},
		{"a stamp a minute on each of 250", "on each of 350", "timestamp-loop by a", func(s *scene, loud bool) {
			n := pick(loud, 250, 350)
			s.repeat(6*n, minute/time.Duration(n), func(i int) { s.stamp("a", fmt.Sprint(i%n)) })
		}},
		{"few with an item whose key differs on each", "many", "timestamp-loop by a", func(s *scene, loud bool) {
			n := pick(loud, 100, 400)
			s.repeat(6*n, minute/time.Duration(n), func(i int) {
				s.write("a", fmt.Sprint(i%n), `{"status":{"members":[{"name":"m%d","at":%q}]}}`, i%n, s.now.Format(time.RFC3339))
			})
		}},
		{"two items in one write count once", "twice the objects", "timestamp-loop by a", func(s *scene, loud bool) {
			n := pick(loud, 200, 400)
			s.repeat(6*n, minute/time.Duration(n), func(i int) {
				s.write("a", fmt.Sprint(i%n), `{"status":{"members":[{"name":"m","at":%q},{"name":"n","at":%[1]q}]}}`, s.now.Format(time.RFC3339))
			})
		}},
		{"one pass over many, each hour", "each minute", "timestamp-loop by a", func(s *scene, loud bool) {
			for range 7 {
				s.repeat(400, second/10, func(i int) { s.stamp("a", fmt.Sprint(i)) })
				s.wait(pick(loud, time.Hour, 20*second))
			}
		}},
		{"many Leases at their normal rate", "above it", "timestamp-loop by a", func(s *scene, loud bool) {
			s.resource = "leases.coordination.k8s.io"
			s.repeat(3000, pick(loud, second/5, second/40), func(i int) {
				s.write("a", fmt.Sprint(i%10), `{"spec":{"renewTime":%q}}`, s.now.Format(time.RFC3339Nano))
			})
		}},
		{"a start-up burst, and then a poll", "a burst, and then a loop", "timestamp-loop by a", func(s *scene, loud bool) {
			s.repeat(20, second/10, func(int) { s.stamp("a", "x") })
			s.repeat(20, pick(loud, 10*second, 4*second), func(int) { s.stamp("a", "x") })
		}},
		{"a pass of five slow stamps each minute", "every twenty seconds", "timestamp-loop by a", func(s *scene, loud bool) {
			s.repeat(10, pick(loud, 52*second, 14*second), func(int) {
				s.repeat(5, 6*second/5, func(int) { s.stamp("a", "x") })
			})
		}},
		{"twenty objects that are polled every 15 s", "every 8 s", "timestamp-loop by a", func(s *scene, loud bool) {
			s.repeat(400, pick(loud, 15*second, 8*second)/20, func(i int) { s.stamp("a", fmt.Sprint(i%20)) })
		}},
		{"a write that Kubernetes repeats now and then", "every second", "no-op-loop by " + kcm, func(s *scene, loud bool) {
			s.repeat(40, pick(loud, 30*second, second), func(int) { s.drop(kcm, "x") })
		}},
		{"a status that acknowledges each new generation", "that makes the next one itself", "volatile-value by a", func(s *scene, loud bool) {
			const object = `{"metadata":{"generation":%d},"spec":{"v":%d},"status":{"observedGeneration":%d}}`
			s.repeat(30, 2*second, func(i int) {
				if loud {
					s.write("a", "x", object, i+1, 0, i)
					return
				}
				s.write("b", "x", object, i+1, i, i)
				s.write("a", "x", object, i+1, i, i+1)
			})
		}},
	})
}

func TestItWasUndone(t *testing.T) {
	turns := func(parties string, i int) string { return parties[i%len(parties):][:1] }
	playTwins(t, []twins{
		{"two cycles", "three", "fight by a+b", func(s *scene, loud bool) {
			s.objects["x"] = `{"spec":{"ca":"v1"}}`
			s.repeat(pick(loud, 5, 6), 10*minute, func(i int) { s.write(turns("ab", i), "x", `{"spec":{"ca":"v%d"}}`, i%2) })
		}},
		{"two ways of deploying", "two who answer each other with new values", "fight by a+b", func(s *scene, loud bool) {
			s.repeat(10, pick(loud, 5*minute, 10*second), func(i int) { s.write(turns("ab", i), "x", `{"spec":{"ca":"v%d"}}`, i) })
		}},
		{"a tag that another party resolves after each release", "that its writer takes back", "fight by a+b", func(s *scene, loud bool) {
			s.repeat(10, 5*minute, func(i int) {
				s.write("a", "x", `{"spec":{"image":"tag%d"}}`, pick(loud, i, 0))
				s.wait(second)
				s.write("b", "x", `{"spec":{"image":"digest%d"}}`, pick(loud, i, 0))
			})
		}},
		{"two who push one counter", "who pull it apart", "fight by a+b", func(s *scene, loud bool) {
			s.repeat(20, minute, func(i int) { s.write(turns("ab", i), "x", `{"spec":{"epoch":%d}}`, pick(loud, i, i%2)) })
		}},
		{"two who mind their own items", "who remove each other's", "fight by a+b", func(s *scene, loud bool) {
			lists := pick(loud, []string{`["a"]`, `["a","b"]`, `["b"]`, `[]`}, []string{`["a"]`, `["b"]`})
			s.repeat(20, minute, func(i int) { s.write(turns("ab", i), "x", `{"metadata":{"finalizers":%s}}`, lists[i%len(lists)]) })
		}},
		{"two who mind their own keys", "one who strips the other's ever-new keys", "fight by a+b", func(s *scene, loud bool) {
			s.repeat(20, minute, func(i int) {
				s.write("a", "x", `{"data":{"own":"1","k%d":"1"}}`, i)
				s.wait(2 * second)
				s.write(pick(loud, "a", "b"), "x", `{"data":{"own":"1"}}`)
			})
		}},
		{"a queue that one party fills and another empties", "entries that are put back as soon as they are removed", "fight by a+b", func(s *scene, loud bool) {
			s.repeat(20, pick(loud, 2*minute, second), func(i int) {
				s.write("a", "x", `{"spec":{"requests":[{"name":"r%d"}]}}`, i)
				s.wait(30 * second)
				s.write("b", "x", `{"spec":{"requests":[]}}`)
			})
		}},
		{"a life cycle handed back and forth", "within seconds", "flip-flop by a+b", func(s *scene, loud bool) {
			s.repeat(30, pick(loud, minute, 7*second), func(i int) { s.write(turns("abb", i), "x", `{"status":{"phase":"p%d"}}`, i%3) })
		}},
		{"a lock taken and released", "an annotation that is stripped at once", "fight by _unknown+a", func(s *scene, loud bool) {
			s.stripped("a", `"annotations":{"lock":"held"}`, pick(loud, 30*second, second))
		}},
		{"an annotation that is removed after minutes", "a label", "fight by _unknown+a", func(s *scene, loud bool) {
			s.stripped("a", `"`+pick(loud, "annotations", "labels")+`":{"team":"x"}`, 2*minute)
		}},
		{"a lock that is handed from one holder to the next", "an annotation that is put back", "fight by _unknown+a", func(s *scene, loud bool) {
			s.repeat(10, 10*second, func(i int) {
				s.write("a", "x", `{"metadata":{"annotations":{"lock":"node%d"},%s}}`, pick(loud, i, 0), installed)
				s.wait(2 * minute)
				s.write(model.Unknown, "x", `{"metadata":{%s}}`, installed)
			})
		}},
		{"requests that are served at once", "at a steady period", "fight by a+b", func(s *scene, loud bool) {
			for i := range 11 {
				s.write("a", "x", `{"metadata":{"annotations":{"sync":"now"}}}`)
				s.wait(2 * second)
				s.write("b", "x", `{"metadata":{}}`)
				s.wait(pick(loud, jitter(i, 2*minute), 3*minute))
			}
		}},
		{"two who stamp one field in turn", "who each insist on their own instant", "fight by a+b", func(s *scene, loud bool) {
			start := s.now
			s.repeat(8, 5*minute, func(i int) {
				s.write(turns("ab", i), "x", `{"spec":{"at":%q}}`, start.Add(time.Duration(pick(loud, i, i%2))*time.Hour).Format(time.RFC3339))
			})
		}},
		{"one scaler wakes and idles a workload, and another sizes it", "a third idles it", "fight by a+b+c", func(s *scene, loud bool) {
			s.repeat(30, minute, func(i int) {
				s.write(turns(pick(loud, "aba", "abc"), i), "x", `{"spec":{"replicas":%d}}`, []int{1, 3, 0}[i%3])
			})
		}},
		{"Endpoints that follow their Pods slowly", "that an operator undoes", "fight by a+" + kcm, func(s *scene, loud bool) {
			s.resource = "endpoints"
			s.repeat(8, 3*minute, func(i int) { s.write([]string{pick(loud, kcm, "a"), kcm}[i%2], "x", `{"subsets":[{"ip":"v%d"}]}`, i%2) })
		}},
		{"Kubernetes' controllers are one party", "two operators of one name are two", "fight by manager", func(s *scene, loud bool) {
			s.repeat(8, minute, func(i int) { s.writeAs(pick(loud, kcm, "manager"), fmt.Sprint("system:serviceaccount:ops:", i%2), i%2) })
		}},
		{"one writer whom admission sees only now and then", "two writers", "fight by a+b", func(s *scene, loud bool) {
			s.repeat(12, 25*minute/10, func(i int) {
				s.write([]string{"sa:shop/a", model.Unknown}[i%2], "x",
					`{"metadata":{"managedFields":[{"manager":%q,"time":%q}]},"spec":{"v":"v%d"}}`, turns(pick(loud, "a", "ab"), i), s.now.Format(time.RFC3339), pick(loud, i, i%2))
			})
		}},
	})
}

func TestItCameBack(t *testing.T) {
	playTwins(t, []twins{
		{"a phase that flips beside a counter", "alone", "flip-flop by a", func(s *scene, loud bool) {
			s.repeat(50, second, func(i int) { s.write("a", "x", `{"status":{"done":%d,"phase":"p%d"}}`, pick(loud, i, 0), i%2) })
		}},
		{"a gauge that wanders", "that goes round", "flip-flop by a", func(s *scene, loud bool) {
			random := rand.New(rand.NewPCG(1, 2))
			level := 5
			s.repeat(2000, second, func(i int) {
				if level == 1 || level < 9 && random.IntN(2) == 0 {
					level++
				} else {
					level--
				}
				s.write("a", "x", `{"status":{"machines":%d}}`, pick(loud, level, i%3))
			})
		}},
		{"two values that swap places among new ones", "back and forth", "flip-flop by a", func(s *scene, loud bool) {
			s.repeat(40, 2*second, func(i int) {
				n := pick(loud, i/2, 0)
				s.write("a", "x", `{"spec":{"a":%d,"b":%d}}`, 2*n+i%2, 2*n+1-i%2)
			})
		}},
		{"a status that counts dependents as they change", "with no change behind it", "flip-flop by a", func(s *scene, loud bool) {
			s.repeat(60, 2*second, func(i int) {
				if !loud {
					s.write("b", fmt.Sprint("child", i), `{%s,"status":{"ready":true}}`, owned)
				}
				s.write("a", "o", `{"status":{"unready":%d}}`, i%2)
			})
		}},
		{"a status that reports 100 changes a second, read in batches", "with no change behind it", "volatile-value by a", func(s *scene, loud bool) {
			const perBatch = 40
			s.repeat(150, 400*time.Millisecond, func(batch int) {
				for i := 0; i < perBatch && !loud; i++ {
					s.write("b", fmt.Sprint("child", batch*perBatch+i), `{%s,"status":{"ready":true}}`, owned)
				}
				for i := range perBatch {
					s.write("a", "o", `{"status":{"last":"child%d"}}`, batch*perBatch+i)
				}
			})
		}},
		{"a phase that returns every few minutes", "a setting that does, under one name", "flip-flop by a", func(s *scene, loud bool) {
			s.repeat(8, 3*minute, func(i int) { s.write("a", "x", `{%q:{"level":"l%d"}}`, pick(loud, "status", "spec"), i%2) })
		}},
		{"replicas that stay up for a while", "that are taken back within a second", "flip-flop by a", func(s *scene, loud bool) {
			s.repeat(10, minute, func(int) {
				s.repeat(2, pick(loud, minute, second), func(i int) { s.write("a", "x", `{"spec":{"replicas":%d}}`, 5-3*i) })
			})
		}},
		{"Endpoints that follow their Pods", "API servers that each write their own address", "flip-flop by kube-apiserver", func(s *scene, loud bool) {
			s.resource = "endpoints"
			s.repeat(20, 3*second, func(i int) { s.write(pick(loud, kcm, "kube-apiserver"), "x", `{"subsets":[{"ip":"v%d"}]}`, i%3) })
		}},
		{"polls that take their time", "on enough objects", "flip-flop by a", func(s *scene, loud bool) {
			n := pick(loud, 60, 320)
			for at := range 60 * 8 {
				for i := range n {
					// Each object starts a pass each minute, and ends it 2 to 28 s later.
					since := (at + i) % 60
					pass := (at + i) / 60
					if since == 0 || since == 2+(i*7+pass*11)%27 {
						s.write("a", fmt.Sprint(i), `{"status":{"phase":%q}}`, pick(since == 0, "Synced", "Syncing"))
					}
				}
				s.wait(second)
			}
		}},
		{"a setting that people change back and forth", "a timer", "flip-flop by a", func(s *scene, loud bool) {
			for i := range 11 {
				s.write("a", "x", `{"spec":{"level":"l%d"}}`, i%2)
				s.wait(pick(loud, jitter(i, 2*minute), 4*minute))
			}
		}},
		{"weights that return with each new spec of their owner", "under the same spec", "flip-flop by a", func(s *scene, loud bool) {
			s.repeat(8, 5*minute, func(i int) {
				s.write("b", "o", `{"spec":{"image":"v%d"}}`, pick(loud, i, 0))
				s.repeat(2, 10*second, func(step int) { s.write("a", "x", `{%s,"spec":{"weight":%d}}`, owned, 100*step) })
			})
		}},
		{"a label that marks a moment's work", "that is dropped for a moment", "flip-flop by a", func(s *scene, loud bool) {
			s.repeat(8, pick(loud, 5*minute, 10*second), func(int) {
				s.write("a", "x", `{"metadata":{"labels":{"a":"1"}}}`)
				s.wait(pick(loud, 10*second, 5*minute))
				s.write("a", "x", `{"metadata":{}}`)
			})
		}},
	})
}

func TestItWasMadeAgain(t *testing.T) {
	const replaced, recreated = "recreate-loop by _unknown+" + kcm, "recreate-loop by a"
	pod := func(s *scene, i int) string {
		s.resource = "pods"
		s.member(kcm, fmt.Sprint("web-", i), `{%s,"spec":{"volumes":[{"name":"kube-api-access-%d"}]}}`, owned, i)
		return fmt.Sprint("web-", i)
	}
	const evicted = `{"phase":"Running","conditions":[{"type":"DisruptionTarget","status":"True"}]}`
	playTwins(t, []twins{
		{"a drain that evicts one old Pod after another", "an evictor that takes each replacement", replaced, func(s *scene, loud bool) {
			last := pod(s, 0)
			s.repeat(20, minute, func(i int) {
				if !loud {
					last = fmt.Sprint("old-", i)
					s.objects[last] = "{" + owned + "}"
				}
				s.report(model.Unknown, last, evicted)
				last = pod(s, i+1)
			})
		}},
		{"a Job's Pods, one after another", "Pods that a node refuses", "recreate-loop by " + kcm, func(s *scene, loud bool) {
			s.repeat(60, 2*second, func(i int) { s.report("kubelet", pod(s, i), pick(loud, `{"phase":"Succeeded"}`, `{"phase":"Failed"}`)) })
		}},
		{"a drain of Pods that were seen to start", "that comes round again", replaced, func(s *scene, loud bool) {
			s.repeat(8, 0, func(i int) { pod(s, i) })
			s.wait(time.Hour)
			s.repeat(pick(loud, 24, 56), 15*second, func(i int) {
				s.report(model.Unknown, fmt.Sprint("web-", i), evicted)
				pod(s, i+8)
			})
		}},
		{"a scale-down, and then a scale-up", "a Pod that is deleted and replaced", replaced, func(s *scene, loud bool) {
			s.repeat(10, 5*second, func(i int) {
				s.resource = "replicasets.apps"
				s.write(kcm, "o", `{"spec":{"replicas":%d}}`, pick(loud, 1+i%2, 1))
				name := pod(s, i)
				s.wait(minute)
				s.remove(model.Unknown, name)
			})
		}},
		{"Pods that fail as often as their Job allows", "more often", "recreate-loop by " + kcm, func(s *scene, loud bool) {
			s.owner(fmt.Sprintf(`{"backoffLimit":%d}`, pick(loud, 12, 1)))
			s.repeat(12, 20*second, func(i int) { s.report("kubelet", pod(s, i), `{"phase":"Failed"}`) })
		}},
		{"a scratch object that is made for each round", "an object that is replaced in each", recreated, func(s *scene, loud bool) {
			s.repeat(12, pick(loud, 4*minute, second), func(int) {
				s.live("a", "a", "x", `{"spec":{}}`, func(string) { s.wait(pick(loud, minute, 5*minute)) })
			})
		}},
		{"a scale-up by Kubernetes", "by a controller whose owner asks for none", recreated, func(s *scene, loud bool) {
			s.resource = "pods"
			s.repeat(1000, second/5, func(i int) { s.create(pick(loud, kcm, "a"), fmt.Sprint(i), "1") })
		}},
		{"as many copies as their owner asks for", "far more", recreated, func(s *scene, loud bool) {
			s.write("b", "o", `{"spec":{"replicas":40}}`)
			s.repeat(pick(loud, 40, 70), 20*second, func(i int) { s.create("a", fmt.Sprint(i), "1") })
		}},
		{"a few dozen different children", "as many copies", recreated, func(s *scene, loud bool) {
			s.repeat(50, 3*second, func(i int) { s.create("a", fmt.Sprint(i), fmt.Sprint(pick(loud, i, 1))) })
		}},
		{"children that differ and go away", "copies that do", recreated, func(s *scene, loud bool) {
			s.repeat(200, 2*second, func(i int) { s.sink.Deleted(s.create("a", fmt.Sprint(i), fmt.Sprint(pick(loud, i, 1)))) })
		}},
		{"copies that a schedule asks for", "copies on every pass of the scheduler", recreated, func(s *scene, loud bool) {
			s.owner(`{"schedule":"* * * * *"}`)
			s.repeat(80, pick(loud, minute, second), func(i int) { s.create("a", fmt.Sprint(i), "1") })
		}},
		{"an Event a minute that says something new", "that says the same in another order", recreated, func(s *scene, loud bool) {
			s.resource = "events"
			s.repeat(25, minute, func(i int) {
				message := pick(loud, fmt.Sprintf("took %dms", i), []string{"a b c", "c a b"}[i%2])
				s.member("a", fmt.Sprint("x.", i), `{"involvedObject":{"name":"x"},"reason":"R","message":%q}`, message)
			})
		}},
		{"a routine Event that quotes a new id each time", "a warning that does", recreated, func(s *scene, loud bool) {
			s.resource = "events"
			s.repeat(25, 15*second, func(i int) {
				s.member("a", fmt.Sprint("x.", i), `{"involvedObject":{"name":"x"},"type":%q,"reason":"R","message":"request %d"}`, pick(loud, "Normal", "Warning"), i)
			})
		}},
		{"a name that comes back with each new owner", "two owners that take it from each other", recreated, func(s *scene, loud bool) {
			s.repeat(10, 5*second, func(i int) {
				s.live("a", "a", "x", fmt.Sprintf(`{"metadata":{"ownerReferences":[{"controller":true,"uid":"o%d"}]}}`, pick(loud, i, i%2)), nil)
			})
		}},
		{"a slow scale-up under an owner that was only listed", "under one that asks for few", recreated, func(s *scene, loud bool) {
			s.owner(fmt.Sprintf(`{"pools":[{"replicas":%d},{"replicas":2}]}`, pick(loud, 70, 1)))
			s.repeat(70, 2*second, func(i int) { s.create("a", fmt.Sprint(i), "1") })
		}},
		{"a copy a minute on that schedule", "on a daily one", recreated, func(s *scene, loud bool) {
			s.owner(pick(loud, `{"schedule":"*/1 * * * *"}`, `{"schedule":"0 3 * * *"}`))
			s.repeat(25, minute, func(i int) { s.create("a", fmt.Sprint(i), "1") })
		}},
		{"numbered objects that are equal", "generated names", recreated, func(s *scene, loud bool) {
			s.repeat(50, 3*second, func(i int) { s.member("a", fmt.Sprint("team-", pick(loud, i, 7000000+i)), `{"spec":{}}`) })
		}},
		{"a pool whose members each serve another client", "that all end alike", recreated, func(s *scene, loud bool) {
			s.owner(`{"replicas":3}`)
			s.repeat(60, second, func(i int) {
				s.member("a", fmt.Sprint("m-", i), `{%s,"spec":{}}`, owned)
				s.report("b", fmt.Sprint("m-", i), fmt.Sprintf(`{"client":"c%d"}`, pick(loud, i, 0)))
				s.remove("a", fmt.Sprint("m-", i))
			})
		}},
	})
}

func TestItWasAskedAgain(t *testing.T) {
	playTwins(t, []twins{
		{"a refusal every two minutes", "twice a minute", "rejected-loop by a (info)", func(s *scene, loud bool) {
			s.repeat(20, pick(loud, 2*minute, 30*second), func(int) { s.refuse("a", "x", "422 Invalid") })
		}},
		{"conflicts that a retry gets past", "that never end", "rejected-loop by a (info)", func(s *scene, loud bool) {
			s.repeat(20, 30*second, func(i int) {
				s.write(pick(loud, "a", "b"), "x", `{"status":{"v":"v%d"}}`, i)
				s.refuse("a", "x", "409 Conflict")
			})
		}},
		{"a drain that waits 5 s for a budget", "that does not wait", "rejected-loop by a", func(s *scene, loud bool) {
			s.repeat(100, pick(loud, 5*second, second/2), func(int) {
				s.sink.Refused(model.Refusal{Event: s.event("a", "x", ""), Subresource: "eviction", Status: "429 TooManyRequests"})
			})
		}},
		{"a LIST for each object at the start", "one LIST every second", "read-loop by a", func(s *scene, loud bool) {
			s.repeat(100, pick(loud, time.Millisecond, second), func(int) { s.query("a", "list", "", 0) })
		}},
		{"a watch from each of many Pods", "from one", "read-loop by a", func(s *scene, loud bool) {
			s.repeat(900, second, func(i int) { s.query("a", "watch", "", pick(loud, i%450, 0)) })
		}},
		{"a tool that polls an object while it waits", "five times a second", "read-loop by a", func(s *scene, loud bool) {
			s.repeat(400, pick(loud, second, second/5), func(int) { s.query("a", "get", "x", 0) })
		}},
	})
}

func TestHarmThatNeedsNoProof(t *testing.T) {
	playTwins(t, []twins{
		{"a release every ten minutes", "a rollout with no new image", "volatile-value by a", func(s *scene, loud bool) {
			s.repeat(8, 10*minute, func(i int) { s.template("a", fmt.Sprint("app:", pick(loud, i, 0)), fmt.Sprint("sum", i)) })
		}},
		{"rollouts as the configuration is edited", "at a steady period", "volatile-value by a", func(s *scene, loud bool) {
			for i := range 11 {
				s.template("a", "app", fmt.Sprint("sum", i))
				s.wait(pick(loud, jitter(i, 3*minute), 9*minute))
			}
		}},
		{"a restart each hour", "every twenty minutes", "timestamp-loop by a", func(s *scene, loud bool) {
			s.repeat(8, pick(loud, time.Hour, 20*minute), func(int) { s.template("a", "app", s.now.Format(time.RFC3339)) })
		}},
		{"a list that is pruned", "one that is not", "growth by a", func(s *scene, loud bool) {
			s.repeat(100, 15*second, func(i int) { s.write("a", "x", `{"status":{"l":[%s0]}}`, strings.Repeat("0,", pick(loud, i%15, i))) })
		}},
		{"a map that drops its oldest key", "one that drops none", "growth by a", func(s *scene, loud bool) {
			keys := []string{`"k":"v"`}
			s.repeat(40, 15*second, func(i int) {
				keys = append(keys[pick(loud, i%2, 0):], fmt.Sprintf(`"run-%d":"v"`, i))[pick(loud, 1-i%2, 0):]
				s.write("a", "x", `{"metadata":{"annotations":{%s}}}`, strings.Join(keys, ","))
			})
		}},
		{"steps that are added and finish", "that never do", "growth by a", func(s *scene, loud bool) {
			done := ""
			s.repeat(40, 20*second, func(i int) {
				s.write("a", "x", `{"status":{"steps":{%s"s%d":{"phase":"Running"}}}}`, done, i)
				done += fmt.Sprintf(`"s%d":{"phase":%q},`, i, pick(loud, "Succeeded", "Running"))
			})
		}},
		{"members that join up to the replicas", "past them", "growth by a", func(s *scene, loud bool) {
			s.repeat(30, 5*second, func(i int) {
				s.write("a", "x", `{"spec":{"replicas":%d},"status":{"members":[%s0]}}`, pick(loud, 40, 1), strings.Repeat("0,", i))
			})
		}},
		{"a counter that moves every second", "twice a second", "volatile-value by a", func(s *scene, loud bool) {
			s.repeat(200, pick(loud, second, second/2), func(i int) { s.write("a", "x", `{"status":{"done":%d}}`, i) })
		}},
		{"a kubelet's status", "the same by another writer", "volatile-value by a", func(s *scene, loud bool) {
			s.repeat(200, second/4, func(i int) { s.write(pick(loud, "kubelet", "a"), "x", `{"status":{"v":"v%d"}}`, i) })
		}},
		{"many new objects pass through their phases", "and never settle", "volatile-value by a", func(s *scene, loud bool) {
			s.repeat(pick(loud, 500, 2000), 8*second/100, func(i int) { s.write("a", fmt.Sprint(i%100), `{"status":{"phase":"p%d"}}`, i/100) })
		}},
		{"objects that differ and go away", "that stay", "recreate-loop by a", func(s *scene, loud bool) {
			s.repeat(1100, second, func(i int) {
				s.member("a", fmt.Sprint("request-", i), `{"spec":{"key":"k%d"}}`, i)
				if i >= 10 && !loud {
					s.remove("b", fmt.Sprint("request-", i-10))
				}
			})
		}},
	})
}

func TestWhatAConfigFileSets(t *testing.T) {
	stamps := func(objects int, period time.Duration) func(*scene) {
		return func(s *scene) {
			s.repeat(40*objects, period/time.Duration(objects), func(i int) { s.stamp("a", fmt.Sprint(i%objects)) })
		}
	}
	flips := func(s *scene) { s.repeat(8, 3*minute, func(i int) { s.write("a", "x", `{"spec":{"v":"v%d"}}`, i%2) }) }
	drops := func(s *scene) { s.repeat(50, second, func(int) { s.drop("a", "x") }) }
	refusals := func(s *scene) { s.repeat(10, 30*second, func(int) { s.refuse("a", "x", "422 Invalid") }) }
	counts := func(s *scene) { s.repeat(50, second, func(i int) { s.write("a", "x", `{"status":{"n":%d}}`, i) }) }
	const expected = "expected: [{resource: things, path: status.at, maxPerMinute: 30}]"
	for _, c := range []struct {
		config, without, with string
		play                  func(*scene)
	}{
		{"thresholds: {timestamp-loop: {count: 3, within: 10m}}", "", "timestamp-loop by a", stamps(1, 2*minute)},
		{"thresholds: {timestamp-loop: {count: 100}}", "timestamp-loop by a", "", stamps(1, 2*second)},
		{"thresholds: {allObjects: {count: 60}}", "", "timestamp-loop by a", stamps(100, minute)},
		{"thresholds: {allObjects: {count: 6000}}", "timestamp-loop by a", "", stamps(200, 20*second)},
		{"thresholds: {slowFlipFlop: {count: 10}}", "flip-flop by a", "", flips},
		{"thresholds: {no-op-loop: {count: 100}}", "no-op-loop by a", "", drops},
		{"thresholds: {rejected-loop: {count: 2}}", "rejected-loop by a (info)", "rejected-loop by a", refusals},
		{"thresholds: {volatile-value: {count: 10}}", "", "volatile-value by a", counts},
		{"thresholds: {minSpan: 0s}", "", "timestamp-loop by a", stamps(1, time.Millisecond)},
		{"thresholds: {minSpan: 2m}", "no-op-loop by a", "", drops},
		{expected, "timestamp-loop by a", "", stamps(1, 2*second)},
		{expected, "timestamp-loop by a", "timestamp-loop by a", stamps(1, 3*second/2)},
		{expected, "timestamp-loop by a", "", stamps(200, 20*second)},
		{"expected: [{resource: things.other.org, maxPerMinute: 90}]", "timestamp-loop by a", "timestamp-loop by a", stamps(1, 2*second)},
	} {
		for config, want := range map[string]string{"": c.without, c.config: c.with} {
			s := newSceneWith(t, config, true)
			c.play(s)
			if s.raised() != want {
				t.Errorf("%s: with %q: raised %q, want %q", c.config, config, s.raised(), want)
			}
		}
	}
}
