package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"churn-exporter/internal/lib/words"
	"churn-exporter/internal/model"
)

// A person is shown a few hotspots, and a program more.
const (
	shownHotspots  = 5
	listedHotspots = 100
)

// Load spells each of a hotspot's rates that is not zero, such as "120 writes".
func Load(h *model.Hotspot) []string {
	var parts []string
	for i, rate := range []float64{h.WritesPerMinute, h.CreatedPerMinute, h.DeletedPerMinute, h.RefusedPerMinute} {
		if rate > 0 {
			parts = append(parts, words.Rate(rate)+" "+[]string{"writes", "created", "deleted", "refused"}[i])
		}
	}
	if parts == nil {
		return []string{"under 0.01 writes"}
	}
	return parts
}

// stored says so if a hotspot is the one of several that stores the most.
func stored(shown []model.Hotspot, at int) string {
	text := words.Size(int(shown[at].BytesPerMinute))
	if len(shown) > 1 && model.Heaviest(shown) == at {
		text += ", the most"
	}
	return text
}

// outcome names the patterns of a hotspot's findings, or says why it has none.
func outcome(h *model.Hotspot, findings []model.Finding) string {
	var patterns []string
	for _, f := range findings {
		if slices.Contains(h.Findings, f.ID) && !slices.Contains(patterns, string(f.Pattern)) {
			patterns = append(patterns, string(f.Pattern))
		}
	}
	if len(h.Findings) > 0 {
		return "Raised as " + strings.Join(patterns, " and ") + "."
	}
	return "Not raised. " + h.NotRaised
}

func printHotspots(out io.Writer, s summary) {
	const indent = "    "
	shown := model.Busiest(s.hotspots, shownHotspots)
	if len(shown) == 0 {
		return
	}
	fmt.Fprintln(out, "HOTSPOTS")
	for i := range shown {
		h := &shown[i]
		printWrapped(out, "  ", indent, Printable(fmt.Sprintf("%s on %s of %s", h.Who(), words.Count(h.Objects, "object"), model.Qualified(h.Group, h.Resource))))
		printWrapped(out, indent, indent, fmt.Sprintf("A minute: %s; %s. Drive: %s.", strings.Join(Load(h), ", "), stored(shown, i), Drive(h.Drive, h.PeriodSeconds)))
		if len(h.Paths) > 0 {
			printWrapped(out, indent, indent, Printable("Fields: "+strings.Join(h.Paths, ", ")))
		}
		printWrapped(out, indent, indent, Printable(outcome(h, s.findings)))
	}
	if more := len(s.hotspots) - len(shown); more > 0 {
		fmt.Fprintf(out, "  and %d more; see --output json\n", more)
	}
	fmt.Fprintln(out)
}

func hotspotsMarkdown(out io.Writer, s summary) {
	shown := model.Busiest(s.hotspots, 2*shownHotspots)
	if len(shown) > 0 {
		fmt.Fprint(out, "\n### Hotspots\n\n| Controller | Resource | Fields | Objects | A minute | Stored a minute | Drive | Verdict |\n|---|---|---|--:|---|--:|---|---|\n")
	}
	for i := range shown {
		h := &shown[i]
		fmt.Fprintf(out, "| %s | %s | %s | %d | %s | %s | %s | %s |\n", prose(h.Who().String()), prose(model.Qualified(h.Group, h.Resource)), prose(strings.Join(h.Paths, ", ")),
			h.Objects, strings.Join(Load(h), ", "), stored(shown, i), Drive(h.Drive, h.PeriodSeconds), prose(outcome(h, s.findings)))
	}
}
