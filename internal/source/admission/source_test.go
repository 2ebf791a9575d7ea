package admission

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"churn-exporter/internal/model"
)

// These tests order events in ways that a real API server does only by chance.
// The tests in test/e2e and test/faults use a real one.

// world is the sink and the cluster of one Source. Its objects' names are their uids.
type world struct {
	model.Sink
	source *Source

	mu                 sync.Mutex
	cached, stored     map[string]string
	watchAt, clusterAt int
	probes             int
	// probeTime passes between a probe's read and its answer.
	probeTime time.Duration
	dropped   []model.Event
	named     *model.Requester
	outcomes  map[string]int
}

func newWorld() *world {
	w := &world{cached: map[string]string{}, stored: map[string]string{}, outcomes: map[string]int{}}
	w.source = New(Options{Reviewed: func(outcome string) { w.with(func() { w.outcomes[outcome]++ }) }}, w)
	return w
}

func (w *world) with(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
}

func (w *world) Updated(u model.Update) { w.with(func() { w.named = u.By }) }
func (w *world) Dropped(e model.Event)  { w.with(func() { w.dropped = append(w.dropped, e) }) }

func (w *world) Describe(model.Object) (kind, json string) { return "Thing", `{"cached":true}` }

func (w *world) Cached(o model.Object) (version, asOf string) {
	w.with(func() {
		version = w.cached[o.UID]
		asOf = strconv.Itoa(w.watchAt)
	})
	return version, asOf
}

func (w *world) Probe(_ context.Context, o model.Object) (version, asOf string, _ error) {
	var delay time.Duration
	w.with(func() {
		w.probes++
		version = w.stored[o.UID]
		asOf = strconv.Itoa(w.clusterAt)
		delay = w.probeTime
	})
	time.Sleep(delay)
	return version, asOf, nil
}

func (w *world) want(t *testing.T, outcomes map[string]int) {
	t.Helper()
	synctest.Wait()
	w.with(func() {
		if diff := cmp.Diff(outcomes, w.outcomes); diff != "" || len(w.dropped) != outcomes[OutcomeCounted] {
			t.Errorf("%d dropped writes; outcomes (-want +got):\n%s", len(w.dropped), diff)
		}
	})
}

func (w *world) post(body io.Reader) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	w.source.ServeHTTP(answer, httptest.NewRequestWithContext(context.Background(), http.MethodPost, "/admission", body))
	return answer
}

func thing(name, version, rest string) string {
	return fmt.Sprintf(`{"apiVersion":"v1","metadata":{"name":%[1]q,"uid":%[1]q,"resourceVersion":%q},%s}`, name, version, rest)
}

func reviewOf(user, oldObject, object, more string) string {
	return fmt.Sprintf(`{"request":{"uid":"r1","resource":{"resource":"things"},"operation":"UPDATE","userInfo":{"username":%q},"object":%s,"oldObject":%s%s}}`,
		user, object, oldObject, more)
}

func (w *world) unchanged(name, version string) {
	object := thing(name, version, `"n":0`)
	w.post(strings.NewReader(reviewOf("ann", object, object, "")))
}

func (w *world) replace(name, oldVersion, version string) {
	w.with(func() { w.cached[name] = version })
	w.source.Updated(update(name, oldVersion, version))
}

func update(name, oldVersion, version string) model.Update {
	return model.Update{
		Event:              model.Event{Time: time.Now(), Object: model.Object{UID: name}, ResourceVersion: version, JSON: thing(name, version, `"n":`+version)},
		OldResourceVersion: oldVersion, OldJSON: thing(name, oldVersion, `"n":`+oldVersion),
	}
}

// inWorld runs a test on a fake clock, with objects "0", "1"… at version 10 and the cluster at 20.
func inWorld(t *testing.T, objects int, test func(*testing.T, *world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w := newWorld()
		w.watchAt = 10
		w.clusterAt = 20
		for i := range objects {
			w.cached[strconv.Itoa(i)] = "10"
			w.stored[strconv.Itoa(i)] = "10"
		}
		go func() { _ = w.source.Run(t.Context(), w) }()
		test(t, w)
	})
}

func TestDropIsCountedOnlyAfterItHasSettled(t *testing.T) {
	inWorld(t, 1, func(t *testing.T, w *world) {
		sent := time.Now()
		w.unchanged("0", "10")
		time.Sleep(settleTime)
		w.want(t, map[string]int{})
		time.Sleep(settleTime)
		w.want(t, map[string]int{OutcomeCounted: 1})
		if diff := cmp.Diff([]model.Event{{
			Time: sent, Object: model.Object{Resource: "things", Kind: "Thing", Name: "0", UID: "0"},
			ResourceVersion: "10", JSON: `{"cached":true}`, By: &model.Requester{Controller: "_user", User: "ann", NamedByUser: true},
		}}, w.dropped); diff != "" {
			t.Error(diff)
		}
	})
}

