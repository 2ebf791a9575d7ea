package tap

import (
	"bufio"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"

	"churn-exporter/test/daemon"
	"churn-exporter/test/fixture"
)

func TestARequestWithoutTheTokenIsRefused(t *testing.T) {
	t.Parallel()
	cp, _ := cluster.Use(t)
	r, config := hold(t)
	for token, want := range map[string]int{config.BearerToken: http.StatusOK, "": http.StatusUnauthorized, cp.Config().BearerToken: http.StatusUnauthorized} {
		other := rest.CopyConfig(config)
		other.BearerToken = token
		status, _, err := fixture.NewAPI(t, other).Try(http.MethodGet, "/api/v1/namespaces/default", fixture.JSON, "")
		fixture.Must(t, err)
		fixture.Equal(t, "status", want, status)
	}
	info, err := os.Stat(r.awaitLine("at "))
	fixture.Must(t, err)
	fixture.Equal(t, "the kubeconfig's mode", os.FileMode(0o600), info.Mode())
	r.wait(0)
}

func TestAProtobufClientIsServedAndSeen(t *testing.T) {
	t.Parallel()
	_, api := cluster.Use(t)
	ns := api.Namespace()
	r, config := hold(t)
	scheme := runtime.NewScheme()
	fixture.Must(t, corev1.AddToScheme(scheme))
	config.APIPath = "/api"
	config.GroupVersion = &corev1.SchemeGroupVersion
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	config.ContentType = runtime.ContentTypeProtobuf
	config.AcceptContentTypes = runtime.ContentTypeProtobuf
	client, err := rest.RESTClientFor(config)
	fixture.Must(t, err)
	send := func(verb string) *rest.Request { return client.Verb(verb).Namespace(ns).Resource("configmaps") }

	watch, err := send("GET").Param("watch", "true").Watch(t.Context())
	fixture.Must(t, err)
	defer watch.Stop()
	object := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "a"}, Data: map[string]string{"n": "0"}}
	fixture.Must(t, send("POST").Body(object).Do(t.Context()).Into(object))
	fixture.Equal(t, "the watch's first object", object.UID, (<-watch.ResultChan()).Object.(*corev1.ConfigMap).UID)
	fixture.Must(t, send("PUT").Name("a").Body(object).Do(t.Context()).Error())
	object.Data["n"] = "1"
	fixture.Must(t, send("PUT").Name("a").Body(object).Do(t.Context()).Error())
	_ = send("PUT").Name("a").Body(object).Do(t.Context())
	fixture.Must(t, send("DELETE").Name("a").Body(&metav1.DeleteOptions{DryRun: []string{"All"}}).Do(t.Context()).Error())
	fixture.Must(t, send("DELETE").Name("a").Body(&metav1.DeleteOptions{}).Do(t.Context()).Error())

	fixture.Equal(t, "requests", map[string]int{
		"create configmaps 201 stored": 1, "update configmaps 200 dropped": 1, "update configmaps 200 stored": 1,
		"update configmaps 409 refused": 1, "delete configmaps 200 stored": 1,
	}, counted(r.wait(0).report().Requests))
}

// open sends a request, and returns a response whose body is closed when the test ends.
func open(ctx context.Context, t *testing.T, config *rest.Config, method, path, body string) *http.Response {
	t.Helper()
	client, err := rest.HTTPClientFor(config)
	fixture.Must(t, err)
	request, err := http.NewRequestWithContext(ctx, method, config.Host+path, strings.NewReader(body))
	fixture.Must(t, err)
	request.Header.Set("Content-Type", fixture.JSON)
	response, err := client.Do(request)
	fixture.Must(t, err)
	t.Cleanup(func() { response.Body.Close() })
	return response
}

