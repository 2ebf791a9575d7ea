package classify

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"churn-exporter/internal/lib/words"
)

var (
	// quantityMaps hold only quantities.
	quantityMaps = []string{
		"limits", "requests", "hard", "used", "capacity", "allocatable", "overhead",
		"defaultRequest", "minAllowed", "maxAllowed", "allocatedResources",
	}
	quantityFields = []string{"cpu", "memory", "storage", "ephemeral-storage", "sizeLimit", "averageValue", "divisor"}
	// The parser rounds below a nano and clamps past 2^63, and a huge exponent makes
	// it slow. This admits only what it reads exactly.
	plainQuantity = regexp.MustCompile(`^\d{1,15}(\.\d{1,6})?(m|k|M|G|T|[KMGT]i|e\d)?$`)
	// labelMaps are matched letter for letter, whatever their values look like.
	labelMaps = []string{"labels", "matchLabels", "selector", "nodeSelector"}
)

func (d *differ) sameQuantity(x, y string) bool {
	// A binary suffix is a quantity anywhere, but "1000m" could be minutes or metres.
	isQuantity := strings.HasSuffix(x, "i") && strings.HasSuffix(y, "i") ||
		slices.Contains(quantityMaps, d.path.Field(1)) ||
		// The keys of a ConfigMap or of annotations have no schema behind them.
		slices.Contains(quantityFields, d.path.Field(0)) && !d.path.Under("data") && !d.path.Under("metadata")
	// Only CPUs are counted in bare fractions. Elsewhere 1.10 and 1.1 are versions.
	if isBareFraction(x) && isBareFraction(y) {
		isQuantity = isQuantity && strings.HasSuffix(d.path.Field(0), "cpu")
	}
	if !isQuantity || d.isIdentifier() || !plainQuantity.MatchString(x) || !plainQuantity.MatchString(y) {
		return false
	}
	p, errP := resource.ParseQuantity(x)
	q, errQ := resource.ParseQuantity(y)
	return errP == nil && errQ == nil && p.Cmp(q) == 0 && p.CmpInt64(1<<62) < 0
}

func isBareFraction(text string) bool {
	return strings.Contains(text, ".") && words.AllDigits(text[len(text)-1:])
}

func (d *differ) sameDuration(x, y string) bool {
	p, okP := parseDuration(x)
	q, okQ := parseDuration(y)
	return okP && okQ && p == q && !d.isIdentifier()
}

func parseDuration(text string) (time.Duration, bool) {
	// The parser also takes a bare "0".
	if text == "" || len(text) > 32 || text[0] > '9' || !strings.ContainsAny(text[len(text)-1:], "hms") {
		return 0, false
	}
	length, err := time.ParseDuration(text)
	return length, err == nil
}

func (d *differ) isIdentifier() bool {
	name := d.path.Name()
	return name == "name" || name == "version" || name == "values" || slices.Contains(labelMaps, d.path.Field(1))
}