func TestWhatCannotBeProvedIsNotCounted(t *testing.T) {
	inWorld(t, 2, func(t *testing.T, w *world) {
		w.unchanged("0", "10")
		w.replace("0", "10", "11")
		w.unchanged("0", "10") // on a copy that the watch has already left behind
		w.unchanged("stranger", "10")
		w.with(func() { w.stored["1"] = "12" }) // and the watch never says so
		w.unchanged("1", "10")
		time.Sleep(confirmTime + time.Second)
		w.want(t, map[string]int{OutcomeSuperseded: 2, OutcomeUnwatched: 1, OutcomeUnconfirmed: 1})
	})
}

func TestOneProbeServesAWholeResource(t *testing.T) {
	const objects = 1000
	inWorld(t, objects, func(t *testing.T, w *world) {
		for i := range objects {
			w.unchanged(strconv.Itoa(i), "10")
			if i >= objects-3 {
				w.with(func() { w.stored[strconv.Itoa(i)] = "moved" })
			}
		}
		time.Sleep(2 * settleTime)
		w.replace("999", "10", "21") // after the fence at 20
		w.replace("998", "10", "20") // perhaps before the review
		w.replace("997", "10", "15")
		w.with(func() { w.watchAt = 21 })
		time.Sleep(2 * settleInterval)

		w.want(t, map[string]int{OutcomeCounted: objects - 2, OutcomeSuperseded: 2})
		if w.probes > objects/10 {
			t.Errorf("it took %d probes", w.probes)
		}
	})
}

func TestPendingReviewsAreBounded(t *testing.T) {
	inWorld(t, 1, func(t *testing.T, w *world) {
		for range maxPending + 5 {
			w.unchanged("0", "10")
			synctest.Wait()
		}
		time.Sleep(time.Second)
		w.want(t, map[string]int{OutcomeCounted: maxPending, OutcomeShed: 5})
	})
}

func TestWriterOfAStoredWrite(t *testing.T) {
	old := thing("a", "10", `"spec":{"replicas":1}`)
	proposes := func(user, rest string) string { return reviewOf(user, old, thing("a", "10", rest), "") }
	scales := func(user string, replicas int) string {
		return reviewOf(user, old, thing("a", "10", fmt.Sprintf(`"spec":{"replicas":%d}`, replicas)), `,"subResource":"scale"`)
	}
	const two, three = `"spec":{"replicas":2}`, `"spec":{"replicas":3}`
	plain := thing("a", "11", two)
	scaled := strings.Replace(plain, `"uid"`, `"managedFields":[{"subresource":"scale","fieldsV1":{"f:spec":{"f:replicas":{}}}}],"uid"`, 1)
	inV2 := func(review string) string { return strings.ReplaceAll(review, `"v1"`, `"v2"`) }

	for why, tc := range map[string]struct {
		reviews      []string
		stored, want string
	}{
		"the contender whose object was stored":   {[]string{proposes("bob", three), proposes("ann", two)}, plain, "ann"},
		"a retry is the same party":               {[]string{proposes("ann", two), proposes("ann", two)}, plain, "ann"},
		"two asked for the same":                  {[]string{proposes("bob", two), proposes("ann", two)}, plain, ""},
		"the only review was refused later":       {[]string{proposes("bob", three)}, plain, ""},
		"a dry run stores nothing":                {[]string{reviewOf("bob", old, thing("a", "10", two), `,"dryRun":true`)}, plain, ""},
		"a lost review may have been the winner":  {[]string{"{", proposes("bob", two)}, plain, ""},
		"the Scale with the stored replicas":      {[]string{scales("bob", 3), scales("ann", 2)}, scaled, "ann"},
		"the replicas were not set through scale": {[]string{scales("bob", 2)}, plain, ""},
		"another API version, same metadata":      {[]string{inV2(proposes("ann", `"spec":{"size":2}`))}, plain, "ann"},
		"another API version, other metadata":     {[]string{inV2(proposes("bob", two))}, scaled, ""},
	} {
		t.Run(why, func(t *testing.T) {
			w := newWorld() // not running: Updated must take in the queue itself
			for _, review := range tc.reviews {
				w.post(strings.NewReader(review))
			}
			w.source.Updated(model.Update{
				Event: model.Event{Object: model.Object{UID: "a"}, ResourceVersion: "11", JSON: tc.stored}, OldResourceVersion: "10", OldJSON: old,
			})
			var got string
			if w.named != nil {
				got = w.named.User
			}
			if got != tc.want {
				t.Errorf("the writer is %q, want %q", got, tc.want)
			}
		})
	}
}

