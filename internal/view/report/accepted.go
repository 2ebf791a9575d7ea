package report

import (
	"encoding/json"
	"fmt"
	"io"
	"time"

	"churn-exporter/internal/model"
)

// Accept lists the loops that `expected:` entries kept from being findings. It must come before Finish.
func (r *Report) Accept(loops []model.Finding) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.accepted = loops
}

// Acceptance says why a loop is accepted, and for how long.
func Acceptance(a *model.Acceptance) string {
	text := "Accepted"
	if !a.Until.IsZero() {
		text += " until " + a.Until.UTC().Format(time.DateTime) + " UTC"
	}
	if a.Reason == "" {
		return text + ", with no reason given."
	}
	return text + ": " + a.Reason
}

func acceptedJSON(out io.Writer, s summary) {
	if len(s.accepted) > 0 {
		fmt.Fprint(out, ",\n  \"accepted\": ")
		text, err := json.MarshalIndent(s.accepted, "  ", "  ")
		writeJSON(out, text, err)
	}
}

func printAccepted(out io.Writer, s summary) {
	if len(s.accepted) == 0 {
		return
	}
	fmt.Fprintln(out, "ACCEPTED LOOPS")
	for _, f := range s.accepted {
		printWrapped(out, "  ", "    ", fmt.Sprintf("[%s] %s", f.Pattern, f.Summary))
		printWrapped(out, "    ", "    ", Acceptance(f.Accepted))
	}
	fmt.Fprintln(out)
}

func acceptedMarkdown(out io.Writer, s summary) {
	if len(s.accepted) > 0 {
		fmt.Fprint(out, "\n### Accepted loops\n\n")
	}
	for _, f := range s.accepted {
		fmt.Fprintf(out, "- %s %s\n", prose(f.Summary), prose(Acceptance(f.Accepted)))
	}
}
