package report

import (
	"strings"

	"churn-exporter/internal/lib/words"
	"churn-exporter/internal/model"
)

// Cost says what a finding takes, or nothing for one that is not made of writes.
func Cost(c model.Cost) string {
	if c == (model.Cost{}) {
		return ""
	}
	parts := []string{words.Size(int(c.BytesPerHour)) + " stored"}
	if c.FollowOnPerHour > 0 {
		parts = append(parts, words.Rate(c.FollowOnPerHour)+" follow-on writes")
	}
	if c.RolloutsPerHour > 0 {
		parts = append(parts, words.Rate(c.RolloutsPerHour)+" rollouts")
	}
	return "An hour: " + strings.Join(parts, ", ") + ". That is " + words.Rate(100*c.Share) + "% of all the writes seen."
}
