package finding_test

import (
	"fmt"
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
			quiet, loud := newScene(t), newScene(t)
			if c.play(quiet, false); quiet.raised() != "" {
				t.Errorf("raised %q", quiet.raised())
			}
			if hotspots := quiet.Hotspots(model.Filter{}); len(hotspots) == 0 || hotspots[0].NotRaised == "" {
				t.Errorf("nothing says why: %+v", hotspots)
			}
			if c.play(loud, true); loud.raised() != c.want {
				t.Errorf("but %s: raised %q, want %q", c.loud, loud.raised(), c.want)
			}
		})
	}
}

func TestLoad(t *testing.T) {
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
			s.repeat(5*n, minute/time.Duration(n), func(i int) { s.stamp("a", fmt.Sprint(i%n)) })
		}},
		{"few with an item whose key differs on each", "many", "timestamp-loop by a", func(s *scene, loud bool) {
			n := pick(loud, 100, 400)
			s.repeat(5*n, minute/time.Duration(n), func(i int) {
				s.write("a", fmt.Sprint(i%n), `{"status":{"members":[{"name":"m%d","at":%q}]}}`, i%n, s.now.Format(time.RFC3339))
			})
		}},
		{"two items in one write count once", "twice the objects", "timestamp-loop by a", func(s *scene, loud bool) {
			n := pick(loud, 200, 400)
			s.repeat(5*n, minute/time.Duration(n), func(i int) {
				s.write("a", fmt.Sprint(i%n), `{"status":{"members":[{"name":"m","at":%q},{"name":"n","at":%[1]q}]}}`, s.now.Format(time.RFC3339))
			})
		}},
		{"one pass over many, each hour", "each minute", "timestamp-loop by a", func(s *scene, loud bool) {
			for range 4 {
				s.repeat(400, second/10, func(i int) { s.stamp("a", fmt.Sprint(i)) })
				s.wait(pick(loud, time.Hour, 20*second))
			}
		}},
		{"a timer whose pass is many writes", "the same writes with no rest", "flip-flop by a", func(s *scene, loud bool) {
			s.repeat(10, pick(loud, 25*second, 0), func(int) {
				s.repeat(8, second/2, func(i int) { s.write("a", "x", `{"status":{"phase":"p%d"}}`, i%4) })
			})
		}},
		{"polls that take their time", "on enough objects", "flip-flop by a", func(s *scene, loud bool) {
			n := pick(loud, 60, 320)
			for at := range 60 * 8 {
				for i := range n {
					// Each object starts a pass each minute, and ends it 2 to 28 s later.
					if since, pass := (at+i)%60, (at+i)/60; since == 0 || since == 2+(i*7+pass*11)%27 {
						s.write("a", fmt.Sprint(i), `{"status":{"phase":%q}}`, pick(since == 0, "Synced", "Syncing"))
					}
				}
				s.wait(second)
			}
		}},
		{"10 s timers whose passes take 1 to 4 s", "with no rest between", "flip-flop by a", func(s *scene, loud bool) {
			for i := range 40 {
				work := jitter(i, 800*time.Millisecond)
				s.write("a", "x", `{"status":{"phase":"Checking"}}`)
				s.wait(work)
				s.write("a", "x", `{"status":{"phase":"Ready"}}`)
				s.wait(pick(loud, 10*second-work, second))
			}
		}},
		{"a 10 s timer whose pass is two writes", "a 5 s one", "flip-flop by a", func(s *scene, loud bool) {
			s.repeat(30, pick(loud, 7*second, 2*second), func(int) {
				s.repeat(2, 3*second/2, func(i int) { s.write("a", "x", `{"status":{"phase":"p%d"}}`, i) })
			})
		}},
		{"timers whose controller was away for a while", "objects written at no steady period", "timestamp-loop by a", func(s *scene, loud bool) {
			for pass := range 24 {
				s.repeat(100, second/20, func(i int) { s.stamp("a", fmt.Sprint(i)) })
				s.wait(pick(loud, pick(pass == 12, 25*second, 10*minute), jitter(pass, 10*second)))
			}
		}},
		{"many Leases at their normal rate", "above it", "timestamp-loop by a", func(s *scene, loud bool) {
			s.resource = "leases.coordination.k8s.io"
			s.repeat(3000, pick(loud, second/5, second/40), func(i int) {
				s.write("a", fmt.Sprint(i%10), `{"spec":{"renewTime":%q}}`, s.now.Format(time.RFC3339Nano))
			})
		}},
		{"a kubelet's status", "the same on nodes of another group", "volatile-value by kubelet", func(s *scene, loud bool) {
			s.resource = pick(loud, "nodes", "nodes.storage.example.com")
			s.repeat(30, 4*second, func(i int) { s.write("kubelet", "x", `{"status":{"v":"v%d"}}`, i) })
		}},
		{"many new objects pass through their phases", "and never settle", "volatile-value by a", func(s *scene, loud bool) {
			s.repeat(pick(loud, 500, 1200), 8*second/100, func(i int) { s.write("a", fmt.Sprint(i%100), `{"status":{"phase":"p%d"}}`, i/100) })
		}},
		{"a refusal twice a minute", "every few seconds", "rejected-loop by a", func(s *scene, loud bool) {
			s.repeat(20, pick(loud, 30*second, 3*second), func(int) { s.refuse("a", "x", "422 Invalid") })
		}},
		{"conflicts on a few objects", "on many", "rejected-loop by a", func(s *scene, loud bool) {
			n := pick(loud, 20, 200)
			s.repeat(5*n, 20*second/time.Duration(n), func(i int) { s.refuse("a", fmt.Sprint(i%n), "409 Conflict") })
		}},
		{"a status that counts dependents as they change", "with no change behind it", "flip-flop by a", func(s *scene, loud bool) {
			s.repeat(40, 2*second, func(i int) {
				if !loud {
					s.write("b", fmt.Sprint("child", i), `{%s,"status":{"ready":true}}`, owned)
				}
				s.write("a", "o", `{"status":{"unready":%d}}`, i%2)
			})
		}},
	})
}

