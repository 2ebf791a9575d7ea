package tap

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"
	"golang.org/x/net/websocket"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"churn-exporter/test/controlplane"
	"churn-exporter/test/daemon"
	"churn-exporter/test/fixture"
)

func TestAWatchOverWebSocketIsSeen(t *testing.T) {
	t.Parallel()
	_, api := cluster.Use(t)
	ns := api.Namespace()
	path := api.ConfigMap(ns, "a")
	r, config := hold(t)

	address := strings.Replace(config.Host, "https:", "wss:", 1) + fixture.ConfigMaps(ns) + "?watch=true"
	options, err := websocket.NewConfig(address, config.Host)
	fixture.Must(t, err)
	options.Header.Set("Authorization", "Bearer "+config.BearerToken)
	options.TlsConfig, err = rest.TLSConfigFor(config)
	fixture.Must(t, err)
	watch, err := options.DialContext(t.Context())
	fixture.Must(t, err)
	defer watch.Close()
	receive := func(want string) {
		var event string
		fixture.Must(t, websocket.Message.Receive(watch, &event))
		fixture.Equal(t, "event", want, gjson.Get(event, "type").Str)
	}

	receive("ADDED")
	// A frame gives the length of the second event in another form.
	for _, size := range []int{1, 100_000} {
		api.As("neighbour").Patch(path, `{"data":{"n":%q}}`, strings.Repeat("x", size))
		receive("MODIFIED")
	}
	want := []wake{{Type: "update", Resource: "configmaps", Writer: "neighbour", Class: "real", Paths: []string{"data.n"}, Events: 2}}
	fixture.Equal(t, "wakes", want, r.wait(0).report().Wakes.Items)
}

func TestUnreadWatchesAreBounded(t *testing.T) {
	t.Parallel()
	const (
		unread = 40
		kept   = 32
		writes = 20
	)
	_, api := cluster.Use(t)
	ns := api.Namespace()
	path := api.ConfigMap(ns, "a")
	s := newSidecar(t, daemon.Options{Args: []string{"--namespaces", ns, "--resources=serviceaccounts"}})
	watch := func() *http.Response {
		return open(t.Context(), t, s.config(), http.MethodGet, fixture.ConfigMaps(ns)+"?watch=true", "")
	}
	for range unread {
		watch() //nolint:bodyclose // open does
	}
	events := bufio.NewScanner(watch().Body) //nolint:bodyclose // open does
	events.Buffer(nil, 1<<20)

	for n := range writes {
		api.Patch(path, `{"data":{"n":"%d%s"}}`, n, strings.Repeat("x", 100_000))
		if !events.Scan() {
			t.Fatalf("the watch that is read has ended: %v", events.Err())
		}
	}
	fixture.Await(t, "watches that were ended", unread-kept, func() int {
		return s.sums("churn_exporter_shed_total", nil, "reason")["tap_stalled"]
	})
}

// refillCounter counts the requests that fill a cache: LISTs and streaming lists.
type refillCounter struct {
	next    http.RoundTripper
	refills atomic.Int64
}

func (c *refillCounter) RoundTrip(r *http.Request) (*http.Response, error) {
	query := r.URL.Query()
	if !query.Has("watch") || query.Has("sendInitialEvents") {
		c.refills.Add(1)
	}
	return c.next.RoundTrip(r)
}

func TestAnInformerResumesAfterAnOutage(t *testing.T) {
	t.Parallel()
	cp := controlplane.New(t, controlplane.Options{})
	api := fixture.NewAPI(t, cp.Config())
	ns := api.Namespace()
	s := newSidecarOn(t, cp, daemon.Options{Args: []string{"--namespaces", ns, "--resources=serviceaccounts"}})
	config := s.config()
	var requests refillCounter
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		requests.next = next
		return &requests
	})
	client := dynamic.NewForConfigOrDie(config).Resource(corev1.SchemeGroupVersion.WithResource("configmaps")).Namespace(ns)
	store := cache.NewStore(cache.MetaNamespaceKeyFunc)
	source := &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return client.List(ctx, options)
		},
		WatchFuncWithContext: client.Watch,
	}
	go cache.NewReflector(source, &unstructured.Unstructured{}, store, 0).RunWithContext(t.Context())
	for i, name := range []string{"listed", "watched"} {
		api.ConfigMap(ns, name)
		fixture.Await(t, "objects in the cache", i+1, func() int { return len(store.List()) })
	}

	refills := requests.refills.Load()
	cp.KillAPIServer()
	fixture.Eventually(t, func() error {
		if n := strings.Count(s.Logs(), "the tap cannot reach"); n < 3 {
			return fmt.Errorf("%d attempts to reach the API server", n)
		}
		return nil
	})
	fixture.Equal(t, "refills during the outage", refills, requests.refills.Load())

	fixture.Must(t, cp.StartAPIServer(t.Context()))
	api.ConfigMap(ns, "later")
	fixture.Await(t, "objects in the cache", 3, func() int { return len(store.List()) })
}
