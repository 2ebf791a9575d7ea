package faults

import (
	"io"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"churn-exporter/internal/model"
	"churn-exporter/test/fixture"
)

// hideGroups answers discovery as an API server does before it has read its CRDs, and counts the requests.
func hideGroups(requests *atomic.Int64) rule {
	return func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path != "/apis" {
			return false
		}
		requests.Add(1)
		w.Header().Set("ETag", `"no groups"`)
		_, _ = io.WriteString(w, `{"kind":"APIGroupDiscoveryList","items":[]}`)
		return true
	}
}

func TestResourceOutlastsALapseInDiscovery(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	ns := api.Namespace()
	widgets := fixture.NewWidgets()
	p := newProxy(t, cp)
	api.Install(widgets, "v1")
	c := newWidget(api, widgets, ns, "a")
	opts := only(ns, widgets.Name())
	opts.Timing.Missing = time.Hour
	w := watch(t, p.through(cp.Config()), opts)
	w.awaitState(widgets.Name(), model.Watching)
	lists := p.lists.Load()

	var requests atomic.Int64
	p.follow(hideGroups(&requests))
	fixture.Await(t, "a second request", true, func() bool { return requests.Load() > 1 })
	c.write(5)
	w.awaitTally(tally{Updated: 5})
	p.follow(nil)
	fixture.Await(t, "unmatched names", nil, w.Unmatched)
	c.write(1)
	w.awaitTally(tally{Updated: 6})
	fixture.Equal(t, "lists", lists, p.lists.Load())

	api.Delete(widgets.Definition()) // its 404 cuts the hour short
	w.awaitState(widgets.Name(), "")
}

func TestResourceThatReturnsCountsItsGaps(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	ns := api.Namespace()
	widgets := fixture.NewWidgets()
	p := newProxy(t, cp)
	api.Install(widgets, "v1")
	changed := newWidget(api, widgets, ns, "changed")
	untouched := newWidget(api, widgets, ns, "untouched")
	deleted := newWidget(api, widgets, ns, "deleted")
	opts := only(ns, widgets.Name())
	opts.Timing.Missing = time.Second
	w := watch(t, p.through(cp.Config()), opts)
	w.awaitState(widgets.Name(), model.Watching)

	p.follow(hideGroups(new(atomic.Int64)))
	w.awaitState(widgets.Name(), "")
	changed.write(5)
	api.Delete(deleted.path)
	newWidget(api, widgets, ns, "created")
	p.follow(nil)

	w.awaitState(widgets.Name(), model.Watching)
	untouched.write(1)
	w.awaitTally(tally{Updated: 1})
	w.awaitGaps(widgets.Name(), 3)
}
