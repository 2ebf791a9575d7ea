package redact

import (
	"slices"
	"strings"

	"churn-exporter/internal/classify"
	"churn-exporter/internal/lib/timestamp"
	"churn-exporter/internal/model"
)

const (
	// maxText is more than any message needs. A longer text is masked unread.
	maxText  = 16 << 10
	ellipsis = "…"
	// labelWords is the length of "request id".
	labelWords = 2
)

// part is a word, a figure or any other run of characters in a text, with the punctuation before it.
type part struct{ lead, text string }

// differingParts returns "…29s…" and "…28s…" for two texts that differ only in parts of a safe shape.
// For texts that differ in a request's id, it returns the id's label, and mark stands for the rest.
func differingParts(c classify.Change, p place, mark func(text string) string) (was, is string, ok bool) {
	oldText := c.Old.Text()
	newText := c.New.Text()
	if len(oldText) > maxText || len(newText) > maxText {
		return "", "", false
	}
	isSafe := safeParts(c, p)
	oldParts := split(oldText)
	newParts := split(newText)
	start, tail := commonEnds(oldParts, newParts)
	if c.Cause == model.Volatile {
		start = max(0, start-labelWords)
	}
	was, oldHidden := excerpt(oldParts, start, len(oldParts)-tail, isSafe)
	is, newHidden := excerpt(newParts, start, len(newParts)-tail, isSafe)
	if slices.Equal(oldHidden, newHidden) {
		return was, is, was != is
	}
	if c.Cause == model.Volatile && was != ellipsis {
		return was + " " + mark(oldText), is + " " + mark(newText), true
	}
	return "", "", false
}

// safeParts returns the test for the parts of a change's texts that may be shown.
func safeParts(c classify.Change, p place) func(string) bool {
	isRearranged := c.Cause == model.Reorder || c.Cause == model.Equivalent
	switch {
	case p <= bulk:
		return timestamp.Whole
	case mentionedIn(c.Old.Text()) <= bulk || mentionedIn(c.New.Text()) <= bulk:
		return func(text string) bool { return timestamp.Whole(text) || isDuration(text) }
	case isRearranged || c.Path.Under("status"):
		return func(text string) bool { return IsHarmless(text) || !strings.HasPrefix(text, "-") && isWords(text) }
	default:
		// The one word that changes in a script or a configuration file may well be its password.
		return isFigure
	}
}

// split cuts text at spaces, commas, quotes and brackets, but not inside a timestamp or a URL.
func split(text string) []part {
	var parts []part
	done := 0
	add := func(start, end int) {
		parts = append(parts, part{lead: text[done:start], text: text[start:end]})
		done = end
	}
	addFieldsUpTo := func(end int) {
		for field := range strings.FieldsFuncSeq(text[done:end], isSeparator) {
			field = strings.Trim(field, ".:=")
			if field != "" {
				start := done + strings.Index(text[done:], field)
				add(start, start+len(field))
			}
		}
	}
	for match := range timestamp.All(text) {
		addFieldsUpTo(match.Start)
		add(match.Start, match.End)
	}
	addFieldsUpTo(len(text))
	return parts
}

func isSeparator(r rune) bool { return strings.ContainsRune(" \t\r\n,;\"'()[]{}", r) }

// commonEnds counts the parts that two texts share at the start and, of the rest, at the end.
func commonEnds(a, b []part) (start, tail int) {
	shorter := min(len(a), len(b))
	for start < shorter && a[start].text == b[start].text {
		start++
	}
	for start+tail < shorter && a[len(a)-1-tail].text == b[len(b)-1-tail].text {
		tail++
	}
	return start, tail
}

// excerpt joins the safe ones of parts[start:end], with an ellipsis for all else.
// It also returns, sorted, the parts in that range which it left out.
func excerpt(parts []part, start, end int, isSafe func(string) bool) (text string, hidden []string) {
	var out strings.Builder
	inGap := false
	for i, p := range parts {
		differs := start <= i && i < end
		if differs && isSafe(p.text) {
			if !inGap {
				out.WriteString(p.lead)
			}
			out.WriteString(p.text)
			inGap = false
			continue
		}
		if differs {
			hidden = append(hidden, p.text)
		}
		if !inGap {
			out.WriteString(ellipsis)
		}
		inGap = true
	}
	slices.Sort(hidden)
	return out.String(), hidden
}
