package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"churn-exporter/internal/lib/words"
	"churn-exporter/internal/model"
)

// Printable spells out the characters that a terminal would obey or hide.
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

// Harm says in a few words what a finding damages.
func Harm(h model.Harm) string {
	switch h {
	case model.PodsRestart:
		return "pods restart"
	case model.ConfigurationUndone:
		return "configuration is undone"
	case model.StorageFills:
		return "storage fills"
	default:
		return "needless load"
	}
}

// Drive names a drive, with its period if it is a timer.
func Drive(d model.Drive, periodSeconds float64) string {
	if d == model.Timer {
		return fmt.Sprintf("timer, every %s", time.Duration(periodSeconds*float64(time.Second)).Round(time.Second))
	}
	return string(d)
}

// Judgement gives a finding's severity, harm and drive.
func Judgement(f *model.Finding) string {
	return fmt.Sprintf("%s (harm: %s; drive: %s)", f.Severity, Harm(f.Harm), Drive(f.Drive, f.PeriodSeconds))
}

func extent(f *model.Finding) string {
	// Untimed writes all have one placeholder for a time.
	if f.FirstSeen.Equal(f.LastSeen) {
		return fmt.Sprintf("On %s, at an unknown rate", words.Count(f.Objects, "object"))
	}
	text := fmt.Sprintf("%s a minute on %s, for %s from %s", words.Rate(f.WritesPerMinute), words.Count(f.Objects, "object"),
		f.LastSeen.Sub(f.FirstSeen).Round(time.Second), f.FirstSeen.UTC().Format(time.RFC3339))
	if f.Pattern == model.ReadLoop {
		text = fmt.Sprintf("None. It reads %s times a minute, for %s from %s", words.Rate(f.WritesPerMinute),
			f.LastSeen.Sub(f.FirstSeen).Round(time.Second), f.FirstSeen.UTC().Format(time.RFC3339))
	}
	if f.Remaining != nil {
		text = "Up to " + text
	}
	if len(f.Episodes) > 0 {
		text += fmt.Sprintf(", in %d episodes", len(f.Episodes))
	}
	return text
}

// Remaining says what is left of a finding that has partly stopped, and is empty for any other.
func Remaining(f *model.Finding) string {
	r := f.Remaining
	if r == nil {
		return ""
	}
	text := fmt.Sprintf("Part of it has stopped. At its end it made %s writes a minute on %s", words.Rate(r.WritesPerMinute), words.Count(r.Objects, "object"))
	if len(r.Paths) > 0 {
		text += ", to " + strings.Join(r.Paths, ", ")
	}
	return text + "."
}

func followOn(f *model.Finding) string {
	parts := make([]string, len(f.FollowOn))
	for i, on := range f.FollowOn {
		parts[i] = fmt.Sprintf("%d by %s to %s", on.Writes, on.Controller, model.Qualified(on.Group, on.Resource))
	}
	return strings.Join(parts, "; ")
}

func objectName(w *model.Write) string {
	kind := w.Kind
	if kind == "" {
		kind = model.Qualified(w.Group, w.Resource)
	}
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

func closing(s summary) string {
	if s.covered != nil && s.covered.FilteredOut {
		return "Nothing was looked at: the filters leave out all that there was."
	}
	updates := words.Count(s.updates, "update")
	if s.covered != nil && s.covered.Classified < s.covered.Writes {
		updates = fmt.Sprintf("%s (%d more could not be classified)", updates, s.covered.Writes-s.covered.Classified)
	}
	if len(s.findings) == 0 && s.covered != nil && s.covered.Inconclusive {
		return "Inconclusive: " + updates + ", whose times are missing or unusable."
	}
	if len(s.findings) == 0 {
		return "No findings in " + updates + "."
	}
	text := words.Count(len(s.findings), "finding") + " in " + updates
	if minor := slices.IndexFunc(s.findings, func(f model.Finding) bool { return f.Severity == model.Info }); minor >= 0 {
		text += fmt.Sprintf(": %s, %d info", words.Count(minor, "warning"), len(s.findings)-minor)
	}
	return text + "."
}

// wrap breaks text between words. The first line begins with first, and the others with indent.
func wrap(first, indent, text string, width int) (lines []string) {
	for word := range strings.FieldsSeq(Printable(text)) {
		switch last := len(lines) - 1; {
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

func printWrapped(out io.Writer, first, indent, text string) {
	fmt.Fprintln(out, strings.Join(wrap(first, indent, text, lineWidth), "\n"))
}
