package request

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
)

var start = time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)

// deployment returns the response to a write, with more members of metadata if there are any.
func deployment(version int, metadata ...string) string {
	members := append([]string{`"name":"a"`, `"uid":"1"`, fmt.Sprintf(`"resourceVersion":"%d"`, version)}, metadata...)
	return `{"kind":"Deployment","apiVersion":"apps/v1","metadata":{` + strings.Join(members, ",") + `},"spec":{"replicas":1}}`
}

func scale(version, replicas int) string {
	return fmt.Sprintf(`{"kind":"Scale","metadata":{"name":"a","uid":"1","resourceVersion":"%d"},"spec":{"replicas":%d}}`, version, replicas)
}

func managedBy(manager string) string {
	return `"managedFields":[{"manager":"` + manager + `","operation":"Update","time":"2026-03-01T10:00:00Z","fieldsV1":{"f:spec":{}}}]`
}

// write returns a request by "operator". call is a verb, with an optional "/subresource" and "@version that was sent".
func write(call, response string) *Request {
	q := &Request{}
	q.Time = start
	q.Object = model.Object{Group: "apps", Resource: "deployments", Name: "a"}
	q.By = &model.Requester{Controller: "operator"}
	call, q.BasedOn, _ = strings.Cut(call, "@")
	q.Verb, q.Subresource, _ = strings.Cut(call, "/")
	q.Created = call == "create"
	object, _ := rawjson.Parse(response)
	q.ReadResponse(object)
	return q
}

func TestJudge(t *testing.T) {
	const (
		generation1 = `"generation":1`
		deleting    = `"deletionTimestamp":"2026-03-01T10:00:00Z"`
		finalizer   = `"finalizers":["x"]`
	)
	refused := write("delete", "")
	refused.SetStatus(Status{Code: 404, Reason: "NotFound"})
	for _, test := range []struct {
		name string
		// requests follow the creation of version 1. The last is judged.
		requests []*Request
		want     Outcome
	}{
		{"a PUT on the latest version", []*Request{write("update@1", deployment(2))}, Updated},
		{"a PUT that gets its version back", []*Request{write("update@7", deployment(7))}, Dropped},
		{"a PUT on a version that was not seen", []*Request{write("update@7", deployment(8))}, Unclassified},
		{"a patch that gets the latest version back", []*Request{write("patch", deployment(1))}, Dropped},
		{"a patch with its own entry in managedFields", []*Request{write("patch", deployment(2, managedBy("operator")))}, Updated},
		{"a patch that shows another manager's write", []*Request{write("patch", deployment(2, managedBy("other")))}, Unclassified},
		{"a patch that raises the generation by one", []*Request{write("patch", deployment(2, `"generation":2`))}, Updated},
		{"a patch that raises it by two", []*Request{write("patch", deployment(2, `"generation":3`))}, Unclassified},
		{"a status patch that raises it", []*Request{write("patch/status", deployment(2, `"generation":2`))}, Unclassified},
		{"a patch after a write without a response", []*Request{write("patch", ""), write("patch", deployment(3))}, Unclassified},
		{"a patch in another API version", []*Request{write("patch", strings.Replace(deployment(2), "apps/v1", "apps/v2", 1))}, Unclassified},
		{"a patch of another object with the name", []*Request{write("patch", strings.Replace(deployment(2), `"uid":"1"`, `"uid":"2"`, 1))}, Unclassified},
		{"a new scale", []*Request{write("patch/scale", scale(2, 5))}, Updated},
		{"the same scale", []*Request{write("patch/scale", scale(1, 1))}, Dropped},
		{"an eviction", []*Request{write("create/eviction", "")}, Accepted},
		{"a deletion", []*Request{write("delete", "")}, Deleted},
		{"a deletion of what is not there", []*Request{refused}, Refused},
		{"a deletion that a finalizer holds up", []*Request{write("delete", deployment(2, deleting, finalizer))}, Updated},
		{"that deletion again", []*Request{write("delete", deployment(2, deleting, finalizer)), write("delete", deployment(2, deleting, finalizer))}, Accepted},
		{"the removal of the last finalizer", []*Request{write("patch", deployment(1, deleting))}, Deleted},
	} {
		versions := NewVersions(1 << 20)
		got := versions.Judge(write("create", deployment(1, generation1)))
		for _, q := range test.requests {
			got = versions.Judge(q)
		}
		if got.Outcome != test.want {
			t.Errorf("%s: got outcome %d, want %d", test.name, got.Outcome, test.want)
		}
	}
}

