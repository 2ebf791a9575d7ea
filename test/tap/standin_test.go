package tap

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"churn-exporter/test/fixture"
)

// standInArgument, as the test binary's first argument, makes it a small operator in place of the tests.
// The other arguments are a key of standIns, the kubeconfig, a namespace, and an address for metrics.
const standInArgument = "stand-in"

// standIn is such an operator. Its namespace holds a ConfigMap a, and a Service s.
type standIn struct {
	client                       *http.Client
	host, metricsAddress         string
	configMaps, services, events string
}

// standIns holds what each does when it starts. After that, it waits to be stopped.
var standIns = map[string]func(*standIn){
	// Like controller-runtime, it fills its other caches, and asks discovery again and again.
	"no-crd": func(s *standIn) {
		s.fillCache(s.services)
		for {
			s.get("/apis/example.test/v1")
			time.Sleep(6 * time.Second)
		}
	},
	"optional-api": func(s *standIn) {
		s.get("/apis/example.test/v1")
		s.fillCache(s.services)
	},
	"no-objects": func(s *standIn) { s.fillCache(strings.Replace(s.services, "services", "podtemplates", 1)) },
	// It cannot start until its LIST succeeds.
	"relisting": func(s *standIn) {
		s.get("/version")
		for {
			s.get(s.services)
			time.Sleep(time.Second)
		}
	},
	// Its reconcile waits for a database, writes the time, and starts again.
	"slow": func(s *standIn) {
		s.serveMetrics(func() string {
			return "workqueue_adds_total{name=\"w\"} 1\ncontroller_runtime_active_workers{controller=\"w\"} 1\n"
		})
		s.fillCache(s.configMaps)
		for {
			time.Sleep(8 * time.Second)
			s.send(http.MethodPatch, s.configMaps+"/a", fmt.Sprintf(`{"data":{"at":%q}}`, time.Now().Format(time.RFC3339)))
		}
	},
	"erroring": func(s *standIn) {
		s.serveMetrics(func() string {
			return "workqueue_adds_total{name=\"w\"} 9\ncontroller_runtime_reconcile_total{controller=\"w\",result=\"error\"} 9\n"
		})
		s.fillCache(s.configMaps)
	},
	// It leaves out two fields that the API server defaults.
	"default": func(s *standIn) {
		s.fillCache(s.services)
		leaveOut := strings.NewReplacer(`"sessionAffinity":"None",`, "", `"protocol":"TCP",`, "")
		s.send(http.MethodPut, s.services+"/s", leaveOut.Replace(s.get(s.services+"/s")))
	},
	"listed": func(s *standIn) {
		s.fillCache(s.services)
		s.send(http.MethodPatch, s.services+"/s", "{}")
	},
	"startup-lists": func(s *standIn) {
		s.fillCache(s.services)
		for _, team := range []string{"a", "b", "c", "d"} {
			s.get(s.configMaps + "?labelSelector=team%3D" + team)
		}
	},
	"event": func(s *standIn) {
		s.fillCache(s.services)
		s.createEvent()
	},
	"refused": func(s *standIn) {
		s.fillCache(s.services)
		s.send(http.MethodPost, fixture.ConfigMaps("absent")+"?fieldManager=another-name", `{"metadata":{"name":"x"}}`)
	},
	// Each write to a ConfigMap wakes it, and it then counts up one Event.
	"woken-event": func(s *standIn) {
		var adds atomic.Int64
		s.serveMetrics(func() string { return fmt.Sprintf("workqueue_adds_total{name=\"w\"} %d\n", adds.Load()) })
		event := s.createEvent()
		s.watch(s.configMaps, func() {
			s.send(http.MethodPatch, event, fmt.Sprintf(`{"count":%d}`, adds.Add(1)+1))
		})
		fmt.Println("watching")
	},
}

func runStandIn(name, kubeconfig, namespace, metricsAddress string) {
	config := must(clientcmd.BuildConfigFromFlags("", kubeconfig))
	config.UserAgent = "mini/1"
	prefix := "/api/v1/namespaces/" + namespace
	standIns[name](&standIn{
		client:         must(rest.HTTPClientFor(config)),
		host:           config.Host,
		metricsAddress: metricsAddress,
		configMaps:     prefix + "/configmaps",
		services:       prefix + "/services",
		events:         prefix + "/events",
	})
	time.Sleep(10 * time.Minute)
}

func must[T any](value T, err error) T {
	if err != nil {
		fmt.Fprintln(os.Stderr, "stand-in:", err)
		os.Exit(1)
	}
	return value
}

// send returns the response's body, whatever its status, or "" if there is no response.
func (s *standIn) send(method, path, body string) string {
	request := must(http.NewRequest(method, s.host+path, strings.NewReader(body)))
	request.Header.Set("Content-Type", fixture.JSON)
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", fixture.MergePatch)
	}
	response, err := s.client.Do(request)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	return string(must(io.ReadAll(response.Body)))
}

func (s *standIn) get(path string) string { return s.send(http.MethodGet, path, "") }

func (s *standIn) fillCache(collection string) { s.watch(collection, func() {}) }

// watch lists a collection, and then calls onEvent in the background for each of its events.
func (s *standIn) watch(collection string, onEvent func()) {
	version := gjson.Get(s.get(collection), "metadata.resourceVersion").Str
	response := must(s.client.Get(s.host + collection + "?watch=true&resourceVersion=" + version)) //nolint:bodyclose // The goroutine does.
	go func() {
		defer response.Body.Close()
		for events := bufio.NewScanner(response.Body); events.Scan(); {
			onEvent()
		}
	}()
}

// createEvent names the Event as client-go does, and returns its path.
func (s *standIn) createEvent() string {
	name := fmt.Sprintf("a.%x", time.Now().UnixNano())
	namespace := strings.Split(s.events, "/")[4]
	s.send(http.MethodPost, s.events, fmt.Sprintf(`{"metadata":{"name":%q},"type":"Normal","reason":"Synced","count":1,
		"involvedObject":{"kind":"ConfigMap","name":"a","namespace":%q}}`, name, namespace))
	return s.events + "/" + name
}

func (s *standIn) serveMetrics(text func() string) {
	listener := must(net.Listen("tcp", s.metricsAddress))
	go func() {
		_ = http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, text()) })) // It ends with the process.
	}()
}
