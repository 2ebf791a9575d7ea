// Package auditlog finds Kubernetes audit events in whatever they were exported as, and
// yields the write requests among them in the order of time, each once.
package auditlog

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"churn-exporter/internal/classify/redact"
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/model"
	"churn-exporter/internal/source/auditlog/spool"
	"churn-exporter/internal/source/request"
	"churn-exporter/internal/source/request/latest"
)

const (
	// sortBytes of compressed requests are sorted in memory.
	sortBytes = 64 << 20
	// rememberedIDs bounds how many requests may lie between two copies of one, whose times are at most a millisecond apart.
	rememberedIDs = 10_000
	// namedDamage is how many skipped events of one file are given with their lines.
	namedDamage = 3
)

// Log collects the events of any number of files.
type Log struct {
	// First and Last span the writes, also those that were not wanted. They are zero if there was none.
	First, Last time.Time
	// Kept counts the requests that Requests will look at, copies included.
	Kept int
	// LostBodies and LostMetadata count those whose response was taken out for its size, or has no metadata.
	LostBodies, LostMetadata int
	// LacksQuery is true if some were logged without their parameters, as on GKE.
	LacksQuery bool

	wants      func(model.Object) bool
	hasher     *redact.Hasher
	respeller  respeller
	spool      *spool.Spool
	record     []byte
	codec      latest.Codec
	cluster    string
	hasBarePut bool
}

// New returns a log that keeps the writes to the objects that it wants. It must be closed.
func New(wants func(model.Object) bool) *Log {
	return &Log{wants: wants, hasher: redact.NewHasher(), spool: spool.New(sortBytes)}
}

// Close removes the temporary file.
func (l *Log) Close() { l.spool.Close() }

// Tally is what one text held.
type Tally struct {
	// Events counts reads too. Other counts the lines and entries without one.
	Events, Other int
	// Skipped counts the events that could not be read, and Damage describes the first few.
	Skipped int
	Damage  []string
	// BrokeOff is the error, if any, that kept the rest of the text from being read.
	BrokeOff error
}

// results is where a search puts what it finds.
type results struct {
	Tally
	add func(*event) error
	err error
}

func (f *results) seen() int { return f.Events + f.Skipped }

func (f *results) take(e event, line func() int) {
	switch {
	case !e.isFinishedWrite():
	case e.problem != nil:
		f.skipped(line(), e.problem.Error())
		return
	case f.err == nil:
		f.err = f.add(&e)
	}
	f.Events++
}

func (f *results) skipped(line int, why string) {
	if f.Skipped++; len(f.Damage) < namedDamage {
		f.Damage = append(f.Damage, fmt.Sprintf("line %d: an audit event %s", line, why))
	}
}

func (f *results) read(w window) {
	if w.extend(); beginsAKSTable(w.text) {
		readAKSTable(&w, f)
		f.BrokeOff = w.err
		return
	}
	top := &finder{window: w, found: f, baseLine: 1}
	top.run()
	f.BrokeOff = top.err
}

// Read adds the events in a text. An error means that the log as a whole cannot be used.
func (l *Log) Read(text io.Reader) (Tally, error) {
	found := &results{add: l.add}
	found.read(window{reader: text})
	return found.Tally, found.err
}

// ReadValue adds the events in a document that stood at the given line, and counts them in tally.
func (l *Log) ReadValue(json string, line int, tally *Tally) error {
	found := &results{Tally: *tally, add: l.add}
	(&finder{window: window{text: json}, found: found, baseLine: line}).run()
	*tally = found.Tally
	return found.err
}

// HoldsEvent reports whether the head of a text has an event in it, or a part of one.
func HoldsEvent(head string) bool {
	found := &results{add: func(*event) error { return nil }}
	found.read(window{text: head})
	return found.seen() > 0
}

func (l *Log) add(e *event) error {
	if e.verb == deleteCollection && e.reply.Get("items").Exists() {
		for deletion := range e.deletions {
			if err := l.add(deletion); err != nil {
				return err
			}
		}
		return nil
	}
	q := e.request()
	if q == nil {
		return nil
	}
	if l.First.IsZero() || q.Time.Before(l.First) {
		l.First = q.Time
	}
	if q.Time.After(l.Last) {
		l.Last = q.Time
	}
	if !l.wants(q.Object) {
		return nil
	}
	if err := l.checkCluster(e.cluster); err != nil {
		return err
	}
	if q.JSON != "" {
		if q.JSON = l.respeller.respell(e.reply); model.IsSecret(q.Group, q.Resource) {
			q.JSON = l.hasher.Secret(q.JSON)
		}
	}
	switch {
	case e.lostItsBodies():
		l.LostBodies++
	case q.JSON != "" && q.ResourceVersion == "":
		l.LostMetadata++
	}
	l.Kept++
	l.LacksQuery, l.hasBarePut = l.LacksQuery || q.lacksQuery, l.hasBarePut || q.isBarePut()
	l.record = q.encode(l.record[:0], &l.codec)
	return l.spool.Add(l.record)
}

// checkCluster refuses a second one, whose objects have the names of the first's, and would add to their rates.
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

// Requests hands over the requests, oldest first, with how many of Kept have been looked at.
// Where a log leaves something out that later requests show, it is read through once before.
func (l *Log) Requests(ctx context.Context, take func(q *request.Request, done int)) error {
	puts, managers, names := newRepeatedPuts(), newManagers(), newGeneratedNames()
	if l.hasBarePut || l.LacksQuery {
		err := l.each(ctx, func(q *logged, place int) {
			puts.see(q, place)
			if q.lacksQuery {
				q.unpack(&l.codec)
				managers.learn(q)
			}
		})
		if err != nil {
			return err
		}
		managers.rewind()
	}
	return l.each(ctx, func(q *logged, place int) {
		q.unpack(&l.codec)
		q.MarkedNoOp = q.MarkedNoOp || puts.wasDropped(place)
		managers.complete(q)
		names.resolve(q, func(q *logged) { take(&q.Request, place+1) })
	})
}

// each leaves out copies.
func (l *Log) each(ctx context.Context, visit func(q *logged, place int)) error {
	// A client may choose its own id and send it twice, so the id alone is not enough.
	type identity struct {
		id, object, verb string
		millisecond      int64
	}
	seen := bounded.NewLRU[identity, struct{}](rememberedIDs, nil)
	place := 0
	for record, err := range l.spool.Sorted() {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		q := decode(record)
		if id := (identity{q.id, latest.Key(q.Object), q.Verb, q.Time.UnixMilli()}); !seen.Contains(id) {
			seen.Add(id, struct{}{})
			visit(q, place)
		}
		place++
	}
	return nil
}
