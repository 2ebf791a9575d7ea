package file_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"churn-exporter/internal/model"
	"churn-exporter/internal/source/file"
)

var recordingStart = time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)

const (
	// unmoved is a write that leaves managedFields as they were.
	unmoved = -1
	// century is a number of seconds that lies in the future whenever the test runs.
	century = 100 * 365 * 24 * 3600
)

// recording is what kubectl prints of one object: its first version, and then an update at each further second.
func recording(name string, seconds ...int) string {
	var text, entries string
	for i, second := range seconds {
		if second != unmoved {
			at := recordingStart.Add(time.Duration(second) * time.Second)
			entries += fmt.Sprintf(`{"manager":"m%d","time":%q},`, i, at.Format(time.RFC3339))
		}
		text += fmt.Sprintf(`{"kind":"ConfigMap","metadata":{"name":%q,"resourceVersion":"%d","managedFields":[%s]},"data":{"n":"%[2]d"}}`+"\n",
			name, i+1, strings.TrimSuffix(entries, ","))
	}
	return text
}

// timeSink writes down the name and the second of each update.
type timeSink struct{ transcript }

func (s *timeSink) Updated(u model.Update) {
	at := fmt.Sprint(int(u.Time.Sub(recordingStart).Seconds()))
	if u.Untimed {
		at = "?"
	}
	s.lines = append(s.lines, u.Name+at)
}

func TestTheTimesOfRecordings(t *testing.T) {
	withoutManagedFields := strings.ReplaceAll(recording("a", 0, 1, 2), "managedFields", "other")
	withTime := func(text, recording string) (events string) {
		for line := range strings.Lines(recording) {
			events += `{"type":"MODIFIED","time":"` + text + `","object":` + line + "}\n"
		}
		return events
	}
	for _, c := range []struct {
		why                      string
		files                    []string
		want, note, inconclusive string
	}{
		{why: "a write that leaves no time takes the one before", files: []string{recording("a", 0, 1, unmoved, 5)}, want: "a1 a1 a5"},
		{why: "or the one after, if it is the first", files: []string{recording("a", 0, unmoved, 500, 501)}, want: "a500 a500 a501"},
		{why: "long pauses are believed", files: []string{recording("a", 0, 100, 2000, 90000)}, want: "a100 a2000 a90000"},
		{
			why:   "files are merged by time, each with its own clock",
			files: []string{recording("a", 0, 1, 4, 9), recording("b", 0, 2, unmoved, 5)}, want: "a1 b2 b2 a4 b5 a9",
		},
		{
			why:   "a time that is too late spoils only its own write",
			files: []string{recording("a", 0, 1, 3000, unmoved, 2, 3)}, want: "a1 a1 a1 a2 a3", note: "out of order with those around them: 1.",
		},
		{why: "so does one that is too early", files: []string{recording("a", 100, 101, 1, 102)}, want: "a101 a101 a102", note: "out of order"},
		{why: "and one in the future, at the start", files: []string{recording("a", 0, century, 1, 2)}, want: "a1 a1 a2", note: "out of order"},
		{why: "or at the end", files: []string{recording("a", 0, 1, century)}, want: "a1 a1", note: "out of order"},
		{why: "a first version from the future spoils nothing", files: []string{recording("a", century, 1, unmoved, 2)}, want: "a1 a1 a2"},
		{
			why:   "recordings that were joined cannot be merged",
			files: []string{recording("a", 50, 51, 60) + recording("b", 0, 1, 2)}, want: "a51 a60 b1 b2", note: "goes back", inconclusive: "separate files",
		},
		{why: "kubectl's default output", files: []string{withoutManagedFields}, want: "a? a?", note: "time is unknown: 2.", inconclusive: "--show-managed-fields"},
		{why: "managedFields that never move", files: []string{recording("a", 0, unmoved, unmoved)}, want: "a? a?", note: "time is unknown", inconclusive: "jq"},
		{why: "two dumps need no time", files: strings.SplitAfter(withoutManagedFields, "\n")[:2], want: "a?", note: "without managedFields"},
		{why: "managedFields stand in for a time that cannot be read", files: []string{withTime("noon", recording("a", 0, 1))}, want: "a1", note: "not RFC 3339"},
		{why: "nothing stands in for it", files: []string{withTime("noon", withoutManagedFields)}, want: "a? a?", note: "not RFC 3339", inconclusive: "Record it with"},
	} {
		var sink timeSink
		result, err := file.Run(t.Context(), inputsOf(c.files...), file.Options{}, &sink)
		if got := strings.Join(sink.lines, " "); got != c.want || err != nil {
			t.Errorf("%s: got %q and %v, want %q", c.why, got, err, c.want)
		}
		if notes := strings.Join(result.Notes, "\n"); !strings.Contains(notes, c.note) || c.note == "" && notes != "" {
			t.Errorf("%s: the notes are %q", c.why, notes)
		}
		if (result.Inconclusive == nil) != (c.inconclusive == "") || !strings.Contains(fmt.Sprint(result.Inconclusive), c.inconclusive) {
			t.Errorf("%s: Inconclusive is %v", c.why, result.Inconclusive)
		}
	}
}
