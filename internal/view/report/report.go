// Package report writes findings, hotspots and writes for a terminal, a program or a bug tracker.
package report

import (
	"bufio"
	"fmt"
	"io"
	"sync"

	"churn-exporter/internal/model"
)

// Format is a value of --output.
type Format string

// The formats.
const (
	Table    Format = "table"
	JSON     Format = "json"
	Markdown Format = "markdown"
	// JUnit is only for a report that has a verdict.
	JUnit Format = "junit"
)

// Formats lists the formats that any report can have.
func Formats() []Format { return []Format{Table, JSON, Markdown} }

// renderer is one format. Writes come first, as they happen, so that no input is too long
// for them. The output is buffered, and reports its first error when flushed.
type renderer interface {
	write(out io.Writer, w *model.Write, isFirst bool)
	finish(out io.Writer, s summary)
}

// summary is all that comes after the writes.
type summary struct {
	version    string
	findings   []model.Finding
	hotspots   []model.Hotspot
	accepted   []model.Finding
	notes      []string
	covered    *Covered
	rows       []row
	controller Controller
	// changes is nil unless the report is compared with a baseline.
	changes *Changes
	// listed counts the writes that have been printed.
	listed  int
	updates int
}

// fewWrites are listed for a person without being asked for, since two dumps have little else to show.
const fewWrites = 10

// Report is a pipeline.Counter that prints what it is given.
type Report struct {
	// Version is the program's, for a report that is read elsewhere.
	Version string

	renderer   renderer
	listWrites bool
	// Directory, if it is set before Finish, names the programs in the totals.
	Directory model.Directory

	mu         sync.Mutex
	out        *bufio.Writer
	totals     totals
	accepted   []model.Finding
	first      []*model.Write
	updates    int
	doubts     Doubts
	shed       int
	controller Controller
	covered    *Covered
	baseline   *Saved
}

// New returns a report that also lists every update if listWrites is true.
func New(out io.Writer, format Format, listWrites bool) *Report {
	r := &Report{listWrites: listWrites, out: bufio.NewWriterSize(out, 1<<20), totals: totals{}}
	switch format {
	case JSON:
		r.renderer = jsonRenderer{listWrites}
	case Markdown:
		r.renderer = markdownRenderer{}
	case JUnit:
		r.renderer = junitRenderer{}
	default:
		r.renderer = tableRenderer{}
	}
	return r
}

// Write counts an update. It prints under the lock, which keeps the writes whole and in order.
func (r *Report) Write(w *model.Write) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.listWrites {
		r.renderer.write(r.out, w, r.updates == 0)
	} else if r.updates < fewWrites {
		r.first = append(r.first, w)
	}
	r.updates++
	r.doubts.add(w)
	r.totals.add(w)
}

// Created is not reported: only the findings about creations are.
func (r *Report) Created(model.Creation) {}

// Deleted is not reported.
func (r *Report) Deleted(model.Object) {}

// Shed counts something that was thrown away.
func (r *Report) Shed(reason model.ShedReason) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.shed++
	if reason == model.ShedOversize {
		r.doubts.Oversize++
	}
}

// Counts returns the updates so far, and how many things were thrown away.
func (r *Report) Counts() (updates, shed int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.updates, r.shed
}

// Finish prints the findings, the ranked hotspots and the totals. Nothing may be counted afterwards.
func (r *Report) Finish(findings []model.Finding, hotspots []model.Hotspot, notes []string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := summary{version: r.Version, findings: findings, hotspots: hotspots, accepted: r.accepted, notes: notes, covered: r.covered, controller: r.controller, rows: r.totals.top(r.Directory), updates: r.updates}
	isForPeople := r.renderer == tableRenderer{} || r.renderer == markdownRenderer{}
	printVerdict(r.out, r.renderer, r.controller)
	if r.covered != nil && isForPeople && (!r.listWrites || r.updates == 0) {
		fmt.Fprintf(r.out, "%s\n\n", r.covered)
	} else if r.covered != nil && isForPeople {
		// The renderer follows listed writes with an empty line.
		fmt.Fprintf(r.out, "\n%s\n", r.covered)
	}
	s.changes = changesSince(r.baseline, s)
	s.changes.print(r.out, r.renderer)
	if r.listWrites {
		s.listed = r.updates
	} else if r.updates <= fewWrites && isForPeople {
		for i, w := range r.first {
			r.renderer.write(r.out, w, i == 0)
		}
		s.listed = r.updates
	}
	r.renderer.finish(r.out, s)
	if err := r.out.Flush(); err != nil {
		return fmt.Errorf("writing the report: %w", err)
	}
	return nil
}
