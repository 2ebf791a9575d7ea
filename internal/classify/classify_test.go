package classify_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"churn-exporter/internal/classify"
	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
)

// now is the time of each write, and near both t1 and t2.
var now = time.Date(2026, 3, 1, 10, 0, 30, 0, time.UTC)

func compare(tb testing.TB, object model.Object, before, after string) classify.Result {
	tb.Helper()
	a, errA := rawjson.Parse(before)
	b, errB := rawjson.Parse(after)
	if errA != nil || errB != nil {
		tb.Fatalf("bad test JSON: %v, %v\n%s\n%s", errA, errB, before, after)
	}
	later := fieldpath.NewVersion(b)
	later.Time = now
	return classify.Compare(object, fieldpath.NewVersion(a), later)
}

func classification(r classify.Result) string { return string(r.Class) + "/" + string(r.Cause) }

// at builds an object with value at a slash-separated path, or without it if value is empty.
func at(path, value string) string {
	keys := strings.Split(path, "/")
	for _, key := range slices.Backward(keys) {
		if value == "" {
			value = "{}"
		} else {
			value = `{"` + strings.ReplaceAll(key, "~", "/") + `":` + value + `}`
		}
	}
	return value
}

const (
	t1, t2 = "2026-03-01T10:00:00Z", "2026-03-01T10:00:30Z"

	bookkeeping = "no-op/bookkeeping"
	equivalent  = "no-op/equivalent"
	noOpReorder = "no-op/reorder"
	heartbeat   = "timestamp-only/heartbeat"
	timestamp   = "timestamp-only/timestamp"
	metadata    = "metadata-only/change"
	realReorder = "real/reorder"
	volatile    = "real/volatile"
	change      = "real/change"

	custom = "mesh.example.com/Rule"
)

