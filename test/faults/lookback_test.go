package faults

import (
	"bytes"
	"fmt"
	"net/http"
	"regexp"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"k8s.io/client-go/rest"

	"churn-exporter/internal/informer"
	"churn-exporter/internal/model"
	"churn-exporter/test/controlplane"
	"churn-exporter/test/fixture"
)

// pastSink counts the past's updates, and passes them to the ledger that also audits the live ones.
type pastSink struct {
	*ledger
	updates atomic.Int64
}

func (p *pastSink) Updated(u model.Update) {
	if age := time.Since(u.Time); age < 0 || age > 10*time.Minute {
		p.t.Errorf("a write of this test is dated %s ago", age)
	}
	p.updates.Add(1)
	p.ledger.Updated(u)
}

type lookingBack struct {
	watcher
	past *pastSink
}

func startLookingBack(t *testing.T, config *rest.Config, opts informer.Options) lookingBack {
	t.Helper()
	l := newLedger(t)
	past := &pastSink{ledger: l}
	opts.Past.LookBack = time.Hour
	opts.Past.Sink = past
	opts.Past.Done = func() {}
	if opts.Past.MaxBytes == 0 {
		opts.Past.MaxBytes = 1 << 20
	}
	return lookingBack{startInto(t, config, opts, l, l), past}
}

// lookBack waits for the past and for the first lists, and returns the number of past updates.
func lookBack(t *testing.T, config *rest.Config, opts informer.Options) (watcher, int) {
	t.Helper()
	w := startLookingBack(t, config, opts)
	fixture.Await(t, "readiness", true, w.Ready)
	fixture.Await(t, "looking back", false, w.LookingBack)
	return w.watcher, int(w.past.updates.Load())
}

// freshWidget has a resource, and so a watch cache, to itself.
func freshWidget(api fixture.API) (*counter, informer.Options) {
	widgets := fixture.NewWidgets()
	api.Install(widgets, "v1")
	namespace := api.Namespace()
	// A new cache remembers nothing of the writes before it is ready, and refuses watches until then.
	api.AwaitStatus(widgets.In("v1", namespace)+"?watch=true&timeoutSeconds=1", http.StatusOK)
	return newWidget(api, widgets, namespace, "a"), only(namespace, widgets.Name())
}

func isReplay(r *http.Request) bool { return r.URL.Query().Get("timeoutSeconds") == "1" }

func TestThePastJoinsTheLiveStream(t *testing.T) {
	t.Parallel()
	delay := func(applies func(*http.Request) bool) rule {
		return func(_ http.ResponseWriter, r *http.Request) bool {
			if applies(r) {
				time.Sleep(time.Second)
			}
			return false
		}
	}
	for why, c := range map[string]struct {
		rule  rule
		lists informer.Lists
	}{
		"the list is in first":           {delay(isReplay), informer.ListsWithPast},
		"the list follows, by streaming": {delay(isStreamingList), informer.ListsAfterPast},
		"the list follows, by LIST":      {noStreamingLists, informer.ListsAfterPast},
	} {
		t.Run(why, func(t *testing.T) {
			t.Parallel()
			cp, api := cluster.Use(t)
			widget, opts := freshWidget(api)
			widget.write(10)
			p := newProxy(t, cp)
			p.follow(c.rule)
			opts.Past.Lists = c.lists
			w := startLookingBack(t, p.through(cp.Config()), opts)
			for !w.Ready() || w.LookingBack() {
				widget.write(1)
				time.Sleep(20 * time.Millisecond)
			}
			beforeReady := widget.n
			widget.write(5)
			w.awaitTally(tally{Created: 1, Updated: int(widget.n)})
			if past := w.past.updates.Load(); past < 10 || past > beforeReady {
				t.Errorf("%d writes were taken for the past, want 10 to %d", past, beforeReady)
			}
		})
	}
}

// rewriter changes the text of what the API server sends.
type rewriter struct {
	http.ResponseWriter
	replacement string
}

var tooOld = regexp.MustCompile(`too old resource version: \d+ \(\d+\)`)

func (w rewriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w rewriter) Write(p []byte) (int, error) {
	_, err := w.ResponseWriter.Write(tooOld.ReplaceAll(p, []byte(w.replacement)))
	return len(p), err
}

func TestThePastIsFoundWhateverThe410Says(t *testing.T) {
	t.Parallel()
	const writes = 200
	for why, c := range map[string]struct {
		// text replaces that of the 410 for a watch from version 1, or of all.
		text      string
		isForAll  bool
		wantFound int
	}{
		"the cache has moved on by the next watch": {"too old resource version: 1 (2)", false, writes - 3},
		// Other tests' writes take versions too, so half of the range need not hold half of the writes.
		"the text names no version": {"gone", true, 1},
	} {
		t.Run(why, func(t *testing.T) {
			t.Parallel()
			cp, api := cluster.Use(t)
			widget, opts := freshWidget(api)
			for range writes {
				widget.write(1)
				// Only a write in a later second than the one before has a known time.
				time.Sleep(15 * time.Millisecond)
			}
			p := newProxy(t, cp)
			p.follow(func(w http.ResponseWriter, r *http.Request) bool {
				if !c.isForAll && r.URL.Query().Get("resourceVersion") != "1" {
					return false
				}
				p.forward.ServeHTTP(rewriter{w, c.text}, r)
				return true
			})
			w, past := lookBack(t, p.through(cp.Config()), opts)
			if past < c.wantFound {
				t.Errorf("found %d past writes, want at least %d", past, c.wantFound)
			}
			widget.write(1)
			fixture.Await(t, "the next write", true, func() bool { return w.hasSeen(widget.n) })
		})
	}
}

