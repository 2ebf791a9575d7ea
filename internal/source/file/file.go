// Package file is the source that reads saved watch events, versions of objects and audit logs.
package file

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"churn-exporter/internal/classify/redact"
	"churn-exporter/internal/model"
	"churn-exporter/internal/source/auditlog"
	"churn-exporter/internal/source/request"
	"churn-exporter/internal/source/request/latest"
)

// maxStoreBytes bounds the latest versions of all objects, compressed.
const maxStoreBytes = 256 << 20

// Sink takes what the files hold.
type Sink interface {
	request.Sink
	Queried(model.Query)
}

// Input is one file.
type Input struct {
	Name string
	Open func() (io.ReadCloser, error)
	// Found is true of a file in a directory. It is skipped unless it holds audit events.
	Found bool
}

// Options narrow a run.
type Options struct {
	Filter       Filter
	Since, Until Bound
	// Progress, if set, is told how far an audit log's sorted requests have been judged.
	Progress func(done, total int)
	// Listed, if set, is given the first version of each object in a watch recording.
	Listed func(model.Event)
}

// Validate reports every mistake that shows without the input.
func (o *Options) Validate() error {
	return errors.Join(o.Filter.Validate(), checkOrder(o.Since.Time, o.Until.Time))
}

// Result says what was looked at.
type Result struct {
	// From and To span the writes and other requests in the input, within Since and Until. They are zero if none had a time.
	From, To time.Time
	// Unclassified counts the accepted updates whose content could not be seen.
	Unclassified int
	// FilteredOut is true if the filter left nothing to look at.
	FilteredOut bool
	// IsAuditLog is false for watch recordings and dumps.
	IsAuditLog bool
	// Notes are what the reader should know about the input.
	Notes []string
}

// run is the state of one Run.
type run struct {
	opts    Options
	sink    *period
	notes   *notes
	watches *watchReader
	log     *auditlog.Log
	// events and skipped count the audit events that could be read, and those that could not.
	events, skipped int
	// Of the files that gave nothing, firstReason is about any, and unreadable about one that was named and is not empty.
	firstReason, unreadable, firstDamage error
}

// Run reads the inputs into sink. Watch recordings and dumps are passed on as they
// are read. Audit events are sorted first, so they reach sink once all has been read.
func Run(ctx context.Context, inputs []Input, opts Options, sink Sink) (Result, error) {
	r := &run{opts: opts, notes: &notes{}, sink: &period{sink: sink, since: opts.Since.Time, until: opts.Until.Time}}
	r.watches = &watchReader{listed: opts.Listed,
		filter: &r.opts.Filter, sink: r.sink, notes: r.notes, hasher: redact.NewHasher(), objects: latest.NewStore[origin](maxStoreBytes),
	}
	r.log = auditlog.New(auditlog.Filter{
		Writes: func(o model.Object) bool { return r.opts.Filter.takes(o, r.notes) },
		// A query shows no value, so those for Secrets and Events count like the rest.
		Queries: r.opts.Filter.TakesFromTap,
	})
	defer r.log.Close()
	for _, input := range inputs {
		if err := r.open(ctx, input); err != nil {
			return Result{}, err
		}
	}
	if err := r.finish(ctx, inputs[0]); err != nil {
		return Result{}, err
	}
	r.opts.Filter.explain(r.notes)
	from, to := r.sink.explain(r.notes)
	return Result{
		From: from, To: to, Unclassified: r.sink.noEarlier + r.sink.noBody,
		FilteredOut: r.opts.Filter.LeavesOutAll(), IsAuditLog: r.events > 0, Notes: r.notes.lines(),
	}, nil
}

func (r *run) finish(ctx context.Context, first Input) error {
	switch {
	case r.firstDamage != nil && !r.log.HasWrites:
		return r.firstDamage
	case r.events > 0:
		return r.judgeLog(ctx)
	case r.unreadable != nil:
		return r.unreadable
	case r.watches.files > 0:
		r.watches.finish()
		return nil
	case r.firstReason != nil:
		return r.firstReason
	default:
		return fmt.Errorf("%s: no file in it can be read. %s", first.Name, strings.Join(r.notes.said, " "))
	}
}

func (r *run) judgeLog(ctx context.Context) error {
	log := r.log
	// Some exports keep no more than milliseconds, and a rate is not to depend on the export.
	r.sink.precision = time.Millisecond
	first, last := log.First.Truncate(time.Millisecond), log.Last.Truncate(time.Millisecond)
	r.sink.since, r.sink.until = r.opts.Since.resolve(last), r.opts.Until.resolve(last)
	if err := checkOrder(r.sink.since, r.sink.until); err != nil {
		return err
	}
	r.sink.cover(first)
	r.sink.cover(last)
	relay := startRelay(r.sink)
	merger := newQueryMerger(relay)
	err := log.Replay(ctx, auditlog.Receiver{Request: merger.addRequest, Query: merger.addQuery, Progress: r.opts.Progress})
	merger.flush()
	relay.finish()
	if err != nil {
		return err
	}

	if !log.HasWrites {
		r.notes.say(fmt.Sprintf("None of the audit events is a finished write to an object: %d. Does the policy or the query leave writes out?", r.events))
	}
	if log.LacksParameters {
		r.notes.say("GKE does not log a request's fieldManager. Writers are named from managedFields where those tell, and otherwise by their User-Agent.")
	}
	if r.skipped > 1 {
		r.notes.add(skippedAuditEvents, r.skipped)
	}
	r.notes.add(lostBodies, log.LostBodies)
	r.notes.add(lostMetadata, log.LostMetadata)
	r.notes.add(forgotten, merger.sequencer.Forgotten())
	return nil
}
