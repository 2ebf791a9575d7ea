// Package file is the source that reads saved watch events, versions of objects and audit logs.
package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"churn-exporter/internal/classify/redact"
	"churn-exporter/internal/lib/words"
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
	// IsPipe is true if it can be read only once.
	IsPipe bool
}

// Options narrow a run.
type Options struct {
	Filter       Filter
	Since, Until Bound
	// Progress, if set, is told how many of an audit log's sorted requests have been judged.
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
	// Inconclusive, if set, says why a lack of findings would prove nothing, and what to do about it.
	Inconclusive error
}

// run is the state of one Run.
type run struct {
	opts    Options
	sink    *period
	notes   *notes
	watches *watchReader
	log     *auditlog.Log
	// merger is nil if there is only one file.
	merger *fileMerger

	auditEvents        int
	skippedAuditEvents int
	inconclusive       error

	// These say why a file gave nothing. Whether that is an error depends on what the other files hold.

	// firstReason is about any file, and firstUnreadable about one that was named and is not empty.
	firstReason     error
	firstUnreadable error
	// firstDamage is about an audit event that was skipped.
	firstDamage error
}

// Run reads the inputs into sink. A single recording is passed on as it is read. Several recordings,
// and audit events, are first sorted by time, so they reach sink once all has been read.
func Run(ctx context.Context, inputs []Input, opts Options, sink Sink) (Result, error) {
	r := newRun(opts, sink, len(inputs))
	defer func() { r.close() }()
	starts, err := r.readAll(ctx, inputs)
	if err != nil {
		return Result{}, err
	}
	// Nothing of several files has reached the sink yet, so they can be read again in the right order.
	if r.watches.unseenVersions > 0 && canReorder(inputs, starts) {
		r.close()
		r = newRun(opts, sink, len(inputs))
		if _, err := r.readAll(ctx, oldestFirst(inputs, starts)); err != nil {
			return Result{}, err
		}
	}
	if err := r.finish(ctx, inputs[0]); err != nil {
		return Result{}, err
	}
	r.opts.Filter.explain(r.notes)
	r.sink.explain(r.notes)
	from, to := r.sink.covered()
	return Result{
		From:         from,
		To:           to,
		Unclassified: r.sink.noEarlier + r.sink.noBody,
		FilteredOut:  r.opts.Filter.LeavesOutAll(),
		IsAuditLog:   r.auditEvents > 0,
		Notes:        r.notes.lines(),
		Inconclusive: r.whyInconclusive(),
	}, nil
}

func newRun(opts Options, sink Sink, inputs int) *run {
	r := &run{
		opts:  opts,
		notes: &notes{},
		sink:  &period{sink: sink, since: opts.Since.Time, until: opts.Until.Time},
	}
	r.watches = &watchReader{
		filter:  &r.opts.Filter,
		emit:    func(c *change, _ time.Time) { c.sendTo(r.sink) },
		listed:  opts.Listed,
		notes:   r.notes,
		hasher:  redact.NewHasher(),
		objects: latest.NewStore[objectState](maxStoreBytes),
	}
	r.log = auditlog.New(auditlog.Filter{
		Writes: func(o model.Object) bool { return r.opts.Filter.takes(o, r.notes) },
		// A query shows no value, so those for Secrets and Events count like the rest.
		Queries: r.opts.Filter.Selects,
	})
	if inputs > 1 {
		r.merger = newFileMerger()
		r.watches.emit = r.merger.add
	}
	return r
}

func (r *run) close() {
	r.log.Close()
	if r.merger != nil {
		r.merger.close()
	}
}

// readAll returns the resourceVersion at which each input starts, which is zero for all but recordings and dumps.
func (r *run) readAll(ctx context.Context, inputs []Input) (starts []uint64, err error) {
	for _, input := range inputs {
		r.watches.startVersion = 0
		if err := r.open(ctx, input); err != nil {
			return nil, err
		}
		starts = append(starts, r.watches.startVersion)
	}
	return starts, nil
}

