package oneshot

import (
	"errors"
	"fmt"

	"churn-exporter/internal/lib/words"
	"churn-exporter/internal/view/report"
)

// errInconclusive ends an inspection that found nothing, and may have missed a loop.
var errInconclusive = errors.New("inconclusive")

// whyInconclusive returns nil unless the writes that were counted show that a loop may have been missed.
func (in *inspection) whyInconclusive() error {
	doubts := in.report.Doubts()
	switch {
	case doubts.Uncompared > 0:
		return fmt.Errorf("%s could not be compared, as the API server did not return the version before; run the check again",
			words.Count(doubts.Uncompared, "write"))
	case doubts.Oversize > 0:
		return fmt.Errorf("%s of an object went past the limits on size or nesting; leave such objects out with --exclude-resources or --exclude-namespaces",
			words.Count(doubts.Oversize, "version"))
	default:
		return nil
	}
}

// shortPeriodNote warns of a burst that the period is too short to tell from a loop. A rollout looks the same, so it fails nothing.
func (in *inspection) shortPeriodNote() []string {
	covered := in.report.Covered()
	period := covered.To.Sub(covered.From)
	minSpan := in.config.Thresholds.MinSpan
	if !in.report.Doubts().HasRepeats || covered.From.IsZero() || period >= minSpan {
		return nil
	}
	return []string{fmt.Sprintf("An object was written again and again, but %s cannot tell a burst from a loop. Look for %s or longer.", report.Span(period), minSpan)}
}
