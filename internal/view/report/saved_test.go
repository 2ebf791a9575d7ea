package report

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"churn-exporter/internal/model"
)

// These are real reports of `run`, on a command that sends an unchanged Service and an Event at each start.
// Users keep such files, so never regenerate them.
const (
	unversionedReport = "testdata/report-unversioned.json"
	version1Report    = "testdata/report-v1.json"
)

func saveFile(t *testing.T, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "baseline.json")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestOlderReportsStillLoad(t *testing.T) {
	text, err := os.ReadFile(version1Report)
	if err != nil {
		t.Fatal(err)
	}
	asUTF16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(text)
	if err != nil {
		t.Fatal(err)
	}
	for path, version := range map[string]int{unversionedReport: 0, version1Report: 1, saveFile(t, asUTF16): 1} {
		saved, err := LoadSaved(path)
		if err != nil {
			t.Fatal(err)
		}
		if saved.Version != version || len(saved.AfterRestart) != 2 {
			t.Fatalf("%s: got %+v", path, saved)
		}
		if row := saved.AfterRestart[0]; row.Verb != "update" || row.Resource != "services" || row.Name != "s" {
			t.Errorf("%s: the first row is %+v", path, row)
		}
	}
}

func TestEveryJSONReportLoads(t *testing.T) {
	for _, c := range []struct {
		listWrites bool
		writes     int
	}{{false, 1}, {true, 0}, {true, 2}} {
		var out bytes.Buffer
		r := New(&out, JSON, c.listWrites)
		for range c.writes {
			r.Write(&model.Write{Class: model.Real})
		}
		if err := r.Finish([]model.Finding{{Pattern: model.Fight}}, nil, nil); err != nil {
			t.Fatal(err)
		}
		saved, err := LoadSaved(saveFile(t, out.Bytes()))
		if err != nil || saved.Version != formatVersion || saved.Findings[0].Pattern != model.Fight {
			t.Errorf("%+v: got %+v, %v from:\n%s", c, saved, err, &out)
		}
	}
}

func TestOtherFilesAreRefused(t *testing.T) {
	const notAReport = "is not a report from churn-exporter"
	for content, want := range map[string]string{
		`{"version": 2, "findings": {"moved": "elsewhere"}}`: "has version 2",
		`{"version": "1.0.0", "name": "a-package"}`:          notAReport,
		`{"version": 1, "findings": []}`:                     notAReport,
		`{"kind": "List", "items": []}`:                      notAReport,
		`{"findings": 3, "hotspots": 4}`:                     notAReport,
		`[]`:                                                 notAReport,
		"FAIL: 1 write after a restart.":                     notAReport,
		`{"version": 1, "findings": [`:                       "unexpected end of JSON input",
		"\n":                                                 "is empty",
	} {
		_, err := LoadSaved(saveFile(t, []byte(content)))
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "baseline.json") {
			t.Errorf("%s: got %v, want the file's name and %q", content, err, want)
		}
	}
}
