package http

import (
	"slices"
	"strings"
	"unicode"

	"github.com/aymanbagabas/go-udiff/lcs"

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
	// maxWordBytes keeps a small change in a long run, such as base64, from marking all of it.
	maxWordBytes = 16
	contextLines = 2
)

// changedItems marks the items of each side that the other lacks at that place.
func changedItems(was, is []string) (removed, added []bool) {
	removed = make([]bool, len(was))
	added = make([]bool, len(is))
	for _, edit := range lcs.DiffLines(was, is) {
		for i := edit.Start; i < edit.End; i++ {
			removed[i] = true
		}
		for i := edit.ReplStart; i < edit.ReplEnd; i++ {
			added[i] = true
		}
	}
	return removed, added
}

// highlight compares two texts by line, and then each run of changed lines by word.
func highlight(was, is string) (before, after []line) {
	oldLines := slices.Collect(strings.Lines(was))
	newLines := slices.Collect(strings.Lines(is))
	addUnchanged := func(texts []string) {
		for _, text := range texts {
			shared := line{Spans: []span{{Text: report.Printable(strings.TrimSuffix(text, "\n"))}}}
			before = append(before, shared)
			after = append(after, shared)
		}
	}
	done := 0
	for _, edit := range lcs.DiffLines(oldLines, newLines) {
		addUnchanged(oldLines[done:edit.Start])
		oldTokens := tokenize(oldLines[edit.Start:edit.End])
		newTokens := tokenize(newLines[edit.ReplStart:edit.ReplEnd])
		removed, added := changedItems(oldTokens, newTokens)
		before = append(before, linesOf(oldTokens, removed)...)
		after = append(after, linesOf(newTokens, added)...)
		done = edit.End
	}
	addUnchanged(oldLines[done:])
	return skipUnchanged(before), skipUnchanged(after)
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// tokenize cuts lines into words and single other characters.
func tokenize(lines []string) []string {
	var tokens []string
	for _, text := range lines {
		start := 0
		inWord := false
		for at, r := range text {
			continuesWord := inWord && isWordRune(r) && at-start < maxWordBytes
			if at > 0 && !continuesWord {
				tokens = append(tokens, text[start:at])
				start = at
			}
			inWord = isWordRune(r)
		}
		tokens = append(tokens, text[start:])
	}
	return tokens
}

// linesOf joins tokens into lines again, with one span for each run of changed or unchanged ones.
func linesOf(tokens []string, changed []bool) []line {
	var lines []line
	var spans []span
	for start := 0; start < len(tokens); {
		isChanged := isMarked(tokens, changed, start)
		end := start + 1
		for end < len(tokens) && tokens[end-1] != "\n" && isMarked(tokens, changed, end) == isChanged {
			end++
		}
		text, endsLine := strings.CutSuffix(strings.Join(tokens[start:end], ""), "\n")
		if text == "" && isChanged {
			// The line break is all that changed here, and would not be seen.
			text = "\n"
		}
		spans = append(spans, span{Text: report.Printable(text), Changed: isChanged})
		if endsLine || end == len(tokens) {
			lines = append(lines, line{Spans: spans})
			spans = nil
		}
		start = end
	}
	return lines
}

// isMarked reports whether a token is shown as changed. A separator between two changed words is, so that an id reads as one change.
func isMarked(tokens []string, changed []bool, at int) bool {
	isBetweenChanges := at > 0 && at+1 < len(tokens) && changed[at-1] && changed[at+1]
	return changed[at] || isBetweenChanges && !strings.ContainsFunc(tokens[at], isWordRune)
}

// skipUnchanged leaves out the lines that are far from any change.
func skipUnchanged(lines []line) []line {
	const alwaysShown = 12
	if len(lines) <= alwaysShown {
		return lines
	}
	isChanged := func(l line) bool { return slices.ContainsFunc(l.Spans, func(s span) bool { return s.Changed }) }
	var kept []line
	for i, l := range lines {
		nearby := lines[max(0, i-contextLines):min(len(lines), i+contextLines+1)]
		switch {
		case slices.ContainsFunc(nearby, isChanged):
			kept = append(kept, l)
		case len(kept) > 0 && kept[len(kept)-1].Skipped > 0:
			kept[len(kept)-1].Skipped++
		default:
			kept = append(kept, line{Skipped: 1})
		}
	}
	return kept
}
