package classify

import (
	"regexp"
	"strings"

	"churn-exporter/internal/lib/words"
)

// Only a label makes an id volatile: a bare UUID may name the thing that failed.
const idLabel = `(?:(?:request|req|trace|correlation|span|activity|host)[ _.-]?id|traceparent)`

var (
	idKey       = regexp.MustCompile(`(?i)` + idLabel + `$`)
	labelledID  = regexp.MustCompile(`(?i)(` + idLabel + `[\\"']*(?: is)?[ :=#(\[]+[\\"']*)[\w+/=-]*\d[\w+/=-]*`)
	attempt     = regexp.MustCompile(`(?i)(\b(?:attempts?|retry|retries|try)(?:[ _-]?(?:number|count|no\.))?[\\"']*[ :=#]+)\d+`)
	nthAttempts = regexp.MustCompile(`(?i)()\b\d+(?:st|nd|rd|th)? (?:attempts?|retry|retries|tries|try)\b`)
)

// differsOnlyInIDs takes texts whose timestamps are already blanked.
func differsOnlyInIDs(key, x, y string) bool {
	lowerKey := strings.ToLower(key)
	mayBeIDKey := strings.HasSuffix(lowerKey, "id") || lowerKey == "traceparent"
	if mayBeIDKey && !strings.HasSuffix(lowerKey, "hostid") && idKey.MatchString(key) {
		return x != "" && y != ""
	}
	// Regular expressions are slow, so they see only the part that differs.
	const margin, longest = 128, 16 << 10
	prefix, suffix := words.CommonEnds(x, y)
	start := max(0, prefix-margin)
	tail := max(0, suffix-margin)
	x = x[start : len(x)-tail]
	y = y[start : len(y)-tail]
	if len(x) > longest || len(y) > longest || !strings.ContainsAny(x, " :=") || !mayHoldID(strings.ToLower(x)) {
		return false
	}
	for _, pattern := range []*regexp.Regexp{labelledID, attempt, nthAttempts} {
		x = pattern.ReplaceAllString(x, "${1}\xfe")
		y = pattern.ReplaceAllString(y, "${1}\xfe")
		if x == y {
			return true
		}
	}
	return false
}

func mayHoldID(lower string) bool {
	for _, hint := range []string{"req", "trace", "correlation", "span", "activity", "host", "attempt", "try", "tries"} {
		if strings.Contains(lower, hint) {
			return true
		}
	}
	return false
}
