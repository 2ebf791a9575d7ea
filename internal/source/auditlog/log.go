// Package auditlog finds Kubernetes audit events in whatever they were exported as, and
// yields their requests in the order of time, each once.
package auditlog

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"churn-exporter/internal/classify/redact"
	"churn-exporter/internal/lib/timestamp"
	"churn-exporter/internal/model"
	"churn-exporter/internal/source/auditlog/spool"
	"churn-exporter/internal/source/request"
	"churn-exporter/internal/source/request/latest"
)

const (
	// sortBytes of compressed requests are sorted in memory.
	sortBytes = 64 << 20
	// maxSimultaneous bounds the requests of one millisecond among which copies are recognised.
	maxSimultaneous = 10_000
)

// Filter chooses the requests that a Log keeps.
type Filter struct {
	Writes  func(model.Object) bool
	Queries func(model.Object) bool
}

// Log collects the events of any number of files.
type Log struct {
	// HasWrites is true if any request was a write to an object, whether it was kept or not.
	HasWrites bool
	// Kept counts the requests that Replay will look at, copies included.
	Kept int
	// LostBodies counts the writes whose response was taken out for its size.
	LostBodies int
	// LostMetadata counts the writes whose response has no metadata.
	LostMetadata int
	// LacksParameters is true if some writes were logged without their query string, as on GKE.
	LacksParameters bool

	filter     Filter
	span       span
	hasher     *redact.Hasher
	normalizer normalizer
	spool      *spool.Spool
	buffer     []byte
	codec      latest.Codec
	cluster    string
	hasBarePut bool
}

// New returns an empty log, which must be closed.
func New(filter Filter) *Log {
	return &Log{filter: filter, hasher: redact.NewHasher(), spool: spool.New(sortBytes)}
}

// Close removes the temporary file.
func (l *Log) Close() { l.spool.Close() }

// Read adds the events in a text. An error means that the log as a whole cannot be used.
func (l *Log) Read(text io.Reader) (Summary, error) {
	found := &collector{add: l.add}
	found.read(window{reader: text})
	return found.Summary, found.err
}

// ReadValue adds the events in a document that began at the given line, and counts them in summary.
func (l *Log) ReadValue(json string, line int, summary *Summary) error {
	found := &collector{Summary: *summary, add: l.add}
	search := &finder{window: window{text: json}, found: found, baseLine: line}
	search.run()
	*summary = found.Summary
	return found.err
}

// HoldsEvent reports whether the beginning of a text has an event in it, or a part of one.
func HoldsEvent(head string) bool {
	found := &collector{add: func(*event) error { return nil }}
	found.read(window{text: head})
	return found.seen() > 0
}

func (l *Log) add(e *event) error {
	l.span.add(e.time())
	if e.verb == deleteCollection && e.responseBody.Get("items").Exists() {
		for deletion := range e.deletions {
			if err := l.add(deletion); err != nil {
				return err
			}
		}
		return nil
	}
	r := e.record()
	if r == nil {
		return nil
	}
	wants := l.filter.Queries
	if !r.storesNothing {
		wants = l.filter.Writes
		l.HasWrites = true
	}
	if !wants(r.Object) {
		return nil
	}
	if err := l.checkCluster(e.cluster); err != nil {
		return err
	}
	if !r.storesNothing {
		l.prepareWrite(r, e)
	}
	l.Kept++
	l.buffer = r.encode(l.buffer[:0], &l.codec)
	return l.spool.Add(l.buffer)
}

// Period spans the times at which requests were logged, whether they were kept or not, and is zero if there was none.
// It leaves out, and counts, a few that lie far from all the others.
func (l *Log) Period() (first, last time.Time, strays int) { return l.span.period() }

// prepareWrite makes a write's body fit to be stored, and notes what the log lacks of it.
func (l *Log) prepareWrite(r *record, e *event) {
	var err error
	if r.JSON != "" {
		r.JSON, err = l.normalizer.normalize(e.responseBody)
	}
	if err != nil {
		r.JSON = ""
	}
	r.SetBody(l.requestBody(r, e), l.hasher)
	switch {
	case err != nil || e.lostItsBodies():
		l.LostBodies++
	case r.JSON != "" && r.ResourceVersion == "":
		l.LostMetadata++
	}
	l.LacksParameters = l.LacksParameters || r.lacksParameters
	l.hasBarePut = l.hasBarePut || r.isBarePut()
}

// checkCluster refuses a second cluster. Its objects may have the same names as the first's, and would add to their rates.
func (l *Log) checkCluster(name string) error {
	switch {
	case l.cluster == "":
		l.cluster = strings.Clone(name)
	case name != "" && name != l.cluster:
		return fmt.Errorf("the input holds the logs of two clusters, %.200q and %.200q; export one at a time, "+
			"by resource.labels.cluster_name on GKE or _ResourceId on AKS", l.cluster, name)
	}
	return nil
}

// Receiver takes a log's requests.
type Receiver struct {
	// Request takes the writes, and whatever was refused.
	Request func(*request.Request)
	// Query takes the answered requests that store nothing.
	Query func(model.Query)
	// Progress, if set, is told how many of Kept have been looked at.
	Progress func(done, total int)
}

// Replay hands over the requests, oldest first.
func (l *Log) Replay(ctx context.Context, to Receiver) error {
	puts := newRepeatedPuts()
	managers := newManagers()
	names := newGeneratedNames()
	// Where the log leaves out something that later requests show, it is read through once before.
	if l.hasBarePut || l.LacksParameters {
		err := l.each(ctx, func(r *record, position int) {
			puts.see(r, position)
			if r.lacksParameters {
				r.unpack(&l.codec)
				managers.learn(r)
			}
		})
		if err != nil {
			return err
		}
		managers.rewind()
	}
	first, _, _ := l.Period()
	take := func(r *record) { to.Request(&r.Request) }
	return l.each(ctx, func(r *record, position int) {
		if r.storesNothing {
			replayQuery(r, first, to)
		} else {
			r.unpack(&l.codec)
			r.MarkedNoOp = r.MarkedNoOp || puts.wasDropped(position)
			managers.complete(r)
			names.resolve(r, take)
		}
		if to.Progress != nil {
			to.Progress(position+1, l.Kept)
		}
	})
}

// replayQuery leaves out a watch that was opened before the log began, and only ended in it.
// A query that was received just before the log's first event is dated at that event.
func replayQuery(r *record, first time.Time, to Receiver) {
	if first.Sub(r.Time) > time.Second {
		return
	}
	r.Time = timestamp.Later(r.Time, first)
	if r.Refusal != "" {
		to.Request(&r.Request)
	} else {
		to.Query(r.query())
	}
}

// each visits the records in order, with their position, and leaves out copies.
func (l *Log) each(ctx context.Context, visit func(r *record, position int)) error {
	// A client may choose its own id and send it twice, so the id alone does not identify a request.
	type identity struct {
		id, verb, group, resource, namespace, name string
	}
	// Some exports keep only milliseconds, so copies agree in their time to that precision.
	var millisecond int64
	seen := map[identity]bool{}
	position := 0
	for bytes, err := range l.spool.Sorted() {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		r := decode(bytes)
		if r.Time.UnixMilli() != millisecond || len(seen) >= maxSimultaneous {
			millisecond = r.Time.UnixMilli()
			clear(seen)
		}
		id := identity{r.id, r.Verb, r.Group, r.Resource, r.Namespace, r.Name}
		if !seen[id] {
			seen[id] = true
			visit(r, position)
		}
		position++
	}
	return nil
}