func TestProgress(t *testing.T) {
	const volatile = "volatile-value by a"
	each := func(s *scene, format string, value func(i int) any) {
		s.repeat(50, second, func(i int) { s.write("a", "x", format, value(i)) })
	}
	count := func(i int) any { return i }
	playTwins(t, []twins{
		{"a count toward a total", "a total that is itself a counter", volatile, func(s *scene, loud bool) {
			each(s, `{"status":{"done":%d,"file":"f%[1]d","total":`+pick(loud, "50", "%[1]d")+`}}`, count)
		}},
		{"a file's name beside progress", "a phase that flips beside it", "flip-flop by a", func(s *scene, loud bool) {
			s.repeat(50, second, func(i int) { s.write("a", "x", `{"status":{"progress":%d,"phase":"p%d"}}`, i, pick(loud, i, i%2)) })
		}},
		{"a count of files beside progress", "a count of retries", volatile, func(s *scene, loud bool) {
			each(s, `{"status":{"percent":%d,"`+pick(loud, "files", "retries")+`":%[1]d}}`, count)
		}},
		{"a percentage", "a number called progress that climbs toward nothing", volatile, func(s *scene, loud bool) {
			each(s, `{"status":{"progress":%d}}`, func(i int) any { return i + pick(loud, 0, 1000) })
		}},
		{"a size that will reach its total within the hour", "one that only creeps", volatile, func(s *scene, loud bool) {
			each(s, `{"status":{"sent":"%dMi","total":"`+pick(loud, "3Gi", "3Ti")+`"}}`, func(i int) any { return i + 1 })
		}},
		{"progress in a message", "a count in a message", volatile, func(s *scene, loud bool) {
			each(s, `{"status":{"message":"copied %d`+pick(loud, " of 80", "")+` tables"}}`, count)
		}},
		{"a count toward the replicas", "a counter beside an unrelated number", volatile, func(s *scene, loud bool) {
			each(s, `{"spec":{"targetPort":8080,"replicas":99},"status":{"`+pick(loud, "ready", "passes")+`":%d}}`, count)
		}},
		{"a count toward a number with its word", "toward a setting with its word", volatile, func(s *scene, loud bool) {
			each(s, `{"spec":{"`+pick(loud, "syncs", "syncsIntervalSeconds")+`":300},"status":{"syncsCount":%d}}`, count)
		}},
		{"a total by another word", "polls, which have no end", volatile, func(s *scene, loud bool) {
			each(s, `{"status":{"`+pick(loud, "successCount", "polls")+`":%d,"totalTasks":90}}`, count)
		}},
		{"progress in stages", "one stage again and again", "flip-flop by a", func(s *scene, loud bool) {
			s.repeat(60, 2*second, func(i int) {
				s.write("a", "x", `{"status":{"message":"table t%d: %d%%"}}`, pick(loud, i/4, 0), 25+i%4*25)
			})
		}},
		{"a percentage that slips back now and then", "one that wanders", volatile, func(s *scene, loud bool) {
			s.repeat(90, second, func(i int) {
				s.write("a", "x", `{"status":{"message":"%d.%d%% copied"}}`, pick(loud, i-i%6/5*3, i*37%97), i%10)
			})
		}},
		{"a count that starts again after a rest", "without one", volatile, func(s *scene, loud bool) {
			s.repeat(8, pick(loud, minute, 0), func(int) {
				s.repeat(30, second/2, func(i int) { s.write("a", "x", `{"status":{"processed":%d,"total":30}}`, i+1) })
			})
		}},
		{"members that join up to the replicas", "conditions that do", "growth by a", func(s *scene, loud bool) {
			s.repeat(30, 5*second, func(i int) {
				s.write("a", "x", `{"spec":{"replicas":40},"status":{%q:[%s0]}}`, pick(loud, "members", "conditions"), strings.Repeat("0,", i))
			})
		}},
		{"a rollout that steps a partition down", "one that flips it", "flip-flop by a", func(s *scene, loud bool) {
			s.repeat(30, 3*second, func(i int) { s.write("a", "x", `{"spec":{"partition":%d}}`, pick(loud, 30-i, 1+i%2)) })
		}},
		{"a dependent scaled up to its owner's replicas", "far past them", volatile, func(s *scene, loud bool) {
			s.owner(pick(loud, `{"replicas":50}`, `{"replicas":3}`))
			each(s, `{`+owned+`,"spec":{"replicas":%d}}`, count)
		}},
		{"a list that fills up to one in the spec", "with no end in the spec", "growth by a", func(s *scene, loud bool) {
			s.repeat(30, 5*second, func(i int) {
				s.write("a", "x", `{"spec":{%q:[%s0]},"status":{"upgradedNodes":[%s0]}}`, pick(loud, "nodes", "zones"), strings.Repeat("0,", 30), strings.Repeat("0,", i))
			})
		}},
		{"a count down to the spec", "away from it", volatile, func(s *scene, loud bool) {
			each(s, `{"spec":{"workers":2},"status":{"readyWorkers":%d}}`, func(i int) any { return pick(loud, 60-i, 60+i) })
		}},
	})
}

