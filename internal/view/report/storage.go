package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"churn-exporter/internal/lib/words"
	"churn-exporter/internal/model"
)

// Storage puts a model.Storage into words, for its page and for top --storage.
type Storage struct{ model.Storage }

// Answer is a sentence, and the controller that it names, if any.
type Answer struct{ Text, Controller string }

// Answers names who adds the most, in each of the two ways.
func (s Storage) Answers() []Answer {
	growth := Answer{Text: "Nothing that is watched has grown."}
	switch h := s.FastestGrowing; {
	case len(s.Objects) == 0:
		growth.Text = "No object has been seen."
	case h == nil:
	case h.Growth.Count > 0:
		growth.Text = fmt.Sprintf("The most growth is by %s, with %s of %s.", writerName(h), words.Size(h.Growth.Bytes), holdingPlace(h))
		growth.Controller = h.Controller
	default:
		// Whoever adds to them need not be their creator.
		growth.Text = fmt.Sprintf("The most growth is in %s, which got larger by %s.", holdingPlace(h), words.Size(h.Growth.Bytes))
	}
	if len(s.Revisions) == 0 {
		return []Answer{growth}
	}
	h := &s.Revisions[0]
	text := fmt.Sprintf("The most old revisions are by %s, with %s of %s.", writerName(h), words.Size(h.Bytes), holdingPlace(h))
	return []Answer{growth, {text, h.Controller}}
}

func writerName(h *model.Holding) string {
	if h.Controller == model.Unknown {
		return "an unknown client"
	}
	return h.Controller
}

func holdingPlace(h *model.Holding) string {
	return joinPresent(" ", model.Qualified(h.Group, h.Resource), labelled("in ", h.Namespace))
}

// GrowthTitle says what growth counts, and over how long.
func (s Storage) GrowthTitle() string {
	if s.GrowthIsNew {
		return "New in " + minutes(s.GrowthSeconds)
	}
	return "Growth in " + minutes(s.GrowthSeconds)
}

// RevisionPeriod is the time that the old revisions cover.
func (s Storage) RevisionPeriod() string {
	if period := time.Duration(s.RevisionSeconds) * time.Second; period < model.CompactionPeriod {
		return Span(period)
	}
	return minutes(s.RevisionSeconds)
}

// Scaled says that a holding's figures are an estimate. It is empty if they were counted.
func (Storage) Scaled(h model.Holding) string {
	if h.SeenSeconds == 0 {
		return ""
	}
	return "estimated from " + Span(time.Duration(h.SeenSeconds)*time.Second)
}

func minutes(seconds int) string {
	return fmt.Sprintf("%.0f min", (time.Duration(seconds) * time.Second).Minutes())
}

// Limits says how the figures differ from etcd's.
func (s Storage) Limits() string {
	const mostNamed = 6
	text := "Sizes are those of JSON, so etcd's own differ."
	named := slices.Clone(s.Unseen[:min(len(s.Unseen), mostNamed)])
	if more := len(s.Unseen) - len(named); more > 0 {
		named = append(named, fmt.Sprintf("and %d more", more))
	}
	if len(named) > 0 {
		text += " Not seen: " + strings.Join(named, ", ") + "."
	}
	return text
}

// Growth formats a change, such as "+20.5 MB (+41)".
func Growth(change model.Amount) string {
	signed := func(n int, format func(int) string) string {
		if n < 0 {
			return "-" + format(-n)
		}
		return "+" + format(n)
	}
	switch {
	case change == model.Amount{}:
		return "none"
	case change.Count == 0:
		return signed(change.Bytes, words.Size)
	default:
		return fmt.Sprintf("%s (%s)", signed(change.Bytes, words.Size), signed(change.Count, Number))
	}
}

// lines lays it out for a terminal, with at most the given number of rows in each table.
func (s Storage) lines(width, rows int) []string {
	objects := section{
		title:  fmt.Sprintf("Objects that stay, %s in %s", words.Size(s.Total.Bytes), Count(s.Total.Count, "object")),
		header: []string{"CREATOR", "RESOURCE", "NAMESPACE", "OBJECTS", "SIZE", strings.ToUpper(s.GrowthTitle())},
	}
	for _, h := range largestOf(s.Objects, rows) {
		objects.rows = append(objects.rows, append(holdingCells(&h), Growth(h.Growth)))
	}
	revisions := section{
		title:  fmt.Sprintf("Old revisions, %s in the last %s", words.Size(s.RevisionsTotal.Bytes), s.RevisionPeriod()),
		header: []string{"WRITER", "RESOURCE", "NAMESPACE", "REVISIONS", "SIZE"},
	}
	for _, h := range largestOf(s.Revisions, rows) {
		cells := holdingCells(&h)
		if scaled := s.Scaled(h); scaled != "" {
			cells[len(cells)-1] += ", " + scaled
		}
		revisions.rows = append(revisions.rows, cells)
	}
	if len(s.Revisions) == 0 {
		revisions.sentences = []string{"No update or deletion has been seen."}
	}
	largest := section{title: "Largest objects", header: []string{"CREATOR", "RESOURCE", "OBJECT", "SIZE"}}
	const mostObjects = 3
	for _, o := range s.Largest[:min(rows, mostObjects, len(s.Largest))] {
		largest.rows = append(largest.rows, []string{o.Controller, model.Qualified(o.Group, o.Resource), model.Namespaced(o.Namespace, o.Name), words.Size(o.Bytes)})
	}
	var tables strings.Builder
	printSections(&tables, []section{objects, revisions, largest})
	lines := append(wrapHanging("", s.Limits(), width), "")
	for _, answer := range s.Answers() {
		lines = append(lines, wrapHanging("", answer.Text, width)...)
	}
	return append(lines, strings.Split("\n"+strings.TrimRight(tables.String(), "\n"), "\n")...)
}

// largestOf returns at most limit holdings, and none that is under a hundredth of the first.
func largestOf(holdings []model.Holding, limit int) []model.Holding {
	end := 0
	for end < min(limit, len(holdings)) && 100*holdings[end].Bytes >= holdings[0].Bytes {
		end++
	}
	return holdings[:end]
}

func holdingCells(h *model.Holding) []string {
	return []string{h.Controller, model.Qualified(h.Group, h.Resource), cmp.Or(h.Namespace, "-"), Number(h.Count), words.Size(h.Bytes)}
}

// linesWithin takes as many rows as fit in height, and at least one.
func (s Storage) linesWithin(width, height int) []string {
	const mostRows = 10
	for rows := mostRows; ; rows-- {
		lines := s.lines(width, rows)
		if len(lines) <= height || rows == 1 {
			return lines
		}
	}
}
