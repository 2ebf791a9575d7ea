package timestamp

import "time"

// Zoned returns the first timestamp in text that has a zone, or the zero time. It also takes what
// date(1) prints, with a space for the T or no colon in the offset.
func Zoned(text string) time.Time {
	if t, err := time.Parse(time.RFC3339, text); err == nil && t.Unix() > 0 {
		return t
	}
	for m := range All(text) {
		if m.Zoned {
			return m.Time
		}
	}
	return time.Time{}
}

// Later returns the later of two times.
func Later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
