package main

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"
)

var logStart = time.Date(2026, 3, 1, 11, 30, 0, 0, time.UTC)

// hourOfAudit has two loops that end within its first ten minutes, and one release near its end.
// No writer's User-Agent is its field manager, which GKE does not log.
func hourOfAudit() []string {
	var events []string
	add := func(second int, verb, manager, query, name, sent string, code int, response string) {
		events = append(events, fmt.Sprintf(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"id-%d","stage":"ResponseComplete",`+
			`"requestURI":"/apis/apps/v1/namespaces/shop/deployments/%s?fieldManager=%s%s","verb":%q,"user":{"username":"system:serviceaccount:ops:%[3]s"},`+
			`"userAgent":"%[3]s-binary/v1","objectRef":{"resource":"deployments","namespace":"shop","name":%[2]q,"apiGroup":"apps"},`+
			`"responseStatus":{"code":%[6]d},"requestObject":%s,"responseObject":%s,"stageTimestamp":%q}`,
			len(events), name, manager, query, verb, code, sent, response, logStart.Add(time.Duration(second)*(time.Second+100)).Format(time.RFC3339Nano)))
	}
	deployment := func(second int, name, manager, operation, note string) string {
		return fmt.Sprintf(`{"kind":"Deployment","apiVersion":"apps/v1","metadata":{"name":%q,"namespace":"shop","uid":"uid-%[1]s","resourceVersion":"%d",`+
			`"creationTimestamp":"2026-01-01T00:00:00Z","managedFields":[{"manager":%q,"operation":%q,"time":%q,"fieldsV1":{"f:spec":{"f:note":{}}}}]},`+
			`"spec":{"replicas":2,"note":"%s","command":"a \u0026\u0026 \"b\""}}`,
			name, second+1, manager, operation, logStart.Add(time.Duration(second)*time.Second).Format(time.RFC3339), note)
	}
	const apply = `{"kind":"Deployment","apiVersion":"apps/v1"}`
	const patch = `{"spec":{}}`
	for second := 0; second < 600; second += 4 {
		manager := []string{"left", "right"}[second/4%2]
		add(second, "patch", manager, "", "disputed", patch, 200, deployment(second, "disputed", manager, "Update", manager))
		add(second+1, "patch", "applier", "", "settled", apply, 200, deployment(0, "settled", "applier", "Apply", "same"))
	}
	add(602, "patch", "previewer", "&dryRun=All", "settled", patch, 200, deployment(0, "settled", "applier", "Apply", "same"))
	// A read has no field manager, and goes by its User-Agent in every form.
	add(603, "get", "reader", "", "settled", "null", 200, "null")
	events[len(events)-1] = strings.Replace(events[len(events)-1], "?fieldManager=reader", "", 1)
	add(3600, "patch", "releaser", "", "settled", patch, 200, deployment(3600, "settled", "releaser", "Update", "new"))
	return events
}

func patternsOf(report string) string {
	return gjson.Get(report, "findings.#.[pattern,controllers]|@ugly").Raw
}

func TestEveryExportGivesTheBareLogsReport(t *testing.T) {
	events := hourOfAudit()
	args := []string{"analyze", "-", "--output=json", "--writes"}
	want := execute(t, linesOf("%s")(events), args...)
	for _, finding := range []string{`["fight",["left","right"]]`, `["no-op-loop",["applier"]]`} {
		if !strings.Contains(patternsOf(want.stdout), finding) {
			t.Fatalf("the bare log lacks %s: %s %s", finding, patternsOf(want.stdout), want.stderr)
		}
	}
	for name, export := range exports() {
		got := execute(t, export(shuffled(slices.Concat(events, events[:50]))), args...)
		if diff := cmp.Diff(want.stdout, got.stdout); diff != "" || got.code != exitFindings {
			t.Errorf("%s: exit %d, %s\n%.2000s", name, got.code, got.stderr, diff)
		}
		if got.stderr != want.stderr && !strings.Contains(name, "GKE") {
			t.Errorf("%s warns: %s", name, got.stderr)
		}
	}
}

func TestOneCutLineCostsOneEventInAnyExport(t *testing.T) {
	events := hourOfAudit()[:8]
	for _, name := range []string{"bare", "after labels", "in a tagged pair", "a string on a line", "a CSV cell", "AKS rows as CSV", "a GKE sink"} {
		lines := slices.Collect(strings.Lines(exports()[name](events)))
		victim := len(lines) - 3
		read := func(line string) outcome {
			return execute(t, strings.Join(lines[:victim], "")+line+strings.Join(lines[victim+1:], ""), "analyze", "-", "--output=json", "--writes")
		}
		want := read("")
		for cut := 40; cut < len(lines[victim])-60; cut += 17 {
			for _, end := range []string{"\n", "[Truncated...]\n"} {
				if got := read(lines[victim][:cut] + end); got.stdout != want.stdout || !strings.Contains(got.stderr, "skipped") {
					t.Fatalf("%s, ending %q: %s\n%s", name, lines[victim][cut-30:cut]+end, got.stderr, cmp.Diff(want.stdout, got.stdout))
				}
			}
		}
	}
}

func gzipped(text string) string {
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	_, _ = io.WriteString(writer, text)
	_ = writer.Close()
	return out.String()
}

func TestDirectoriesAndArchives(t *testing.T) {
	events := shuffled(hourOfAudit())
	bare := linesOf("%s")
	files := map[string]string{
		"audit_logs/a-audit.log.gz": gzipped(bare(events[:200])),
		"audit_logs/b/PT1H.json":    exports()["a string on a line"](events[150:]),
		"audit_logs/empty.lock":     "",
		"resources/pod.yaml":        "apiVersion: v1\nkind: Pod\nmetadata:\n  name: p\n",
		"termination.log":           "I0301 10:00:00.000 shutting down\n",
	}
	dir := t.TempDir()
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600),
			writer.WriteHeader(&tar.Header{Name: name, Size: int64(len(text))})); err != nil {
			t.Fatal(err)
		}
		_, _ = io.WriteString(writer, text)
	}
	_ = writer.Close()

	want := execute(t, bare(events), "analyze", "-", "--output=json", "--writes")
	for name, input := range map[string][2]string{"directory": {"", dir}, "tar": {archive.String(), "-"}, "tar.gz": {gzipped(archive.String()), "-"}} {
		got := execute(t, input[0], "analyze", input[1], "--output=json", "--writes")
		if got.stdout != want.stdout || !strings.Contains(got.stderr, "hold no audit event, and were skipped: 3.") {
			t.Errorf("%s: exit %d, %s", name, got.code, got.stderr)
		}
	}
	for path, want := range map[string]string{filepath.Join(dir, "resources"): "name such files one by one", t.TempDir(): "holds no file"} {
		if got := execute(t, "", "analyze", path); got.code != exitError || !strings.Contains(got.stderr, want) {
			t.Errorf("%+v", got)
		}
	}
}

func TestSinceAndUntil(t *testing.T) {
	log := linesOf("%s")(shuffled(hourOfAudit()))
	for _, c := range []struct {
		why    string
		flags  []string
		writes int64
		stderr string
	}{
		{"the first write has the version before it", []string{"--since=2026-03-01T12:00:00Z"}, 1, ""},
		{"a duration counts back from the end", []string{"--since=30m"}, 1, ""},
		{"both ends count", []string{"--since=2026-03-01T12:30:04+01:00", "--until=2026-03-01 11:30:09"}, 4, ""},
		{"an empty period", []string{"--until=2026-02-28"}, 0, "nothing was looked at. The input runs from 2026-03-01T11:30:00Z to 2026-03-01T12:30:00Z"},
		{"the wrong way round", []string{"--since=10m", "--until=20m"}, 0, "is after --until"},
		{"no time", []string{"--since=noon"}, 0, "neither a time"},
	} {
		got := execute(t, log, append([]string{"analyze", "-", "--output=json", "--writes"}, c.flags...)...)
		if n := gjson.Get(got.stdout, "writes.#").Int(); n != c.writes || !strings.Contains(got.stderr, c.stderr) || got.code == exitFindings {
			t.Errorf("%s: %d writes, exit %d, %s", c.why, n, got.code, got.stderr)
		}
	}
}

func TestAReportOpensWithWhatItCovers(t *testing.T) {
	log := linesOf("%s")(hourOfAudit())
	const line = "Covers 1h0m0s, from 2026-03-01T11:30:00Z to 2026-03-01T12:30:00Z: 299 of 301 updates classified.\n"
	for _, format := range []string{"table", "markdown"} {
		if got := execute(t, log, "analyze", "-", "--output", format); !strings.HasPrefix(got.stdout, line) || !strings.Contains(got.stdout, "in 299 updates (2 more could not be classified)") {
			t.Errorf("%s: %.200s", format, got.stdout)
		}
	}
	got := gjson.Get(execute(t, log, "analyze", "-", "--output=json", "--until=2026-03-01T11:30:05Z").stdout, "covered|@ugly").Raw
	if got != `{"from":"2026-03-01T11:30:00Z","to":"2026-03-01T11:30:05Z","writes":4,"classified":2}` {
		t.Error(got)
	}
}

// bodilessLog is at level Metadata.
type bodilessLog []string

func (l *bodilessLog) add(second int, verb, who, resource, name string, code int) {
	*l = append(*l, fmt.Sprintf(`{"auditID":"%08d","level":"Metadata","stage":"ResponseComplete","verb":%q,"userAgent":"%s/v1",`+
		`"objectRef":{"apiGroup":"example.com","resource":%q,"namespace":"shop","name":%q},"responseStatus":{"code":%d},"stageTimestamp":%q}`,
		len(*l), verb, who, resource, name, code, logStart.Add(time.Duration(second)*time.Second).Format(time.RFC3339)))
}

func TestGeneratedNamesPileUpOnlyIfTheyAreNotDeleted(t *testing.T) {
	for _, c := range []struct {
		why   string
		clean func(log *bodilessLog, second int)
		piles bool
	}{
		{"never deleted", func(*bodilessLog, int) {}, true},
		{"deleted by their real names", func(l *bodilessLog, s int) { l.add(s+30, "delete", "collector", "runs", fmt.Sprint("run-", s), 200) }, false},
		{"deleted together", func(l *bodilessLog, s int) { l.add(s/20*20+21, "deletecollection", "runner", "runs", "", 200) }, false},
		{"another kind deleted", func(l *bodilessLog, s int) { l.add(s, "delete", "collector", "others", "other", 200) }, true},
	} {
		var log bodilessLog
		for second := 0; second < 4400; second += 4 {
			log.add(second, "create", "runner", "runs", "", 201)
			c.clean(&log, second)
		}
		if got := execute(t, linesOf("%s")(log), "analyze", "-"); (got.code == exitFindings) != c.piles {
			t.Errorf("%s: %+v", c.why, got)
		}
	}
}

func TestALogWithoutBodiesShowsWhatItCan(t *testing.T) {
	var events bodilessLog
	add := events.add
	for second := 0; second < 600; second += 2 {
		add(second, "patch", "spinner", "widgets", "w", 200)
		if second%4 == 0 {
			add(second, "update", "latecomer", "gadgets", "g", 409)
			add(second, "create", "remaker", "gizmos", "z", 201)
			add(second+1, "delete", "remaker", "gizmos", "z", 200)
			add(second, "create", "generator", "runs", "", 201)
		}
		if second%30 == 0 {
			add(second, "patch", "poller", "dials", "d", 200)
		}
	}
	got := execute(t, linesOf("%s")(shuffled(events)), "analyze", "-", "--output=json")
	for path, want := range map[string]string{
		"covered.[writes,classified]":                         "[320,0]",
		"hotspots.#(controller=spinner).[drive,resource]":     `["self","widgets"]`,
		"hotspots.#(controller=poller).[drive,periodSeconds]": `["timer",30]`,
		"hotspots.#(controller=generator).objects":            "150",
		"findings.#(pattern=rejected-loop).controllers":       `["latecomer"]`,
		`findings.#(resource=gizmos).[pattern,controllers]`:   `["recreate-loop",["remaker"]]`,
	} {
		if value := gjson.Get(got.stdout, path+"|@ugly").Raw; value != want {
			t.Errorf("%s is %s, not %s", path, value, want)
		}
	}
	if !strings.Contains(got.stderr, "The busiest writer is spinner, with 300 to widgets.example.com.") || !strings.Contains(got.stderr, "churn-exporter run would") {
		t.Error(got.stderr)
	}
}

func TestWritesStreamFromAPipe(t *testing.T) {
	stdin, feed := io.Pipe()
	output, stdout := io.Pipe()
	go func() {
		run(t.Context(), []string{"analyze", "-", "--writes"}, stdin, stdout, io.Discard)
		stdout.Close()
	}()
	versions := strings.SplitAfter(loopingConfigMap("streamer", "k", "text"), "}}")
	go fmt.Fprintln(feed, versions[0], versions[1])
	// The pipe ends only if the write does not come while it is open.
	givingUp := time.AfterFunc(time.Minute, func() { feed.Close() })
	lines := bufio.NewScanner(output)
	for lines.Scan() && !strings.Contains(lines.Text(), "streamer") {
		t.Log(lines.Text())
	}
	if !givingUp.Stop() || !strings.Contains(lines.Text(), "streamer") {
		t.Error("the write was not printed while the pipe was open")
	}
	feed.Close()
	_, _ = io.Copy(io.Discard, output)
}

func TestNamespaceGlobs(t *testing.T) {
	log := linesOf("%s")(hourOfAudit())
	if got := execute(t, log, "analyze", "-", "--namespaces=sh*"); got.code != exitFindings || strings.Contains(got.stderr, "matched nothing") {
		t.Errorf("exit %d, %s", got.code, got.stderr)
	}
	for _, flag := range []string{"--namespaces", "--exclude-namespaces", "--resources", "--exclude-resources"} {
		if got := execute(t, log, "analyze", "-", flag+"=x*"); !strings.Contains(got.stderr, flag+` "x*" matched nothing`) {
			t.Errorf("%s: %s", flag, got.stderr)
		}
	}
	if got := execute(t, log, "analyze", "-", "--exclude-namespaces=*"); !strings.Contains(got.stdout, "Nothing was looked at") || strings.Contains(got.stdout, "No findings") {
		t.Error(got.stdout)
	}
	// A cluster's namespaces come and go, so the commands that watch one take names alone.
	for _, command := range []string{"check", "serve"} {
		got := execute(t, "", command, "--namespaces=sh*", "--kubeconfig", filepath.Join(t.TempDir(), "missing"))
		if got.code != exitError || !strings.Contains(got.stderr, `"sh*" is not a namespace name`) {
			t.Errorf("%s: %+v", command, got)
		}
	}
}