func TestAStreamingListFlowsUntilItIsCancelled(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	ns := api.Namespace()
	widgets := fixture.NewWidgets()
	api.Install(widgets, "v1")
	api.Create(widgets.In("v1", ns), widgets.Manifest("v1", "a"))
	watches := func() float64 {
		client, err := rest.HTTPClientFor(cp.Config())
		fixture.Must(t, err)
		metrics, err := daemon.Scrape(t.Context(), client, cp.URL()+"/metrics")
		fixture.Must(t, err)
		return metrics.Sum("apiserver_longrunning_requests", daemon.Labels{"group": widgets.Group})
	}
	r, config := hold(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	const streamingList = "?watch=true&sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true"
	events := bufio.NewScanner(open(ctx, t, config, http.MethodGet, widgets.In("v1", ns)+streamingList, "").Body) //nolint:bodyclose // open does
	for _, want := range []string{"ADDED", "BOOKMARK", "MODIFIED"} {
		if want == "MODIFIED" {
			api.As("neighbour").Patch(widgets.In("v1", ns)+"/a", `{"data":{"n":"1"}}`)
		}
		for events.Scan() && want != "BOOKMARK" && gjson.Get(events.Text(), "type").Str == "BOOKMARK" {
			t.Log("a periodic bookmark")
		}
		fixture.Equal(t, "event", want, gjson.Get(events.Text(), "type").Str)
	}
	fixture.Equal(t, "watches at the API server", 1, watches())
	cancel()
	fixture.Await(t, "watches at the API server", 0, watches)

	want := []wake{{Type: "update", Resource: "widgets", Writer: "neighbour", Class: "real", Paths: []string{"data.n"}, Events: 1}}
	fixture.Equal(t, "wakes", want, r.wait(0).report().Wakes.Items)
}

func TestA429KeepsItsRetryAfter(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	ns := api.Namespace()
	pod := runningPod(api, ns, "nowhere")
	// With no controller to work out the budget, each eviction is told to come back later.
	api.Create("/apis/policy/v1/namespaces/"+ns+"/poddisruptionbudgets", `{"metadata":{"name":"all"},"spec":{"minAvailable":1,"selector":{}}}`)
	r, config := hold(t)
	evict := func(config *rest.Config) string {
		response := open(t.Context(), t, config, http.MethodPost, pod+"/eviction", `{"apiVersion":"policy/v1","kind":"Eviction","metadata":{"name":"a"}}`) //nolint:bodyclose // open does
		body, err := io.ReadAll(response.Body)
		fixture.Must(t, err)
		return fmt.Sprint(response.StatusCode, " after ", response.Header.Get("Retry-After"), string(body))
	}
	direct := evict(cp.Config())
	contains(t, direct, "429 after 10")
	fixture.Equal(t, "the answer", direct, evict(config))
	fixture.Equal(t, "requests", map[string]int{"create pods/eviction 429 refused": 1}, counted(r.wait(0).report().Requests))
}

func TestNoCredentialIsShown(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	ns := api.Namespace()
	r, config := hold(t, "--writes", "--show-values", "--log.level=debug", "--strict")
	tapped := fixture.NewAPI(t, config)
	secrets := "/api/v1/namespaces/" + ns + "/secrets"
	const (
		first   = "first-sesame"
		second  = "second-sesame"
		invalid = "invalid sesame!"
	)
	tapped.Create(secrets, `{"metadata":{"name":"a"},"stringData":{"key":"`+first+`"}}`)
	tapped.Get(secrets + "?labelSelector=key%3D" + first)
	for range 2 {
		tapped.Patch(secrets+"/a", `{"metadata":{"annotations":{"copy":%[1]q}},"stringData":{"key":%[1]q}}`, second)
	}
	_, refusal, err := tapped.Try(http.MethodPatch, secrets+"/a", fixture.MergePatch, `{"metadata":{"labels":{"key":"`+invalid+`"}}}`)
	fixture.Must(t, err)
	contains(t, refusal, invalid)
	accounts := "/api/v1/namespaces/" + ns + "/serviceaccounts"
	tapped.Create(accounts, `{"metadata":{"name":"a"}}`)
	issued := gjson.Get(tapped.Create(accounts+"/a/token", `{"spec":{}}`), "status.token").Str

	got := r.wait(1)
	contains(t, got.stdout, `"data.key"`, "hmac:")
	encoded := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	for _, secret := range []string{"sesame", encoded(first), encoded(second), issued, config.BearerToken, cp.Config().BearerToken} {
		if strings.Contains(got.stdout+got.stderr, secret) {
			t.Errorf("%q is shown:\n%s\n%s", secret, got.stdout, got.stderr)
		}
	}
}

// A controller often answers an event with a write that finds the same version.
func TestADroppedWriteDoesNotHideTheEventBeforeIt(t *testing.T) {
	t.Parallel()
	_, api := cluster.Use(t)
	ns := api.Namespace()
	path := api.ConfigMap(ns, "a")
	r, config := hold(t)
	tapped := fixture.NewAPI(t, config)
	events := bufio.NewScanner(open(t.Context(), t, config, http.MethodGet, fixture.ConfigMaps(ns)+"?watch=true", "").Body) //nolint:bodyclose // open does
	const rounds = 5
	for n := 0; n <= rounds && events.Scan(); n++ {
		tapped.Put(path, gjson.Get(events.Text(), "object").Raw)
		if n < rounds {
			api.As("neighbour").Patch(path, `{"data":{"theirs":"%d"}}`, n)
		}
	}
	want := []wake{{Type: "update", Resource: "configmaps", Writer: "neighbour", Class: "real", Paths: []string{"data.theirs"}, Events: rounds}}
	fixture.Equal(t, "wakes", want, r.wait(0).report().Wakes.Items)
}

// The watch event of a write races its answer, and a neighbour's writes fall in between.
func TestCountsAreExactUnderContention(t *testing.T) {
	t.Parallel()
	_, api := cluster.Use(t)
	ns := api.Namespace()
	// On a slow machine these writes last long enough to be a loop.
	r, config := hold(t, "--config", writeConfig(t, "thresholds: {minSpan: 1h}"))
	tapped := fixture.NewAPI(t, config)
	watch := open(t.Context(), t, config, http.MethodGet, fixture.ConfigMaps(ns)+"?watch=true", "") //nolint:bodyclose // open does
	caughtUp := make(chan struct{})
	go func() {
		defer close(caughtUp)
		for events := bufio.NewScanner(watch.Body); events.Scan(); {
			if gjson.Get(events.Text(), "object.metadata.name").Str == "last" {
				return
			}
		}
	}()

	const (
		objects = 4
		rounds  = 15
	)
	var writers sync.WaitGroup
	for i := range objects {
		path := tapped.ConfigMap(ns, fmt.Sprint("c", i))
		patch := func(api fixture.API, key string, n int) {
			status, _, err := api.Try(http.MethodPatch, path, fixture.MergePatch, fmt.Sprintf(`{"data":{%q:"%d"}}`, key, n))
			if status != http.StatusOK {
				t.Error(status, err)
			}
		}
		writers.Go(func() {
			for n := 1; n <= rounds; n++ {
				patch(tapped, "n", n)
				patch(tapped, "n", n)
			}
		})
		writers.Go(func() {
			for n := 1; n <= rounds; n++ {
				patch(api.As("neighbour"), "theirs", n)
			}
		})
	}
	writers.Wait()
	api.ConfigMap(ns, "last")
	<-caughtUp
	fixture.Equal(t, "requests", map[string]int{
		"create configmaps 201 stored": objects, "patch configmaps 200 stored": objects * rounds, "patch configmaps 200 dropped": objects * rounds,
	}, counted(r.wait(0).report().Requests))
}
