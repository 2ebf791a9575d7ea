package http

import (
	"slices"
	"strings"
	"unicode"

	"github.com/pmezard/go-difflib/difflib"

	"churn-exporter/internal/view/report"
)

// span is a run of text that is either changed or shared with the other side.
type span struct {
	Text    string
	Changed bool
}

// line is a line of a value, or stands for Skipped unchanged ones.
type line struct {
	Spans   []span
	Skipped int
}

const (
	// maxCompared bounds the matcher, whose time grows faster than the square of its input.
	maxCompared = 300
	// maxWordBytes keeps a small change in a long run, such as base64, from marking all of it.
	maxWordBytes = 16
	contextLines = 2
)

// changedItems marks the items of each side that the other lacks at that place.
func changedItems(was, is []string) (removed, added []bool) {
	start, tail := 0, 0
	for start < min(len(was), len(is)) && was[start] == is[start] {
		start++
	}
	for tail < min(len(was), len(is))-start && was[len(was)-1-tail] == is[len(is)-1-tail] {
		tail++
	}
	removed, added = make([]bool, len(was)), make([]bool, len(is))
	x, y := was[start:len(was)-tail], is[start:len(is)-tail]
	fill(removed[start:start+len(x)], true)
	fill(added[start:start+len(y)], true)
	if len(x)*len(y) <= maxCompared*maxCompared {
		for _, m := range difflib.NewMatcherWithJunk(x, y, false, nil).GetMatchingBlocks() {
			fill(removed[start+m.A:start+m.A+m.Size], false)
			fill(added[start+m.B:start+m.B+m.Size], false)
		}
	}
	return removed, added
}

func fill(marks []bool, value bool) {
	for i := range marks {
		marks[i] = value
	}
}

// highlight compares two texts by line, and then each run of changed lines by word.
func highlight(was, is string) (before, after []line) {
	x, y := splitLines(was), splitLines(is)
	removed, added := changedItems(x, y)
	for i, j := 0, 0; i < len(x) || j < len(y); {
		fromX, fromY := i, j
		for i < len(x) && removed[i] {
			i++
		}
		for j < len(y) && added[j] {
			j++
		}
		wordsX, wordsY := tokens(x[fromX:i]), tokens(y[fromY:j])
		goneWords, newWords := changedItems(wordsX, wordsY)
		before, after = append(before, linesOf(wordsX, goneWords)...), append(after, linesOf(wordsY, newWords)...)
		if i < len(x) && j < len(y) {
			shared := line{Spans: []span{{Text: report.Printable(strings.TrimSuffix(x[i], "\n"))}}}
			before, after = append(before, shared), append(after, shared)
			i, j = i+1, j+1
		}
	}
	return fold(before), fold(after)
}

func splitLines(text string) []string { return slices.Collect(strings.Lines(text)) }

func isWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// tokens cuts lines into words and single other characters.
func tokens(lines []string) []string {
	var parts []string
	for _, text := range lines {
		start, inWord := 0, false
		for at, r := range text {
			if at > 0 && (!inWord || !isWord(r) || at-start >= maxWordBytes) {
				parts, start = append(parts, text[start:at]), at
			}
			inWord = isWord(r)
		}
		parts = append(parts, text[start:])
	}
	return parts
}

func linesOf(parts []string, changed []bool) []line {
	var lines []line
	var spans []span
	for start, end := 0, 0; start < len(parts); start = end {
		isChanged := isMarked(parts, changed, start)
		for end < len(parts) && isMarked(parts, changed, end) == isChanged && (end == start || parts[end-1] != "\n") {
			end++
		}
		text, endsLine := strings.CutSuffix(strings.Join(parts[start:end], ""), "\n")
		if text == "" && isChanged {
			// The line break is all that changed here, and would not be seen.
			text = "\n"
		}
		spans = append(spans, span{Text: report.Printable(text), Changed: isChanged})
		if endsLine || end == len(parts) {
			lines, spans = append(lines, line{Spans: spans}), nil
		}
	}
	return lines
}

// isMarked also takes in one separator between two changed words, so that an id reads as one change.
func isMarked(parts []string, changed []bool, at int) bool {
	return changed[at] || at > 0 && at+1 < len(parts) && changed[at-1] && changed[at+1] && !strings.ContainsFunc(parts[at], isWord)
}

// fold leaves out the lines that are far from any change.
func fold(lines []line) []line {
	isChanged := func(l line) bool { return slices.ContainsFunc(l.Spans, func(s span) bool { return s.Changed }) }
	const short = 12
	if len(lines) <= short {
		return lines
	}
	var kept []line
	for i, l := range lines {
		switch {
		case slices.ContainsFunc(lines[max(0, i-contextLines):min(len(lines), i+contextLines+1)], isChanged):
			kept = append(kept, l)
		case len(kept) > 0 && kept[len(kept)-1].Skipped > 0:
			kept[len(kept)-1].Skipped++
		default:
			kept = append(kept, line{Skipped: 1})
		}
	}
	return kept
}
