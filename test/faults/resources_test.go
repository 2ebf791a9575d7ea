package faults

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"churn-exporter/internal/informer"
	"churn-exporter/internal/model"
	"churn-exporter/test/fixture"
)

func TestRBACRevokedAndRestored(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	ns := api.Namespace()
	p := newProxy(t, cp)
	c := newCounter(api, ns, "a")
	config, err := cp.ServiceAccountConfig(t.Context(), ns, "exporter")
	fixture.Must(t, err)
	account := fixture.NewAPI(t, config)

	w := watch(t, p.through(config), only(ns, "configmaps", "services"))
	w.awaitState("configmaps", model.Forbidden)
	fixture.Equal(t, "namespaces that need a Role", []string{ns}, w.coverage("configmaps").DeniedIn)
	c.write(1) // before the first list, so neither a write nor a gap

	api.Grant(ns, "exporter", "configmaps", "services")
	w.awaitState("configmaps", model.Watching)
	w.awaitState("services", model.Watching)
	c.write(2)
	w.awaitTally(tally{Updated: 2})

	api.Grant(ns, "exporter", "services")
	account.AwaitStatus(fixture.ConfigMaps(ns), http.StatusForbidden)
	p.breakWatches(cutNow) // the server checks RBAC only when a watch opens
	w.awaitState("configmaps", model.Forbidden)
	c.write(3)
	w.awaitCreation(func() {
		api.Create("/api/v1/namespaces/"+ns+"/services", `{"metadata":{"generateName":"s"},"spec":{"clusterIP":"None"}}`)
	})

	api.Grant(ns, "exporter", "configmaps", "services")
	fixture.Await(t, "updates", 5, func() int { return w.tally().Updated })
	w.awaitState("configmaps", model.Watching)
	fixture.Equal(t, "gaps", 0, w.coverage("configmaps").Gaps)
}

// awaitCreation creates objects until one is reported, as those made during a relist are gaps.
func (w watcher) awaitCreation(create func()) {
	w.t.Helper()
	before := w.tally().Created
	fixture.Await(w.t, "a creation", true, func() bool {
		create()
		return w.tally().Created > before
	})
}