func TestRules(t *testing.T) {
	q := strconv.Quote
	for _, c := range []struct{ why, kind, path, before, after, want string }{
		{"generation is bookkeeping", "", "metadata/generation", `1`, `2`, bookkeeping},
		{"a generation elsewhere is not", "", "spec/generation", `1`, `2`, change},
		{"a LIST item lacks its kind", "", "kind", ``, `"Pod"`, bookkeeping},
		{"two escapes of one string", "", "spec/a", `"<"`, `"\u003c"`, bookkeeping},

		{"null is an empty list", "", "spec/a", `null`, `[]`, equivalent},
		{"an operator may tell them apart", custom, "spec/from", ``, `[]`, "real/equivalent"},
		{"also outside spec", custom, "rules", `null`, `[]`, "real/equivalent"},
		{"also in a group under k8s.io", "gateway.networking.k8s.io/Gateway", "spec/a", ``, `null`, "real/equivalent"},
		{"Kubernetes does not", "networking.k8s.io/NetworkPolicy", "spec/a", ``, `[]`, equivalent},
		{"nor does a status", custom, "status/a", ``, `[]`, equivalent},
		{"nor metadata", custom, "metadata/finalizers", ``, `[]`, equivalent},
		{"a custom resource's duration is still one", custom, "spec/a", `"1h"`, `"60m"`, equivalent},
		{"and so is its timestamp", custom, "spec/a", q(t1), `"2026-03-01T12:00:00+02:00"`, equivalent},
		{"an empty selector selects all", "", "spec/selector", ``, `{}`, change},
		{"so does one with only nulls", "", "spec/selector", ``, `{"matchLabels":null}`, change},
		{"an empty rule allows all", "", "spec/ingress", `[]`, `[{}]`, change},
		{"status has no selectors", "", "status/a", ``, `{"b":{},"c":""}`, equivalent},
		{"an empty label can be selected on", "", "metadata/labels/a", ``, `""`, metadata},
		{"false may not be the default", "", "status/a", `false`, ``, change},
		{"a null item is an item", "", "spec/a", `[]`, `[null]`, change},

		{"one duration", "", "spec/a", `"720h"`, `"720h0m0s"`, equivalent},
		{"a label is matched as text", "", "metadata/labels/a", `"1m"`, `"60s"`, metadata},
		{"zero has no unit", "", "spec/a", `"0"`, `"0s"`, change},
		{"one quantity", "", "spec/limits/cpu", `1`, `"1000m"`, equivalent},
		{"a binary suffix is a quantity anywhere", "", "spec/size", `"2048Mi"`, `"2Gi"`, equivalent},
		{"m may not be milli", "", "spec/lane", `"1"`, `"1000m"`, change},
		{"the parser would clamp both", "", "spec/limits/memory", `"900000000Ti"`, `"900000001Ti"`, change},
		{"a number is not its string", "", "spec/port", `80`, `"80"`, change},
		{"big integers keep every digit", "", "spec/a", `9007199254740992`, `9007199254740993`, change},
		{"one timestamp in two zones", "", "spec/a", q(t1), `"2026-03-01T12:00:00+02:00"`, equivalent},
		{"a zoneless time may be another timestamp", "", "status/a", q(t1), `"2026-03-01T10:00:00"`, timestamp},

		{"JSON re-encoded", "", "spec/a", q(`{"a":1,"b":[2]}`), q(`{ "b": [2], "a": 1 }`), equivalent},
		{"YAML re-encoded", "", "data/a", q("a: 1\nb: [x]\n"), q("b:\n- 'x'\na: 1"), equivalent},
		{"an alias written out", "", "data/a", q("a: &v [1]\nb: *v\n"), q("a: [1]\nb: [1]\n"), equivalent},
		{"the reader may know one format", "", "data/a", q(`{"a":1}`), q("a: 1"), change},
		{"a version loses a zero", "", "data/a", q("v: 1.10"), q("v: 1.1"), change},
		{"quoting a number", "", "data/a", q("v: 1"), q("v: '1'"), change},
		{"quoting a YAML 1.1 boolean", "", "data/a", q("v: no"), q("v: 'no'"), change},
		{"a comment may be read", "", "data/a", q("#cloud-config\na: 1"), q("a: 1"), change},
		{"null deletes a Helm default", "", "data/a", q("a: 1\nb: null"), q("a: 1"), change},
		{"a tag means something", "", "data/a", q("a: !Ref x"), q("a: x"), change},
		{"the last repeated key wins", "", "data/a", q(`{"a":1,"a":2}`), q(`{"a":2,"a":1}`), change},
		{"a script is not YAML", "", "data/run.sh", q("a: 1\nb: 2"), q("b: 2\na: 1"), realReorder},
		{"a line moves to another parent", "", "status/a", q("a:\n  x: 1\nb:\n  x: 2"), q("a:\n  x: 2\nb:\n  x: 1"), change},

		{"status has no order", "", "status/a", `["a","b","b"]`, `["b","a","b"]`, noOpReorder},
		{"but a number may be known by its position", "", "status/a", `[1,2,2]`, `[2,1,2]`, realReorder},
		{"so may a boolean", "", "status/a", `[true,false]`, `[false,true]`, realReorder},
		{"or a row of numbers", "", "status/a", `[[1],[2]]`, `[[2],[1]]`, realReorder},
		{"also in text", "", "status/a", `"1, 2.5"`, `"2.5, 1"`, realReorder},
		{"and in a document", "", "status/a", q(`{"a":[1,2]}`), q(`{"a":[2,1]}`), realReorder},
		{"an address is no number", "", "status/a", `"10.0.0.1,10.0.0.2"`, `"10.0.0.2,10.0.0.1"`, noOpReorder},
		{"a Node's first address is primary", "/Node", "status/addresses", `[{"address":"a"},{"address":"b"}]`, `[{"address":"b"},{"address":"a"}]`, realReorder},
		{"its images have no order", "/Node", "status/images", `[{"names":["a"]},{"names":["b"]}]`, `[{"names":["b"]},{"names":["a"]}]`, noOpReorder},
		{"a Pod's first IP is primary", "/Pod", "status/podIPs", `[{"ip":"a"},{"ip":"b"}]`, `[{"ip":"b"},{"ip":"a"}]`, realReorder},
		{"so is its host's", "/Pod", "status/hostIPs", `[{"ip":"a"},{"ip":"b"}]`, `[{"ip":"b"},{"ip":"a"}]`, realReorder},
		{"finalizers have no order", "", "metadata/finalizers", `["a","b"]`, `["b","a"]`, noOpReorder},
		{"counts matter", "", "status/a", `[1,1,2]`, `[1,2,2]`, change},
		{"an unknown list may have", "", "spec/routes", `[{"p":"/a"},{"p":"/"}]`, `[{"p":"/"},{"p":"/a"}]`, realReorder},
		{"env has none", "", "spec/env", `[{"name":"A"},{"name":"B"}]`, `[{"name":"B"},{"name":"A"}]`, noOpReorder},
		{"unless it has a reference", "", "spec/env", `[{"name":"A"},{"name":"B","value":"$(A)"}]`, `[{"name":"B","value":"$(A)"},{"name":"A"}]`, realReorder},
		{"or a name twice", "", "spec/env", `[{"name":"A","value":"1"},{"name":"A"}]`, `[{"name":"A"},{"name":"A","value":"1"}]`, realReorder},
		{"a list that only shares the name", "", "spec/volumes", `["a","b"]`, `["b","a"]`, realReorder},
		{"args have an order even in status", "", "status/args", `["a","b"]`, `["b","a"]`, realReorder},
		{"RBAC rules add up", "rbac.authorization.k8s.io/Role", "rules", `[{"verbs":["a","b"]},{"verbs":["c"]}]`, `[{"verbs":["c"]},{"verbs":["b","a"]}]`, noOpReorder},
		{"verbs swap between rules", "rbac.authorization.k8s.io/Role", "rules", `[{"r":1,"verbs":["a"]},{"r":2,"verbs":["b"]}]`, `[{"r":1,"verbs":["b"]},{"r":2,"verbs":["a"]}]`, change},
		{"other rules may be tried in order", "", "spec/rules", `[{"a":1},{"a":2}]`, `[{"a":2},{"a":1}]`, realReorder},
		{"selector values are a set", "", "spec/matchExpressions", `[{"operator":"In","values":["a","b"]}]`, `[{"operator":"In","values":["b","a"]}]`, noOpReorder},
		{"an annotation's first item may be the default", "", "metadata/annotations/a", `"x,y,z"`, `"z,x,y"`, "metadata-only/reorder"},
		{"also in a document", "", "metadata/annotations/a", q(`[{"name":"a"},{"name":"b"}]`), q(`[{"name":"b"},{"name":"a"}]`), "metadata-only/reorder"},
		{"whose keys still have no order", "", "metadata/annotations/a", q(`{"a":1,"b":2}`), q(`{"b":2,"a":1}`), equivalent},
		{"commas after a lead-in", "", "status/message", `"waiting for: a, b, c."`, `"waiting for: c, a, b."`, noOpReorder},
		{"commas in brackets", "", "status/message", `"pods [a, b] are down"`, `"pods [b, a] are down"`, noOpReorder},
		{"items that begin alike", "", "status/message", `"waiting for pod a, pod b"`, `"waiting for pod b, pod a"`, noOpReorder},
		{"counts swap", "", "status/message", `"not ready: 1, ready: 2"`, `"not ready: 2, ready: 1"`, change},
		{"two lists", "", "status/message", `"up: [a, b], down: [c, d]"`, `"up: [b, a], down: [d, c]"`, noOpReorder},
		{"items swap between two lists", "", "status/message", `"up: [a, b], down: [c, d]"`, `"up: [c, b], down: [a, d]"`, change},
		{"joined errors after a lead-in", "", "status/message", q("sync: a: down\nb: gone"), q("sync: b: gone\na: down"), noOpReorder},
		{"errors swap between lines", "", "status/message", q("sync: a: down\nb: gone"), q("sync: a: gone\nb: down"), change},
		{"words swap around a comma", "", "status/message", `"from a, to b"`, `"from b, to a"`, change},
		{"values swap between brackets", "", "status/message", `"(a,1),(b,2)"`, `"(a,2),(b,1)"`, change},
		{"lines of a message", "", "status/message", q("a: down\nb: down"), q("b: down\na: down"), noOpReorder},
		{"env in a ConfigMap is data", "", "data/a", q("env: [{name: A}, {name: B}]"), q("env: [{name: B}, {name: A}]"), realReorder},

		{"a timestamp moves", "", "status/a", q(t1), q(t2), timestamp},
		{"a recovery point is an instruction", custom, "spec/targetTime", q(t1), q(t2), "real/timestamp"},
		{"also as an epoch", custom, "spec/expiresAt", `1772359200`, `1772359260`, "real/timestamp"},
		{"also in a document", custom, "spec/values", q("until: " + t1), q("until: " + t2), "real/timestamp"},
		{"an operator's status only reports", custom, "status/at", q(t1), q(t2), timestamp},
		{"so does a plain annotation", custom, "metadata/annotations/a.io~synced", q(t1), q(t2), timestamp},
		{"also in a pod template", "apps/Deployment", "spec/template/metadata/annotations/a.io~synced", q(t1), q(t2), timestamp},
		{"a restart is asked for", "apps/Deployment", "spec/template/metadata/annotations/kubectl.kubernetes.io~restartedAt", q(t1), q(t2), "real/timestamp"},
		{"a sync is requested", custom, "metadata/annotations/a.io~requestedAt", q(t1), q(t2), "metadata-only/timestamp"},
		{"or forced", "", "metadata/annotations/force-sync", q("at " + t1), q("at " + t2), "metadata-only/timestamp"},
		{"or triggered", "", "metadata/annotations/lastTrigger", q(`{"t": "` + t1 + `"}`), q(`{"t":"` + t2 + `"}`), "metadata-only/timestamp"},
		{"enforcing is not forcing", "", "metadata/annotations/enforced-at", q(t1), q(t2), timestamp},
		{"a status asks for nothing", "", "status/lastRestart", q(t1), q(t2), timestamp},
		{"inside text", "", "status/a", q("ok at " + t1), q("ok at " + t2), timestamp},
		{"inside re-encoded JSON", "", "data/a", q(`{"a":1,"t":"` + t1 + `"}`), q(`{"t":"` + t2 + `","a":1}`), timestamp},
		{"in shuffled items without keys", "", "status/a", `[{"i":1,"t":"` + t1 + `"},{"i":2,"t":"` + t1 + `"}]`, `[{"i":2,"t":"` + t2 + `"},{"i":1,"t":"` + t2 + `"}]`, timestamp},
		{"a timestamp appears", "", "status/a", `null`, q(t1), change},
		{"the zero time means never", "", "status/a", `"0001-01-01T00:00:00Z"`, q(t1), change},
		{"an image picks what runs", "", "spec/image", q("a:" + t1), q("a:" + t2), change},
		{"a name picks a thing", "", "spec/backupName", q("daily-" + t1), q("daily-" + t2), change},
		{"so does a URL", "", "spec/from", q("s3://b/" + t1 + ".db"), q("s3://b/" + t2 + ".db"), change},
		{"a whole timestamp names nothing", "", "status/lastBackup", q(t1), q(t2), timestamp},
		{"a history slides", "", "status/a", `[{"t":"` + t1 + `","ok":0},{"ok":1}]`, `[{"ok":1},{"t":"` + t2 + `","ok":0}]`, change},
		{"an item that moves to the end, reordered inside", "", "status/a", `[{"l":["a","b"]},{"ok":1}]`, `[{"ok":1},{"l":["b","a"]}]`, noOpReorder},
		{"the key's unit fits the size", "", "status/syncedAtMs", `1772359200000`, `1772359260000`, timestamp},
		{"or it is a length of time", "", "status/runTimeNanos", `1772359200`, `1772359260`, change},
		{"key and size say time", "", "status/syncedAt", `1772359200000`, `1772359260000`, timestamp},
		{"also in text", "", "status/a", `"ok ts=1772359200 n=1"`, `"ok ts=1772359260 n=1"`, timestamp},
		{"but not beside a change", "", "status/a", `"ok ts=1772359200 n=1"`, `"ok ts=1772359260 n=2"`, change},
		{"only the size does", "", "status/usedBytes", `1772359200`, `1772359260`, change},
		{"only the key does", "", "status/startTime", `30`, `60`, change},
		{"an amount of time", "", "status/cpuTime", `1772359200`, `1872359200`, change},
		{"a Lease renews", "coordination.k8s.io/Lease", "spec/renewTime", q(t1), q(t2), heartbeat},
		{"a Node reports", "/Node", "status/conditions", `[{"type":"Ready","t":"` + t1 + `"}]`, `[{"type":"Ready","t":"` + t2 + `"}]`, heartbeat},
		{"a Node's annotation is no heartbeat", "/Node", "metadata/annotations/a", q(t1), q(t2), timestamp},

		{"lengths of time with an epoch's digits", "", "spec/keepTime", `1209600000`, `2592000000`, change},
		{"a ConfigMap's key has no type", "", "data/memory", `"1000m"`, `"1"`, change},
		{"a version under a quantity's key", "", "spec/storage", `"1.10"`, `"1.1"`, change},
		{"the key is the state", "", "status/state", `{"running":{}}`, `{"waiting":{}}`, change},
		{"a proxy runs its snippet in order", "", "metadata/annotations/a.io~server-snippet", q("allow a;\ndeny all;"), q("deny all;\nallow a;"), "metadata-only/reorder"},

		{"an acknowledgement", "", "status/observedGeneration", ``, `2`, "real/generation-ack"},
		{"a request id", "", "status/a", q("denied at " + t1 + ", RequestID: 7be04c"), q("denied at " + t2 + ", RequestID: c41f7a"), volatile},
		{"an attempt", "", "status/a", `"failed after 9 attempts"`, `"failed after 10 attempts"`, volatile},
		{"a code beside an id", "", "status/a", `"403, request id: 7be04c"`, `"503, request id: c41f7a"`, change},
		{"an id without a label", "", "status/a", `"tenant 7be04c failed"`, `"tenant c41f7a failed"`, change},
		{"volatile metadata", "", "metadata/annotations/a", `"attempt 1"`, `"attempt 2"`, "metadata-only/volatile"},
		{"a pod template's metadata is spec", "", "spec/template/metadata/labels/a", `"x"`, `"y"`, change},
	} {
		t.Run(c.why, func(t *testing.T) {
			group, kind, _ := strings.Cut(c.kind, "/")
			object := model.Object{Group: group, Kind: kind}
			before := at(c.path, c.before)
			after := at(c.path, c.after)
			if got := classification(compare(t, object, before, after)); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
			if got := classification(compare(t, object, after, before)); got != c.want {
				t.Errorf("backwards: got %s, want %s", got, c.want)
			}
		})
	}
}

