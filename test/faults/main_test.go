// Package faults breaks the path between a real API server and the sources, and checks
// that counting resumes, that no write is invented or repeated, and that losses show.
//
// The sources run in this process, so that their intervals can be short.
package faults

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"github.com/tidwall/gjson"
	"k8s.io/client-go/rest"

	"churn-exporter/internal/informer"
	"churn-exporter/internal/model"
	"churn-exporter/test/fixture"
)

var cluster fixture.Cluster

func TestMain(m *testing.M) {
	defer cluster.Stop()
	m.Run()
}

// tally counts what a sink has been told.
type tally struct {
	Updated, Created, Deleted, Dropped, Shed int
}

// ledger is a sink that checks what it is told. Every write in these tests adds one
// to data.n, so an update that is a sum, a repeat or an invention fails the test.
type ledger struct {
	t *testing.T
	// gate is held by a test to make the sink block.
	gate sync.Mutex

	mu     sync.Mutex
	counts tally
	newest map[string]int64
}

func newLedger(t *testing.T) *ledger { return &ledger{t: t, newest: map[string]int64{}} }

func (l *ledger) Updated(u model.Update) {
	l.gate.Lock()
	defer l.gate.Unlock()
	l.mu.Lock()
	defer l.mu.Unlock()
	was := gjson.Get(u.OldJSON, "data.n").Int()
	now := gjson.Get(u.JSON, "data.n").Int()
	if now != was+1 {
		l.t.Errorf("%s went from %d to %d in what was reported as one write", u.Name, was, now)
	}
	if now <= l.newest[u.UID] {
		l.t.Errorf("write %d to %s was reported after write %d", now, u.Name, l.newest[u.UID])
	}
	l.newest[u.UID] = now
	l.counts.Updated++
}

func (l *ledger) Created(model.Event)   { l.add(&l.counts.Created) }
func (l *ledger) Deleted(model.Event)   { l.add(&l.counts.Deleted) }
func (l *ledger) Dropped(model.Event)   { l.add(&l.counts.Dropped) }
func (l *ledger) shed(model.ShedReason) { l.add(&l.counts.Shed) }

func (l *ledger) add(count *int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	*count++
}

func (l *ledger) tally() tally {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.counts
}

func (l *ledger) hasSeen(n int64) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for newest := range maps.Values(l.newest) {
		if newest == n {
			return true
		}
	}
	return false
}

// watcher is a running informer source.
type watcher struct {
	*informer.Watcher
	*ledger
}

// only selects some resources in one namespace.
func only(namespace string, resources ...string) informer.Options {
	return informer.Options{Namespaces: []string{namespace}, Resources: resources}
}

// watch is start, and waits for readiness.
func watch(t *testing.T, config *rest.Config, opts informer.Options) watcher {
	t.Helper()
	w := start(t, config, opts)
	fixture.Await(t, "readiness", true, w.Ready)
	return w
}

func start(t *testing.T, config *rest.Config, opts informer.Options) watcher {
	t.Helper()
	l := newLedger(t)
	return startInto(t, config, opts, l, l)
}

func startInto(t *testing.T, config *rest.Config, opts informer.Options, l *ledger, sink model.Sink) watcher {
	t.Helper()
	opts.Timing.Discovery = 500 * time.Millisecond
	opts.Timing.Retry = 500 * time.Millisecond
	opts.Batch = 100 * time.Millisecond
	opts.Log = zerolog.New(zerolog.NewTestWriter(t))
	opts.Shed = l.shed
	w, err := informer.New(config, opts, sink)
	fixture.Must(t, err)
	background(t, w.Run)
	return watcher{w, l}
}

// background runs a source until the test ends.
func background(t *testing.T, run func(context.Context) error) {
	t.Helper()
	done := make(chan error, 1)
	go func() { done <- run(t.Context()) }()
	t.Cleanup(func() { fixture.Must(t, <-done) })
}

// coverage is the zero value for a resource that is not watched.
func (w watcher) coverage(resource string) model.Coverage {
	for _, c := range w.Coverage() {
		if model.Qualified(c.Group, c.Resource) == resource {
			return c
		}
	}
	return model.Coverage{}
}

func (w watcher) awaitState(resource string, want model.State) {
	w.t.Helper()
	fixture.Eventually(w.t, func() error {
		if c := w.coverage(resource); c.State != want {
			return fmt.Errorf("%s is %q (%s), want %q", resource, c.State, c.Reason, want)
		}
		return nil
	})
}

func (w watcher) awaitGaps(resource string, want uint64) {
	w.t.Helper()
	fixture.Await(w.t, "gaps in "+resource, want, func() uint64 { return w.coverage(resource).Gaps })
}

func (w watcher) awaitTally(want tally) {
	w.t.Helper()
	fixture.Await(w.t, "events", want, w.tally)
}

// counter is an object whose data.n goes up by one with each write.
type counter struct {
	api  fixture.API
	path string
	n    int64
}

func newCounter(api fixture.API, namespace, name string) *counter {
	return &counter{api: api, path: api.ConfigMap(namespace, name)}
}

func newWidget(api fixture.API, widgets fixture.Widgets, namespace, name string) *counter {
	api.Create(widgets.In("v1", namespace), widgets.Manifest("v1", name))
	return &counter{api: api, path: widgets.In("v1", namespace) + "/" + name}
}

func (c *counter) write(times int) {
	for range times {
		c.writeWith("null")
	}
}

// writeWith also sets data.extra to some JSON.
func (c *counter) writeWith(extra string) {
	c.n++
	c.api.Patch(c.path, `{"data":{"n":"%d","extra":%s}}`, c.n, extra)
}
