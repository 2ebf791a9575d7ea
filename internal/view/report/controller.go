package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"churn-exporter/internal/lib/words"
	"churn-exporter/internal/model"
)

// Controller is what the tap, --strict and --workqueue.metrics-url add to a report. A nil field was not looked for.
type Controller struct {
	AfterRestart, Unsettled, Wasted, Requests []model.RequestCount
	Given                                     []model.ObjectCount
	Wakes                                     *model.Wakes
	// WasRestarted is true if the command was restarted at least once.
	WasRestarted bool
	// HidesRates leaves the wakes out of all formats but JSON. Restarts distort every rate.
	HidesRates bool
	// Verdict, if set, opens the report.
	Verdict *Verdict
}

// Add must come before Finish.
func (r *Report) Add(c Controller) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.controller = c
}

// writeList is one list of writes that can fail a run.
type writeList struct {
	jsonKey, title string
	// failure completes a sentence that begins with the number of writes.
	failure string
	rows    []model.RequestCount
}

func (c Controller) writeLists() []writeList {
	return slices.DeleteFunc([]writeList{
		{"afterRestart", "Writes after a restart", "after a restart", c.AfterRestart},
		{"unsettled", "The last writes of a command that did not settle", "kept the command from settling", c.Unsettled},
		{"wasted", "Wasted writes", "wasted", c.Wasted},
	}, func(l writeList) bool { return l.rows == nil })
}

// split separates the rows that fail the run from those that something allows.
func (l writeList) split() (failing, allowed []model.RequestCount) {
	for _, row := range l.rows {
		if row.AllowedBy == "" {
			failing = append(failing, row)
		} else {
			allowed = append(allowed, row)
		}
	}
	return failing, allowed
}

// failures returns a sentence for each list that has writes which fail the run.
func (c Controller) failures() (sentences []string) {
	for _, l := range c.writeLists() {
		failing, _ := l.split()
		writes := 0
		for _, row := range failing {
			writes += row.Count
		}
		if writes > 0 {
			sentences = append(sentences, words.Count(writes, "write")+" "+l.failure+".")
		}
	}
	return sentences
}

// printJSON continues an object that already has a member.
func (c Controller) printJSON(out io.Writer) {
	for _, l := range c.writeLists() {
		printNextMember(out, l.jsonKey, l.rows)
	}
	if c.Requests != nil {
		printNextMember(out, "requests", c.Requests)
	}
	if c.Given != nil {
		printNextMember(out, "given", c.Given)
	}
	if c.Wakes != nil {
		printNextMember(out, "wakes", c.Wakes)
	}
}

func printNextMember[T any](out io.Writer, key string, value T) {
	fmt.Fprintf(out, ",\n  %q: ", key)
	text, err := json.MarshalIndent(value, "  ", "  ")
	writeJSON(out, text, err)
}

// failingSections returns the tables of the writes that fail the run.
func (c Controller) failingSections() (sections []section) {
	var allFailing []model.RequestCount
	for _, l := range c.writeLists() {
		failing, _ := l.split()
		sections = append(sections, requestSection(l.title, failing))
		allFailing = append(allFailing, failing...)
	}
	return append(sections, dropSections(allFailing)...)
}

// sections returns all that the verdict has not shown.
func (c Controller) sections() (sections []section) {
	if c.Verdict == nil {
		sections = c.failingSections()
	}
	for _, l := range c.writeLists() {
		_, allowed := l.split()
		sections = append(sections, requestSection(l.title+", allowed", allowed))
	}
	sections = append(sections, requestSection("All writes and uncached reads", c.Requests), c.givenSection())
	if c.Wakes != nil && !c.HidesRates {
		sections = append(sections, section{title: "Wakes", sentences: wakeSentences(c.Wakes)})
	}
	return sections
}

func (c Controller) givenSection() section {
	s := section{title: "Objects that the command was given", header: []string{"COUNT", "RESOURCE"}}
	for _, given := range c.Given {
		s.rows = append(s.rows, []string{fmt.Sprint(given.Objects), model.Qualified(given.Group, given.Resource)})
	}
	return s
}

func wakeSentences(wakes *model.Wakes) (sentences []string) {
	const maxShown = 8
	for _, q := range wakes.Queues {
		sentences = append(sentences, q.Summary)
	}
	shown := 0
	for _, w := range wakes.Items {
		if w.Repeats() && shown < maxShown {
			shown++
			sentences = append(sentences, w.Summary)
		}
	}
	if hidden := len(wakes.Items) - shown; hidden > 0 {
		sentences = append(sentences, fmt.Sprintf("Not shown: %s of event. The JSON report also lists those that do not repeat.", words.Count(hidden, "kind")))
	}
	return sentences
}

func requestSection(title string, rows []model.RequestCount) section {
	s := section{title: title, header: []string{"COUNT", "REQUEST", "RESOURCE", "WHERE", "OUTCOME"}}
	groups := groupRequests(rows)
	for _, g := range groups[:min(len(groups), shownRows)] {
		s.rows = append(s.rows, []string{fmt.Sprint(g.count), g.verb, g.resource, g.where(), g.outcome})
	}
	if hidden := len(groups) - shownRows; hidden > 0 {
		s.rows = append(s.rows, []string{"", "", "", "", fmt.Sprintf("(%d more kinds; --output json lists them)", hidden)})
	}
	return s
}

// requestGroup sums the rows that differ only in their object.
type requestGroup struct {
	verb, resource, outcome string
	firstObject             string
	count, objects          int
}

// groupRequests returns the largest group first.
func groupRequests(rows []model.RequestCount) (groups []requestGroup) {
	indexes := map[[3]string]int{}
	for _, r := range rows {
		next := requestGroup{
			verb:        cmp.Or(r.Verb, "by "+r.Controller),
			resource:    resourcePath(r),
			outcome:     describeOutcome(r),
			firstObject: strings.Trim(r.Namespace+"/"+r.Name, "/"),
		}
		key := [3]string{next.verb, next.resource, next.outcome}
		i, isKnown := indexes[key]
		if !isKnown {
			i = len(groups)
			indexes[key] = i
			groups = append(groups, next)
		}
		groups[i].count += r.Count
		groups[i].objects++
	}
	slices.SortStableFunc(groups, func(a, b requestGroup) int { return b.count - a.count })
	return groups
}

func (g requestGroup) where() string {
	if g.objects > 1 {
		return fmt.Sprintf("%s and %d more", g.firstObject, g.objects-1)
	}
	return cmp.Or(g.firstObject, "-")
}

// resourcePath returns a name such as deployments.apps/status.
func resourcePath(r model.RequestCount) string {
	return strings.TrimSuffix(model.Qualified(r.Group, r.Resource)+"/"+r.Subresource, "/")
}

func describeOutcome(r model.RequestCount) string {
	text := string(r.Outcome)
	if r.Code != 0 {
		text = fmt.Sprint(r.Code, " ", text)
	}
	isComparedUpdate := r.Class != "" && r.Outcome != model.Accepted && r.Verb != "create" && !strings.HasPrefix(r.Verb, "delete")
	switch {
	case r.EventType != "" || r.Reason != "":
		text += ", " + strings.TrimSpace(r.EventType+" "+r.Reason)
	case isComparedUpdate:
		text += fmt.Sprintf(", %s/%s", r.Class, r.Cause)
		if len(r.Paths) > 0 {
			text += ": " + strings.Join(r.Paths, ", ")
		}
	}
	if r.AllowedBy != "" {
		text += " (" + string(r.AllowedBy) + ")"
	}
	return text
}
