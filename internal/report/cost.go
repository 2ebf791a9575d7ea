package report

import (
	"strings"

	"churn-exporter/internal/record"
)

// Cost says what a finding takes, or nothing for one that is not made of writes.
func Cost(c record.Cost) string {
	if c == (record.Cost{}) {
		return ""
	}
	parts := []string{Size(int(c.BytesPerHour)) + " stored"}
	if c.FollowOnPerHour > 0 {
		parts = append(parts, Rate(c.FollowOnPerHour)+" follow-on writes")
	}
	if c.RolloutsPerHour > 0 {
		parts = append(parts, Rate(c.RolloutsPerHour)+" rollouts")
	}
	return "An hour: " + strings.Join(parts, ", ") + ". That is " + Rate(100*c.Share) + "% of all the writes seen."
}
