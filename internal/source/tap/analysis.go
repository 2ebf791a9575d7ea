package tap

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"churn-exporter/internal/classify/redact"
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
	"churn-exporter/internal/source/request"
)

const (
	maxStoreBytes    = 24 << 20
	maxMetadataBytes = 8 << 20
	maxHeldBytes     = 4 << 20
	maxHeldSteps     = 1 << 12
	maxResources     = 1 << 10
	maxRemembered    = 1 << 14

	drainEvery = 50 * time.Millisecond
	// watchLag is how long every step is held, for the watches to catch up.
	watchLag = 200 * time.Millisecond
	// maxWait ends the wait for a write that a webhook holds up, or for an event that a selector leaves out.
	maxWait = 5 * time.Second
)

// analysis is all the state behind the queue. One goroutine uses it.
type analysis struct {
	opts   Options
	hasher *redact.Hasher
	doc    rawjson.Doc
	// informersWatch reports whether the informers see an object's stored writes. It is nil where there are no informers.
	informersWatch func(model.Object) bool

	resources *simplelru.LRU[string, *resourceState]
	// writesInFlight holds the writes that await their response, each with its resource's newest version when it was sent.
	writesInFlight map[*exchange]uint64
	awaitedEvents  []awaitedEvent
	held           *request.Buffer[step]
	heldLists      []heldList

	// objects holds the latest version of each object, and metadata those that came without their spec and status.
	objects, metadata *request.Versions
	// versions says who stored the recent versions, and who has been told of them.
	versions *simplelru.LRU[versionKey, *versionState]
	// ownWrites holds the controller's recent writes, by latest.Key.
	ownWrites *simplelru.LRU[string, []ownWrite]

	// unclassified is the only field that other goroutines may read.
	unclassified atomic.Int64
}

// step is work on one version of an object, which is held until the versions before it have come.
type step struct {
	rank rank
	do   func()
}

// rank orders the steps of one version. The watch event of a write often comes before
// the write's own response, and must not be taken for the write of another party.
type rank int

const (
	rankWrite rank = iota
	rankWatch
	rankRead
)

// awaitedEvent is the watch event of a write that named no version. Until it has come,
// the watch may still bring another party's write that lies before it.
type awaitedEvent struct {
	resource *resourceState
	version  uint64
	sent     time.Time
}

func newAnalysis(opts Options) *analysis {
	limits := request.BufferOptions{MaxEntries: maxHeldSteps, MaxBytes: maxHeldBytes, GroupWithin: 2 * maxWait}
	return &analysis{
		opts:           opts,
		hasher:         redact.NewHasher(),
		resources:      bounded.NewLRU[string, *resourceState](maxResources, nil),
		writesInFlight: map[*exchange]uint64{},
		held:           request.NewBuffer(limits, takeSteps),
		objects:        request.NewVersions(maxStoreBytes),
		metadata:       request.NewVersions(maxMetadataBytes),
		versions:       bounded.NewLRU[versionKey, *versionState](maxRemembered, nil),
		ownWrites:      bounded.NewLRU[string, []ownWrite](maxRemembered, nil),
	}
}

func takeSteps(steps []step) {
	slices.SortStableFunc(steps, func(a, b step) int { return cmp.Compare(a.rank, b.rank) })
	for _, s := range steps {
		s.do()
	}
}

func (a *analysis) hold(e model.Event, rank rank, do func()) {
	a.held.Add(e, step{rank, do}, len(e.JSON))
}

func (a *analysis) run(q *queue) {
	ticker := time.NewTicker(drainEvery)
	defer ticker.Stop()
	for {
		select {
		case <-q.urgent:
			q.drain(a)
		case now := <-ticker.C:
			q.drain(a)
			a.held.ReleaseBefore(a.completeUntil(now))
			a.releaseLists(now.Add(-watchWithin))
		case <-q.closed:
			q.drain(a)
			a.flush()
			return
		}
	}
}

func (a *analysis) flush() {
	a.held.Flush()
	a.releaseLists(time.Now())
}

// completeUntil returns the time before which nothing is missing: the watches have caught up, and each write has its response.
func (a *analysis) completeUntil(now time.Time) time.Time {
	// The API server ends every write within a minute, so the end of an older one was shed.
	const lostAfter = 2 * time.Minute
	until := now.Add(-watchLag)
	waitFor := func(sent time.Time) {
		if now.Sub(sent) < maxWait && sent.Before(until) {
			until = sent
		}
	}
	for x := range a.writesInFlight {
		waitFor(x.sent)
		if now.Sub(x.sent) > lostAfter {
			delete(a.writesInFlight, x)
		}
	}
	a.awaitedEvents = slices.DeleteFunc(a.awaitedEvents, func(e awaitedEvent) bool {
		return e.resource.watchedTo >= e.version || now.Sub(e.sent) > maxWait
	})
	for _, e := range a.awaitedEvents {
		waitFor(e.sent)
	}
	return until
}

func (m writeBegan) deliver(a *analysis) { a.writesInFlight[m.exchange] = a.resource(m.target).newest }

func (m requestEnded) deliver(a *analysis) {
	switch x := m.exchange; {
	case !x.analysed:
		a.countQuery(x)
		a.observe(x.summary(model.Passed))
	case x.verb == "get":
		a.get(x)
	case x.verb == "list":
		a.list(x)
	case x.verb == "watch":
		a.watch(x)
	default:
		a.write(x)
	}
}

func (done syncRequest) deliver(a *analysis) {
	a.flush()
	close(done)
}

// parse indexes a body until its next call. One that is empty or past the limits comes back absent.
func (a *analysis) parse(body []byte) rawjson.Value {
	value, err := a.doc.Parse(string(body))
	if err != nil && len(body) > 0 {
		a.opts.Shed(model.ShedOversize)
	}
	return value
}

func (a *analysis) takes(o model.Object) bool { return a.opts.Takes == nil || a.opts.Takes(o) }

// observe tells the observers of a request. One that the filter leaves out becomes Passed,
// unless it is leader election: a command that waits for its Lease would seem to have settled.
func (a *analysis) observe(r model.Request) {
	if !r.Election && r.Resource != "" && !a.takes(r.Object) {
		r.Outcome = model.Passed
		r.Effect = model.Effect{}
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
