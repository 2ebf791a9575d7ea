package http

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"churn-exporter/internal/model"
)

func drawSpans(spans []span, separator string) string {
	parts := make([]string, len(spans))
	for i, s := range spans {
		parts[i] = s.Text
		if s.Changed {
			parts[i] = "«" + s.Text + "»"
		}
	}
	return strings.Join(parts, separator)
}

func draw(lines []line) string {
	parts := make([]string, len(lines))
	for i, l := range lines {
		parts[i] = drawSpans(l.Spans, "")
		if l.Skipped > 0 {
			parts[i] = fmt.Sprintf("(%d)", l.Skipped)
		}
	}
	return strings.Join(parts, "\n")
}

func TestDiffMarksOnlyWhatChanged(t *testing.T) {
	padding := strings.Repeat(`same\n`, 10)
	for _, tc := range []struct {
		why           string
		cause         model.Cause
		was, is       string
		before, after string
	}{
		{"the date is shared", model.Timestamp, `"2026-03-01T12:00:05Z"`, `"2026-03-01T12:00:09Z"`, `"2026-03-01T12:00:«05Z»"`, `"2026-03-01T12:00:«09Z»"`},
		{"an id is one change", model.Volatile, `"id 1a-2b-3c failed"`, `"id 4d-5e-6f failed"`, `"id «1a-2b-3c» failed"`, `"id «4d-5e-6f» failed"`},
		{"the text between two changes is shared", model.Changed, `"a is not b"`, `"c is not d"`, `"«a» is not «b»"`, `"«c» is not «d»"`},
		{"a long word is marked in part", model.Changed, `"0123456789abcdef0"`, `"0123456789abcdef1"`, `"0123456789abcdef«0»"`, `"0123456789abcdef«1»"`},
		{"a type change must show", model.Changed, `1`, `"1"`, `1`, `«"»1«"»`},
		{"absent has no lines, and null has one", model.Equivalent, ``, `null`, ``, `«null»`},
		{"far lines fold", model.Changed, `"` + padding + `n: 1\n` + padding + `"`, `"` + padding + `n: 2\n` + padding + `"`,
			"(8)\nsame\nsame\nn: «1»\nsame\nsame\n(8)", "(8)\nsame\nsame\nn: «2»\nsame\nsame\n(8)"},
		{"a last line break would be invisible", model.Changed, `"a\nb"`, `"a\nb\n"`, "a\nb", "a\nb«\\n»"},
		{"so would an override", model.Changed, `"ab"`, `"ab\u202e"`, `"ab"`, `"ab«\u202e»"`},
		{"a keyed list reads as its keys", model.Reorder, `[{"name":"A","value":"x"},{"name":"B"},{"name":"C"}]`, `[{"name":"B"},{"name":"C"},{"name":"A","value":"x"}]`, `«A» B C`, `B C «A»`},
		{"a key that repeats tells nothing", model.Reorder, `[{"name":"n","port":1},{"name":"n","port":2},{"name":"n","port":3}]`, `[{"name":"n","port":3},{"name":"n","port":1},{"name":"n","port":2}]`, `1 2 «3»`, `«3» 1 2`},
	} {
		d := newDiff(&model.Write{}, model.Change{Cause: tc.cause, Old: []byte(tc.was), New: []byte(tc.is)})
		before := draw(d.Before) + drawSpans(d.OrderBefore, " ")
		after := draw(d.After) + drawSpans(d.OrderAfter, " ")
		if before != tc.before || after != tc.after {
			t.Errorf("%s: got %q and %q, want %q and %q", tc.why, before, after, tc.before, tc.after)
		}
	}
}

func TestHighlightKeepsTheTextAndMarksAnyDifference(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func() string {
		pieces := []string{"a", "b", "é", " ", "-", "\nx"}
		out := "x"
		for range random.IntN(10) {
			out += pieces[random.IntN(len(pieces))]
		}
		return out
	}
	unmark := strings.NewReplacer(`«\n»`, "", "«", "", "»", "")
	for range 5000 {
		was := text()
		is := text()
		before, after := highlight(was, is)
		x := draw(before)
		y := draw(after)
		if unmark.Replace(x) != was || unmark.Replace(y) != is || strings.Contains(x+y, "«") != (was != is) {
			t.Fatalf("%q and %q gave %q and %q", was, is, x, y)
		}
	}
}
