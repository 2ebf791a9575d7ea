// Package timestamp recognises points in time in text. A date alone is not one:
// dates name versions and image tags as often as they tell the time.
package timestamp

import (
	"iter"
	"regexp"
	"strings"
	"time"
)

// Match is a timestamp at Text[Start:End].
type Match struct {
	Start, End int
	Time       time.Time
	// Zoned is false when the text gives no offset, so that Time is only a reading of a clock.
	Zoned bool
}

// Same reports whether two matches are known to be the same time.
func (m Match) Same(other Match) bool {
	return m.Zoned && other.Zoned && m.Time.Equal(other.Time)
}

const (
	clock      = "15:04:05"
	isoDate    = "2006-01-02"
	rfc1123Day = "Mon, 02 Jan 2006 "
)

var (
	// What may follow the seconds: an offset, and the rest of Go's time.String().
	isoZone     = regexp.MustCompile(`^(?: ?([+-]\d\d:?\d\d)(?: [A-Z]{3,5}\b| [+-]\d\d(?:\d\d)?\b)?| (UTC|GMT)\b)(?: m=[+-]\d+\.\d+)?`)
	rfc1123Zone = regexp.MustCompile(`^ (?:([+-]\d{4})|([A-Z]{3,5}))\b`)
)

// All yields the timestamps in text: RFC 3339, zoneless ISO 8601, Go's time.String() and RFC 1123.
func All(text string) iter.Seq[Match] {
	return func(yield func(Match) bool) {
		// Every format holds hh:mm:ss, so the search hops from colon to colon.
		from := 0
		floor := 0 // where the last match ended
		for {
			colon := strings.IndexByte(text[from:], ':')
			if colon < 0 {
				return
			}
			from += colon + 1
			if m, ok := parseAt(text, from-len("15:")); ok && m.Start >= floor {
				if !yield(m) {
					return
				}
				from = m.End
				floor = m.End
			}
		}
	}
}

// Whole reports whether text is one timestamp and nothing else.
func Whole(text string) bool {
	const longest = 128
	if len(text) > longest {
		return false
	}
	for m := range All(text) {
		return m.Start == 0 && m.End == len(text)
	}
	return false
}

// Blank returns text with each timestamp replaced by one marker, and the timestamps.
func Blank(text string) (string, []Match) {
	var found []Match
	var out strings.Builder
	done := 0
	for m := range All(text) {
		found = append(found, m)
		out.WriteString(text[done:m.Start])
		// Not valid UTF-8, so no JSON string holds it.
		out.WriteByte(0xff)
		done = m.End
	}
	if found == nil {
		return text, nil
	}
	out.WriteString(text[done:])
	return out.String(), found
}

// parseAt reads the timestamp whose clock starts at text[at].
func parseAt(text string, at int) (Match, bool) {
	end := at + len(clock)
	if at <= len(isoDate) || end > len(text) || text[at+5] != ':' {
		return Match{}, false
	}
	if end+1 < len(text) && text[end] == '.' && isDigit(text[end+1]) {
		for end++; end < len(text) && isDigit(text[end]); {
			end++
		}
	}
	m, ok := iso(text, at, end)
	if !ok {
		m, ok = rfc1123(text, at, end)
	}
	// Go's zero time and the epoch are how programs write "never".
	if !ok || m.Time.Year() <= 1 || m.Time.Unix() == 0 {
		return Match{}, false
	}
	digitBefore := m.Start > 0 && isDigit(text[m.Start-1])
	digitAfter := m.End < len(text) && isDigit(text[m.End])
	return m, !digitBefore && !digitAfter
}

func iso(text string, at, end int) (Match, bool) {
	start := at - len(isoDate) - 1
	if text[start+4] != '-' {
		return Match{}, false
	}
	layout := isoDate + "T" + clock
	switch {
	case text[at-1] == ' ':
		layout = isoDate + " " + clock
	case strings.HasPrefix(text[end:], "Z"):
		// Kubernetes writes nearly all times so, and time.Parse reads this one layout several times faster.
		t, err := time.Parse(time.RFC3339, text[start:end+1])
		return Match{Start: start, End: end + 1, Time: t, Zoned: true}, err == nil
	}
	t, err := time.Parse(layout, text[start:end])
	if err != nil {
		return Match{}, false
	}
	m := Match{Start: start, End: end, Time: t}
	if strings.HasPrefix(text[end:], "Z") {
		m.End++
		m.Zoned = true
		return m, true
	}
	return withZone(m, isoZone, text), true
}

func rfc1123(text string, at, end int) (Match, bool) {
	start := at - len(rfc1123Day)
	if start < 0 || text[start+3] != ',' {
		return Match{}, false
	}
	t, err := time.Parse(rfc1123Day+clock, text[start:end])
	if err != nil {
		return Match{}, false
	}
	return withZone(Match{Start: start, End: end, Time: t}, rfc1123Zone, text), true
}

// withZone extends m over a zone, given a pattern that captures an offset and a name.
func withZone(m Match, pattern *regexp.Regexp, text string) Match {
	const longest = 64
	zone := pattern.FindStringSubmatch(text[m.End:min(m.End+longest, len(text))])
	if zone == nil {
		return m
	}
	m.End += len(zone[0])
	if zone[1] == "" {
		// Other abbreviations stand for more than one offset.
		m.Zoned = zone[2] == "UTC" || zone[2] == "GMT"
	} else if z, err := time.Parse("-0700", strings.Replace(zone[1], ":", "", 1)); err == nil {
		_, offset := z.Zone()
		m.Time = m.Time.Add(-time.Duration(offset) * time.Second)
		m.Zoned = true
	}
	return m
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
