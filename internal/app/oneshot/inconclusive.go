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
	covered := in.report.Covered()
	period := covered.To.Sub(covered.From)
	minSpan := in.config.Thresholds.MinSpan
	switch {
	case doubts.Uncompared > 0:
		return fmt.Errorf("%s could not be compared, as the API server did not return the version before; run the check again",
			words.Count(doubts.Uncompared, "write"))
	case doubts.Oversize > 0:
		return fmt.Errorf("%s of an object went past the limits on size or nesting; leave such objects out with --exclude-resources or --exclude-namespaces",
			words.Count(doubts.Oversize, "version"))
	case doubts.HasRepeats && !covered.From.IsZero() && period < minSpan:
		return fmt.Errorf("an object was written again and again, but a finding needs writes over %s, and only %s were covered", minSpan, report.Span(period))
	default:
		return nil
	}
}