func liveHeap() int64 {
	runtime.GC()
	runtime.GC() // the second empties the pools
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// noise is a JSON string that does not compress.
func noise(size int) string {
	var text strings.Builder
	for text.Len() < size {
		text.WriteString(rand.Text())
	}
	return strconv.Quote(text.String())
}

// It counts the process's goroutines and heap, so it is not parallel.
func TestCRDDeletedAndRecreated(t *testing.T) {
	cp, api := cluster.Use(t)
	ns := api.Namespace()
	widgets := fixture.NewWidgets()
	bystander := newCounter(api, ns, "a")
	w := watch(t, cp.Config(), only(ns, "configmaps", widgets.Name()))
	fixture.Equal(t, "unmatched names", []string{widgets.Name()}, w.Unmatched())
	goroutines := runtime.NumGoroutine()
	heap := liveHeap()

	const objects, size = 8, 256 << 10
	var want tally
	for range 2 {
		api.Install(widgets, "v1")
		w.awaitState(widgets.Name(), model.Watching)
		fixture.Equal(t, "unmatched names", nil, w.Unmatched())
		for i := range objects {
			newWidget(api, widgets, ns, fmt.Sprint("w", i)).writeWith(noise(size))
		}
		want.Created += objects
		want.Updated += objects
		w.awaitTally(want)
		if held := liveHeap() - heap; held < objects*size*3/4 {
			t.Fatalf("the Widgets take only %d bytes, too few to see them go", held)
		}

		api.Delete(widgets.Definition())
		api.AwaitStatus(widgets.Definition(), http.StatusNotFound)
		w.awaitState(widgets.Name(), "")
		// The server may close the watch before it has sent every deletion.
		deleted := w.tally().Deleted
		if deleted > want.Deleted+objects {
			t.Errorf("%d deletions of %d objects", deleted-want.Deleted, objects)
		}
		bystander.write(1)
		want.Updated++
		want.Deleted = deleted
		w.awaitTally(want)
		fixture.Eventually(t, func() error {
			now := runtime.NumGoroutine()
			held := liveHeap() - heap
			if now > goroutines+2 || held > objects*size/4 {
				return fmt.Errorf("%d goroutines and %d bytes more than before the CRD", now-goroutines, held)
			}
			return nil
		})
	}
}

func TestCRDChangesItsServedVersion(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	ns := api.Namespace()
	widgets := fixture.NewWidgets()
	p := newProxy(t, cp)
	api.Install(widgets, "v1")
	changed := newWidget(api, widgets, ns, "changed")
	untouched := newWidget(api, widgets, ns, "untouched")
	deleted := newWidget(api, widgets, ns, "deleted")
	w := watch(t, p.through(cp.Config()), only(ns, widgets.Name()))
	w.awaitState(widgets.Name(), model.Watching)
	changed.write(2)
	w.awaitTally(tally{Updated: 2})

	p.sever()
	changed.write(3)
	api.Delete(deleted.path)
	api.Install(widgets, "v2")
	api.AwaitStatus(changed.path, http.StatusNotFound)
	p.follow(nil)
	fixture.Await(t, "version", "v2", func() string { return w.coverage(widgets.Name()).Version })
	w.awaitState(widgets.Name(), model.Watching)

	for _, c := range []*counter{changed, untouched} {
		c.path = strings.Replace(c.path, "/v1/", "/v2/", 1)
		c.write(1)
	}
	w.awaitTally(tally{Updated: 4})
	w.awaitGaps(widgets.Name(), 2)
}

func TestServerWithoutAggregatedDiscoveryGetsAClearError(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	p := newProxy(t, cp)
	// Asked for plain JSON, the server sends the documents that preceded aggregated discovery.
	p.follow(func(_ http.ResponseWriter, r *http.Request) bool {
		r.Header.Set("Accept", fixture.JSON)
		return false
	})
	w := start(t, p.through(cp.Config()), only(api.Namespace(), "cm"))

	fixture.Await(t, "an error that names the version", true, func() bool {
		return strings.Contains(fmt.Sprint(w.Err()), "Kubernetes 1.29")
	})
}

func TestEventsOfBothGroupsCountOnce(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	ns := api.Namespace()
	w := watch(t, cp.Config(), only(ns, "events", "events.events.k8s.io"))
	api.Create("/api/v1/namespaces/"+ns+"/events", fmt.Sprintf(`{"metadata":{"name":"e"},"involvedObject":{"namespace":%q}}`, ns))

	w.awaitTally(tally{Created: 1})
	fixture.Equal(t, "resources", 1, len(w.Coverage()))
}

func TestDeepObjectIsShedAndCounted(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	ns := api.Namespace()
	widgets := fixture.NewWidgets()
	api.Install(widgets, "v1")
	c := newWidget(api, widgets, ns, "a")
	w := watch(t, cp.Config(), only(ns, widgets.Name()))
	w.awaitState(widgets.Name(), model.Watching)

	c.writeWith(strings.Repeat("[", informer.MaxObjectDepth) + strings.Repeat("]", informer.MaxObjectDepth))
	c.write(1) // has nothing to be compared with
	c.write(2)

	w.awaitTally(tally{Updated: 2, Shed: 2})
}

// It measures the process's heap, so it is not parallel.
func TestSlowSinkHoldsLittleAndLosesNothingUncounted(t *testing.T) {
	cp, api := cluster.Use(t)
	ns := api.Namespace()
	c := newCounter(api, ns, "a")
	w := watch(t, cp.Config(), only(ns, "configmaps"))
	before := liveHeap()

	const writes, size = 120, 200 << 10
	padding := noise(size)
	func() {
		w.gate.Lock()
		defer w.gate.Unlock()
		for range writes {
			c.writeWith(padding)
		}
		// The backlog takes 4 MiB, and HTTP/2 as much again for a stream.
		if held := liveHeap() - before; held > 13<<20 {
			t.Errorf("%d MiB are held of the %d MiB written", held>>20, writes*size>>20)
		}
	}()

	// The server may have dropped so slow a watcher, and its history with it.
	fixture.Eventually(t, func() error {
		if seen := w.tally().Updated; seen != writes && w.coverage("configmaps").Gaps == 0 {
			return fmt.Errorf("%d of %d writes were seen, and no gap was counted", seen, writes)
		}
		return nil
	})
	w.awaitState("configmaps", model.Watching)
	c.write(1)
	fixture.Await(t, "the write after the storm", true, func() bool { return w.hasSeen(c.n) })
}