// whyInconclusive returns nil if enough of the input was judged for a lack of findings to mean something.
func (r *run) whyInconclusive() error {
	switch {
	case r.inconclusive != nil:
		return r.inconclusive
	case r.watches.unseenVersions > 0:
		return fmt.Errorf("%s came after a newer one of the same object. Give the input oldest first", words.Count(r.watches.unseenVersions, "version"))
	case r.watches.relisted > r.watches.compared:
		return errors.New("most changes were made while no watch ran, and any number of writes may lie behind each. Record with one watch:\n  " + recordCommand)
	case r.skippedAuditEvents > r.auditEvents:
		return errors.New("most of the audit events could not be read")
	case r.auditEvents > 0 && !r.log.HasWrites && r.log.Kept == 0 && !r.opts.Filter.LeavesOutAll():
		return errors.New("the audit log holds no finished request for a resource")
	default:
		return nil
	}
}

// recordCommand makes a recording in which every write has a writer and a time.
const recordCommand = `kubectl get RESOURCE -A -w -o json --show-managed-fields --output-watch-events | jq -c --unbuffered '.time = (now | todate)' > watch.json`

// endRecording passes on the rest of a file's changes, and says what was wrong with their times.
func (r *run) endRecording(f file) {
	t := r.watches.timeline
	t.finish()
	r.notes.add(untimedUpdates, t.untimedUpdates)
	r.notes.add(ignoredTimes, t.ignoredTimes)
	var problem error
	switch {
	case t.lacksTimes():
		problem = fmt.Errorf("%s does not say when its writes were made, so most loops cannot be seen in it. Record it with:\n  %s", f.name, recordCommand)
	case t.wentBack && r.merger == nil:
		r.notes.sayOfFile("%s goes back in time, so rates may be wrong.", f.name)
		problem = fmt.Errorf("%s goes back in time, so a loop may have been missed. If it is several recordings joined, give them as separate files", f.name)
	}
	r.inconclusive = cmp.Or(r.inconclusive, problem)
}

func (r *run) finish(ctx context.Context, first Input) error {
	switch {
	case r.firstDamage != nil && !r.log.HasWrites && r.log.Kept == 0:
		return r.firstDamage
	case r.auditEvents > 0:
		return r.replayAuditLog(ctx)
	case r.firstUnreadable != nil:
		return r.firstUnreadable
	case r.watches.files > 0:
		r.watches.finish()
		r.notes.add(olderVersion, r.watches.unseenVersions)
		if r.merger == nil {
			return nil
		}
		return r.merger.replay(ctx, r.sink)
	case r.firstReason != nil:
		return r.firstReason
	default:
		return fmt.Errorf("%s: no file in it can be read. %s", first.Name, strings.Join(r.notes.said, " "))
	}
}

func (r *run) replayAuditLog(ctx context.Context) error {
	// Some exports keep only milliseconds, and a rate must not depend on the export.
	r.sink.precision = time.Millisecond
	first, last, strays := r.log.Period()
	first = first.Truncate(time.Millisecond)
	last = last.Truncate(time.Millisecond)
	r.sink.since = r.opts.Since.resolve(last)
	r.sink.until = r.opts.Until.resolve(last)
	if err := checkOrder(r.sink.since, r.sink.until); err != nil {
		return err
	}
	if strays > 0 {
		r.notes.add(strayAuditEvents, strays)
		r.sink.narrow(first, last)
	}
	r.sink.extend(first)
	r.sink.extend(last)

	relay := startRelay(r.sink)
	merger := newQueryMerger(relay)
	err := r.log.Replay(ctx, auditlog.Receiver{Request: merger.addRequest, Query: merger.addQuery, Progress: r.opts.Progress})
	merger.flush()
	relay.finish()
	if err != nil {
		return err
	}

	if !r.log.HasWrites {
		r.notes.say(fmt.Sprintf("None of the audit events is a finished write to an object: %d. Does the policy or the query leave writes out?", r.auditEvents))
	}
	if r.log.LacksParameters {
		r.notes.say("GKE does not log a request's fieldManager. Writers are named from managedFields where those tell, and otherwise by their User-Agent.")
	}
	if r.skippedAuditEvents > 1 {
		r.notes.add(skippedAuditEvents, r.skippedAuditEvents)
	}
	r.notes.add(lostBodies, r.log.LostBodies)
	r.notes.add(lostMetadata, r.log.LostMetadata)
	r.notes.add(evictedObjects, merger.sequencer.Evicted())
	return nil
}
