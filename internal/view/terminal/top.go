package terminal

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"churn-exporter/internal/lib/words"
	"churn-exporter/internal/model"
	"churn-exporter/internal/view/report"
)

// snapshot is what top shows at one moment. Its exported fields are the JSON output.
type snapshot struct {
	Findings []json.RawMessage `json:"findings"`
	Hotspots []json.RawMessage `json:"hotspots"`
	Notes    []string          `json:"notes"`
	Reach    report.Reach      `json:"reachSeconds"`
	top      report.Top
}

// ShortestWatch is long enough for a fast loop to become a finding.
const ShortestWatch = 30 * time.Second

// ErrLittlePast means that the API server remembers too little for a verdict.
var ErrLittlePast = errors.New("too little of the past could be read to judge it, as after a restart of the API server")

// TopOfPast prints what the past alone shows, or returns ErrLittlePast if silence would mean nothing.
func (v *View) TopOfPast(ctx context.Context) error {
	s, err := v.snapshot(ctx)
	if err != nil {
		return err
	}
	if len(s.Findings) == 0 && s.Reach.Longest() < ShortestWatch {
		return ErrLittlePast
	}
	return v.print(s)
}

// TopOnce prints the findings and hotspots, after it has given the exporter some time to see them.
func (v *View) TopOnce(ctx context.Context, wait time.Duration) error {
	status, err := v.awaitReady(ctx)
	if err != nil {
		return err
	}
	if wait > 0 {
		if err := v.requireWatched(&status); err != nil {
			return err
		}
		v.say("Watching %s for %s.", words.Count(len(status.Resources), "resource"), wait)
		// Ctrl-C only cuts the wait short.
		sleep(ctx, wait)
		ctx = context.WithoutCancel(ctx)
	}
	s, err := v.snapshot(ctx)
	if err != nil {
		return err
	}
	return v.print(s)
}

func (v *View) print(s *snapshot) error {
	out := bufio.NewWriter(v.Out)
	switch {
	case v.JSON && v.Storage:
		report.WriteJSON(out, s.top.Storage, "  ")
	case v.JSON:
		report.WriteJSON(out, s, "  ")
	default:
		fmt.Fprintln(out, strings.Join(s.top.Lines(0, 0), "\n"))
	}
	return out.Flush()
}

func (v *View) snapshot(ctx context.Context) (*snapshot, error) {
	status, err := v.Client.Status(ctx, v.Filter)
	if err != nil {
		return nil, err
	}
	if v.Storage {
		return v.storageSnapshot(ctx, &status)
	}
	findings, err := v.Client.List(ctx, "findings", v.Filter)
	if err != nil {
		return nil, err
	}
	// An exporter whose watches have failed keeps its findings, and they are still worth showing.
	if len(findings.Items) == 0 {
		if err := v.requireWatched(&status); err != nil {
			return nil, err
		}
	}
	hotspots, err := v.Client.List(ctx, "hotspots", v.Filter)
	if err != nil {
		return nil, err
	}
	s := &snapshot{Findings: findings.Items, Hotspots: hotspots.Items, Notes: []string{}}
	s.Notes = append(s.Notes, watchProblems(&status)...)
	s.Reach = status.ReachSeconds
	if len(findings.Items) == 0 {
		s.Notes = append(s.Notes, limitsOfNoFindings(&status)...)
	}
	if hotspots.Truncated {
		s.Notes = append(s.Notes, fmt.Sprintf("Only the first %d hotspots were read.", len(hotspots.Items)))
	}
	s.top.Title = v.title(&status)
	s.top.Reach = s.Reach
	s.top.Notes = s.Notes
	s.top.Findings, err = decodeEach[model.Finding](findings.Items)
	if err != nil {
		return nil, err
	}
	s.top.Hotspots, err = decodeEach[model.Hotspot](hotspots.Items)
	return s, err
}

func (v *View) title(status *model.Status) string {
	return fmt.Sprintf("%s UTC, %s, from %s", time.Now().UTC().Format(time.TimeOnly), v.namespaces(status), v.Client.Name)
}

func (v *View) storageSnapshot(ctx context.Context, status *model.Status) (*snapshot, error) {
	if err := v.requireWatched(status); err != nil {
		return nil, err
	}
	storage, err := v.Client.Storage(ctx, v.Filter)
	if err != nil {
		return nil, err
	}
	top := report.Top{Title: v.title(status), Reach: status.ReachSeconds, Storage: &report.Storage{Storage: storage}}
	return &snapshot{top: top}, nil
}

// limitsOfNoFindings says which loops an exporter without findings could have missed.
func limitsOfNoFindings(status *model.Status) (notes []string) {
	// Slow loops are judged over ten minutes.
	seen := report.Reach(status.ReachSeconds).Longest()
	if seen < 10*time.Minute {
		notes = append(notes, fmt.Sprintf("Only %s have been seen, and a slow loop takes minutes to become a finding.", report.Span(seen)))
	}
	switch {
	case status.Admission:
	case status.Tap:
		notes = append(notes, "Admission is off, so no-op writes that the API server drops are measured only through the tap.")
	default:
		notes = append(notes, "Admission is off, so no-op writes that the API server drops are not measured.")
	}
	return notes
}

func decodeEach[T model.Finding | model.Hotspot](items []json.RawMessage) ([]T, error) {
	values := make([]T, len(items))
	for i, item := range items {
		if err := json.Unmarshal(item, &values[i]); err != nil {
			return nil, err
		}
	}
	return values, nil
}
