package finding_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"churn-exporter/internal/model"
)

// ownedBy is the metadata of a dependent of an owner that has not been seen.
func ownedBy(apiVersion, kind string) string {
	return fmt.Sprintf(`"metadata":{"ownerReferences":[{"controller":true,"apiVersion":%q,"kind":%q,"name":"o","uid":"o"}]}`, apiVersion, kind)
}

func TestWorkInBulkIsNoLoop(t *testing.T) {
	playTwins(t, []twins{
		{"many objects each take a few new values", "go on taking them", "volatile-value by a", func(s *scene, loud bool) {
			s.repeat(30, 10*second, func(i int) {
				for object := range 200 {
					s.write("a", fmt.Sprint("x", object, "-", pick(loud, i/5, 0)), `{"status":{"step":"s%d"}}`, i)
				}
			})
		}},
		{"a poll reports its steps on many objects", "on three times as many", "flip-flop by a", func(s *scene, loud bool) {
			s.repeat(12, minute, func(int) {
				for step := range 3 {
					for object := range pick(loud, 150, 450) {
						s.write("a", fmt.Sprint("x", object), `{"status":{"phase":"p%d"}}`, step)
					}
				}
			})
		}},
		{"each entry of a map is completed after it is added", "none is", "growth by a", func(s *scene, loud bool) {
			done := ""
			s.repeat(40, 20*second, func(i int) {
				s.write("a", "x", `{"status":{"steps":{%s"s%d":{"id":1}}}}`, done, i)
				done += fmt.Sprintf(`"s%d":{"id":1%s},`, i, pick(loud, `,"exit":0`, ""))
			})
		}},
		{"an unseen Job retries its Pod six times", "an unseen ReplicaSet does", "recreate-loop by " + kcm, func(s *scene, loud bool) {
			s.resource = "pods"
			s.repeat(7, 30*second, func(i int) {
				name := fmt.Sprint("x-", 10000+i)
				s.member(kcm, name, `{%s}`, pick(loud, ownedBy("batch/v1", "Job"), ownedBy("apps/v1", "ReplicaSet")))
				s.report("kubelet", name, `{"phase":"Failed"}`)
			})
		}},
		{"an owner runs one name every 30 s, as its schedule says", "its schedule says every hour", "recreate-loop by a", func(s *scene, loud bool) {
			s.owner(pick(loud, `{"when":"@every 30s"}`, `{"when":"@every 1h"}`))
			s.repeat(10, 30*second, func(int) { s.live("a", "a", "x", "{"+owned+"}", nil) })
		}},
	})
}

func TestAPileIsFoundAfterALargerBatchHasBeenClearedAway(t *testing.T) {
	s := newScene(t)
	create := func(i int) { s.member("a", fmt.Sprint("x", i), `{"spec":{"n":%d}}`, i) }
	s.repeat(1500, 10*time.Millisecond, create)
	s.repeat(1500, 10*time.Millisecond, func(i int) { s.remove("a", fmt.Sprint("x", i)) })
	s.wait(25 * time.Hour)
	if got := s.raised(); got != "" {
		t.Errorf("the batch raised %q", got)
	}
	s.repeat(1200, second, func(i int) { create(2000 + i) })
	if got := s.raised(); got != "recreate-loop by a" {
		t.Errorf("the pile raised %q", got)
	}
}

func TestOnlyANamespacedObjectIsCollectedForAnOwnerElsewhere(t *testing.T) {
	for name, isCollected := range map[string]bool{"shop/x": true, "/x": false} {
		s := newScene(t)
		s.sink.Listed(model.Event{Object: model.Object{Group: "example.com", Namespace: "elsewhere", UID: "o"}, JSON: `{}`})
		s.repeat(10, 30*second, func(int) { s.live("a", "a", name, "{"+owned+"}", nil) })
		if found := s.Raised(); len(found) != 1 || strings.Contains(found[0].Fix, "another namespace") != isCollected {
			t.Errorf("%s: %+v", name, found)
		}
	}
}

func TestALoopIsFoundAmongMoreDependentsThanThereIsRoomFor(t *testing.T) {
	s := newScene(t)
	const dependent = `{"metadata":{"ownerReferences":[{"controller":true,"apiVersion":"example.com/v1","uid":"o%d"}]},"spec":{"v":1}}`
	s.repeat(60, 2*second, func(pass int) {
		s.stamp("a", "x")
		for i := pass * 400; i < (pass+1)*400; i++ {
			s.write("b", fmt.Sprint("y", i), dependent, i)
		}
	})
	if got := s.raised(); got != "timestamp-loop by a" || s.evicted["tracks"] == 0 {
		t.Errorf("raised %q, and evicted %v", got, s.evicted)
	}
}
