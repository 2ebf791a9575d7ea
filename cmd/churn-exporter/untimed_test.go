package main

import (
	"strings"
	"testing"
)

func TestARecordingWithoutTimesIsNoAllClear(t *testing.T) {
	const timed = `{"type":"ADDED","time":"2026-03-01T10:00:00Z","object":{"kind":"Pod","metadata":{"name":"p"},"spec":1}}
{"type":"MODIFIED","time":"2026-03-01T10:00:01Z","object":{"kind":"Pod","metadata":{"name":"p"},"spec":2}}`
	if got := execute(t, timed, "analyze", "-"); got.code != 0 || !strings.Contains(got.stdout, "Per minute: 1 write") {
		t.Errorf("with times: %+v", got)
	}
	got := execute(t, strings.ReplaceAll(timed, `"time"`, `"other"`), "analyze", "-")
	if got.code != exitError || !strings.Contains(got.stdout, "Rates and periods are unknown") || !strings.Contains(got.stdout, "Inconclusive after 1 update") {
		t.Errorf("without times: %+v", got)
	}
	if !strings.Contains(got.stdout, "Per minute: unknown.") {
		t.Errorf("a hotspot has a rate without a clock: %s", got.stdout)
	}
	if !strings.Contains(got.stderr, "kubectl get RESOURCE -A -w -o json --show-managed-fields") {
		t.Errorf("the command that records it properly is missing: %s", got.stderr)
	}
}
