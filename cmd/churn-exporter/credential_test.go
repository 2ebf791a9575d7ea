package main

import (
	"strings"
	"testing"
)

func expectNoCredential(t *testing.T, where, text string) {
	t.Helper()
	if at := strings.Index(text, planted); at >= 0 {
		t.Errorf("%s holds a credential: %s", where, text[max(0, at-600):min(len(text), at+200)])
	}
}

func TestPlantedCredentialsAreInNoReport(t *testing.T) {
	t.Parallel()
	single, loops := plantedRecording(t, 0, 1500, 2), plantedRecording(t, 2000, 60, 16)
	for _, format := range []string{"table", "markdown", "json"} {
		for input, code := range map[string]int{single: 0, loops: exitFindings} {
			got := execute(t, input, "analyze", "-", "--writes", "--output", format)
			expectNoCredential(t, format, got.stdout+got.stderr)
			if got.code < code || got.code == exitError || !strings.Contains(got.stdout, "•••") {
				t.Errorf("%s: exit %d, or nothing was masked: %s", format, got.code, got.stderr)
			}
		}
		// The control: the search does find a credential that is shown.
		if got := execute(t, loops, "analyze", "-", "--writes", "--show-values", "--output", format); !strings.Contains(got.stdout, planted) {
			t.Errorf("%s: --show-values shows no credential", format)
		}
	}
}
