package file_test

import (
	"fmt"
	"strings"
	"testing"

	"churn-exporter/internal/source/file"
)

// watchOf is a watch that lists version from of one object, and then sees each version up to last.
func watchOf(from, last int) string {
	lines := strings.SplitAfter(recording("a", 0, 1, 2, 3, 4, 5, 6, 7), "\n")
	text := event("ADDED", lines[from-1])
	for _, line := range lines[from:last] {
		text += event("MODIFIED", line)
	}
	return text
}

func TestFilesOfTheSameObjectsMayComeInAnyOrder(t *testing.T) {
	const all = "a1 a2 a3 a4 a5 a6 a7"
	dumps := strings.SplitAfter(recording("a", 0, 1), "\n")
	for _, c := range []struct {
		why   string
		files []string
		want  string
	}{
		{"oldest first", []string{watchOf(1, 3), watchOf(3, 5), watchOf(5, 8)}, all},
		{"newest first", []string{watchOf(5, 8), watchOf(3, 5), watchOf(1, 3)}, all},
		{"the middle one last", []string{watchOf(1, 3), watchOf(5, 8), watchOf(3, 5)}, all},
		{"overlapping", []string{watchOf(1, 4), watchOf(2, 6), watchOf(3, 8)}, all},
		{"a short one before the long one that holds it", []string{watchOf(3, 5), watchOf(1, 8)}, all},
		{"after.yaml before.yaml, as a glob gives them", []string{dumps[1], dumps[0]}, "a1"},
	} {
		var sink timeSink
		result, err := file.Run(t.Context(), inputsOf(c.files...), file.Options{}, &sink)
		if got := strings.Join(sink.lines, " "); got != c.want || err != nil || result.Inconclusive != nil || len(result.Notes) > 0 {
			t.Errorf("%s: got %q, %+v and %v", c.why, got, result, err)
		}
	}
}

func TestInputThatWasMostlyNotJudgedIsInconclusive(t *testing.T) {
	pipes := inputsOf(watchOf(5, 8), watchOf(1, 5))
	pipes[1].IsPipe = true
	log := auditEvents(patch("a", 1, 1), patch("a", 2, 2), patch("a", 3, 3))
	withoutTime := strings.NewReplacer("Timestamp", "Other")
	for _, c := range []struct {
		why    string
		inputs []file.Input
		filter file.Filter
		want   string
	}{
		{why: "pipes cannot be read again in order", inputs: pipes, want: "oldest first"},
		{why: "a watch that began again once", inputs: inputsOf(watchOf(1, 3) + watchOf(5, 8))},
		{why: "or for every change", inputs: inputsOf(watchOf(1, 1) + watchOf(3, 3) + watchOf(5, 5)), want: "no watch ran"},
		{why: "one audit event that cannot be read", inputs: inputsOf(log[0] + "\n" + log[1] + "\n" + withoutTime.Replace(log[2]))},
		{why: "or most", inputs: inputsOf(log[0] + "\n" + withoutTime.Replace(log[1]+"\n"+log[2])), want: "could not be read"},
		{why: "requests that never finish", inputs: inputsOf(strings.ReplaceAll(log[0], "ResponseComplete", "RequestReceived")), want: "no finished request"},
		{why: "a filter may rightly match nothing", inputs: inputsOf(log[0]), filter: file.Filter{Namespaces: []string{"other"}}},
	} {
		result, err := file.Run(t.Context(), c.inputs, file.Options{Filter: c.filter}, &timeSink{})
		if err != nil || (result.Inconclusive == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(result.Inconclusive), c.want) {
			t.Errorf("%s: got %v and %v", c.why, result.Inconclusive, err)
		}
	}
}

func TestAYAMLErrorQuotesNoValue(t *testing.T) {
	const password = "Xk29fQ7zLm4Tw8Rb"
	for format, want := range map[string]string{
		"p: *%s":            "unknown anchor",
		"p: !!int %s":       "cannot decode",
		"? [%s]\n: a":       "invalid map key",
		"%s: a\n%[1]s: b":   "already set",
		"p: [%s\nq: {a: b}": "expected ',' or ']'",
	} {
		_, _, err := read(&file.Filter{}, "kind: ConfigMap\n"+fmt.Sprintf(format, password)+"\nz: 1\n")
		if message := fmt.Sprint(err); strings.Contains(message, password) || !strings.Contains(message, want) {
			t.Errorf("%q: %s", format, message)
		}
	}
}