func TestReversals(t *testing.T) {
	turns := func(parties string, i int) string { return parties[i%len(parties):][:1] }
	playTwins(t, []twins{
		{"two cycles", "three, in which no value repeats", "fight by a+b", func(s *scene, loud bool) {
			s.repeat(pick(loud, 5, 6), 10*minute, func(i int) { s.write(turns("ab", i), "x", `{"spec":{"ca":"v%d"}}`, i) })
		}},
		{"two ways of deploying", "two controllers", "fight by a+b", func(s *scene, loud bool) {
			s.repeat(10, 5*minute, func(i int) {
				s.write(pick(loud, []string{"helm", "kubectl-set"}[i%2], turns("ab", i)), "x", `{"spec":{"image":"v%d"}}`, i)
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
				s.wait(10 * second)
				s.write(pick(loud, "a", "b"), "x", `{"data":{"own":"1"}}`)
			})
		}},
		{"a life cycle handed back and forth", "within seconds", "fight by a+b", func(s *scene, loud bool) {
			s.repeat(30, pick(loud, minute, 7*second), func(i int) { s.write(turns("abb", i), "x", `{"status":{"phase":"p%d"}}`, i%3) })
		}},
		{"a lock taken and released", "an annotation that is stripped at once", "fight by _unknown+a", func(s *scene, loud bool) {
			s.stripped("a", `{"metadata":{"annotations":{"lock":"held"}}}`, pick(loud, 30*second, second))
		}},
		{"a finalizer held for a moment", "a label", "fight by _unknown+a", func(s *scene, loud bool) {
			s.stripped("a", pick(loud, `{"metadata":{"finalizers":["f"]}}`, `{"metadata":{"labels":{"f":"1"}}}`), 3*second)
		}},
		{"a request by hand that is served at once", "a controller's", "fight by _unknown+a", func(s *scene, loud bool) {
			s.stripped(pick(loud, "kubectl-annotate", "a"), `{"metadata":{"annotations":{"sync":"now"}}}`, second)
		}},
		{"an annotation that is held for a while", "one that Flux restores at its interval", "fight by _unknown+kustomize-controller", func(s *scene, loud bool) {
			s.stripped(pick(loud, "a", "kustomize-controller"), `{"metadata":{"annotations":{"team":"x"}}}`, 30*second)
		}},
		{"an annotation that is removed after minutes", "a label", "fight by _unknown+a", func(s *scene, loud bool) {
			s.stripped("a", `{"metadata":{"`+pick(loud, "annotations", "labels")+`":{"team":"x"}}}`, 2*minute)
		}},
		{"a status that one party works through, and hands back", "that it takes back at once, in two steps", "fight by a+b", func(s *scene, loud bool) {
			s.repeat(10, 2*minute, func(int) {
				s.repeat(3, pick(loud, 40*second, second/4), func(i int) { s.write(turns("baa", i), "x", `{"status":{"phase":"p%d"}}`, i) })
			})
		}},
		{"replicas that stay up for a while", "that are taken back within a second", "flip-flop by a", func(s *scene, loud bool) {
			s.repeat(10, minute, func(int) {
				s.repeat(2, pick(loud, minute, second), func(i int) { s.write("a", "x", `{"spec":{"replicas":%d}}`, 5-3*i) })
			})
		}},
		{"a manifest that is applied by hand, and respelled", "by a controller", "fight by a+b", func(s *scene, loud bool) {
			s.repeat(8, 5*minute, func(i int) {
				s.write([]string{pick(loud, "kubectl", "a"), "b"}[i%2], "x", `{"spec":{"d":%q}}`, []string{"720h", "720h0m0s"}[i%2])
			})
		}},
		{"two who stamp one field in turn", "who each insist on their own instant", "fight by a+b", func(s *scene, loud bool) {
			start := s.now
			s.repeat(8, 5*minute, func(i int) {
				s.write(turns("ab", i), "x", `{"spec":{"at":%q}}`, start.Add(time.Duration(pick(loud, i, i%2))*time.Hour).Format(time.RFC3339))
			})
		}},
		{"Kubernetes' controllers are one party", "two operators of one name are two", "fight by manager", func(s *scene, loud bool) {
			s.repeat(8, minute, func(i int) { s.writeAs(pick(loud, kcm, "manager"), fmt.Sprint("system:serviceaccount:ops:", i%2), i) })
		}},
		{"one writer whom admission sees only now and then", "two writers", "fight by b+sa:shop/a", func(s *scene, loud bool) {
			s.repeat(12, minute, func(i int) {
				s.write([]string{"sa:shop/a", model.Unknown}[i%2], "x",
					`{"metadata":{"managedFields":[{"manager":%q,"time":%q}]},"spec":{"v":"v%d"}}`, turns(pick(loud, "a", "ab"), i), s.now.Format(time.RFC3339), i)
			})
		}},
		{"a phase that returns every few minutes", "a setting that does, under one name", "flip-flop by a", func(s *scene, loud bool) {
			s.repeat(8, 3*minute, func(i int) { s.write("a", "x", `{%q:{"level":"l%d"}}`, pick(loud, "status", "spec"), i%2) })
		}},
		{"an autoscaler that goes up and down", "two applications that do", "flip-flop by argocd-controller", func(s *scene, loud bool) {
			s.repeat(12, 3*minute, func(i int) {
				s.write(pick(loud, "scaler", "argocd-controller"), "x", `{"spec":{"replicas":%d}}`, 1+i%2)
			})
		}},
		{"one scaler wakes and idles a workload, and another sizes it", "a third idles it", "fight by a+b+c", func(s *scene, loud bool) {
			s.repeat(30, minute, func(i int) {
				s.write(turns(pick(loud, "aba", "abc"), i), "x", `{"spec":{"replicas":%d}}`, []int{1, 3, 0}[i%3])
			})
		}},
		{"Endpoints that follow their Pods", "API servers that each write their own address", "flip-flop by kube-apiserver", func(s *scene, loud bool) {
			s.resource = "endpoints"
			s.repeat(20, 3*second, func(i int) { s.write(pick(loud, kcm, "kube-apiserver"), "x", `{"subsets":[{"ip":"v%d"}]}`, i%3) })
		}},
		{"Endpoints that follow their Pods slowly", "that an operator undoes", "fight by a+" + kcm, func(s *scene, loud bool) {
			s.resource = "endpoints"
			s.repeat(8, 3*minute, func(i int) { s.write([]string{pick(loud, kcm, "a"), kcm}[i%2], "x", `{"subsets":[{"ip":"v%d"}]}`, i%2) })
		}},
	})
}

