// Package report writes findings, hotspots and writes for a terminal, a program or a bug tracker.
package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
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
	// listed counts the writes that have been printed.
	listed  int
	updates int
}

// row counts one controller's updates of one resource, in the order of model.Classes.
type row struct {
	controller, resource string
	byClass              [4]int
	wasted               int
}

type rowKey struct{ controller, account, resource string }

func (r row) total() int { return r.byClass[0] + r.byClass[1] + r.byClass[2] + r.byClass[3] }

const (
	maxRows   = 1000
	shownRows = 20
	// fewWrites are listed for a person without being asked for, since two dumps have little else to show.
	fewWrites = 10
)

// Report is a pipeline.Counter that prints what it is given.
type Report struct {
	// Version is the program's, for a report that is read elsewhere.
	Version string

	renderer   renderer
	listWrites bool
	// Identify, if it is set before Finish, names the programs in the totals.
	Identify func(controller, account string) model.Identity

	mu         sync.Mutex
	out        *bufio.Writer
	rows       map[rowKey]*row
	accepted   []model.Finding
	first      []*model.Write
	updates    int
	uncompared int
	shed       int
	controller Controller
	covered    *Covered
}

// New returns a report that also lists every update if listWrites is true.
func New(out io.Writer, format Format, listWrites bool) *Report {
	r := &Report{listWrites: listWrites, out: bufio.NewWriterSize(out, 1<<20), rows: map[rowKey]*row{}}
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
	if w.Cause == model.Uncompared {
		r.uncompared++
	}

	key := rowKey{w.Controller, model.OperatorAccount(w.Controller, w.User), model.Qualified(w.Group, w.Resource)}
	if r.rows[key] == nil && len(r.rows) >= maxRows {
		key = rowKey{controller: model.Other, resource: model.Other}
	}
	if r.rows[key] == nil {
		r.rows[key] = &row{}
	}
	classes := model.Classes()
	r.rows[key].byClass[slices.Index(classes[:], w.Class)]++
	if w.IsWaste() {
		r.rows[key].wasted++
	}
}

// Created is not reported: only the findings about creations are.
func (r *Report) Created(model.Object) {}

// Deleted is not reported.
func (r *Report) Deleted(model.Object) {}

// Shed counts something that was thrown away.
func (r *Report) Shed(model.ShedReason) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.shed++
}

// Counts returns the updates so far, and how many things were thrown away.
func (r *Report) Counts() (updates, shed int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.updates, r.shed
}

// Uncompared counts the updates whose old version was unknown.
func (r *Report) Uncompared() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.uncompared
}

// Finish prints the findings, the ranked hotspots and the totals. Nothing may be counted afterwards.
func (r *Report) Finish(findings []model.Finding, hotspots []model.Hotspot, notes []string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := summary{version: r.Version, findings: findings, hotspots: hotspots, accepted: r.accepted, notes: notes, covered: r.covered, controller: r.controller, rows: r.topRows(), updates: r.updates}
	isForPeople := r.renderer == tableRenderer{} || r.renderer == markdownRenderer{}
	printVerdict(r.out, r.renderer, r.controller)
	if r.covered != nil && isForPeople && (!r.listWrites || r.updates == 0) {
		fmt.Fprintf(r.out, "%s\n\n", r.covered)
	} else if r.covered != nil && isForPeople {
		// The renderer follows listed writes with an empty line.
		fmt.Fprintf(r.out, "\n%s\n", r.covered)
	}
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

func (r *Report) topRows() []row {
	sorted := slices.SortedFunc(maps.Values(r.rowsByProgram()), func(a, b *row) int {
		return cmp.Or(b.wasted-a.wasted, b.total()-a.total(), cmp.Compare(a.controller, b.controller), cmp.Compare(a.resource, b.resource))
	})
	var rows []row
	for i, next := range sorted {
		if i == shownRows {
			rows = append(rows, row{controller: fmt.Sprintf("(%d more)", len(sorted)-shownRows)})
		}
		if i < shownRows {
			rows = append(rows, *next)
			continue
		}
		for class, n := range next.byClass {
			rows[shownRows].byClass[class] += n
		}
	}
	return rows
}

// rowsByProgram adds up the rows of one program's names.
func (r *Report) rowsByProgram() map[rowKey]*row {
	joined := map[rowKey]*row{}
	for key, counts := range r.rows {
		if r.Identify != nil {
			key = rowKey{controller: r.Identify(key.controller, key.account).String(), resource: key.resource}
		}
		if joined[key] == nil {
			joined[key] = &row{controller: key.controller, resource: key.resource}
		}
		joined[key].wasted += counts.wasted
		for class, n := range counts.byClass {
			joined[key].byClass[class] += n
		}
	}
	return joined
}
