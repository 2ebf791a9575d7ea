package classify

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/lib/timestamp"
)

const (
	// maxSkew is how far from the time of a write its stamp may lie: clocks differ, and a pass takes a while.
	maxSkew = time.Minute
	// maxDrift is how far a stamp's move may differ from the time that has passed. managedFields count in whole seconds.
	maxDrift = 5 * time.Second
)

// keepsStepWithClock reports whether each timestamp that moved between two texts landed near the
// time of the write, or moved by about the time since the previous one. Without a clock, none does.
func (d *differ) keepsStepWithClock(oldText, newText string) bool {
	from, to := withoutCommon(timesIn(oldText), timesIn(newText))
	if len(from) != len(to) {
		return false
	}
	for i := range to {
		if !d.followsClock(from[i], to[i]) {
			return false
		}
	}
	return true
}

func (d *differ) followsClock(from, to time.Time) bool {
	// The source's clock may be missing, or not the writer's. managedFields hold the API server's.
	for _, now := range [...]time.Time{d.after.Time, parseTime(fieldpath.Newest(d.after.Entries))} {
		if now.IsZero() {
			continue
		}
		// A deadline that is brought forward to now is no restamp.
		wasPast := from.Sub(now) <= maxSkew
		if wasPast && to.Sub(now).Abs() <= maxSkew {
			return true
		}
		// An expiry of "now plus an hour" moves like this, and so does a local time without a zone.
		if to.After(from) && d.wasWrittenAt(now.Add(-to.Sub(from))) {
			return true
		}
	}
	return false
}

// wasWrittenAt reports whether the current field may have had its previous write at about the given time.
// Others may have written to the object since, so the entries of the field's managers count too.
func (d *differ) wasWrittenAt(when time.Time) bool {
	isAbout := func(other time.Time) bool { return !other.IsZero() && other.Sub(when).Abs() <= maxDrift }
	return isAbout(d.before.Time) || slices.ContainsFunc(d.before.Entries, func(e fieldpath.Entry) bool {
		return isAbout(parseTime(e.Time)) && e.Reach(d.path).Depth > 0
	})
}

func parseTime(text string) time.Time {
	parsed, _ := time.Parse(time.RFC3339, text) // A missing time is the zero time.
	return parsed
}

// timesIn returns the timestamps and epoch numbers in text, earliest first.
func timesIn(text string) []time.Time {
	rest, matches := timestamp.Blank(text)
	var times []time.Time
	for _, m := range matches {
		times = append(times, m.Time)
	}
	for number := range strings.FieldsFuncSeq(rest, func(r rune) bool { return r != '.' && (r < '0' || r > '9') }) {
		number = strings.Trim(number, ".")
		if epochDigits(number) > 0 {
			times = append(times, epochTime(number))
		}
	}
	slices.SortFunc(times, time.Time.Compare)
	return times
}

// epochTime reads an epoch in any unit, with or without a fraction: its first ten digits are the seconds.
func epochTime(number string) time.Time {
	digits := strings.Replace(number, ".", "", 1) + "000000000"
	seconds, _ := strconv.ParseInt(digits[:10], 10, 64)
	nanoseconds, _ := strconv.ParseInt(digits[10:19], 10, 64)
	return time.Unix(seconds, nanoseconds)
}

// withoutCommon takes out of two sorted lists the times that are in both.
func withoutCommon(a, b []time.Time) (onlyA, onlyB []time.Time) {
	for len(a) > 0 && len(b) > 0 {
		switch a[0].Compare(b[0]) {
		case -1:
			onlyA = append(onlyA, a[0])
			a = a[1:]
		case 1:
			onlyB = append(onlyB, b[0])
			b = b[1:]
		default:
			a = a[1:]
			b = b[1:]
		}
	}
	return append(onlyA, a...), append(onlyB, b...)
}
