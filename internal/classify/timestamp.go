package classify

import (
	"slices"
	"strings"

	"churn-exporter/internal/lib/timestamp"
	"churn-exporter/internal/lib/words"
)

// classifyTimestamps judges two texts that are the same around their timestamps.
func classifyTimestamps(x, y string, inX, inY []timestamp.Match) Classification {
	for i, p := range inX {
		if q := inY[i]; !p.Same(q) && x[p.Start:p.End] != y[q.Start:q.End] {
			return restamped
		}
	}
	return equivalent
}

// areEpochs reports whether the key says time and both numbers, in one unit from seconds to
// nanoseconds, fall between the years 2017 and 2096, and near each other. Lengths of time,
// such as 14 and 30 days in milliseconds, have as many digits.
func areEpochs(key, x, y string) bool {
	const earliest, latest, threeYears = 1.5e9, 4e9, 1e8
	digits := epochDigits(x)
	if digits == 0 || digits != epochDigits(y) || !keySaysTime(key, digits) {
		return false
	}
	p := epochTime(x).Unix()
	q := epochTime(y).Unix()
	return min(p, q) >= earliest && max(p, q) < latest && max(p, q)-min(p, q) <= threeYears
}

// differsOnlyInEpochs is for text such as "synced, ts=1772359200", where a label stands in for the key.
func differsOnlyInEpochs(x, y string) bool {
	if len(x) != len(y) {
		return false
	}
	isDigit := func(r rune) bool { return '0' <= r && r <= '9' }
	for x != y {
		differs := words.CommonPrefix(x, y)
		start := len(strings.TrimRightFunc(x[:differs], isDigit))
		end := len(x) - len(strings.TrimLeftFunc(x[differs:], isDigit))
		lead := strings.TrimRight(x[:start], ` "'`)
		label := strings.TrimRight(lead, `=: "'`)
		label = label[strings.LastIndexAny(label, " \t\n,;&?{([\"'=:")+1:]
		isLabelled := strings.HasSuffix(lead, "=") || strings.HasSuffix(lead, ":")
		if !isLabelled || !areEpochs(label, x[start:end], y[start:end]) {
			return false
		}
		x = x[end:]
		y = y[end:]
	}
	return true
}

func epochDigits(number string) int {
	whole, fraction, _ := strings.Cut(number, ".")
	n := len(whole)
	isEpochSized := n == 10 || n == 13 || n == 16 || n == 19
	if !isEpochSized || !words.AllDigits(whole) || !words.AllDigits(fraction) {
		return 0
	}
	return n
}

var (
	timeWords = []string{"time", "timestamp", "ts", "date", "epoch", "unix", "heartbeat"}
	// timeEndings say time only at the end of a key, as in syncedAt.
	timeEndings = []string{"at", "since", "until", "updated", "modified", "seen", "renewed", "expires", "expiry"}
	// lastEvents say time after "last", as in lastSync.
	lastEvents = []string{
		"sync", "synced", "run", "check", "checked", "update", "reconcile", "reconciled",
		"probe", "poll", "refresh", "refreshed", "contact", "success", "attempt",
		"scan", "scrape", "ping", "activity", "transition", "applied", "observed", "fetched",
	}
	// lengthWords turn a time into an amount, which in nanoseconds has an epoch's size.
	lengthWords = []string{
		"total", "elapsed", "duration", "cpu", "wait", "execution", "processing", "response",
		"latency", "spent", "limit", "max", "min", "average", "bytes", "count", "id",
		"retention", "interval", "period", "grace", "ttl", "delay", "window", "size", "rows",
	}
	// unitDigits is the size of an epoch in the unit that a key ends in.
	unitDigits = map[string]int{
		"ms": 13, "millis": 13, "milliseconds": 13, "micros": 16, "microseconds": 16,
		"ns": 19, "nano": 19, "nanos": 19, "nanoseconds": 19,
	}
)

func keySaysTime(key string, digits int) bool {
	// In "timer.example.com/size", the domain says nothing.
	parts := words.Split(key[strings.LastIndexByte(key, '/')+1:])
	if len(parts) == 0 || words.Any(parts, lengthWords) {
		return false
	}
	last := parts[len(parts)-1]
	if want, isUnit := unitDigits[last]; isUnit {
		if digits != want || len(parts) == 1 {
			return false
		}
		last = parts[len(parts)-2]
	}
	return words.Any(parts, timeWords) || slices.Contains(timeEndings, last) ||
		slices.Contains(parts, "last") && slices.Contains(lastEvents, last)
}

// leaderAnnotations are renewed by client-go's older leader locks and by Patroni.
var leaderAnnotations = []string{"control-plane.alpha.kubernetes.io/leader", "renewTime", "acquireTime"}

func (d *differ) isHeartbeat() bool {
	isLeaderRecord := d.path.Under("metadata", "annotations") && slices.Contains(leaderAnnotations, d.path.Field(0))
	switch d.groupKind() {
	case groupKind{"coordination.k8s.io", "Lease"}, groupKind{"coordination.k8s.io", "LeaseCandidate"}:
		return true
	case groupKind{"", "Node"}:
		return d.path.Under("status", "conditions")
	case groupKind{"", "Endpoints"}:
		return isLeaderRecord
	case groupKind{"", "ConfigMap"}:
		return isLeaderRecord || d.object.Name == "cluster-autoscaler-status" ||
			d.after.Metadata("annotations").Get("cluster-autoscaler.kubernetes.io/last-updated").Exists()
	default:
		return isLeaderRecord && d.path.Field(0) == leaderAnnotations[0]
	}
}
