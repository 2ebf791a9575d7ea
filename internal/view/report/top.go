package report

import (
	"bytes"
	"fmt"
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
}

// Lines lays it out for a screen, and says how much did not fit. A height of zero is no limit.
func (t *Top) Lines(width, height int) []string {
	const unlimitedHotspots = 20
	lines := fold("", t.Title, width)
	if len(t.Reach) > 0 {
		lines = append(lines, fold("", t.Reach.String(), width)...)
	}
	for _, note := range t.Notes {
		lines = append(lines, fold("", "warning: "+note, width)...)
	}
	var findings [][]string
	for i := range t.Findings {
		findings = append(findings, findingLines(&t.Findings[i], width))
	}
	hotspots := hotspotLines(model.Busiest(t.Hotspots, max(height, unlimitedHotspots)), t.Findings, width)
	forFindings, forAll := 1<<30, 1<<30
	if height > 0 {
		// The busiest writers always show, since no set of patterns is complete.
		const hotspotRows = 6
		forFindings, forAll = height-min(hotspotRows, 2+2*len(t.Hotspots)), height
	}

	if lines = append(lines, "", fmt.Sprintf("FINDINGS: %d open", len(t.Findings))); len(findings) > 0 {
		lines = fit(lines, findings, len(findings), forFindings)
	}
	if len(t.Hotspots) == 0 {
		return append(lines, "", "HOTSPOTS: no writes have been seen")
	}
	return fit(append(lines, "", hotspots[0][0]), hotspots[1:], len(t.Hotspots), forAll)
}

// fit adds whole blocks until lines has reached a length.
func fit(lines []string, blocks [][]string, total, length int) []string {
	shown := 0
	for ; shown < len(blocks); shown++ {
		if shown > 0 && len(lines)+len(blocks[shown])+min(1, total-shown-1) > length {
			break
		}
		lines = append(lines, blocks[shown]...)
	}
	if shown < total {
		lines = append(lines, fmt.Sprintf("and %d more; narrow with -n, or see -o json", total-shown))
	}
	return lines
}

func findingLines(f *model.Finding, width int) []string {
	const indent = "    "
	lines := fold("", fmt.Sprintf("[%s] %s", f.Pattern, f.Summary), width)
	for _, text := range []string{
		fmt.Sprintf("%s, %s a minute, id %s", Judgement(f), words.Rate(f.WritesPerMinute), f.ID),
		standing(f), labelled("Writer: ", Writers(f)), Doubt(f), labelled("Fix: ", f.Fix),
	} {
		if text != "" {
			lines = append(lines, fold(indent, text, width)...)
		}
	}
	return lines
}

func labelled(label, text string) string {
	if text == "" {
		return ""
	}
	return label + text
}

// hotspotLines returns the heading, and then a block for each hotspot.
func hotspotLines(hotspots []model.Hotspot, findings []model.Finding, width int) [][]string {
	var text bytes.Buffer
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "HOTSPOTS\tRESOURCE\tOBJECTS\tA MINUTE\tSTORED\tFIELD")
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
	var blocks [][]string
	for row := range strings.Lines(text.String()) {
		block := []string{strings.TrimSuffix(row, "\n")}
		if len(blocks) > 0 {
			h := &hotspots[len(blocks)-1]
			about := outcome(h, findings)
			if who := h.Who(); who.String() != who.Name() {
				about = who.String() + ". " + about
			}
			if at := strings.LastIndex(block[0], "  "); width > 0 && len(block[0]) > width {
				// The terminal would cut off the field, which matters most.
				block = []string{strings.TrimRight(block[0][:at], " "), "  " + block[0][at:]}
			}
			block = append(block, fold("    ", about, width)...)
		}
		blocks = append(blocks, block)
	}
	return blocks
}

// fold indents the lines after the first further.
func fold(indent, text string, width int) []string { return wrap(indent, indent+"  ", text, width) }
