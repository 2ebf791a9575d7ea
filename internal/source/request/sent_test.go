package request

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"churn-exporter/internal/classify/redact"
)

// test/tap has the common cases, in every encoding, against a real API server.
func TestSentObject(t *testing.T) {
	const (
		object    = "application/json"
		merge     = "application/merge-patch+json"
		strategic = "application/strategic-merge-patch+json"
		jsonPatch = "application/json-patch+json"

		ports   = `{"spec":{"ports":[{"port":1,"p":"TCP"},{"port":2,"p":"TCP"}]}}`
		running = `{"spec":{"a":1},"status":{"ready":3}}`
		unknown = "null"
	)
	var items []string
	for port := range 100 {
		items = append(items, fmt.Sprintf(`{"port":%d,"p":"TCP"}`, port))
	}
	manyPorts := `{"spec":{"ports":[` + strings.Join(items, ",") + `]}}`
	var pairs []string
	for i := range 40 * 50 {
		pairs = append(pairs, fmt.Sprintf(`{"host":"h%d","port":%d,"p":"TCP"}`, i/50, i%50))
	}
	grid := `{"spec":{"ports":[` + strings.Join(pairs, ",") + `]}}`
	for _, test := range []struct{ name, subresource, contentType, body, stored, want string }{
		{"a PUT need not send the status", "", object, `{"spec":{}}`, running, `{"spec":{},"status":{"ready":3}}`},
		{"nor does a struct's zero status count", "", object, `{"spec":{"a":1},"status":{"ready":0,"more":{"b":""}}}`, running, running},
		{"but one with values does", "", object, `{"spec":{"a":1},"status":{"ready":4}}`, running, `{"spec":{"a":1},"status":{"ready":4}}`},
		{"a PUT to /status need not send the spec", "status", object, `{"status":{}}`, running, `{"spec":{"a":1},"status":{}}`},
		{"no PUT need send the server's metadata", "", object, `{"metadata":{"creationTimestamp":null}}`, `{"metadata":{"uid":"1","labels":{"a":"b"}}}`, `{"metadata":{"uid":"1"}}`},
		{"a merge patch replaces a list", "", merge, `{"spec":{"ports":[{"port":2}]}}`, ports, `{"spec":{"ports":[{"port":2}]}}`},
		{"a strategic one finds its item anywhere", "", strategic, `{"spec":{"ports":[{"port":2,"p":null}]}}`, ports, `{"spec":{"ports":[{"port":1,"p":"TCP"},{"port":2}]}}`},
		{"also in a long list, whose items all share a member", "", strategic, `{"spec":{"ports":[{"p":"TCP","port":70}]}}`, manyPorts, manyPorts},
		{"or where only two members together tell them apart", "", strategic, `{"spec":{"ports":[{"host":"h5","port":7}]}}`, grid, grid},
		{"and its directives are no fields", "", strategic, `{"spec":{"$retainKeys":["ports"],"ports":[{"$patch":"delete","port":9}]}}`, ports, ports},
		{"a finalizer that is there", "", strategic, `{"metadata":{"finalizers":["b"]}}`, `{"metadata":{"finalizers":["a","b"]}}`, `{"metadata":{"finalizers":["a","b"]}}`},
		{"a JSON patch that does not apply", "", jsonPatch, `[{"op":"remove","path":"/absent"}]`, running, unknown},
		{"one that copies", "", jsonPatch, `[{"op":"copy","from":"/spec","path":"/spec/b"}]`, running, unknown},
		{"a body that cannot be read", "", object, `{"spec":`, running, unknown},
	} {
		q := Request{Subresource: test.subresource, Body: Body{ContentType: test.contentType, Data: test.body}}
		q.JSON = test.stored
		sentJSON := unknown
		if sent := q.sentObject(); sent != nil {
			sentJSON = sent.JSON
		}
		if diff := cmp.Diff(decoded(t, test.want), decoded(t, sentJSON)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", test.name, diff)
		}
	}
}

func decoded(t *testing.T, text string) (object map[string]any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &object); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return object
}

// An audit log's requests are sorted on disk.
func TestASecretsValuesAreNotHeld(t *testing.T) {
	const stored = `{"metadata":{"name":"a","resourceVersion":"1","annotations":{"copy":"sesame"}},"data":{"key":"c2VzYW1l"}}`
	for _, body := range []Body{
		{"application/json", `{"metadata":{"annotations":{"copy":"sesame"},"misplaced":"sesame"},"stringData":{"key":"sesame"},"misspelled":"sesame"}`},
		{LoggedPatch, `[{"op":"replace","path":"/data/key","value":"c2VzYW1l"}]`},
		{LoggedPatch, `[{"op":"test","path":"/absent","value":"sesame"}]`},
		{LoggedPatch, `{"metadata":"sesame"}`},
		{"application/json", `sesame`},
	} {
		q := write("patch", stored)
		q.Group = ""
		q.Resource = "secrets"
		q.SetBody(body, redact.NewHasher())
		held := q.JSON + q.Body.Data
		if strings.Contains(held, "sesame") || strings.Contains(held, "c2VzYW1l") {
			t.Errorf("after %s, this is held: %s", body.Data, held)
		}
	}
}
