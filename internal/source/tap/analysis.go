package tap

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"churn-exporter/internal/classify/redact"
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/model"
	"churn-exporter/internal/source/request"
	"churn-exporter/internal/source/request/latest"
)

const (
	maxStoreBytes    = 24 << 20
	maxMetadataBytes = 8 << 20
	maxResources     = 1 << 10
	maxRemembered    = 1 << 14
	tick             = 50 * time.Millisecond
)

// analysis is all the state behind the queue. One goroutine uses it.
type analysis struct {
	opts   Options
	hasher *redact.Hasher
	// covered reports whether the informers see an object's stored writes. It is nil where there are none.
	covered func(model.Object) bool

	resources *simplelru.LRU[string, *resourceState]
	// writing holds the writes that await their answer, each with its resource's newest version when it was sent.
	writing map[*exchange]uint64
	// awaiting holds the writes whose version a watch has yet to bring.
	awaiting []awaited
	held     order
	lists    []heldList

	sequencer *request.Sequencer
	verdict   verdict
	// unclassifiedCount is the one member that others may read.
	unclassifiedCount atomic.Int64
	// metadata holds the versions that came without their spec and status.
	metadata *latest.Store[struct{}]
	// versions says who stored the latest versions, and written which objects the controller has written.
	versions *simplelru.LRU[versionKey, *version]
	written  *simplelru.LRU[string, []attempt]
}

func newAnalysis(opts Options) *analysis {
	a := &analysis{
		opts: opts, hasher: redact.NewHasher(), writing: map[*exchange]uint64{}, held: order{byObject: map[string][]*step{}},
		resources: bounded.NewLRU[string, *resourceState](maxResources, nil), metadata: latest.NewStore[struct{}](maxMetadataBytes),
		versions: bounded.NewLRU[versionKey, *version](maxRemembered, nil), written: bounded.NewLRU[string, []attempt](maxRemembered, nil),
	}
	// The tap does its own holding, since it orders reads and watches too.
	a.sequencer = request.NewSequencer(&a.verdict, request.Limits{StoreBytes: maxStoreBytes})
	return a
}

func (a *analysis) run(q *queue) {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for {
		select {
		case <-q.urgent:
			q.drain(a)
		case now := <-ticker.C:
			q.drain(a)
			a.held.release(a.heldUntil(now))
			a.releaseLists(now.Add(-watchWithin))
		case <-q.closed:
			q.drain(a)
			a.flush()
			return
		}
	}
}

func (done synced) deliver(a *analysis) {
	a.flush()
	close(done)
}

func (a *analysis) flush() {
	a.held.release(time.Now())
	a.releaseLists(time.Now())
}

// heldUntil is the time before which all has come in: the watches have caught up, and each write has its answer.
func (a *analysis) heldUntil(now time.Time) time.Time {
	const (
		watchLag = 200 * time.Millisecond
		// longestWait ends the wait for a write that a webhook holds up, or for an event that a selector leaves out.
		longestWait = 5 * time.Second
		// The API server ends every write within a minute, so the end of an older one was shed.
		lostAfter = 2 * time.Minute
	)
	until := now.Add(-watchLag)
	for x := range a.writing {
		switch age := now.Sub(x.sent); {
		case age > lostAfter:
			delete(a.writing, x)
		case age < longestWait && x.sent.Before(until):
			until = x.sent
		}
	}
	a.awaiting = slices.DeleteFunc(a.awaiting, func(w awaited) bool {
		return w.resource.watchedTo >= w.version || now.Sub(w.sent) > longestWait
	})
	for _, w := range a.awaiting {
		if w.sent.Before(until) {
			until = w.sent
		}
	}
	return until
}

func (a *analysis) takes(o model.Object) bool { return a.opts.Takes == nil || a.opts.Takes(o) }

// observe lets leader election past the filter: a command that waits for its Lease would seem to have settled.
func (a *analysis) observe(r model.Request) {
	if !r.Election && r.Resource != "" && !a.takes(r.Object) {
		r.Outcome, r.Effect = model.Passed, model.Effect{}
	}
	for _, observer := range a.opts.Observers {
		observer.Request(r)
	}
}

func (a *analysis) announce(d model.Delivery) {
	for _, observer := range a.opts.Observers {
		observer.Delivered(d)
	}
}

func (x *exchange) summary(outcome model.Outcome) model.Request {
	return model.Request{
		Time: x.sent, Controller: x.controller, Verb: x.verb, Object: x.Object, Subresource: x.subresource, Code: x.code, Outcome: outcome,
	}
}
