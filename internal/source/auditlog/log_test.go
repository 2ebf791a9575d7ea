package auditlog_test

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"churn-exporter/internal/model"
	"churn-exporter/internal/source/auditlog"
	"churn-exporter/internal/source/request"
)

func everything(model.Object) bool { return true }

func read(t *testing.T, text string) ([]*request.Request, auditlog.Summary, error) {
	t.Helper()
	log := auditlog.New(auditlog.Filter{Writes: everything, Queries: everything})
	defer log.Close()
	tally, err := log.Read(strings.NewReader(text))
	var requests []*request.Request
	if err == nil {
		err = log.Replay(t.Context(), auditlog.Receiver{
			Request: func(q *request.Request) { requests = append(requests, q) },
			Query:   func(model.Query) {},
		})
	}
	return requests, tally, err
}

func names(requests []*request.Request) (all string) {
	for _, q := range requests {
		all += q.Name
	}
	return all
}

// event's name is one letter, which also gives its time.
func event(verb, name, data string) string {
	return fmt.Sprintf(`{"auditID":%q,"stage":"ResponseComplete","verb":%q,"objectRef":{"resource":"configmaps","name":%[1]q},"responseStatus":{"code":200},`+
		`"responseObject":{"metadata":{"name":%[1]q,"resourceVersion":"1"},"data":%[3]s},"stageTimestamp":"2026-03-01T10:00:00.%03dZ"}`, name, verb, data, name[0])
}

func write(name string) string { return event("patch", name, "{}") }

// inMessages wraps events as CloudWatch Logs prints them.
func inMessages(events ...string) string {
	for i, e := range events {
		events[i] = "{\n  \"message\": " + strconv.Quote(e) + "\n}"
	}
	return "{\n  \"events\": [\n" + strings.Join(events, ",\n") + "],\n  \"statistics\": {\"matched\": 1}\n}\n"
}

func TestDamageAndOtherText(t *testing.T) {
	lines := func(texts ...string) string { return strings.Join(texts, "\n") }
	forged := `{"example":` + strconv.Quote(write("x")) + `,"copy":` + write("y") + `,"last":{"a":"b"}}`
	huge := "[" + strings.Repeat(`{"padding":"`+strings.Repeat("x", 1<<16)+`"},`, 260) + forged + "]"
	cut := event("patch", "c", forged)
	cut = cut[:len(cut)-20]
	for _, c := range []struct {
		why, text      string
		other, skipped int
		damage         string
	}{
		{"other streams", lines(write("a"), `time="t" msg="access granted`, "", `I0301 {odd} [text] {\n`, `{"level":"info"}`, write("b")), 3, 0, ""},
		{"other streams in a list", inMessages("I0301 scheduler", write("a"), "I0301 again", write("b")), 2, 0, ""},
		{"a server's log of an id", lines(write("a"), `{"msg":"slow","auditID":"1"}`, write("b")), 1, 0, ""},
		{"an object that quotes events", lines(event("patch", "a", forged), write("b")), 0, 0, ""},
		{"a cut one that does", lines(write("a"), cut, write("b")), 0, 1, "line 2: an audit event is cut off"},
		{"a cut with no newline after it", write("a") + write("c")[:90] + write("b"), 0, 1, "line 1"},
		{"a cut in a string", inMessages(write("a"), cut+"[Truncated...]", write("b")), 0, 1, "line 7"},
		{"a list that is cut", inMessages(write("a"), write("b"), write("c"))[:820], 0, 1, "line 10"},
		{"no time", lines(write("a"), strings.Replace(write("c"), "2026-", "", 1), write("b")), 0, 1, "no stageTimestamp"},
		{"too deep", lines(write("a"), event("patch", "c", strings.Repeat("[", 300)+strings.Repeat("]", 300)), write("b")), 0, 1, "deeper than 256"},
		{"a huge read", lines(write("a"), event("list", "c", huge), write("b")), 0, 0, ""},
		{"a huge write, in a list", "[" + write("a") + "," + event("patch", "b", huge) + "]", 0, 0, ""},
		{"a huge event that is cut", lines(write("a"), event("patch", "c", huge)[:len(huge)-1000], write("b")), 0, 1, "larger than 16 MiB"},
		{"a huge read in a string", inMessages(write("a"), event("list", "c", strings.Replace(huge, forged, "1", 1)), "text", write("b")), 1, 1, "larger than 16 MiB"},
	} {
		requests, tally, err := read(t, c.text)
		if names(requests) != "ab" || tally.Other != c.other || tally.Skipped != c.skipped || !strings.Contains(fmt.Sprint(tally.Damage), c.damage) || err != nil {
			t.Errorf("%s: %q, %+v, %v", c.why, names(requests), tally, err)
		}
	}
}

