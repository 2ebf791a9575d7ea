package tap

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
	"k8s.io/client-go/tools/clientcmd"

	"churn-exporter/internal/model"
	"churn-exporter/internal/source/tap"
	"churn-exporter/test/fixture"
)

// querySink notes queries and refusals. It panics on any write that is stored.
type querySink struct {
	tap.Sink
	lines []string
}

func (s *querySink) Queried(q model.Query) {
	s.lines = append(s.lines, fmt.Sprintf("%s %s/%s selector=%t", q.Verb, q.Resource, q.Subresource, q.Selector != 0))
	if q.IsPartial {
		s.lines = append(s.lines, "which is partial")
	}
	if isTimed := q.By.Waited > 0; isTimed == (q.Verb == "watch") || q.By.Version != "v1.2.3" {
		s.lines = append(s.lines, fmt.Sprintf("by %+v", q.By))
	}
}

func (s *querySink) Refused(r model.Refusal) {
	s.lines = append(s.lines, fmt.Sprintf("%s %s/%s: %s (%s %s)", r.Verb, r.Resource, r.Subresource, r.Status, r.Cause, r.Field))
	if r.By.Waited <= 0 || r.By.Version != "v1.2.3" {
		s.lines = append(s.lines, fmt.Sprintf("by %+v", r.By))
	}
}

func TestQueriesAndRefusalsReachTheSink(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	ns := api.Namespace()
	configMaps := fixture.ConfigMaps(ns)
	api.ConfigMap(ns, "a")
	api.ConfigMap(ns, "b")
	accounts := "/api/v1/namespaces/" + ns + "/serviceaccounts"
	api.Create(accounts, `{"metadata":{"name":"a"}}`)
	pod := runningPod(api, ns, "nowhere")
	api.Create("/apis/policy/v1/namespaces/"+ns+"/poddisruptionbudgets", `{"metadata":{"name":"all"},"spec":{"minAvailable":1,"selector":{}}}`)

	var sink querySink
	proxy, err := tap.New(tap.Options{Address: "127.0.0.1:0", Upstream: cp.Config(), InjectCredentials: true, Sink: &sink, Shed: func(model.ShedReason) {}})
	fixture.Must(t, err)
	fixture.Must(t, proxy.Listen(t.Context()))
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var serving sync.WaitGroup
	serving.Go(func() { _ = proxy.Run(ctx) })
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	fixture.Must(t, proxy.WriteKubeconfig(kubeconfig, "", ns))
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	fixture.Must(t, err)
	config.UserAgent = "client/v1.2.3 (linux/amd64)"
	tapped := fixture.NewAPI(t, config)
	try := func(method, path, contentType, body string) {
		_, _, err := tapped.Try(method, path, contentType, body)
		fixture.Must(t, err)
	}

	tapped.Get("/api/v1")
	tapped.Get(configMaps + "/a")
	try(http.MethodGet, "/apis/coordination.k8s.io/v1/namespaces/"+ns+"/leases/leader", fixture.JSON, "")
	nextPage := gjson.Get(tapped.Get(configMaps+"?limit=1"), "metadata.continue").Str
	tapped.Get(configMaps + "?limit=1&continue=" + url.QueryEscape(nextPage))
	open(ctx, t, config, http.MethodGet, configMaps+"?watch=true&labelSelector=a", "") //nolint:bodyclose // open does
	tapped.Create("/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", `{"spec":{"resourceAttributes":{"verb":"get"}}}`)
	tapped.Create(accounts+"/a/token", `{"spec":{}}`)
	try(http.MethodDelete, configMaps+"/absent", fixture.JSON, "")
	try(http.MethodPatch, configMaps+"/a", fixture.MergePatch, `{"metadata":{"labels":{"a":"not valid"}}}`)
	try(http.MethodPost, pod+"/eviction", fixture.JSON, `{"apiVersion":"policy/v1","kind":"Eviction","metadata":{"name":"a"}}`)
	stop()
	serving.Wait()

	fixture.Equal(t, "queries and refusals", []string{
		"get configmaps/ selector=false",
		"list configmaps/ selector=false",
		"list configmaps/ selector=false",
		"which is partial",
		"watch configmaps/ selector=true",
		"create selfsubjectaccessreviews/ selector=false",
		"create serviceaccounts/token selector=false",
		"delete configmaps/: 404 NotFound ( )",
		"patch configmaps/: 422 Invalid (FieldValueInvalid metadata.labels)",
		"create pods/eviction: 429 TooManyRequests (DisruptionBudget )",
	}, sink.lines)
}