func TestThePastUnderRolesInTwoNamespaces(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	widgets := fixture.NewWidgets()
	api.Install(widgets, "v1")
	granted := []string{api.Namespace(), api.Namespace()}
	denied := api.Namespace()
	for _, namespace := range granted {
		fixture.Must(t, cp.Apply(t.Context(), fmt.Sprintf(`
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: reader, namespace: %[1]s}
rules: [{apiGroups: [%[2]s], resources: [widgets], verbs: [list, watch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: reader, namespace: %[1]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}
subjects: [{kind: ServiceAccount, namespace: %[3]s, name: reader}]
`, namespace, widgets.Group, granted[0])))
	}
	config, err := cp.ServiceAccountConfig(t.Context(), granted[0], "reader")
	fixture.Must(t, err)
	fixture.NewAPI(t, config).AwaitStatus(widgets.In("v1", granted[1]), http.StatusOK)
	opts := informer.Options{Namespaces: append(granted, denied), Resources: []string{widgets.Name()}}
	for _, namespace := range opts.Namespaces {
		newWidget(api, widgets, namespace, "a").write(3)
	}

	w, past := lookBack(t, config, opts)
	fixture.Equal(t, "past updates", 6, past)
	fixture.Equal(t, "namespaces that need a Role", []string{denied}, w.coverage(widgets.Name()).DeniedIn)
}

func TestAPastThatDoesNotFitLosesItsOldestWrites(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	widget, opts := freshWidget(api)
	widget.write(100)
	middle := time.Now()
	time.Sleep(2 * time.Second)
	for range 100 {
		widget.write(1)
		time.Sleep(20 * time.Millisecond)
	}
	opts.Past.MaxBytes = 40 << 10
	w, past := lookBack(t, cp.Config(), opts)
	if past == 0 || past > 150 || !w.hasSeen(widget.n) {
		t.Errorf("%d of 200 writes were kept; the newest among them: %t", past, w.hasSeen(widget.n))
	}
	if since := w.Coverage()[0].Since; past < 100 && since.Before(middle.Add(-time.Second)) {
		t.Errorf("it claims to see back to %s, but has lost writes of after %s", since, middle)
	}
}

// These upset a whole server, so they share one of their own and take turns.
func TestServersWithLittlePast(t *testing.T) {
	t.Parallel()
	cp := controlplane.New(t, controlplane.Options{APIServerFlags: []string{"--watch-cache-sizes=configmaps#0"}})
	api := fixture.NewAPI(t, cp.Config())

	t.Run("without a watch cache, etcd's history is read", func(t *testing.T) {
		namespace := api.Namespace()
		uncached := newCounter(api, namespace, "a")
		uncached.write(5)
		_, past := lookBack(t, cp.Config(), only(namespace, "configmaps"))
		fixture.Equal(t, "past updates", 5, past)

		revision := gjson.Get(api.Get(fixture.ConfigMaps(namespace)), "metadata.resourceVersion").Str
		reply, err := http.Post(cp.EtcdURL+"/v3/kv/compaction", fixture.JSON, bytes.NewBufferString(`{"revision":"`+revision+`"}`))
		fixture.Must(t, err)
		fixture.Must(t, reply.Body.Close())
		fixture.Equal(t, "the compaction's status", http.StatusOK, reply.StatusCode)
		w, past := lookBack(t, cp.Config(), only(namespace, "configmaps"))
		fixture.Equal(t, "past updates after a compaction", 0, past)
		uncached.write(2)
		w.awaitTally(tally{Updated: 2})
	})

	t.Run("a restart leaves none, and Coverage says so", func(t *testing.T) {
		widget, opts := freshWidget(api)
		widget.write(5)
		cp.KillAPIServer()
		killed := time.Now()
		fixture.Must(t, cp.StartAPIServer(t.Context()))
		w, past := lookBack(t, cp.Config(), opts)
		fixture.Equal(t, "past updates", 0, past)
		w.awaitState(opts.Resources[0], model.Watching)
		if since := w.Coverage()[0].Since; since.Before(killed.Add(-time.Second)) {
			t.Errorf("it claims to see back to %s, but the server was killed at %s", since, killed)
		}
		widget.write(2)
		w.awaitTally(tally{Updated: 2})
	})

	t.Run("an aggregated API's versions are not dated by another etcd's", func(t *testing.T) {
		var backend gadgets
		backend.n.Add(3)
		fixture.Aggregate(t, cp, gadgetGroup, serveTLS(t, cp, &backend).Listener.Addr().String())
		const resource = "gadgets." + gadgetGroup
		opts := only("default", resource)
		opts.Timing.Stall = 20 * time.Second
		watch(t, cp.Config(), opts).awaitState(resource, model.Watching)

		began := time.Now()
		w, past := lookBack(t, cp.Config(), opts)
		fixture.Equal(t, "past updates", 0, past)
		if since := w.coverage(resource).Since; since.Before(began) {
			t.Errorf("it claims to see back to %s, before its start at %s", since, began)
		}
		backend.n.Add(2)
		w.awaitTally(tally{Updated: 2})
	})
}