func TestBodiesHaveOneSpelling(t *testing.T) {
	requests, _, _ := read(t, event("patch", "a", `{ "z": [1.0, 2.50, {}], "\u0061": "\u003c\/\"", "a-b": 9007199254740993 }`))
	if want := `{"data":{"a":"</\"","a-b":9007199254740993,"z":[1,2.5,{}]},"metadata":{"name":"a","resourceVersion":"1"}}`; requests[0].JSON != want {
		t.Error(requests[0].JSON)
	}
}

func TestSecretsAreHashedBeforeTheyAreSorted(t *testing.T) {
	requests, _, _ := read(t, strings.Replace(event("patch", "a", `{"k":"hunter2"}`), "configmaps", "secrets", 1))
	if !strings.Contains(requests[0].JSON, `"k":"hmac:`) {
		t.Error(requests[0].JSON)
	}
}

func gke(second int, method, resourceName, rest string) string {
	return fmt.Sprintf(`{"insertId":"%d","timestamp":"2026-03-01T10:00:%02[1]dZ","protoPayload":{"serviceName":"k8s.io","methodName":"io.k8s.%s","resourceName":%q%s}}`+"\n",
		second, method, resourceName, rest)
}

func TestGKEEntries(t *testing.T) {
	const conflict = `,"status":{"code":10}`
	for text, want := range map[string]string{
		gke(0, "core.v1.pods.status.patch", "core/v1/namespaces/shop/pods/p/status", ""):                                      "patch /pods/status shop/p ",
		gke(0, "core.v1.namespaces.finalize.update", "core/v1/namespaces/shop/finalize", ""):                                  "update /namespaces/finalize /shop ",
		gke(0, "core.v1.namespaces.status.update", "core/v1/namespaces/pods/status", ""):                                      "update /namespaces/status /pods ",
		gke(0, "authorization.rbac.v1.clusterroles.delete", "rbac.authorization.k8s.io/v1/clusterroles/a:b", ""):              "delete rbac.authorization.k8s.io/clusterroles/ /a:b ",
		gke(0, "core.v1.pods.update", "core/v1/namespaces/shop/pods/p", conflict):                                             "update /pods/ shop/p 409 Conflict",
		gke(0, "core.v1.pods.create", "core/v1/namespaces/shop/pods/p", conflict):                                             "create /pods/ shop/p 409 AlreadyExists",
		gke(0, "core.v1.pods.create", "core/v1/namespaces/shop/pods", `,"status":{"code":3,"message":"Pod p is invalid: x"}`): "create /pods/ shop/ 422 Invalid",
		gke(0, "core.v1.pods.update", "core/v1/namespaces/shop/pods/p", `,"status":{"code":13}`):                              "",
		gke(0, "core.v1.pods.exec.create", "core/v1/namespaces/shop/pods/p/exec", ""):                                         "",
		strings.Replace(gke(0, "core.v1.pods.delete", "core/v1/pods/p", ""), `"k8s.io"`, `"compute.googleapis.com"`, 1):       "",
	} {
		requests, _, err := read(t, text)
		got := ""
		for _, q := range requests {
			got += fmt.Sprintf("%s %s/%s/%s %s/%s %s", q.Verb, q.Group, q.Resource, q.Subresource, q.Namespace, q.Name, q.Refusal)
		}
		if got != want || err != nil {
			t.Errorf("%s: %q, %v", text, got, err)
		}
	}
}

