package report

import (
	"bytes"
	"fmt"
	"math"
	"strings"
	"text/tabwriter"

	"churn-exporter/internal/lib/words"
	"churn-exporter/internal/model"
)

// Top is one screen of the top command.
type Top struct {
	Title    string
	Reach    Reach
	Notes    []string
	Findings []model.Finding
	Hotspots []model.Hotspot
	// Storage, if set, is shown in place of the findings and hotspots.
	Storage *Storage
}

// block is the lines of one finding or hotspot, which are shown together or not at all.
type block []string

const detailIndent = "    "

// Lines lays it out for a screen, and says how much did not fit. A height of zero is no limit.
func (t *Top) Lines(width, height int) []string {
	const (
		hotspotsWithoutLimit = 20
		// The busiest writers always get some rows, since no set of patterns is complete.
		rowsForHotspots = 7
	)
	findingsEnd := math.MaxInt
	screenEnd := math.MaxInt
	if height > 0 {
		findingsEnd = height - min(rowsForHotspots, 3+2*len(t.Hotspots))
		screenEnd = height
	}

	lines := wrapHanging("", t.Title, width)
	lines = append(lines, wrapHanging("", t.Reach.String(), width)...)
	for _, note := range t.Notes {
		lines = append(lines, wrapHanging("", "warning: "+note, width)...)
	}
	if t.Storage != nil {
		return append(lines, t.Storage.linesWithin(width, screenEnd-len(lines))...)
	}
	lines = append(lines, "", fmt.Sprintf("FINDINGS: %d open", len(t.Findings)))
	var findings []block
	for i := range t.Findings {
		findings = append(findings, findingBlock(&t.Findings[i], width))
	}
	lines = appendBlocks(lines, findings, len(findings), findingsEnd)

	if len(t.Hotspots) == 0 {
		return append(lines, "", "HOTSPOTS: no writes have been seen")
	}
	header, hotspots := hotspotBlocks(Shown(t.Hotspots, max(height, hotspotsWithoutLimit)), t.Findings, width)
	lines = append(lines, "", "HOTSPOTS "+LivePeriod, header)
	return appendBlocks(lines, hotspots, len(t.Hotspots), screenEnd)
}

// appendBlocks adds at least one block, and then as many as fit within maxLines. A last line counts the rest of total.
func appendBlocks(lines []string, blocks []block, total, maxLines int) []string {
	shown := 0
	for _, next := range blocks {
		needed := len(next)
		if shown+1 < total {
			needed++
		}
		if shown > 0 && len(lines)+needed > maxLines {
			break
		}
		lines = append(lines, next...)
		shown++
	}
	if shown < total {
		lines = append(lines, fmt.Sprintf("and %d more; narrow with -n, or see -o json", total-shown))
	}
	return lines
}

func findingBlock(f *model.Finding, width int) block {
	lines := wrapHanging("", fmt.Sprintf("[%s] %s", f.Pattern, f.Summary), width)
	for _, detail := range []string{
		fmt.Sprintf("%s, %s %s/min, id %s", f.Severity, Rate(PerMinute(f)), Unit(f), f.ID),
		status(f),
		labelled("Also on: ", strings.Join(f.AlsoOn, ", ")),
		labelled("Writer: ", writerLine(f)),
		joinPresent(" ", restorer(f), Caveat(f)),
		labelled("Fix: ", f.Fix),
	} {
		lines = append(lines, wrapHanging(detailIndent, detail, width)...)
	}
	return lines
}

// hotspotBlocks lays hotspots out as a table, with each one's details under its row.
func hotspotBlocks(hotspots []model.Hotspot, findings []model.Finding, width int) (header string, blocks []block) {
	var text bytes.Buffer
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "CONTROLLER\tRESOURCE\tOBJECTS\tPER MINUTE\tSTORED/MIN\tFIELD")
	for i := range hotspots {
		h := &hotspots[i]
		field := "-"
		if len(h.Paths) > 0 {
			field = h.Paths[0]
		}
		fmt.Fprintf(table, "%s\t%s\t%d\t%s\t%s\t%s\n", Printable(h.Who().Name()), Printable(model.Qualified(h.Group, h.Resource)),
			h.Objects, strings.Join(Load(h), ", "), words.Size(int(h.BytesPerMinute)), Printable(field))
	}
	table.Flush()

	rows := strings.Split(text.String(), "\n")
	for i := range hotspots {
		row := rows[i+1]
		lines := block{row}
		if width > 0 && len(row) > width {
			// The terminal would cut off the field, which matters most.
			fieldAt := strings.LastIndex(row, "  ")
			lines = block{strings.TrimRight(row[:fieldAt], " "), "  " + row[fieldAt:]}
		}
		blocks = append(blocks, append(lines, wrapHanging(detailIndent, hotspotDetails(&hotspots[i], findings), width)...))
	}
	return rows[0], blocks
}

// hotspotDetails says what the table has no column for.
func hotspotDetails(h *model.Hotspot, findings []model.Finding) string {
	var sentences []string
	if program(h) != h.Who().Name() {
		sentences = append(sentences, program(h)+".")
	}
	if place := Place(h); place != "" {
		sentences = append(sentences, strings.ToUpper(place[:1])+place[1:]+".")
	}
	if h.RequestSecondsPerMinute > 0 {
		sentences = append(sentences, Rate(h.RequestSecondsPerMinute)+" s/min in requests.")
	}
	sentences = append(sentences, findingsOrHint(h, findings))
	if len(h.Advice.Steps) > 0 {
		sentences = append(sentences, "If so: "+h.Advice.Steps[0])
	}
	return joinPresent(" ", sentences...)
}

// wrapHanging indents the lines after the first further.
func wrapHanging(indent, text string, width int) []string {
	return wrap(indent, indent+"  ", text, width)
}
