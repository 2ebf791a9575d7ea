package file_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"churn-exporter/internal/source/file"
)

// call is a request to one Deployment. test/e2e checks a real server's log.
type call struct {
	verb, who, uri, version string
	// sent and returned are resourceVersions. With none returned, the level is Metadata.
	sent, returned, replicas, code int
	// metadata is added to the response's, and extra to the event.
	metadata, extra string
}

func put(who string, sent, returned, replicas int) call {
	return call{verb: "update", who: who, sent: sent, returned: returned, replicas: replicas}
}

func patch(who string, returned, replicas int) call {
	return call{verb: "patch", who: who, returned: returned, replicas: replicas}
}

func auditEvents(calls ...call) []string {
	lines := make([]string, len(calls))
	for i, c := range calls {
		ref := ""
		kind := "Deployment"
		if c.sent != 0 {
			ref = fmt.Sprintf(`,"resourceVersion":"%d"`, c.sent)
		}
		if c.uri == "/scale" {
			ref += `,"subresource":"scale"`
			kind = "Scale"
		}
		if c.uri == "/status" {
			ref += `,"subresource":"status"`
		}
		if c.returned != 0 {
			c.extra += fmt.Sprintf(`,"responseObject":{"apiVersion":%q,"kind":%q,"metadata":{"name":"web","uid":"u","resourceVersion":"%d"%s},"spec":{"replicas":%d}}`,
				cmp.Or(c.version, "apps/v1"), kind, c.returned, c.metadata, c.replicas)
		}
		lines[i] = fmt.Sprintf(`{"auditID":"%d","stage":"ResponseComplete","verb":%q,"requestURI":"/web%s","userAgent":"%s/v1 (linux)",`+
			`"objectRef":{"apiGroup":"apps","resource":"deployments","namespace":"shop","name":"web"%s},"responseStatus":{"code":%d},`+
			`"stageTimestamp":"2026-03-01T10:00:00.%03dZ"%s}`, i, c.verb, c.uri, c.who, ref, cmp.Or(c.code, 200), i, c.extra)
	}
	return lines
}

func auditLog(calls ...call) string { return strings.Join(auditEvents(calls...), "\n") }

func stripped(who string, replicas int) call {
	return call{verb: "patch", who: who, extra: fmt.Sprintf(`,"responseObject":{"kind":"Deployment","spec":{"replicas":%d}}`, replicas)}
}

var created = call{verb: "create", who: "a", code: 201, returned: 1, replicas: 1}

