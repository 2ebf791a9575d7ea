package informer

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/tools/cache"

	"churn-exporter/internal/model"
)

func TestGrowthIsNetOnceItsPeriodHasBeenWatched(t *testing.T) {
	start := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	store := cache.NewStore(cache.MetaNamespaceKeyFunc)
	f := &informer{watched: &watched{resource: &resource{}, shared: &shared{label: strings.ToLower}}}
	f.health.state = model.Watching
	f.store.Store(&store)
	f.informers = []*informer{f}
	w := &Watcher{resources: map[string]*watched{"things": f.watched}}
	w.ready.Store(true)
	put := func(name, creator string, created time.Time, size uint32) *object {
		o := newObject("shop", name, name, "1")
		o.size = size
		o.origin = originOf(fmt.Sprintf(`{"metadata":{"creationTimestamp":%q,"managedFields":[{"manager":%q}]}}`, created.Format(time.RFC3339), creator))
		if err := store.Add(o); err != nil {
			t.Fatal(err)
		}
		return o
	}
	want := func(why string, now time.Time, growth string) {
		t.Helper()
		w.MarkGrowth(now)
		census := w.Census(model.Filter{}, now)
		got := fmt.Sprintf("%v in %d s, new %t:", census.Growth, census.GrowthSeconds, census.GrowthIsNew)
		for _, h := range census.Objects {
			got += fmt.Sprintf(" %s %v", h.Controller, h.Growth)
		}
		if got != growth {
			t.Errorf("%s: got %q, want %q", why, got, growth)
		}
	}

	yesterday := start.Add(-24 * time.Hour)
	put("list", "appender", yesterday, 1000)
	replaced := put("pod-1", "roller", yesterday, 500)
	removed := put("once", "leaver", yesterday, 7)
	put("copy-1", "piler", start.Add(-time.Minute), 100)
	want("at first, only creation times are known", start, "{1 100} in 1800 s, new true: appender {0 0} roller {0 0} piler {1 100} leaver {0 0}")

	put("list", "appender", yesterday, 1300)
	put("pod-2", "roller", start.Add(time.Minute), 500)
	// The label joins two field managers.
	put("copy-2", "PILER", start.Add(time.Minute), 100)
	for _, o := range []*object{replaced, removed} {
		if err := store.Delete(o); err != nil {
			t.Fatal(err)
		}
	}
	want("a replacement is no growth, and a larger object is", start.Add(growthPeriod), "{0 393} in 1800 s, new false: appender {0 300} roller {0 0} piler {1 100}")
	want("growth ages out", start.Add(2*growthPeriod), "{0 0} in 1800 s, new false: appender {0 0} roller {0 0} piler {0 0}")

	if census := w.Census(model.Filter{Controller: "piler"}, start); census.Total != (model.Amount{Count: 2, Bytes: 200}) || census.Largest[0].Name != "copy-1" {
		t.Errorf("one creator's objects: %+v", census)
	}
	if census := w.Census(model.Filter{Namespace: "other"}, start); len(census.Objects)+len(census.Largest) > 0 || census.Growth != (model.Amount{}) {
		t.Errorf("another namespace: %+v", census)
	}
}