func TestGKEWritersAreNamedFromManagedFields(t *testing.T) {
	// Each patch returns the version that manager stored at that second.
	patch := func(second int, program, manager string, stored int) string {
		return gke(second, "core.v1.pods.patch", "core/v1/namespaces/shop/pods/p", fmt.Sprintf(`,"requestMetadata":{"callerSuppliedUserAgent":"%s/v1"},`+
			`"response":{"metadata":{"name":"p","resourceVersion":"%d","managedFields":[{"manager":%q,"operation":"Update","time":"2026-03-01T10:00:%02[2]dZ"}]}}`,
			program, stored, manager))
	}
	for want, text := range map[string]string{
		"m m m":          patch(1, "a", "m", 1) + patch(2, "a", "m", 1) + patch(3, "a", "m", 3),
		"a a":            patch(1, "a", "m", 1) + patch(2, "a", "m", 1),
		"m m bystander":  patch(1, "a", "m", 1) + patch(2, "a", "m", 2) + patch(3, "bystander", "m", 2),
		"m m m gap gap":  patch(1, "a", "m", 1) + patch(2, "a", "m", 2) + patch(3, "a", "m", 3) + patch(5, "gap", "m", 4) + patch(6, "gap", "m", 4),
		"long-ago later": patch(1, "long-ago", "m", 1) + patch(30, "later", "m", 2),
	} {
		requests, _, _ := read(t, text)
		var got []string
		for _, q := range requests {
			got = append(got, q.By.Controller)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}

func TestTwoClustersAreRefused(t *testing.T) {
	in := func(cluster string) string {
		return `{"resource":{"labels":{"cluster_name":"` + cluster + `"}},` + gke(0, "core.v1.nodes.patch", "core/v1/nodes/n", "")[1:]
	}
	if _, _, err := read(t, in("one")+in("one")); err != nil {
		t.Error(err)
	}
	if _, _, err := read(t, in("one")+in("two")); err == nil || !strings.Contains(err.Error(), "two clusters") {
		t.Error(err)
	}
}

func aksTable(time string) string {
	return "AuditId,Verb,ObjectRef,ResponseStatus,StageReceivedTime [UTC]\n" + `1,patch,"{""resource"":""nodes"",""name"":""a""}","{""code"":200}","` + time + "\"\n"
}

func TestAKSDates(t *testing.T) {
	for _, date := range []string{"1/2/2026, 3:04:05.678 PM", "1/2/2026, 3:04:05.678\u202fPM", "2.1.2026, 15:04:05.678", "2026-01-02 15:04:05.678"} {
		if requests, tally, _ := read(t, aksTable(date)); len(requests) != 1 || requests[0].Time.String() != "2026-01-02 15:04:05.678 +0000 UTC" {
			t.Errorf("%s: %+v", date, tally)
		}
	}
	if _, tally, _ := read(t, aksTable("02/01/2026, 15:04:05")); !strings.Contains(fmt.Sprint(tally.Damage), `line 2: an audit event has the StageReceivedTime "02/01/2026`) {
		t.Errorf("a date that may be in either order: %+v", tally)
	}
}

// FuzzRead checks that any text gives requests in order, each of which a Sequencer can take.
func FuzzRead(f *testing.F) {
	f.Add("node " + write("b") + "\n" + write("a")[:90] + "\n")
	f.Add(inMessages(write("a"), "text"))
	f.Add("t,m\n1,\"" + strings.ReplaceAll(write("a"), `"`, `""`) + "\"\n")
	f.Add(aksTable("1/2/2026, 3:04:05 PM"))
	f.Add(gke(1, "core.v1.pods.update", "core/v1/namespaces/n/pods/p", `,"response":{"metadata":{"name":"p","resourceVersion":"1","managedFields":[{"manager":"m"}]}}`))
	f.Fuzz(func(t *testing.T, text string) {
		requests, _, _ := read(t, text)
		for i, q := range requests {
			if q.By == nil || q.Time.IsZero() || i > 0 && q.Time.Before(requests[i-1].Time) {
				t.Fatalf("request %d: %+v", i, q)
			}
			if q.JSON != "" && json.Valid([]byte(text)) && !strings.Contains(text, `\"`) && !json.Valid([]byte(q.JSON)) {
				t.Fatalf("valid JSON became %s", q.JSON)
			}
		}
	})
}

// FuzzOneBadLine checks that no line, whatever it holds, costs the events on the lines around it.
func FuzzOneBadLine(f *testing.F) {
	f.Add(write("c")[:100])
	f.Add(`{"auditID":"1","verb":"get","items":[`)
	f.Add(`t,"{""auditID"":`)
	f.Add(`{"log":"{\"auditID\":\`)
	f.Fuzz(func(t *testing.T, line string) {
		if strings.Contains(line, "\n") {
			return
		}
		requests, tally, err := read(t, write("a")+"\n"+line+"\n"+write("b")+"\n"+write("d"))
		if got := names(requests); err == nil && (!strings.Contains(got, "a") || !strings.Contains(got, "b") || !strings.Contains(got, "d")) {
			t.Fatalf("%q, %+v", got, tally)
		}
	})
}