func TestPathsAndTheGravestClassification(t *testing.T) {
	const owned = `"managedFields":[{"fieldsV1":{"f:spec":{"f:ports":{"k:{\"port\":80,\"protocol\":\"TCP\"}":{}}}}}]`
	got := compare(t, model.Object{},
		`{"metadata":{`+owned+`},"spec":{"ports":[{"name":"a","port":80,"protocol":"TCP"}]},"status":{"conditions":[{"type":"Ready","at":"`+t1+`"}]}}`,
		`{"metadata":{`+owned+`,"annotations":{"a.io/b":"1"}},"spec":{"ports":[{"name":"b","port":80,"protocol":"TCP"}]},"status":{"conditions":[{"type":"Ready","at":"`+t2+`"}]}}`)
	var rows []string
	for _, c := range got.Changes {
		rows = append(rows, fmt.Sprint(c.Path, " ", c.Class))
	}
	want := []string{`metadata.annotations["a.io/b"] metadata-only`, "spec.ports[port=80,protocol=TCP].name real", "status.conditions[type=Ready].at timestamp-only"}
	if !slices.Equal(rows, want) || classification(got) != change {
		t.Errorf("got %s with %q, want %q", classification(got), rows, want)
	}
}

func TestRollout(t *testing.T) {
	workload := func(spec, stamp string) string {
		return fmt.Sprintf(`{"spec":{%s,"template":{"metadata":{"annotations":{"at":%q}},"spec":{"containers":[]}}}}`, spec, stamp)
	}
	const (
		two, none = `"replicas":2`, `"replicas":0`
		paused    = two + `,"paused":true`
		onDelete  = `"updateStrategy":{"type":"OnDelete"}`
		rolling   = `"updateStrategy":{"type":"RollingUpdate"}`
		keepOne   = two + `,"updateStrategy":{"rollingUpdate":{"partition":1}}`
		keepBoth  = two + `,"updateStrategy":{"rollingUpdate":{"partition":2}}`
	)
	for _, c := range []struct {
		why, kind, before, after, stamp string
		want                            bool
	}{
		{"a new template", "Deployment", two, two, t2, true},
		{"scaling keeps the template", "Deployment", two, `"replicas":3`, t1, false},
		{"a ReplicaSet keeps its pods", "ReplicaSet", two, two, t2, false},
		{"paused", "Deployment", paused, paused, t2, false},
		{"resumed in the same write", "Deployment", paused, two, t2, true},
		{"no pods", "Deployment", none, none, t2, false},
		{"the first pods start", "Deployment", none, two, t2, false},
		{"the last pods stop", "Deployment", two, none, t2, false},
		{"pods wait to be deleted", "DaemonSet", onDelete, onDelete, t2, false},
		{"a DaemonSet has no replicas", "DaemonSet", rolling, rolling, t2, true},
		{"a partition below the replicas", "StatefulSet", keepOne, keepOne, t2, true},
		{"a partition that holds every pod", "StatefulSet", keepBoth, keepBoth, t2, false},
	} {
		if got := compare(t, model.Object{Kind: c.kind}, workload(c.before, t1), workload(c.after, c.stamp)).Rollout; got != c.want {
			t.Errorf("%s: rollout is %t", c.why, got)
		}
	}
}

func TestARealChangeIsListedBehindManyWastedOnes(t *testing.T) {
	object := func(stamp, last string) string {
		return at("status/a", "["+strings.Repeat(`{"t":"`+stamp+`"},`, 200)+last+"]")
	}
	got := compare(t, model.Object{}, object(t1, "1"), object(t2, "2"))
	if last := got.Changes[len(got.Changes)-1]; classification(got) != change || last.Class != model.Real || len(got.Changes)+got.Omitted != 201 {
		t.Errorf("got %s, %d listed, %d omitted, the last %+v", classification(got), len(got.Changes), got.Omitted, last.Classification)
	}
}

// Each pair would be equivalent as documents.
func TestPastTheCapsAStringIsText(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 8))
	}
	for name, text := range map[string]string{
		"size":    `{"a":"` + strings.Repeat("x", 300<<10) + `"}`,
		"depth":   strings.Repeat("[", 100) + strings.Repeat("]", 100),
		"aliases": bomb,
		"cycle":   "a: &a [*a]\n",
	} {
		if got := classification(compare(t, model.Object{}, at("data/a", strconv.Quote(text)), at("data/a", strconv.Quote(text+"\n")))); got != change {
			t.Errorf("%s: got %s", name, got)
		}
	}
}
