package faults

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"k8s.io/client-go/rest"

	"churn-exporter/internal/model"
	"churn-exporter/test/controlplane"
	"churn-exporter/test/fixture"
)

func TestBrokenWatchResumesWithoutLoss(t *testing.T) {
	t.Parallel()
	for name, f := range map[string]fault{"cut between events": cutNow, "cut mid-event": cutMidEvent, "silent stall": stall} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cp, api := cluster.Use(t)
			ns := api.Namespace()
			p := newProxy(t, cp)
			c := newCounter(api, ns, "a")
			opts := only(ns, "configmaps")
			if f == stall {
				opts.Timing.Stall = 5 * time.Second
			}
			w := watch(t, p.through(cp.Config()), opts)
			c.write(5)
			w.awaitTally(tally{Updated: 5})
			lists := p.lists.Load()

			p.breakWatches(f)
			c.write(5)
			api.Delete(api.ConfigMap(ns, "brief"))

			w.awaitTally(tally{Updated: 10, Created: 1, Deleted: 1})
			fixture.Equal(t, "gaps", 0, w.coverage("configmaps").Gaps)
			fixture.Equal(t, "lists", lists, p.lists.Load())
		})
	}
}

// missWrites changes four objects while the watcher is cut off, with outage in
// between, and checks that they show as four gaps and as nothing else.
func missWrites(t *testing.T, cp *controlplane.ControlPlane, normally rule, outage func()) {
	t.Helper()
	api := fixture.NewAPI(t, cp.Config())
	p := newProxy(t, cp)
	ns := api.Namespace()
	changed := newCounter(api, ns, "changed")
	untouched := newCounter(api, ns, "untouched")
	deleted := newCounter(api, ns, "deleted")
	recreated := newCounter(api, ns, "recreated")
	p.follow(normally)
	w := watch(t, p.through(cp.Config()), only(ns, "configmaps"))
	changed.write(2)
	w.awaitTally(tally{Updated: 2})

	p.sever()
	w.awaitState("configmaps", model.Failing)
	changed.write(3)
	api.Delete(deleted.path)
	api.Delete(recreated.path)
	recreated = newCounter(api, ns, "recreated")
	created := newCounter(api, ns, "created")
	outage()
	p.follow(normally)
	w.awaitGaps("configmaps", 4)
	w.awaitState("configmaps", model.Watching)

	for _, c := range []*counter{changed, untouched, recreated, created} {
		c.write(2)
	}
	w.awaitTally(tally{Updated: 10})
	fixture.Equal(t, "gaps", 4, w.coverage("configmaps").Gaps)
	fixture.Equal(t, "objects", 4, w.coverage("configmaps").Objects)
}

func TestAPIServerKilledAndRestarted(t *testing.T) {
	t.Parallel()
	cp := controlplane.New(t, controlplane.Options{})
	api := fixture.NewAPI(t, cp.Config())
	ns := api.Namespace()
	widgets := fixture.NewWidgets()
	api.Install(widgets, "v1")
	counters := map[string]*counter{"configmaps": newCounter(api, ns, "a"), widgets.Name(): newWidget(api, widgets, ns, "a")}
	// These have no proxy, so they meet the refused connections themselves.
	watchers := map[string]watcher{}
	for resource, c := range counters {
		watchers[resource] = watch(t, cp.Config(), only(ns, resource))
		watchers[resource].awaitState(resource, model.Watching)
		c.write(3)
		watchers[resource].awaitTally(tally{Updated: 3})
	}

	missWrites(t, cp, nil, func() {
		cp.KillAPIServer()
		for resource, direct := range watchers {
			direct.awaitState(resource, model.Failing)
			fixture.Await(t, "a discovery error", true, func() bool { return direct.Err() != nil })
		}
		fixture.Must(t, cp.StartAPIServer(t.Context()))
		api.AwaitStatus(counters[widgets.Name()].path, http.StatusOK)
		counters[widgets.Name()].write(1)
	})

	for resource, direct := range watchers {
		c := counters[resource]
		before := direct.tally().Updated
		// The state may read "watching" before the server has refused the old
		// resourceVersion, so write until one gets through.
		fixture.Await(t, "a write after the restart", true, func() bool {
			c.write(1)
			return direct.tally().Updated > before
		})
		fixture.Await(t, "the last write", true, func() bool { return direct.hasSeen(c.n) })
		fixture.Await(t, "discovery", true, func() bool { return direct.Err() == nil })
		if missed := int(c.n) - direct.tally().Updated; (missed > 0) != (direct.coverage(resource).Gaps > 0) {
			t.Errorf("%d writes to %s were missed, and there are %d gaps", missed, resource, direct.coverage(resource).Gaps)
		}
	}
}

// A second cluster with a shorter history stands in for the first one's backup.
func TestClusterRestoredToAnEarlierState(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	restored := controlplane.New(t, controlplane.Options{})
	ns := api.Namespace()
	p := newProxy(t, cp)
	backup := newProxy(t, restored)
	restoredAPI := fixture.NewAPI(t, restored.Config())
	restoredAPI.Create("/api/v1/namespaces", fmt.Sprintf(`{"metadata":{"name":%q}}`, ns))
	after := newCounter(restoredAPI, ns, "a")
	before := newCounter(api, ns, "a")
	version := func(c *counter) int64 { return gjson.Get(c.api.Get(c.path), "metadata.resourceVersion").Int() }
	for version(before) < version(after)+200 {
		before.write(20)
	}
	w := watch(t, p.through(cp.Config()), only(ns, "configmaps"))

	p.sever()
	w.awaitState("configmaps", model.Failing)
	p.follow(func(w http.ResponseWriter, r *http.Request) bool {
		r.Header.Set("Authorization", "Bearer "+restored.Config().BearerToken)
		backup.ServeHTTP(w, r)
		return true
	})

	w.awaitGaps("configmaps", 1)
	after.write(2)
	w.awaitTally(tally{Updated: 2})
}

