package faults

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"sync"
	"testing"

	"k8s.io/client-go/rest"

	"churn-exporter/internal/model"
	"churn-exporter/internal/source/admission"
	"churn-exporter/test/fixture"
)

// webhook is an admission source over a watcher of one namespace's ConfigMaps, behind a proxy.
type webhook struct {
	watcher
	api       fixture.API
	namespace string
	proxy     *proxy
	direct    fixture.API

	outcomesMu sync.Mutex
	outcomes   map[string]int
}

func newWebhook(t *testing.T) *webhook {
	t.Helper()
	cp, api := cluster.Use(t)
	h := &webhook{api: api, namespace: api.Namespace(), proxy: newProxy(t, cp), outcomes: map[string]int{}}
	l := newLedger(t)
	source := admission.New(admission.Options{Shed: l.shed, Reviewed: func(outcome string) {
		h.outcomesMu.Lock()
		defer h.outcomesMu.Unlock()
		h.outcomes[outcome]++
	}}, l)
	h.watcher = startInto(t, h.proxy.through(cp.Config()), only(h.namespace, "configmaps"), l, source)
	background(t, func(ctx context.Context) error { return source.Run(ctx, h.Watcher) })
	h.awaitState("configmaps", model.Watching)
	h.direct = fixture.NewAPI(t, &rest.Config{Host: serveTLS(t, cp, source).URL, TLSClientConfig: cp.Config().TLSClientConfig})
	return h
}

// reviewUnchanged sends what the API server sends when it tries an update on the given
// copy of an object and finds nothing to change. Only a race makes that copy stale, so tests send it themselves.
func (h *webhook) reviewUnchanged(object string) {
	h.direct.Create("/admission", fmt.Sprintf(`{"request":{"uid":"1","resource":{"resource":"configmaps"},"operation":"UPDATE",
		"userInfo":{"username":"someone"},"object":%[1]s,"oldObject":%[1]s}}`, object))
}

func (h *webhook) awaitOutcomes(want map[string]int) {
	h.t.Helper()
	fixture.Await(h.t, "outcomes", want, func() map[string]int {
		h.outcomesMu.Lock()
		defer h.outcomesMu.Unlock()
		return maps.Clone(h.outcomes)
	})
}

func TestStalledWatchCannotMakeAStaleReviewCount(t *testing.T) {
	t.Parallel()
	h := newWebhook(t)
	c := newCounter(h.api, h.namespace, "a")
	stale := h.api.Get(c.path)
	h.awaitTally(tally{Created: 1})

	h.proxy.breakWatches(stall)
	c.write(1)
	h.reviewUnchanged(stale) // the informer still takes this version for the newest
	h.reviewUnchanged(h.api.Get(c.path))
	h.awaitOutcomes(map[string]int{admission.OutcomeCounted: 1})

	h.proxy.breakWatches(cutNow)
	h.awaitOutcomes(map[string]int{admission.OutcomeCounted: 1, admission.OutcomeSuperseded: 1})
	h.awaitTally(tally{Created: 1, Updated: 1, Dropped: 1})
}

func TestReviewsWaitOutAnOutage(t *testing.T) {
	t.Parallel()
	h := newWebhook(t)
	quiet := newCounter(h.api, h.namespace, "quiet")
	busy := newCounter(h.api, h.namespace, "busy")
	stale := h.api.Get(busy.path)
	h.awaitTally(tally{Created: 2})

	h.proxy.sever()
	busy.write(1)
	h.reviewUnchanged(stale)
	h.reviewUnchanged(h.api.Get(quiet.path))
	probed := make(chan struct{}, 1)
	h.proxy.follow(func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Query().Has("fieldSelector") {
			select {
			case probed <- struct{}{}:
			default:
			}
		}
		return refuse(w, http.StatusServiceUnavailable)
	})
	<-probed
	fixture.Equal(t, "dropped writes during the outage", 0, h.tally().Dropped)

	h.proxy.follow(nil)
	h.awaitOutcomes(map[string]int{admission.OutcomeCounted: 1, admission.OutcomeSuperseded: 1})
}

func TestProbeOfOneObjectProvesTheOthers(t *testing.T) {
	t.Parallel()
	h := newWebhook(t)
	probed := newCounter(h.api, h.namespace, "probed")
	unprobed := newCounter(h.api, h.namespace, "unprobed")
	other := newCounter(h.api, h.namespace, "other")
	h.awaitTally(tally{Created: 3})
	h.proxy.follow(func(w http.ResponseWriter, r *http.Request) bool {
		return r.URL.Query().Get("fieldSelector") == "metadata.name=unprobed" && refuse(w, http.StatusServiceUnavailable)
	})

	h.reviewUnchanged(h.api.Get(unprobed.path))
	h.reviewUnchanged(h.api.Get(probed.path))
	fixture.Await(t, "a dropped write", true, func() bool { return h.tally().Dropped > 0 })
	other.write(1) // takes the watch past the probe

	h.awaitOutcomes(map[string]int{admission.OutcomeCounted: 2})
}
