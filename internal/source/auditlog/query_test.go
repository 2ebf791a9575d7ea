package auditlog_test

import (
	"fmt"
	"path"
	"strings"
	"testing"

	"churn-exporter/internal/model"
	"churn-exporter/internal/source/auditlog"
	"churn-exporter/internal/source/request"
)

// replay returns the queries of a log, and a line for each query and request.
func replay(t *testing.T, text string) ([]model.Query, string) {
	t.Helper()
	log := auditlog.New(auditlog.Filter{Writes: everything, Queries: everything})
	defer log.Close()
	if _, err := log.Read(strings.NewReader(text)); err != nil {
		t.Fatal(err)
	}
	var queries []model.Query
	var lines []string
	err := log.Replay(t.Context(), auditlog.Receiver{
		Request: func(q *request.Request) {
			lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %s %s %s", q.Verb, q.Resource, q.Refusal, q.Cause)))
		},
		Query: func(q model.Query) {
			queries = append(queries, q)
			lines = append(lines, fmt.Sprintf("%s %s at %d for %v", q.Verb, path.Join(q.Resource, q.Name, q.Subresource), q.Time.Second(), q.By.Waited))
			if q.IsPartial {
				lines = append(lines, "partial")
			}
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	return queries, strings.Join(lines, ", ")
}

// logged is an event for a request that was received and logged at two seconds of one minute.
func logged(stage, verb, uri, objectRef string, code, received, loggedAt int) string {
	return fmt.Sprintf(`{"auditID":"%d","stage":%q,"verb":%q,"requestURI":%q,"userAgent":"reader/v1","objectRef":{%s},"responseStatus":{"code":%d},`+
		`"requestReceivedTimestamp":"2026-03-01T10:00:%02[1]dZ","stageTimestamp":"2026-03-01T10:00:%02[7]dZ"}`+"\n",
		received, stage, verb, uri, objectRef, code, loggedAt)
}

const (
	complete = "ResponseComplete"
	pods     = `"resource":"pods"`
)

func TestQueries(t *testing.T) {
	// A health check is no query, and makes the log begin at second 10.
	start := logged(complete, "get", "/readyz", "", 200, 10, 10)
	watchOpened := logged("ResponseStarted", "watch", "/", pods, 200, 11, 11)
	watchEnded := logged(complete, "watch", "/", pods, 200, 11, 40)
	throttled := logged(complete, "create", "/", pods+`,"name":"p","subresource":"eviction"`, 429, 11, 11)
	blocked := strings.Replace(throttled, `"code":429`, `"code":429,"reason":"TooManyRequests","details":{"causes":[{"reason":"DisruptionBudget"}]}`, 1)
	hugeResponse := `"responseObject":{"items":["` + strings.Repeat("x", 17<<20) + `"]},`
	hugeList := strings.Replace(logged(complete, "list", "/", pods, 200, 11, 13), `"requestReceived`, hugeResponse+`"requestReceived`, 1)
	gkeWatch := func(second int, operation string) string {
		return `{"operation":{"` + operation + `":true},` + gke(second, "core.v1.pods.watch", "core/v1/pods", "")[1:]
	}
	for _, c := range []struct{ why, text, want string }{
		{"a LIST", logged(complete, "list", "/", pods, 200, 11, 13), "list pods at 11 for 2s"},
		{"a LIST whose response is too large to index", hugeList, "list pods at 11 for 2s"},
		{"the stage before the answer is no second LIST", logged("RequestReceived", "list", "/", pods, 0, 11, 11), ""},
		{"a later page only takes time", logged(complete, "list", "/?continue=x", pods, 200, 11, 13), "list pods at 11 for 2s, partial"},
		{"and so does a LIST that times out", logged(complete, "list", "/", pods, 504, 11, 41), "list pods at 11 for 30s, partial"},
		{"a GET of what is not there is answered", logged(complete, "get", "/", pods+`,"name":"p"`, 404, 11, 11), "get pods/p at 11 for 0s"},
		{"a deletion of what is not there is refused", logged(complete, "delete", "/", pods+`,"name":"p"`, 404, 11, 11), "delete pods 404 Not Found"},
		{"a forbidden LIST is refused", logged(complete, "list", "/", pods, 403, 11, 11), "list pods 403 Forbidden"},
		{"a throttled LIST is the server's doing", logged(complete, "list", "/", pods, 429, 11, 11), "list pods at 11 for 0s, partial"},
		{"and so is a throttled eviction", throttled, ""},
		{"an eviction that a budget blocks is refused", blocked, "create pods 429 TooManyRequests DisruptionBudget"},
		{"a watch counts once", watchOpened + watchEnded, "watch pods at 11 for 0s"},
		{"a watch that is still open", watchOpened, "watch pods at 11 for 0s"},
		{"a watch of which only the end is logged", watchEnded, "watch pods at 11 for 0s"},
		{"a watch that was opened before the log began", logged(complete, "watch", "/", pods, 200, 1, 40), ""},
		{
			"an access review", logged(complete, "create", "/", `"apiGroup":"authorization.k8s.io","resource":"subjectaccessreviews"`, 201, 11, 11),
			"create subjectaccessreviews at 11 for 0s",
		},
		{
			"a token request", logged(complete, "create", "/", `"resource":"serviceaccounts","name":"s","subresource":"token"`, 201, 11, 11),
			"create serviceaccounts/s/token at 11 for 0s",
		},
		{"a LIST on GKE", gke(11, "core.v1.pods.list", "core/v1/namespaces/shop/pods", ""), "list pods at 11 for 0s"},
		{"a watch on GKE", gkeWatch(11, "first") + gkeWatch(40, "last"), "watch pods at 11 for 0s"},
		{"discovery on GKE", gke(11, "get", "openapi/v3/apis/apps/v1", ""), ""},
	} {
		if _, got := replay(t, start+c.text); got != c.want {
			t.Errorf("%s: got %q, want %q", c.why, got, c.want)
		}
	}
	aksList := strings.Replace(aksTable("2026-01-02 15:04:05"), "patch", "list", 1)
	if _, got := replay(t, aksList); got != "list nodes/a at 5 for 0s" {
		t.Errorf("a LIST on AKS: %q", got)
	}
}

func TestQueriesAreToldApartByTheirSelectors(t *testing.T) {
	var text string
	for i, uri := range []string{"/?limit=5", "/?labelSelector=a", "/?limit=5&labelSelector=a", "/?fieldSelector=a"} {
		text += logged(complete, "list", uri, pods, 200, i, i)
	}
	q, _ := replay(t, text)
	if q[0].Selector != 0 || q[1].Selector == 0 || q[1].Selector != q[2].Selector || q[2].Selector == q[3].Selector {
		t.Errorf("%+v", q)
	}
}
