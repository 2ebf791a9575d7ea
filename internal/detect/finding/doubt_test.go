package finding_test

import (
	"fmt"
	"testing"

	"churn-exporter/internal/model"
)

// These scenes lie close to the line between a loop and healthy work.
func TestNearTheLine(t *testing.T) {
	playTwins(t, []twins{
		{"an autoscaler that follows a job every five minutes", "two that disagree", "flip-flop by " + kcm, func(s *scene, loud bool) {
			s.repeat(12, pick(loud, 4*minute, 13*second), func(int) {
				s.write(kcm, "x", `{"spec":{"replicas":5}}`)
				s.wait(pick(loud, minute, 2*second))
				s.write(kcm, "x", `{"spec":{"replicas":2}}`)
			})
		}},
		{"a status that is handed over now and then", "that is contradicted at once", "fight by a+b", func(s *scene, loud bool) {
			for i := range 8 {
				s.write("a", "x", `{"status":{"address":"a"}}`)
				s.wait(pick(loud, 2*minute, second))
				s.write("b", "x", `{"status":{"address":"b"}}`)
				s.wait(jitter(i, 2*minute))
			}
		}},
		{"a default that comes back with its namespace", "that someone prunes", "recreate-loop by _unknown+" + kcm, func(s *scene, loud bool) {
			s.resource = "serviceaccounts"
			s.repeat(8, pick(loud, 30*second, second), func(int) {
				s.live(kcm, model.Unknown, "default", `{}`, func(string) { s.wait(minute) })
			})
		}},
		{"200 objects that are stamped together every 58 s", "every 30 s", "timestamp-loop by a", func(s *scene, loud bool) {
			s.repeat(8, pick(loud, 56*second, 28*second), func(int) {
				s.repeat(200, second/100, func(i int) { s.stamp("a", fmt.Sprint(i)) })
			})
		}},
	})
}