func TestRestarts(t *testing.T) {
	const replaced = "recreate-loop by _unknown+" + kcm
	pod := func(s *scene, i int) string {
		s.resource = "pods"
		s.member(kcm, fmt.Sprint("web-", i), `{%s,"spec":{"volumes":[{"name":"kube-api-access-%d"}]}}`, owned, i)
		return fmt.Sprint("web-", i)
	}
	const evicted = `{"phase":"Running","conditions":[{"type":"DisruptionTarget","status":"True"}]}`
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
		{"a drain of Pods that were seen to start", "that comes round again", replaced, func(s *scene, loud bool) {
			s.repeat(8, 0, func(i int) { pod(s, i) })
			s.wait(time.Hour)
			s.repeat(pick(loud, 8, 16), 15*second, func(i int) {
				s.report(model.Unknown, fmt.Sprint("web-", i), evicted)
				pod(s, i+8)
			})
		}},
		{"a Job's Pods, one after another", "Pods that a node refuses", "recreate-loop by " + kcm, func(s *scene, loud bool) {
			s.repeat(60, 2*second, func(i int) { s.report("kubelet", pod(s, i), pick(loud, `{"phase":"Succeeded"}`, `{"phase":"Failed"}`)) })
		}},
		{"a scale-down, and later a scale-up", "a Pod that is deleted and replaced at once", replaced, func(s *scene, loud bool) {
			s.repeat(10, 2*minute, func(i int) {
				name := pod(s, i)
				s.wait(pick(loud, 0, 2*minute))
				s.remove(model.Unknown, name)
				s.wait(pick(loud, 0, second-2*minute))
			})
		}},
		{"a Pod that comes back changed with each rollout", "unchanged", replaced, func(s *scene, loud bool) {
			s.resource = "pods"
			s.repeat(20, minute, func(i int) {
				s.live(kcm, model.Unknown, "db-0", fmt.Sprintf(`{"spec":{"image":"v%d"}}`, pick(loud, i, 0)), nil)
			})
		}},
	})
}

