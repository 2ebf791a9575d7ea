package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"churn-exporter/internal/lib/words"
	"churn-exporter/internal/model"
)

// Printable escapes the characters that a terminal would obey or hide.
func Printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}

// Number formats a count with commas between its thousands.
func Number(n int) string { return groupThousands(strconv.Itoa(n)) }

// Rate formats a rate as words.Rate does, with commas between its thousands.
func Rate(rate float64) string {
	if rate < 10 {
		return words.Rate(rate)
	}
	return groupThousands(words.Rate(rate))
}

// Count gives "1 write" or "1,200 writes".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Number(n) + " " + noun + "s"
}

func groupThousands(digits string) string {
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

func objectName(w *model.Write) string {
	kind := cmp.Or(w.Kind, model.Qualified(w.Group, w.Resource))
	return kind + " " + model.Namespaced(w.Namespace, w.Name)
}

// values returns a change's two sides in about width bytes each.
func values(c model.Change, width int) (was, is string) {
	if c.Cause == model.Reorder {
		if was, is, ok := orders(c, width); ok {
			return was, is
		}
	}
	was, is = excerpts(string(c.Old), string(c.New), width)
	return cmp.Or(was, "(absent)"), cmp.Or(is, "(absent)")
}

// excerpts cuts two texts to width bytes each, from just before they differ.
func excerpts(was, is string, width int) (string, string) {
	start := 0
	if max(len(was), len(is)) > width {
		start = max(0, words.CommonPrefix(was, is)-width/4)
	}
	cut := func(text string) string {
		part := strings.ToValidUTF8(text[start:min(len(text), start+width)], "")
		if start > 0 {
			part = "…" + part
		}
		if start+width < len(text) {
			part += "…"
		}
		return part
	}
	return cut(was), cut(is)
}

// closing is a report's last line.
func closing(s summary) string {
	if s.covered != nil && s.covered.FilteredOut {
		return "Nothing was looked at: the filters leave out all that there was."
	}
	updates := words.Count(s.updates, "update")
	if s.covered != nil && s.covered.Classified < s.covered.Writes {
		updates = fmt.Sprintf("%s (%d more could not be classified)", updates, s.covered.Writes-s.covered.Classified)
	}
	if len(s.findings) == 0 && s.covered != nil && s.covered.Inconclusive {
		return "Inconclusive after " + updates + ": a loop may have been missed."
	}
	if len(s.findings) == 0 {
		return "No findings in " + updates + "."
	}
	text := words.Count(len(s.findings), "finding")
	if s.updates > 0 {
		text += " in " + updates
	}
	// Warnings come first, so the place of the first info finding counts them.
	warnings := slices.IndexFunc(s.findings, func(f model.Finding) bool { return f.Severity == model.Info })
	if warnings >= 0 {
		text += fmt.Sprintf(": %s, %d info", words.Count(warnings, "warning"), len(s.findings)-warnings)
	}
	return text + "."
}

// wrap makes text printable and breaks it between words. The first line begins with first, and the others with indent.
func wrap(first, indent, text string, width int) (lines []string) {
	for word := range strings.FieldsSeq(Printable(text)) {
		last := len(lines) - 1
		switch {
		case last < 0:
			lines = append(lines, first+word)
		case len(lines[last])+1+len(word) > cmp.Or(width, lineWidth):
			lines = append(lines, indent+word)
		default:
			lines[last] += " " + word
		}
	}
	return lines
}

// printWrapped prints nothing for an empty text.
func printWrapped(out io.Writer, first, indent, text string) {
	for _, line := range wrap(first, indent, text, lineWidth) {
		fmt.Fprintln(out, line)
	}
}

// joinPresent joins the parts that are not empty.
func joinPresent(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// labelled puts a label before a text, unless that is empty.
func labelled(label, text string) string {
	if text == "" {
		return ""
	}
	return label + text
}
