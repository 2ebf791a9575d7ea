package oneshot

import (
	"fmt"

	"churn-exporter/internal/lib/words"
)

// uncomparedError makes a check that found nothing inconclusive if some writes could not be compared, as any of them may have been wasted.
func uncomparedError(count int) error {
	if count == 0 {
		return nil
	}
	return fmt.Errorf("inconclusive: %s could not be compared, as the API server did not return the version before; run the check again",
		words.Count(count, "write"))
}