func TestRequesterIsFitForALabel(t *testing.T) {
	for _, tc := range []struct{ user, manager, want string }{
		{"ann@example.com", "helm", "helm"},
		{"ann@example.com", "", "_user"},
		{"", "", "_user"},
		{"system:serviceaccount:shop:operator", "", "sa:shop/operator"},
		{"system:node:worker-17", "", "kubelet"},
		{"system:kube-scheduler", "", "kube-scheduler"},
		{"eks:node-manager", "", "eks:node-manager"},
		{"eks:ann@example.com", "", "_user"},
		{"eks:node:i-0abc", "", "_user"},
		{"system:bootstrap:07401b", "", "bootstrap"},
	} {
		if got := requester(tc.user, tc.manager); got != (model.Requester{Controller: tc.want, User: tc.user, NamedByUser: tc.manager == ""}) {
			t.Errorf("%q with field manager %q is %+v, want %q", tc.user, tc.manager, got, tc.want)
		}
	}
}

func allowed(answer *httptest.ResponseRecorder) bool {
	var review struct {
		Response struct {
			UID     string `json:"uid"`
			Allowed bool   `json:"allowed"`
		} `json:"response"`
	}
	return answer.Code == http.StatusOK && json.Unmarshal(answer.Body.Bytes(), &review) == nil && review.Response.Allowed && review.Response.UID != ""
}

func TestFullQueueStillAllows(t *testing.T) {
	for name, tc := range map[string]struct {
		fits      int
		beingRead int64
	}{
		"by count": {maxQueued, 0},
		"by bytes": {0, maxReadingBytes - 1},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld()
			review := reviewOf("ann", thing("a", "1", `"n":0`), thing("a", "1", `"n":1`), "")
			w.source.readingBytes.TryAcquire(tc.beingRead)
			for i := range tc.fits + 3 {
				if answer := w.post(strings.NewReader(review)); !allowed(answer) {
					t.Fatalf("review %d got %d %s", i, answer.Code, answer.Body)
				}
			}
			if w.outcomes[OutcomeShed] != 3 {
				t.Errorf("outcomes are %v, want 3 shed", w.outcomes)
			}
		})
	}
}

func TestLargeBodyIsRefused(t *testing.T) {
	large := strings.Repeat(" ", MaxBodyBytes+1)
	for name, body := range map[string]io.Reader{"with a length": strings.NewReader(large), "chunked": io.MultiReader(strings.NewReader(large))} {
		w := newWorld()
		if answer := w.post(body); answer.Code != http.StatusRequestEntityTooLarge || w.outcomes[OutcomeShed] != 1 {
			t.Errorf("%s: status %d, outcomes %v", name, answer.Code, w.outcomes)
		}
	}
}

func TestSecretIsNotRetained(t *testing.T) {
	w := newWorld()
	secret := thing("a", "1", `"data":{"password":"aHVudGVyMg=="}`)
	answer := w.post(strings.NewReader(strings.Replace(reviewOf("ann", secret, secret, ""), "things", "secrets", 1)))
	if !allowed(answer) || len(w.source.queue) != 0 || w.outcomes[OutcomeIgnored] != 1 {
		t.Errorf("status %d, %d queued, outcomes %v", answer.Code, len(w.source.queue), w.outcomes)
	}
}

func FuzzHandler(f *testing.F) {
	object := thing("a", "1", `"n":0`)
	for _, seed := range []string{
		"", "null", "[]", `{"request":null}`, `{"request":{"uid":7}}`, `{"request":{"uid":"\"},\"allowed\":false"}}`,
		`{"request":{"uid":"1","operation":"UPDATE","object":` + strings.Repeat("[", 20000),
		reviewOf("ann", object, object, ""), reviewOf("ann", object, object, "")[:90],
		reviewOf("\xff", object, `{}`, ""), reviewOf("ann", object, `{"metadata":[]}`, ""), reviewOf("ann", "null", object, ""),
		reviewOf("ann", object, thing("a", "1", `"n":1`), `,"subResource":"scale","options":{"fieldManager":"x"}`),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, body string) {
		w := newWorld()
		if answer := w.post(strings.NewReader(body)); !allowed(answer) && answer.Code < http.StatusBadRequest {
			t.Errorf("neither allowed nor an error: %d %s", answer.Code, answer.Body)
		}
		w.source.Updated(model.Update{Event: model.Event{Object: model.Object{UID: "a"}, JSON: body}, OldResourceVersion: "1", OldJSON: object})

		accounted := w.source.drops.count
		for _, n := range w.outcomes {
			accounted += n
		}
		if accounted != 1 || len(w.dropped) > 0 {
			t.Errorf("one review gave outcomes %v and %d dropped writes", w.outcomes, len(w.dropped))
		}
		if !w.source.readingBytes.TryAcquire(maxReadingBytes) {
			t.Error("its bytes were not given back")
		}
	})
}
