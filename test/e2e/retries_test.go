package e2e

import (
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"churn-exporter/test/daemon"
	"churn-exporter/test/fixture"
)

func (h hooked) dropped(controller string) int {
	h.t.Helper()
	return h.sum("churn_writes_total", daemon.Labels{"controller": controller, "cause": "identical"})
}

func TestRetryBehindASlowWebhookCountsOnce(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	h := serveAdmission(t, cp, onlyUnchanged, "deployments")
	var reviews atomic.Int64
	proceed := make(chan struct{}, 2)
	slow := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // without a uid, the answer is ignored
		reviews.Add(1)
		if gjson.GetBytes(body, "request.options.fieldManager").Str != marker {
			select {
			case <-proceed:
			case <-r.Context().Done():
			}
		}
		w.Header().Set("Content-Type", fixture.JSON)
		fmt.Fprintf(w, `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{"uid":%s,"allowed":true}}`, gjson.GetBytes(body, "request.uid").Raw)
	}))
	t.Cleanup(slow.Close)
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: slow.Certificate().Raw})
	h.register(h.namespace+"-slow", slow.URL, ca, `object == oldObject && object.metadata.name == "slow"`)
	path := api.ConfigMap(h.namespace, "slow")
	fixture.Await(t, "the second webhook", true, func() bool {
		api.As(marker).Patch(path, "{}")
		return reviews.Load() > 0
	})

	const requests = 4
	reviews.Store(0)
	for i := 1; i <= requests; i++ {
		answered := make(chan int, 1)
		go func() {
			status, _, _ := api.As("waiter").Try(http.MethodPatch, path, fixture.MergePatch, "{}") // an error gives 0
			answered <- status
		}()
		fixture.Await(t, "no-ops counted while they wait", i, func() int { return h.dropped("waiter") })
		api.As("other").Patch(path, `{"data":{"n":"%d"}}`, i)
		proceed <- struct{}{}
		proceed <- struct{}{}
		fixture.Equal(t, "status", http.StatusOK, <-answered)
		h.flush()
		fixture.Equal(t, "no-ops", i, h.dropped("waiter"))
	}
	fixture.Equal(t, "reviews, with the retries", 2*requests, reviews.Load())
}

func TestNoOpsAroundTheRequestersOwnWriteAreExact(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	h := serveAdmission(t, cp, onlyUnchanged, "deployments")
	path := api.ConfigMap(h.namespace, "a")
	operator := api.As("operator")
	for range 5 {
		operator.Patch(path, "{}")
	}
	h.flush()
	operator.Patch(path, `{"data":{"n":"1"}}`)
	h.awaitWrites(h.namespace, counts{"configmaps operator no-op/identical": 5, "configmaps operator real/change": 1})
	for range 5 {
		operator.Patch(path, "{}")
	}
	h.flush()
	fixture.Await(t, "no-ops", 10, func() int { return h.dropped("operator") })
}

func TestNoOpThatAWriteSoonFollowsIsCounted(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	h := serveAdmission(t, cp, onlyUnchanged, "deployments")
	path := api.ConfigMap(h.namespace, "a")
	sent := 0
	// A busy machine loses some, and so needs more rounds.
	fixture.Await(t, "four counted no-ops", true, func() bool {
		sent++
		api.As("reconciler").Patch(path, "{}")
		time.Sleep(50 * time.Millisecond)
		api.As("status-writer").Patch(path, `{"data":{"n":"%d"}}`, sent)
		time.Sleep(3 * time.Second)
		return h.dropped("reconciler") >= 4
	})
	h.flush()
	got := h.dropped("reconciler")
	t.Logf("%d of %d no-ops were counted", got, sent)
	if got > sent {
		t.Errorf("%d no-ops were counted as %d", sent, got)
	}
}