func TestCompactionGivesGaps(t *testing.T) {
	t.Parallel()
	// Without the watch cache, history is etcd's alone.
	cp := controlplane.New(t, controlplane.Options{APIServerFlags: []string{"--watch-cache-sizes=configmaps#0"}})
	compact := func(t *testing.T) {
		t.Helper()
		api := fixture.NewAPI(t, cp.Config())
		revision := gjson.Get(api.Get(fixture.ConfigMaps("default")), "metadata.resourceVersion").Str
		fixture.NewAPI(t, &rest.Config{Host: cp.EtcdURL}).Create("/v3/kv/compaction", fmt.Sprintf(`{"revision":%q,"physical":true}`, revision))
	}
	t.Run("streaming list", func(t *testing.T) { missWrites(t, cp, nil, func() { compact(t) }) })
	t.Run("LIST", func(t *testing.T) { missWrites(t, cp, noStreamingLists, func() { compact(t) }) })

	t.Run("between the pages of a LIST", func(t *testing.T) {
		api := fixture.NewAPI(t, cp.Config())
		p := newProxy(t, cp)
		ns := api.Namespace()
		const objects = 520
		for i := range objects - 1 {
			api.ConfigMap(ns, fmt.Sprint("a", i))
		}
		last := newCounter(api, ns, "z")
		p.follow(noStreamingLists)
		paged := watch(t, p.through(cp.Config()), only(ns, "configmaps"))

		secondPage := make(chan struct{}, 1)
		proceed := make(chan struct{})
		p.follow(func(w http.ResponseWriter, r *http.Request) bool {
			if r.URL.Query().Has("continue") {
				secondPage <- struct{}{}
				<-proceed
			}
			return noStreamingLists(w, r)
		})
		interrupted := start(t, p.through(cp.Config()), only(ns, "configmaps"))
		<-secondPage
		last.write(1)
		paged.awaitTally(tally{Updated: 1})
		compact(t)
		close(proceed)
		interrupted.awaitState("configmaps", model.Watching)
		last.write(1)

		paged.awaitTally(tally{Updated: 2})
		interrupted.awaitTally(tally{Updated: 1})
		fixture.Equal(t, "objects from pages", objects, paged.coverage("configmaps").Objects)
		fixture.Equal(t, "objects after the retry", objects, interrupted.coverage("configmaps").Objects)
	})
}

func TestRetryAfterIsHonoured(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	ns := api.Namespace()
	p := newProxy(t, cp)
	c := newCounter(api, ns, "a")
	w := watch(t, p.through(cp.Config()), only(ns, "configmaps"))
	c.write(1)
	w.awaitTally(tally{Updated: 1})

	var (
		mu       sync.Mutex
		attempts []time.Time
	)
	p.follow(func(w http.ResponseWriter, r *http.Request) bool {
		if !isWatch(r) {
			return false
		}
		mu.Lock()
		defer mu.Unlock()
		attempts = append(attempts, time.Now())
		if len(attempts) > 2 {
			return false
		}
		w.Header().Set("Retry-After", "2")
		return refuse(w, http.StatusTooManyRequests)
	})
	p.breakWatches(cutNow)
	c.write(4)

	w.awaitTally(tally{Updated: 5})
	mu.Lock()
	defer mu.Unlock()
	if waited := attempts[2].Sub(attempts[0]); waited < 4*time.Second {
		t.Errorf("two refusals with Retry-After: 2 took only %s", waited)
	}
}

func TestTokenIsRotated(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	ns := api.Namespace()
	p := newProxy(t, cp)
	c := newCounter(api, ns, "a")
	api.Grant(ns, "exporter", "configmaps")
	file := filepath.Join(t.TempDir(), "token")
	issue := func() string {
		token, err := cp.Token(t.Context(), ns, "exporter")
		fixture.Must(t, err)
		fixture.Must(t, os.WriteFile(file, []byte(token), 0o600))
		return token
	}
	old := fixture.NewAPI(t, cp.TokenConfig(issue()))
	config := p.through(cp.TokenConfig(""))
	config.BearerTokenFile = file
	w := watch(t, config, only(ns, "configmaps"))
	w.awaitState("configmaps", model.Watching)
	c.write(2)
	w.awaitTally(tally{Updated: 2})

	api.Delete("/api/v1/namespaces/" + ns + "/serviceaccounts/exporter")
	old.AwaitStatus(fixture.ConfigMaps(ns), http.StatusUnauthorized)
	p.breakWatches(cutNow)
	w.awaitState("configmaps", model.Failing)
	if reason := w.coverage("configmaps").Reason; !strings.Contains(reason, "Unauthorized") {
		t.Errorf("the reason is %q", reason)
	}
	c.write(3)
	issue()

	w.awaitTally(tally{Updated: 5})
	w.awaitState("configmaps", model.Watching)
}

func TestListsArePaced(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	p := newProxy(t, cp)
	opts := only(api.Namespace(), "configmaps")
	const namespaces = 54
	for i := range namespaces - 1 {
		opts.Namespaces = append(opts.Namespaces, fmt.Sprint("absent-", i))
	}
	began := time.Now()
	watch(t, p.through(cp.Config()), opts)

	// Four at once, then 25 a second. A busy machine only makes it take longer.
	if took := time.Since(began); took < 2*time.Second || p.lists.Load() < namespaces {
		t.Errorf("%d lists were sent in %s", p.lists.Load(), took)
	}
}
