package faults

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"churn-exporter/internal/model"
	"churn-exporter/test/controlplane"
	"churn-exporter/test/fixture"
)

// gadgets is a sloppy aggregated API. It ignores sendInitialEvents,
// refuses field selectors, indents its JSON, and puts an event's type last.
type gadgets struct {
	down atomic.Bool
	n    atomic.Int64
	// emptyKind, once set, is the kind of a reply to a LIST that has no items.
	emptyKind atomic.Pointer[string]
}

const gadgetGroup = "aggregated.example.com"

func gadget(n int64) string {
	return fmt.Sprintf(`{
		"apiVersion": "%s/v1", "kind": "Gadget", "data": {"n": "%d"},
		"metadata": {"namespace": "default", "name": "a", "uid": "gadget-a", "resourceVersion": "%d"}
	}`, gadgetGroup, n, n+1)
}

func (g *gadgets) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", fixture.JSON)
	switch n := g.n.Load(); {
	case g.down.Load():
		refuse(w, http.StatusServiceUnavailable)
	case r.URL.Path == "/apis/"+gadgetGroup+"/v1":
		fmt.Fprintf(w, `{"kind":"APIResourceList","apiVersion":"v1","groupVersion":"%s/v1",
			"resources":[{"name":"gadgets","kind":"Gadget","namespaced":true,"verbs":["list","watch"]}]}`, gadgetGroup)
	case !strings.HasSuffix(r.URL.Path, "/gadgets"):
		refuse(w, http.StatusNotFound)
	case r.URL.Query().Has("fieldSelector"):
		refuse(w, http.StatusBadRequest)
	case !isWatch(r) && g.emptyKind.Load() != nil:
		fmt.Fprintf(w, `{"kind": %q, "metadata": {"resourceVersion": "%d"}}`, *g.emptyKind.Load(), n+1)
	case !isWatch(r):
		fmt.Fprintf(w, `{"items": [%s], "metadata": {"resourceVersion": "%d"}}`, gadget(n), n+1)
	default:
		g.watch(w, r)
	}
}

func (g *gadgets) watch(w http.ResponseWriter, r *http.Request) {
	var version int64
	if _, err := fmt.Sscan(r.URL.Query().Get("resourceVersion"), &version); err != nil {
		version = g.n.Load() + 1
		fmt.Fprintf(w, `{"object": %s, "type": "ADDED"}`, gadget(version-1))
	}
	for r.Context().Err() == nil && !g.down.Load() {
		for ; version <= g.n.Load(); version++ {
			fmt.Fprintf(w, `{"object": %s, "type": "MODIFIED"}`, gadget(version))
		}
		_ = http.NewResponseController(w).Flush()
		time.Sleep(20 * time.Millisecond)
	}
}

func TestAggregatedAPINeverEndsItsListThenGoesDown(t *testing.T) {
	t.Parallel()
	// A broken aggregated API slows discovery for everyone, so the cluster is not the shared one.
	cp := controlplane.New(t, controlplane.Options{})
	api := fixture.NewAPI(t, cp.Config())
	var backend gadgets
	fixture.Aggregate(t, cp, gadgetGroup, serveTLS(t, cp, &backend).Listener.Addr().String())
	bystander := newCounter(api, "default", "a")
	const resource = "gadgets." + gadgetGroup
	opts := only("", "configmaps", resource)
	opts.ExcludeNamespaces = []string{"kube-system"}
	opts.Timing.Stall = 20 * time.Second
	w := watch(t, cp.Config(), opts)

	w.awaitState(resource, model.Watching)
	backend.n.Add(3)
	w.awaitTally(tally{Updated: 3})

	backend.down.Store(true)
	w.awaitState(resource, model.Failing)
	bystander.write(2)
	w.awaitTally(tally{Updated: 5})
	late := watch(t, cp.Config(), opts) // becomes ready all the same
	late.awaitState("configmaps", model.Watching)

	backend.n.Add(2)
	backend.down.Store(false)
	w.awaitTally(tally{Updated: 7})
	late.awaitState(resource, model.Watching)
	fixture.Equal(t, "gaps", 0, w.coverage(resource).Gaps)

	// Kubernetes 1.30 leaves the items out of some empty lists. Any other reply without them is no proof that nothing is there.
	backend.emptyKind.Store(new("Status"))
	last := watch(t, cp.Config(), opts)
	last.awaitState(resource, model.Failing)
	backend.emptyKind.Store(new("GadgetList"))
	last.awaitState(resource, model.Watching)
}
