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

// The periods that a hotspot's rates cover, in a running exporter and in a report.
const (
	LivePeriod  = "over the last 10 minutes or less"
	WholePeriod = "while each was active"
)

// Shown returns up to limit of the ranked hotspots, in the order in which a person should read them: hints first,
// and last the untraced writes that nothing is wrong with, such as the binding of each Pod.
func Shown(ranked []model.Hotspot, limit int) []model.Hotspot {
	place := func(h model.Hotspot) int {
		switch {
		case h.LooksLike != "":
			return 0
		case h.Controller == model.Unknown && len(h.Findings) == 0:
			return 2
		default:
			return 1
		}
	}
	ordered := slices.SortedStableFunc(slices.Values(ranked), func(a, b model.Hotspot) int { return place(a) - place(b) })
	return model.Busiest(ordered, limit)
}

// Load formats each of a hotspot's rates per minute that is not zero, such as "120 writes".
func Load(h *model.Hotspot) []string {
	if h.Untimed {
		return []string{"unknown"}
	}
	var parts []string
	add := func(rate float64, unit string) {
		if rate > 0 {
			parts = append(parts, Rate(rate)+" "+unit)
		}
	}
	add(h.WritesPerMinute, "writes")
	add(h.CreatedPerMinute, "created")
	add(h.DeletedPerMinute, "deleted")
	add(h.RefusedPerMinute, "refused")
	add(h.ReadsPerMinute, "reads")
	if parts == nil {
		return []string{"under 0.01 writes"}
	}
	return parts
}

// Burden formats what the hotspot at an index costs the API server per minute: the bytes stored, and the time to answer.
func Burden(shown []model.Hotspot, at int) []string {
	h := &shown[at]
	var parts []string
	if h.BytesPerMinute > 0 {
		stored := words.Size(int(h.BytesPerMinute)) + " stored"
		if len(shown) > 1 && model.Heaviest(shown) == at {
			stored += " (the most)"
		}
		parts = append(parts, stored)
	}
	if h.RequestSecondsPerMinute > 0 {
		parts = append(parts, Rate(h.RequestSecondsPerMinute)+" s in requests")
	}
	return parts
}

// Place names the namespace and the owner where a hotspot is busiest. It is empty if that is not known.
func Place(h *model.Hotspot) string {
	place := joinPresent(", ", labelled("in ", h.Namespace), labelled("under ", owner(h.Owner)))
	if h.Objects == 1 {
		return place
	}
	return labelled("busiest ", place)
}

// Objects names what a hotspot writes to or reads: "3 objects of pods", or "pods" where its requests name no object.
func Objects(h *model.Hotspot) string {
	resource := model.Qualified(h.Group, h.Resource)
	if h.Objects == 0 {
		return resource
	}
	return Count(h.Objects, "object") + " of " + resource
}

func program(h *model.Hotspot) string { return joinPresent(" ", h.Who().String(), h.ClientVersion) }

// findingsOrHint points to a hotspot's findings, says that its loop is accepted, or gives its hint. It is empty otherwise.
func findingsOrHint(h *model.Hotspot, findings []model.Finding) string {
	var patterns []string
	for _, f := range findings {
		if slices.Contains(h.Findings, f.ID) && !slices.Contains(patterns, string(f.Pattern)) {
			patterns = append(patterns, string(f.Pattern))
		}
	}
	var sentences []string
	if len(patterns) > 0 {
		sentences = append(sentences, "See the "+strings.Join(patterns, " and the ")+" above.")
	}
	if h.Accepted {
		sentences = append(sentences, h.NotRaised)
	}
	if h.LooksLike != "" {
		sentences = append(sentences, fmt.Sprintf("Hint: not proved, but it looks like %s.", h.LooksLike))
	}
	return strings.Join(sentences, " ")
}

func printHotspots(out io.Writer, s summary) {
	const indent = "    "
	shown := Shown(s.hotspots, shownHotspots)
	if len(shown) == 0 {
		return
	}
	fmt.Fprintf(out, "HOTSPOTS (rates %s)\n", WholePeriod)
	for i := range shown {
		h := &shown[i]
		printWrapped(out, "  ", indent, joinPresent(", ", program(h)+" on "+Objects(h), Place(h)))
		rates := strings.Join(append(Load(h), Burden(shown, i)...), ", ")
		printWrapped(out, indent, indent, "Per minute: "+joinPresent("; ", rates, Trigger(h.Drive, h.PeriodSeconds))+".")
		printWrapped(out, indent, indent, labelled("Fields: ", strings.Join(h.Paths, ", ")))
		printWrapped(out, indent, indent, findingsOrHint(h, s.findings))
		printAdvice(out, indent+"If so: ", indent, h.Advice)
		if i == 0 && len(s.findings) == 0 && !h.Accepted {
			// This is the first thing that the reader of a clean report asks.
			printWrapped(out, indent, indent, labelled("Why it is no finding: ", h.NotRaised))
		}
	}
	if more := len(s.hotspots) - len(shown); more > 0 {
		fmt.Fprintf(out, "  and %d more\n", more)
	}
	if len(shown) < len(s.hotspots) || slices.ContainsFunc(shown, func(h model.Hotspot) bool { return h.NotRaised != "" }) {
		fmt.Fprintln(out, "  --output json lists the hotspots in full, and says why one is no finding.")
	}
	fmt.Fprintln(out)
}

func hotspotsMarkdown(out io.Writer, s summary) {
	shown := Shown(s.hotspots, 2*shownHotspots)
	if len(shown) == 0 {
		return
	}
	fmt.Fprintf(out, "\n### Hotspots\n\nRates are measured %s.\n\n", WholePeriod)
	fmt.Fprint(out, "| Controller | Objects | Fields | Per minute | Trigger | Finding |\n|---|---|---|---|---|---|\n")
	var hints, reasons strings.Builder
	for i := range shown {
		h := &shown[i]
		cells := []string{
			program(h),
			joinPresent(", ", Objects(h), Place(h)),
			strings.Join(h.Paths, ", "),
			strings.Join(append(Load(h), Burden(shown, i)...), ", "),
			Trigger(h.Drive, h.PeriodSeconds),
			findingsOrHint(h, s.findings),
		}
		for _, cell := range cells {
			fmt.Fprintf(out, "| %s ", prose(cell))
		}
		fmt.Fprintln(out, "|")

		subject := prose(h.Who().String() + " on " + model.Qualified(h.Group, h.Resource))
		if len(h.Advice.Steps) > 0 {
			fmt.Fprintf(&hints, "\nIf %s is a bug:\n\n%s", subject, adviceMarkdown(h.Advice))
		}
		if h.NotRaised != "" {
			fmt.Fprintf(&reasons, "- %s: %s\n", subject, prose(h.NotRaised))
		}
	}
	fmt.Fprint(out, hints.String())
	if reasons.Len() > 0 {
		fmt.Fprintf(out, "\n<details><summary>Why these are no findings</summary>\n\n%s\n</details>\n", &reasons)
	}
}
