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

// snapshot is also the JSON output.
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
var ErrLittlePast = errors.New("the API server remembers too few writes to judge, as after its restart")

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
	if err == nil && wait > 0 {
		err = v.checkSeen(&status)
	}
	if err != nil {
		return err
	}
	if wait > 0 {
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
	if v.JSON {
		report.WriteJSON(out, s, "  ")
	} else {
		fmt.Fprintln(out, strings.Join(s.top.Lines(0, 0), "\n"))
	}
	return out.Flush()
}

func (v *View) snapshot(ctx context.Context) (*snapshot, error) {
	status, err := v.Client.Status(ctx, v.Filter)
	if err != nil {
		return nil, err
	}
	findings, err := v.Client.List(ctx, "findings", v.Filter)
	if err == nil && len(findings.Items) == 0 {
		// An exporter that has lost sight of the cluster keeps its findings, and they are still worth showing.
		err = v.checkSeen(&status)
	}
	if err != nil {
		return nil, err
	}
	hotspots, err := v.Client.List(ctx, "hotspots", v.Filter)
	if err != nil {
		return nil, err
	}
	s := &snapshot{Findings: findings.Items, Hotspots: hotspots.Items, Notes: append([]string{}, blindSpots(&status)...)}
	s.Reach = status.ReachSeconds
	// Slow loops are judged over ten minutes.
	if s.Reach.Longest() < 10*time.Minute && len(findings.Items) == 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("Only %s have been seen, and a slow loop takes minutes to become a finding.", report.Span(s.Reach.Longest())))
	}
	if !status.Admission && len(findings.Items) == 0 {
		s.Notes = append(s.Notes, "Admission is off, so no-op writes that the API server drops are not measured.")
	}
	if hotspots.Truncated {
		s.Notes = append(s.Notes, fmt.Sprintf("Only the first %d hotspots were read.", len(hotspots.Items)))
	}
	s.top = report.Top{Reach: s.Reach, Notes: s.Notes, Title: fmt.Sprintf("%s UTC, %s, from %s", time.Now().UTC().Format(time.TimeOnly), v.where(&status), v.Client.Name)}
	for _, raw := range findings.Items {
		var f struct {
			model.Finding
			// The API gives the advice as one text.
			Advice string `json:"advice"`
		}
		err = errors.Join(err, json.Unmarshal(raw, &f))
		s.top.Findings = append(s.top.Findings, f.Finding)
	}
	s.top.Hotspots = make([]model.Hotspot, len(hotspots.Items))
	for i, raw := range hotspots.Items {
		err = errors.Join(err, json.Unmarshal(raw, &s.top.Hotspots[i]))
	}
	return s, err
}
