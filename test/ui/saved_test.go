package ui

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"churn-exporter/test/daemon"
	"churn-exporter/test/fixture"
	"churn-exporter/test/process"
)

// sixHourLog runs over midnight, and has two operators called manager. The one of "db" repeats an identical
// write, but only in the first 40 minutes. The one of "mq" makes a real change every 20 minutes until the end.
func sixHourLog() string {
	start := time.Date(2026, 3, 1, 21, 0, 0, 0, time.UTC)
	var log strings.Builder
	patch := func(after time.Duration, team string, version int) {
		fmt.Fprintf(&log, `{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"RequestResponse","auditID":"%[1]s-%[4]d","stage":"ResponseComplete",`+
			`"verb":"patch","requestURI":"/api/v1/namespaces/%[1]s/configmaps/settings","userAgent":"manager/v0.0.0",`+
			`"user":{"username":"system:serviceaccount:%[1]s:operator"},"responseStatus":{"code":200},`+
			`"objectRef":{"resource":"configmaps","namespace":%[1]q,"name":"settings","apiVersion":"v1"},`+
			`"responseObject":{"kind":"ConfigMap","apiVersion":"v1","data":{"release":"%[2]d"},`+
			`"metadata":{"name":"settings","namespace":%[1]q,"uid":%[1]q,"resourceVersion":"%[2]d"}},`+
			`"requestReceivedTimestamp":%[3]q,"stageTimestamp":%[3]q}`+"\n",
			team, version, start.Add(after).Format(time.RFC3339), after)
	}
	for after := time.Duration(0); after <= 6*time.Hour; after += 2 * time.Second {
		if after <= 40*time.Minute {
			patch(after, "db", 1)
		}
		if after%(20*time.Minute) == 0 {
			patch(after, "mq", 2+int(after.Minutes()))
		}
	}
	return log.String()
}

// totalsRow matches a row of the text report's totals, with its counts by class.
var totalsRow = regexp.MustCompile(`(?m)^(manager \(\S+\)) +configmaps +(\d+) +(\d+) +(\d+) +(\d+)$`)

func TestThePagesOfALongLogAgreeWithItsReport(t *testing.T) {
	t.Parallel()
	binary := daemon.RequireBinary(t)
	path := filepath.Join(t.TempDir(), "audit.log")
	fixture.Must(t, os.WriteFile(path, []byte(sixHourLog()), 0o600))
	analyze, err := process.Start(exec.Command(binary, "analyze", "--ui", "--ui.listen-address=127.0.0.1:0", path), path+".out")
	fixture.Must(t, err)
	t.Cleanup(analyze.Kill)
	address := regexp.MustCompile(`http://127\S+`)
	fixture.Await(t, "the address of the pages", true, func() bool { return address.MatchString(analyze.Logs()) })
	url := address.FindString(analyze.Logs())

	// The first write to each object has no version before it, and is not classified.
	const db = "manager (sa:db/operator)"
	const mq = "manager (sa:mq/operator)"
	totals := map[string][]string{}
	for _, row := range totalsRow.FindAllStringSubmatch(analyze.Logs(), -1) {
		totals[row[1]] = row[2:]
	}
	fixture.Equal(t, "the report's totals", map[string][]string{db: {"1200", "0", "0", "0"}, mq: {"0", "0", "0", "18"}}, totals)
	var report struct{ Findings []struct{ Summary string } }
	// It exits 1, as there is a finding.
	output, _ := exec.CommandContext(t.Context(), binary, "analyze", "--output=json", path).Output()
	fixture.Must(t, json.Unmarshal(output, &report))
	fixture.Equal(t, "the report's findings", 1, len(report.Findings))

	b := newBrowser(t)
	byClass := func() (counts []string) {
		for _, text := range b.texts(".totals dd")[:4] {
			counts = append(counts, strings.ReplaceAll(text, ",", ""))
		}
		return counts
	}
	b.open(url)
	b.await("#open", "1 finding", strings.Replace(report.Findings[0].Summary, "manager", db, 1))
	b.await("#activity h2", "from 2026-03-01 21:00 to 2026-03-02 03:00 UTC")
	fixture.Equal(t, "the chart's dates", []string{"Mar 1", "Mar 2"}, b.texts(".plot .date"))
	bars := b.texts(".plot g title")
	if !strings.HasPrefix(bars[0], "2026-03-01 21:00") || !strings.HasPrefix(bars[len(bars)-1], "2026-03-02 03:00") {
		t.Errorf("the chart runs from %q to %q", bars[0], bars[len(bars)-1])
	}
	fixture.Equal(t, "the totals of all", []string{"1200", "0", "0", "18"}, byClass())
	fixture.Equal(t, "the controllers", []string{db, mq}, b.texts("#controllers tbody th"))

	for i, want := range []struct{ program, answer string }{{db, "1,200 of 1,200 writes were wasted"}, {mq, "None of 18 writes was wasted"}} {
		b.open(url)
		b.follow(fmt.Sprintf("#controllers tbody tr:nth-child(%d) a", i+1))
		b.await("#answer", want.answer)
		fixture.Equal(t, "the totals of "+want.program, totals[want.program], byClass())
		fixture.Equal(t, "findings of "+want.program, want.program == db, len(b.texts(".findings li")) == 1)
	}
	b.open(url + "/controller?id=manager")
	b.await("#answer", "1,200 of 1,218 writes were wasted")
	b.await("#controllers", db, mq)

	b.open(url)
	pages := eval[[]string](b, `[...document.querySelectorAll("nav a, .findings a, #controllers a")].map(a => a.href)`)
	for _, page := range slices.Concat(pages, []string{url + "/object?id=configmaps/mq/settings"}) {
		b.open(page)
		b.fitsAPhone()
	}
}