func TestStorage(t *testing.T) {
	const recreated = "recreate-loop by a"
	playTwins(t, []twins{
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
		{"a new key in place of the last, on a timer", "without rest", "volatile-value by a", func(s *scene, loud bool) {
			s.repeat(40, pick(loud, 15*second, second), func(i int) { s.write("a", "x", `{"data":{"run-%d":"v"}}`, i) })
		}},
		{"steps that are added and finish", "that never do", "growth by a", func(s *scene, loud bool) {
			done := ""
			s.repeat(40, 20*second, func(i int) {
				s.write("a", "x", `{"status":{"steps":{%s"s%d":{"phase":"Running"}}}}`, done, i)
				done += fmt.Sprintf(`"s%d":{"phase":%q},`, i, pick(loud, "Succeeded", "Running"))
			})
		}},
		{"a workflow of 90 steps", "runs that are never trimmed", "growth by a", func(s *scene, loud bool) {
			done := ""
			s.repeat(pick(loud, 90, 130), 20*second, func(i int) {
				s.write("a", "x", `{"status":{"runs":{%s"s%d":{"phase":"Running"}}}}`, done, i)
				done += fmt.Sprintf(`"s%d":{"phase":"Done"},`, i)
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
		{"a slow scale-up under an owner that was only listed", "under one that asks for few", recreated, func(s *scene, loud bool) {
			s.owner(fmt.Sprintf(`{"pools":[{"count":%d},{"count":2}]}`, pick(loud, 70, 1)))
			s.repeat(70, 2*second, func(i int) { s.create("a", fmt.Sprint(i), "1") })
		}},
		{"a few dozen different children", "as many copies", recreated, func(s *scene, loud bool) {
			s.repeat(50, 3*second, func(i int) { s.create("a", fmt.Sprint(i), fmt.Sprint(pick(loud, i, 1))) })
		}},
		{"children that differ and go away", "copies that do", recreated, func(s *scene, loud bool) {
			s.repeat(200, 2*second, func(i int) { s.sink.Deleted(s.create("a", fmt.Sprint(i), fmt.Sprint(pick(loud, i, 1)))) })
		}},
		{"ownerless requests that differ and go away", "that stay", recreated, func(s *scene, loud bool) {
			s.repeat(200, second, func(i int) {
				if s.member("a", fmt.Sprint("csr-", i), `{"spec":{"key":"k%d"}}`, i); i >= 10 && !loud {
					s.remove("b", fmt.Sprint("csr-", i-10))
				}
			})
		}},
		{"an installation of many objects", "a flood of them under any name", recreated, func(s *scene, loud bool) {
			s.repeat(200, second, func(i int) {
				s.member(pick(loud, "kubectl-create", "a"), fmt.Sprintf("a%ce%c", 'a'+i/26, 'a'+i%26), `{"spec":{"key":"k%d"}}`, i)
			})
		}},
		{"workers that differ and run", "that never start", recreated, func(s *scene, loud bool) {
			s.repeat(200, second, func(i int) {
				s.member("a", fmt.Sprint("exec-", i), `{%s,"spec":{"id":%d}}`, owned, i)
				s.report("b", fmt.Sprint("exec-", i), pick(loud, `{"phase":"Running"}`, `{"phase":"Pending"}`))
			})
		}},
		{"as many running workers as their owner asks for", "far more", recreated, func(s *scene, loud bool) {
			s.owner(pick(loud, `{"workers":200}`, `{"workers":1,"storage":{"size":500}}`))
			s.repeat(200, second, func(i int) {
				s.member("a", fmt.Sprint("exec-", i), `{%s,"spec":{"token":%d}}`, owned, i)
				s.report("b", fmt.Sprint("exec-", i), `{"phase":"Running"}`)
			})
		}},
		{"a pool whose members serve and are used up", "copies that never serve, under an owner with replicas", recreated, func(s *scene, loud bool) {
			s.owner(`{"replicas":3}`)
			s.repeat(60, second, func(i int) {
				s.member("a", fmt.Sprint("m-", i), `{%s,"spec":{}}`, owned)
				s.report("b", fmt.Sprint("m-", i), pick(loud, `{"state":"Ready"}`, `{"state":"New"}`))
				s.remove("a", fmt.Sprint("m-", i))
			})
		}},
		{"a signing request from each new node", "all from one", "recreate-loop by kubelet", func(s *scene, loud bool) {
			s.resource = "certificatesigningrequests.certificates.k8s.io"
			s.repeat(100, 2*second, func(i int) {
				s.member("kubelet", fmt.Sprint("csr-", i), `{"spec":{"request":"r%d","username":"n%d"}}`, i, pick(loud, i, 0))
			})
		}},
		{"a copy a minute on that schedule", "on a daily one", recreated, func(s *scene, loud bool) {
			s.owner(pick(loud, `{"schedule":"*/1 * * * *"}`, `{"schedule":"0 3 * * *"}`))
			s.repeat(20, minute, func(i int) { s.create("a", fmt.Sprint(i), "1") })
		}},
		{"equal backups that complete", "that do not", recreated, func(s *scene, loud bool) {
			s.repeat(10, 5*minute, func(i int) {
				s.member("a", fmt.Sprint("backup-", i), `{"spec":{"of":"db"}}`)
				s.report("b", fmt.Sprint("backup-", i), pick(loud, `{"phase":"Completed"}`, `{"phase":"New"}`))
			})
		}},
		{"copies that a schedule asks for", "copies on every pass of the scheduler", recreated, func(s *scene, loud bool) {
			s.owner(`{"schedule":"* * * * *"}`)
			s.repeat(80, pick(loud, minute, second), func(i int) { s.create("a", fmt.Sprint(i), "1") })
		}},
		{"revisions as people release", "at a steady period", recreated, func(s *scene, loud bool) {
			for i := range 11 {
				s.member("a", fmt.Sprint("app.v", i+1), `{"data":{"release":"r%d"}}`, i)
				s.wait(pick(loud, jitter(i, minute), 3*minute))
			}
		}},
		{"an Event a minute that says something new", "that says the same in another order", recreated, func(s *scene, loud bool) {
			s.resource = "events"
			s.repeat(20, minute, func(i int) {
				message := pick(loud, fmt.Sprintf("took %dms", i), []string{"a b c", "c a b"}[i%2])
				s.member("a", fmt.Sprint("x.", i), `{"involvedObject":{"name":"x"},"reason":"R","message":%q}`, message)
			})
		}},
		{"a routine Event that quotes a new id each time", "a warning that does", recreated, func(s *scene, loud bool) {
			s.resource = "events"
			s.repeat(20, 15*second, func(i int) {
				s.member("a", fmt.Sprint("x.", i), `{"involvedObject":{"name":"x"},"type":%q,"reason":"R","message":"request %d"}`, pick(loud, "Normal", "Warning"), i)
			})
		}},
		{"an Event about each of many objects", "all about one", recreated, func(s *scene, loud bool) {
			s.resource = "events"
			s.repeat(100, second/2, func(i int) {
				s.member("a", fmt.Sprint("x.", i), `{"involvedObject":{"name":"x%d"},"reason":"R","message":"m%d"}`, pick(loud, i, 0), i)
			})
		}},
		{"a name that comes back with each new owner", "two owners that take it from each other", recreated, func(s *scene, loud bool) {
			s.repeat(10, 5*second, func(i int) {
				s.live("a", "a", "x", fmt.Sprintf(`{"metadata":{"ownerReferences":[{"controller":true,"uid":"o%d"}]}}`, pick(loud, i, i%2)), nil)
			})
		}},
		{"a check that runs to success under one name each minute", "without rest", recreated, func(s *scene, loud bool) {
			s.repeat(20, pick(loud, minute, 3*second), func(int) {
				s.live("a", "a", "check", `{"spec":{}}`, func(string) { s.report("a", "check", `{"phase":"Succeeded"}`) })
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
	const expected = "expected: [{resource: things, path: status.at, maxPerMinute: 30}]"
	for _, c := range []struct {
		config, without, with string
		play                  func(*scene)
	}{
		{"thresholds: {timestamp-loop: {count: 3, within: 10m}}", "", "timestamp-loop by a", stamps(1, 2*minute)},
		{"thresholds: {timestamp-loop: {count: 100}}", "timestamp-loop by a", "", stamps(1, 2*second)},
		{"thresholds: {manyObjects: {count: 60}}", "", "timestamp-loop by a", stamps(100, minute)},
		{"thresholds: {manyObjects: {count: 6000}}", "timestamp-loop by a", "", stamps(200, 20*second)},
		{"thresholds: {flip-flop: {count: 10}}", "flip-flop by a", "", flips},
		{"thresholds: {no-op-loop: {count: 100}}", "no-op-loop by a", "", drops},
		{"thresholds: {rejected-loop: {count: 10}}", "", "rejected-loop by a", refusals},
		{"thresholds: {minSpan: 0s}", "", "timestamp-loop by a", stamps(1, time.Millisecond)},
		{"thresholds: {minSpan: 2m}", "no-op-loop by a", "", drops},
		{expected, "timestamp-loop by a", "", stamps(1, 2*second)},
		{expected, "timestamp-loop by a", "timestamp-loop by a", stamps(1, 3*second/2)},
		{expected, "timestamp-loop by a", "", stamps(200, 20*second)},
		{"expected: [{resource: things.other.org, maxPerMinute: 90}]", "timestamp-loop by a", "timestamp-loop by a", stamps(1, 2*second)},
	} {
		for config, want := range map[string]string{"": c.without, c.config: c.with} {
			s := newSceneWith(t, config, true)
			if c.play(s); s.raised() != want {
				t.Errorf("%s: with %q: raised %q, want %q", c.config, config, s.raised(), want)
			}
		}
	}
}