func TestAuditVerdicts(t *testing.T) {
	const (
		marked   = `,"annotations":{"churn-exporter/no-op":"true"}`
		deleting = `,"deletionTimestamp":"2026-03-01T10:00:00Z"`
	)
	for _, c := range []struct {
		why, said, note string
		calls           []call
	}{
		{"stored and dropped", "created by a, deployments 1>2 by b, dropped by c, dropped by d", "",
			[]call{created, put("b", 1, 2, 2), put("c", 2, 2, 2), patch("d", 2, 2)}},
		{"the parameter names the writer", "dropped by applier", "",
			[]call{{verb: "update", who: "a", uri: "?fieldManager=applier", sent: 1, returned: 1}}},
		{"a dry run", "created by a", "", []call{created, {verb: "update", who: "b", uri: "?dryRun=All", sent: 1, returned: 1}}},
		{"the last finalizer", "created by a, deployments 1>1 by b, deleted by c", "", []call{
			created, {verb: "delete", who: "b", returned: 2, replicas: 1, metadata: deleting + `,"finalizers":["f"]`},
			{verb: "update", who: "c", sent: 2, returned: 2, metadata: deleting},
		}},
		{"replies logged out of order", "created by a, deployments 1>2 by b, dropped by c, deployments 2>3 by d", "",
			[]call{created, patch("d", 3, 3), patch("c", 2, 2), put("b", 1, 2, 2)}},
		{"scale", "created by a, deployments 1>5 by b, dropped by b, deployments 5>1 by c", "", []call{
			created, {verb: "patch", who: "b", uri: "/scale", returned: 2, replicas: 5}, {verb: "patch", who: "b", uri: "/scale", returned: 2, replicas: 5}, put("c", 2, 3, 1),
		}},
		{"a write that the log lacks", "created by a", "version before them", []call{created, put("b", 2, 3, 3)}},
		{"one that only managedFields show", "created by a", "version before them",
			[]call{created, {verb: "patch", who: "b", returned: 2, replicas: 2, metadata: `,"managedFields":[{"manager":"unlogged"}]`}}},
		{"one that only the generation shows", "created by a", "version before them",
			[]call{created, {verb: "patch", who: "b", returned: 3, replicas: 1, metadata: `,"generation":2`}}},
		{"a write to the status leaves the generation alone", "created by a", "version before them",
			[]call{created, {verb: "patch", who: "b", uri: "/status", returned: 3, replicas: 2, metadata: `,"generation":1`}}},
		{"any other may raise it by one", "created by a, deployments 1>2 by b", "",
			[]call{created, {verb: "patch", who: "b", returned: 2, replicas: 2, metadata: `,"generation":1`}}},
		{"another API version has other fields", "created by a", "version before them",
			[]call{created, {verb: "update", who: "b", version: "apps/v2", sent: 1, returned: 2, replicas: 2}}},
		{"one without a body", "created by a", "version before them", []call{created, patch("b", 0, 0), patch("c", 2, 2)}},
		{"refusals, but not the server's faults", "409 Conflict by a", "",
			[]call{{verb: "update", who: "a", code: 409}, {verb: "update", who: "a", code: 429}, {verb: "update", who: "a", code: 500}}},
		{"a PUT is proved dropped by the next on its version", "dropped by a, dropped by b", "log at RequestResponse",
			[]call{put("a", 1, 0, 0), put("b", 1, 0, 0), put("c", 1, 0, 0), put("d", 2, 0, 0)}},
		{"of two that overlap, either may have been stored", "", "log at RequestResponse",
			[]call{put("a", 1, 0, 0), {verb: "update", who: "b", sent: 1, extra: `,"requestReceivedTimestamp":"2026-03-01T09:59:59Z"`}}},
		{"the annotation counts once", "dropped by a, dropped by b", "log at RequestResponse",
			[]call{{verb: "update", who: "a", uri: "/scale", sent: 1, extra: marked}, {verb: "patch", who: "b", uri: "/scale", extra: marked}, put("c", 1, 0, 0)}},
		{"but not where a quantity may have been respelled", "", "log at RequestResponse", []call{{verb: "patch", who: "a", extra: marked}}},
		{"even with a response", "", "version before them", []call{{verb: "patch", who: "a", returned: 2, extra: marked}}},
		{"bodies that AKS replaced", "created by a", "replaced for their size, and skipped: 1",
			[]call{created, {verb: "patch", who: "b", extra: `,"responseObject":"skipped-too-big-size-object"`}, patch("c", 2, 2)}},
		{"without metadata, an equal body may hide a new label", "deployments 1>2 by c", "Elastic Agent",
			[]call{stripped("a", 1), stripped("b", 1), stripped("c", 2)}},
		{"a collection, but for what a finalizer holds", "deleted by a", "", []call{{verb: "deletecollection", who: "a", extra: `,"responseObject":{"items":[` +
			`{"metadata":{"name":"x","resourceVersion":"1"}},{"metadata":{"name":"y","resourceVersion":"2","finalizers":["f"]}}]}`}}},
		{"a body outranks it", "created by a, deployments 1>2 by b", "", []call{created, {verb: "patch", who: "b", returned: 2, replicas: 2, extra: marked}}},
	} {
		if said, notes, err := read(&file.Filter{}, auditLog(c.calls...)); said != c.said || !strings.Contains(notes, c.note) || err != nil {
			t.Errorf("%s: %q, %q, %v", c.why, said, notes, err)
		}
	}
}

func TestAnObjectAmongEventsDoesNotMakeARecording(t *testing.T) {
	said, notes, err := read(&file.Filter{}, "node "+auditLog(created)+"\n"+objects[0])
	if said != "created by a" || !strings.Contains(notes, "other log streams, and were skipped: 1.") || err != nil {
		t.Errorf("%q, %q, %v", said, notes, err)
	}
}

func TestAuditLogsInAnyArrangement(t *testing.T) {
	lines := auditEvents(created, patch("b", 2, 2), patch("c", 2, 2), patch("d", 3, 3))
	backwards := slices.Clone(lines)
	slices.Reverse(backwards)
	for name, files := range map[string][]string{
		"backwards":   {strings.Join(backwards, "\n")},
		"two servers": {lines[1] + lines[3], lines[0] + lines[2]},
		"twice":       {strings.Join(lines, "\n"), zipped(strings.Join(lines, "\n"))},
		"EventList":   {`{"kind":"EventList","apiVersion":"audit.k8s.io/v1","items":[` + strings.Join(lines, ",") + `]}`},
		"all stages":  {strings.Replace(lines[2], "ResponseComplete", "RequestReceived", 1) + strings.Join(lines, "\n")},
	} {
		const want = "created by a, deployments 1>2 by b, dropped by c, deployments 2>3 by d"
		if said, notes, err := read(&file.Filter{}, files...); said != want || notes != "" || err != nil {
			t.Errorf("%s: %q, %q, %v", name, said, notes, err)
		}
	}
}
