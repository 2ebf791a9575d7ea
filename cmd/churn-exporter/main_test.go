package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the golden files")

type outcome struct {
	code           int
	stdout, stderr string
}

func execute(t *testing.T, stdin string, args ...string) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	code := run(t.Context(), args, strings.NewReader(stdin), &stdout, &stderr)
	return outcome{code, stdout.String(), stderr.String()}
}

func TestReports(t *testing.T) {
	for golden, args := range map[string][]string{
		"table":    {"testdata/recordings/env-shuffle.jsonl.gz"},
		"markdown": {"--output=markdown", "testdata/recordings/generation-bump.jsonl.gz"},
		"json":     {"--output=json", "--writes", "testdata/recordings/fight-slow-ca-bundle.jsonl.gz"},
		"few":      {"testdata/recordings/metadata-drift.jsonl.gz"},
	} {
		got := execute(t, "", append([]string{"analyze"}, args...)...).stdout
		path := filepath.Join("testdata", golden+".golden")
		if *update {
			if err := os.WriteFile(path, []byte(got), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		want, err := os.ReadFile(path)
		if diff := cmp.Diff(string(want), got); diff != "" || err != nil {
			t.Errorf("%s: %v\n%s", path, err, diff)
		}
	}
}

func TestAllMistakesAreReportedTogether(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing")
	for _, c := range []struct{ args, want []string }{
		{[]string{"--kubeconfig", missing, "--log.level=loud", "--config", missing, "--namespaces=a*", "--ui.listen-address=:0", "--admission.listen-address=127.0.0.1:0"},
			[]string{"kubeconfig", "--log.level", "--config", `"a*"`, "--ui.allow-unauthenticated", "--admission.tls-cert-file"}},
		{[]string{"check", "--kubeconfig", missing, "--for=0s", "--output=xml"}, []string{"--for", "--output"}},
		{[]string{"analyze", "--resources=["}, []string{"needs a file", `"["`}},
		{[]string{"analyze", missing}, []string{missing + ": no such file"}},
		{[]string{"analyse"}, []string{"unknown command", "analyze"}},
		{[]string{"--nope"}, []string{"--nope", "--help"}},
	} {
		got := execute(t, "", c.args...)
		for _, want := range c.want {
			if got.code != exitError || !strings.Contains(got.stderr, want) {
				t.Errorf("%v: exit %d, and no %q in\n%s", c.args, got.code, want, got.stderr)
			}
		}
	}
}

func TestHelpAndVersion(t *testing.T) {
	if got := execute(t, "", "--help"); got.code != 0 || !strings.Contains(got.stdout, "Examples:") {
		t.Errorf("%+v", got)
	}
	if got := execute(t, "", "--version"); got.code != 0 || got.stdout != "churn-exporter version dev\n" {
		t.Errorf("%+v", got)
	}
}

func TestTheManualHasEveryFlag(t *testing.T) {
	manual, err := os.ReadFile("../../docs/flags.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, command := range []string{"serve", "check", "run", "analyze", "top", "watch"} {
		_, flags, _ := strings.Cut(execute(t, "", command, "--help").stdout, "Flags:")
		for word := range strings.FieldsSeq(flags) {
			if strings.HasPrefix(word, "--") && word != "--help" && !strings.Contains(string(manual), "`"+word+"`") {
				t.Errorf("%s %s is not in the manual", command, word)
			}
		}
	}
}

// loopingConfigMap is restamped every second by manager, under key, with text around the time.
func loopingConfigMap(manager, key, text string) string {
	var events strings.Builder
	for second := range 30 {
		stamp := fmt.Sprintf("2026-03-01T10:00:%02dZ", second)
		fmt.Fprintf(&events, `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a","resourceVersion":"%d",`+
			`"managedFields":[{"manager":"%s","time":%q}]},"data":{"%s":"%s %[3]s"}}`, second+1, manager, stamp, key, text)
	}
	return events.String()
}

func TestClusterTextCannotDriveATerminal(t *testing.T) {
	const hostile = `\u001b[2J\u009b\u202e\r`
	for _, format := range []string{"table", "markdown", "json"} {
		got := execute(t, loopingConfigMap("m"+hostile, "k"+hostile, hostile), "analyze", "-", "--writes", "--show-values", "--output", format)
		if at := strings.IndexFunc(got.stdout, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }); at >= 0 || got.code != exitFindings {
			t.Errorf("%s: exit %d, control character at %d", format, got.code, at)
		}
	}
}

func TestClusterTextStaysTextInMarkdown(t *testing.T) {
	got := execute(t, loopingConfigMap("<b>@all</b>", "k", "```"), "analyze", "-", "--show-values", "--output=markdown").stdout
	if strings.Count(got, "<b>") != strings.Count(got, "`<b>@all</b>`") || !strings.Contains(got, "\n````diff\n") {
		t.Errorf("got\n%s", got)
	}
}

func TestValuesAreShownOnlyWhenAsked(t *testing.T) {
	input := loopingConfigMap("m", "k", "hunter2")
	if got := execute(t, input, "analyze", "-", "--writes"); strings.Contains(got.stdout, "hunter2") || got.code != exitFindings {
		t.Errorf("%+v", got)
	}
	if got := execute(t, input, "analyze", "-", "--show-values"); !strings.Contains(got.stdout, "hunter2") {
		t.Errorf("%+v", got)
	}
	secrets := strings.ReplaceAll(input, "ConfigMap", "Secret")
	if got := execute(t, secrets, "analyze", "-", "--show-values", "--writes", "--resources=secrets"); strings.Contains(got.stdout, "hunter2") || !strings.Contains(got.stdout, "hmac:") {
		t.Errorf("%+v", got)
	}
}
