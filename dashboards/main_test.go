package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func rendered(t *testing.T) map[string][]byte {
	t.Helper()
	files, err := render()
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestCommittedJSONIsCurrent(t *testing.T) {
	files := rendered(t)
	for _, folder := range folders {
		paths, err := filepath.Glob(filepath.Join(folder, "*.json"))
		if err != nil || len(paths) != len(files) {
			t.Errorf("%s holds %v (%v), want %d dashboards", folder, paths, err, len(files))
		}
		for name, want := range files {
			path := filepath.Join(folder, name)
			if got, err := os.ReadFile(path); err != nil || !bytes.Equal(got, want) {
				t.Errorf("%s is missing or stale: run `go run .` in dashboards/", path)
			}
		}
	}
}

// parsed is the part of a dashboard that the conventions are about.
type parsed struct {
	Templating struct{ List []struct{ Name string } }
	Panels     []struct {
		Type, Title, Description string
		Datasource               struct{ UID string }
		FieldConfig              struct{ Defaults struct{ Unit string } }
		GridPos                  struct{ X, W int }
		Targets                  []struct{ Expr string }
	}
}

var (
	variable = regexp.MustCompile(`\$(\w+)`)
	counter  = regexp.MustCompile(`(rate\()?\w+_total\b(\{[^}]*\})?(\[\$__rate_interval\])?`)
)

func TestPanelsFollowTheConventions(t *testing.T) {
	for name, content := range rendered(t) {
		var board parsed
		if err := json.Unmarshal(content, &board); err != nil {
			t.Fatal(err)
		}
		used := map[string]bool{"datasource": true, "__rate_interval": true}
		for _, v := range board.Templating.List {
			used[v.Name] = v.Name == "datasource"
		}
		for _, panel := range board.Panels {
			if panel.Type == "row" {
				continue
			}
			where := name + ": " + panel.Title
			isDescribed := panel.Title != "" && panel.Description != "" && panel.FieldConfig.Defaults.Unit != ""
			if !isDescribed || len(panel.Targets) == 0 {
				t.Errorf("%s: needs a title, a description, a unit and a query", where)
			}
			if panel.Datasource.UID != "${datasource}" {
				t.Errorf("%s: data source is %q, not the variable", where, panel.Datasource.UID)
			}
			if panel.GridPos.X+panel.GridPos.W > full {
				t.Errorf("%s: runs off the grid", where)
			}
			for _, target := range panel.Targets {
				if !strings.Contains(target.Expr, `cluster=~"$cluster"`) {
					t.Errorf("%s: ignores the cluster variable", where)
				}
				for _, match := range variable.FindAllStringSubmatch(target.Expr, -1) {
					if _, declared := used[match[1]]; !declared {
						t.Errorf("%s: $%s is not declared", where, match[1])
					}
					used[match[1]] = true
				}
				for _, match := range counter.FindAllStringSubmatch(target.Expr, -1) {
					if match[1] == "" || match[3] == "" {
						t.Errorf("%s: %s is not a rate over $__rate_interval", where, match[0])
					}
				}
			}
		}
		for v, isUsed := range used {
			if !isUsed {
				t.Errorf("%s: no panel uses $%s", name, v)
			}
		}
	}
}