func TestAScaleIsAppliedToItsObject(t *testing.T) {
	versions := NewVersions(1 << 20)
	versions.Judge(write("create", deployment(1, `"generation":9`)))
	got := versions.Judge(write("patch/scale", scale(2, 25)))
	want := strings.Replace(deployment(1, `"generation":10`), `"replicas":1`, `"replicas":25`, 1)
	if got.JSON != want {
		t.Errorf("got %s, want %s", got.JSON, want)
	}
}

func TestFieldManager(t *testing.T) {
	for _, test := range []struct{ parameter, userAgent, want string }{
		{"helm", "kubectl/1.34", "helm"},
		{"", "kubectl/1.34 (linux)", "kubectl"},
		{"", "a\x00b/1", "ab"},
		{"", strings.Repeat("é", 100), strings.Repeat("é", 64)},
		{"", "", "unknown"},
	} {
		got := FieldManager(test.parameter, test.userAgent)
		if got != test.want {
			t.Errorf("%q, %q: got %q, want %q", test.parameter, test.userAgent, got, test.want)
		}
	}
}

// recorder is a Sink that notes the updates, as "OUTCOME CONTROLLER VERSION".
type recorder struct{ lines []string }

func (r *recorder) note(outcome string, e model.Event) {
	r.lines = append(r.lines, outcome+" "+e.By.Controller+" "+e.ResourceVersion)
}

func (r *recorder) Updated(u model.Update)     { r.note("updated", u.Event) }
func (r *recorder) Dropped(e model.Event)      { r.note("dropped", e) }
func (r *recorder) Unclassified(e model.Event) { r.note("unclassified", e) }
func (r *recorder) Created(model.Event)        {}
func (r *recorder) Deleted(model.Event)        {}
func (r *recorder) Refused(model.Refusal)      {}

var limits = Limits{Hold: time.Minute, HeldRequests: 100, HeldBytes: 4 << 10, StoreBytes: 1 << 20}

func TestSequencer(t *testing.T) {
	by := func(controller string, q *Request) *Request {
		q.By.Controller = controller
		return q
	}
	for _, test := range []struct {
		name     string
		requests []*Request
		want     []string
	}{
		{
			"a response that was logged after that of a later write",
			[]*Request{write("update@2", deployment(3)), write("update@1", deployment(2))},
			[]string{"updated operator 2", "updated operator 3"},
		},
		{
			"of two patches that return one version, managedFields show which stored it",
			[]*Request{write("patch", deployment(2, managedBy("other"))), by("other", write("patch", deployment(2, managedBy("other"))))},
			[]string{"updated other 2", "dropped operator 2"},
		},
		{
			"a PUT that moved the version on stored it",
			[]*Request{write("patch", deployment(2)), by("other", write("update@1", deployment(2)))},
			[]string{"updated other 2", "dropped operator 2"},
		},
	} {
		var sink recorder
		sequencer := NewSequencer(&sink, limits)
		sequencer.Add(write("create", deployment(1)))
		for i, q := range test.requests {
			q.Time = start.Add(time.Duration(i+1) * time.Millisecond)
			sequencer.Add(q)
		}
		sequencer.Flush()
		if !slices.Equal(sink.lines, test.want) {
			t.Errorf("%s: got %q, want %q", test.name, sink.lines, test.want)
		}
	}
}

// Judging a write to /scale replaces its JSON with that of the object, or with nothing. That must not use up HeldBytes.
func TestScaleRequestsDoNotShrinkTheBuffer(t *testing.T) {
	var sink recorder
	sequencer := NewSequencer(&sink, limits)
	for range 1000 {
		unknown := write("patch/scale", scale(1, 1))
		unknown.Name = "never-seen"
		sequencer.Add(unknown)
	}
	sequencer.Flush()

	sink.lines = nil
	sequencer.Add(write("create", deployment(1)))
	sequencer.Add(write("update@2", deployment(3)))
	sequencer.Add(write("update@1", deployment(2)))
	sequencer.Flush()
	want := []string{"updated operator 2", "updated operator 3"}
	if !slices.Equal(sink.lines, want) {
		t.Errorf("got %q, want %q", sink.lines, want)
	}
}
