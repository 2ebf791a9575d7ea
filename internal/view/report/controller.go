package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"churn-exporter/internal/lib/words"
	"churn-exporter/internal/model"
)

// Controller is what the tap, --strict and --workqueue.metrics-url add to a report. A nil member was not looked for.
type Controller struct {
	AfterRestart, Unsettled, Wasted, Requests []model.RequestCount
	Wakes                                     *model.Wakes
}

// Add must come before Finish.
func (r *Report) Add(c Controller) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.controller = c
}

// listing is one list of requests. Those with a verdict fail the run.
type listing struct {
	key, title, verdict string
	rows                []model.RequestCount
}

func (c Controller) listings() []listing {
	return slices.DeleteFunc([]listing{
		{"afterRestart", "Writes after a restart", "after a restart", c.AfterRestart},
		{"unsettled", "The last writes of a command that did not settle", "kept the command from settling", c.Unsettled},
		{"wasted", "Wasted writes", "wasted", c.Wasted},
		{"requests", "All writes and uncached reads", "", c.Requests},
	}, func(l listing) bool { return l.rows == nil })
}

// Fails reports whether anything but a finding makes the exit code 1.
func (c Controller) Fails() bool { return c.verdict() != "" }

// verdict continues a report's closing line.
func (c Controller) verdict() (text string) {
	for _, l := range c.listings() {
		writes := 0
		for _, row := range l.rows {
			writes += row.Count
		}
		if writes > 0 && l.verdict != "" {
			text += " " + words.Count(writes, "write") + " " + l.verdict + "."
		}
	}
	return text
}

// printJSON continues an object that has a member already.
func (c Controller) printJSON(out io.Writer) {
	for _, l := range c.listings() {
		fmt.Fprintf(out, ",\n  %q: ", l.key)
		text, err := json.MarshalIndent(l.rows, "  ", "  ")
		writeJSON(out, text, err)
	}
	if c.Wakes != nil {
		fmt.Fprint(out, ",\n  \"wakes\": ")
		text, err := json.MarshalIndent(c.Wakes, "  ", "  ")
		writeJSON(out, text, err)
	}
}

func (c Controller) printTable(out io.Writer) {
	for _, l := range c.listings() {
		if len(l.rows) == 0 {
			continue
		}
		fmt.Fprintf(out, "%s:\n", l.title)
		table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
		for _, cells := range l.cells() {
			for _, cell := range cells[:len(cells)-1] {
				fmt.Fprint(table, "\t", Printable(cell))
			}
			fmt.Fprintln(table, "\t"+Printable(cells[len(cells)-1]))
		}
		table.Flush()
		fmt.Fprintln(out)
	}
	if sentences := c.wakeSentences(); len(sentences) > 0 {
		fmt.Fprintln(out, "Wakes:")
		for _, sentence := range sentences {
			printWrapped(out, "  ", "    ", Printable(sentence))
		}
		fmt.Fprintln(out)
	}
}

func (c Controller) printMarkdown(out io.Writer) {
	for _, l := range c.listings() {
		if len(l.rows) == 0 {
			continue
		}
		fmt.Fprintf(out, "\n### %s\n\n", l.title)
		for i, cells := range l.cells() {
			for _, cell := range cells {
				fmt.Fprintf(out, "| %s ", prose(cell))
			}
			if fmt.Fprintln(out, "|"); i == 0 {
				fmt.Fprintln(out, strings.Repeat("|---", len(cells))+"|")
			}
		}
	}
	for i, sentence := range c.wakeSentences() {
		if i == 0 {
			fmt.Fprint(out, "\n### Wakes\n\n")
		}
		// A name may hold a backtick of its own, so prose does the quoting.
		fmt.Fprintf(out, "- %s\n", prose(strings.ReplaceAll(sentence, "`", "")))
	}
}

func (c Controller) wakeSentences() (sentences []string) {
	const shownEvents = 8
	if c.Wakes == nil {
		return nil
	}
	for _, q := range c.Wakes.Queues {
		sentences = append(sentences, q.Summary)
	}
	shown := 0
	for _, w := range c.Wakes.Items {
		if w.Repeats() && shown < shownEvents {
			shown, sentences = shown+1, append(sentences, w.Summary)
		}
	}
	if rest := len(c.Wakes.Items) - shown; rest > 0 {
		sentences = append(sentences, fmt.Sprintf("Not shown: %s of event. The JSON report also lists those that do not repeat.", words.Count(rest, "kind")))
	}
	return sentences
}

// cells returns a header and the rows, with those that differ only in their object as one.
func (l listing) cells() [][]string {
	type folded struct {
		request, resource, outcome, object string
		count, objects                     int
	}
	var rows []folded
	for _, r := range l.rows {
		next := folded{
			request: cmp.Or(r.Verb, "by "+r.Controller), outcome: answer(r), object: strings.Trim(r.Namespace+"/"+r.Name, "/"),
			resource: strings.TrimSuffix(model.Qualified(r.Group, r.Resource)+"/"+r.Subresource, "/"),
		}
		i := slices.IndexFunc(rows, func(f folded) bool {
			return f.request == next.request && f.resource == next.resource && f.outcome == next.outcome
		})
		if i < 0 {
			i, rows = len(rows), append(rows, next)
		}
		rows[i].count, rows[i].objects = rows[i].count+r.Count, rows[i].objects+1
	}
	slices.SortStableFunc(rows, func(a, b folded) int { return b.count - a.count })
	cells := [][]string{{"COUNT", "REQUEST", "RESOURCE", "WHERE", "OUTCOME"}}
	for _, r := range rows[:min(len(rows), shownRows)] {
		if r.objects > 1 {
			r.object += fmt.Sprintf(" and %d more", r.objects-1)
		}
		cells = append(cells, []string{fmt.Sprint(r.count), r.request, r.resource, cmp.Or(r.object, "-"), r.outcome})
	}
	if len(rows) > shownRows {
		cells = append(cells, []string{"", "", "", "", fmt.Sprintf("(%d more kinds; --output json lists them)", len(rows)-shownRows)})
	}
	return cells
}

func answer(r model.RequestCount) string {
	text := string(r.Outcome)
	if r.Code != 0 {
		text = fmt.Sprint(r.Code, " ", text)
	}
	if r.Class != "" && r.Verb != "create" && !strings.HasPrefix(r.Verb, "delete") && r.Outcome != model.Accepted {
		text += fmt.Sprintf(", %s/%s", r.Class, r.Cause)
	}
	if len(r.Paths) > 0 {
		text += ": " + strings.Join(r.Paths, ", ")
	}
	return text
}
