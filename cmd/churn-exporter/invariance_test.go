package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

// customRecordings returns the recordings that hold nothing but custom resources, each as its lines.
func customRecordings(t *testing.T) (names []string, lines map[string][]string) {
	t.Helper()
	// The largest would make the test slow.
	const mostBytes = 1 << 20
	paths, _ := filepath.Glob("testdata/recordings/*.jsonl.gz")
	lines = map[string][]string{}
	for _, path := range paths {
		text := strings.TrimSpace(string(gunzip(t, path)))
		all := strings.Split(text, "\n")
		isBuiltIn := func(line string) bool {
			return !strings.Contains(gjson.Get(line, "object.apiVersion").Str, "example.com")
		}
		if len(text) <= mostBytes && !slices.ContainsFunc(all, isBuiltIn) {
			name := filepath.Base(path)
			names = append(names, name)
			lines[name] = all
		}
	}
	if len(names) < 10 {
		t.Fatalf("only %d recordings of custom resources", len(names))
	}
	return names, lines
}

// verdicts leaves out all that has a name in it, but the fields.
func verdicts(t *testing.T, lines []string) []string {
	t.Helper()
	var all []string
	for _, f := range decode(t, []byte(execute(t, strings.Join(lines, "\n"), "analyze", "--output=json", "-").stdout)).Findings {
		all = append(all, fmt.Sprintln(string(f.Pattern), f.Severity, f.Harm, f.Drive, len(f.Controllers), f.Objects, f.Paths))
	}
	slices.Sort(all)
	return all
}

// renamed gives each controller, kind and object another name. A generated suffix stays one.
func renamed(lines []string, random *rand.Rand) []string {
	word := func() string {
		var w []byte
		for range 2 + random.IntN(3) {
			w = append(w, "bdfgklmnprstvz"[random.IntN(14)], "aeiou"[random.IntN(5)])
		}
		return string(w)
	}
	var pairs []string
	rename := func(from, to string) {
		if from != `"` && !slices.Contains(pairs, from) {
			pairs = append(pairs, from, to)
		}
	}
	for _, line := range lines {
		object := gjson.Get(line, "object")
		rename(`"kind":"`+object.Get("kind").Str+`"`, `"kind":"K`+word()+`"`)
		stem, _, _ := strings.Cut(object.Get("metadata.name").Str, "-")
		to := word()
		for _, key := range []string{`"name":"`, `"generateName":"`} {
			rename(key+stem+`"`, key+to+`"`)
			rename(key+stem+`-`, key+to+`-`)
		}
		for _, manager := range object.Get("metadata.managedFields.#.manager").Array() {
			rename(`"manager":"`+manager.Str+`"`, `"manager":"`+word()+`"`)
		}
	}
	return strings.Split(strings.NewReplacer(pairs...).Replace(strings.Join(lines, "\n")), "\n")
}

var clockTime = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d`)

func shifted(lines []string, by time.Duration) []string {
	const layout = "2006-01-02T15:04:05"
	return strings.Split(clockTime.ReplaceAllStringFunc(strings.Join(lines, "\n"), func(text string) string {
		at, _ := time.Parse(layout, text)
		return at.Add(by).Format(layout)
	}), "\n")
}

func timeOf(line string) time.Time { return gjson.Get(line, "time").Time() }

// mixed plays two recordings at once. Each was made in a namespace of its own.
func mixed(a, b []string) []string {
	all := slices.Concat(a, shifted(b, timeOf(a[0]).Sub(timeOf(b[0])).Truncate(time.Second)))
	times := make(map[string]time.Time, len(all))
	for _, line := range all {
		times[line] = timeOf(line)
	}
	slices.SortStableFunc(all, func(x, y string) int { return times[x].Compare(times[y]) })
	return all
}

func TestVerdictsDependOnNeitherNamesNorTheClockNorNeighbours(t *testing.T) {
	names, lines := customRecordings(t)
	for i, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(9, uint64(i)))
			own := lines[name]
			neighbour := names[(i+1+random.IntN(len(names)-1))%len(names)]
			want := verdicts(t, own)
			if got := verdicts(t, renamed(own, random)); !slices.Equal(got, want) {
				t.Errorf("renamed: got %q, want %q", got, want)
			}
			by := time.Duration(random.Int64N(1e9)-5e8) * time.Second
			if got := verdicts(t, shifted(own, by)); !slices.Equal(got, want) {
				t.Errorf("shifted by %s: got %q, want %q", by, got, want)
			}
			want = slices.Sorted(slices.Values(append(want, verdicts(t, lines[neighbour])...)))
			if got := verdicts(t, mixed(own, lines[neighbour])); !slices.Equal(got, want) {
				t.Errorf("beside %s: got %q, want %q", neighbour, got, want)
			}
		})
	}
}

// apiFields are those that the Kubernetes API or the recordings' envelope defines, and so may decide a finding.
var apiFields = strings.Fields(`type time object apiVersion kind metadata spec status name generateName namespace uid resourceVersion generation
	creationTimestamp deletionTimestamp deletionGracePeriodSeconds finalizers labels annotations ownerReferences controller managedFields
	manager operation subresource fieldsType fieldsV1 conditions observedGeneration replicas template containers image`)

var fieldName = regexp.MustCompile(`"(f:)?([A-Za-z][\w./-]*)":`)

// withOtherFields gives each of a custom resource's own fields, labels and annotations another name.
func withOtherFields(lines []string, random *rand.Rand) []string {
	names := map[string]string{}
	return strings.Split(fieldName.ReplaceAllStringFunc(strings.Join(lines, "\n"), func(member string) string {
		parts := fieldName.FindStringSubmatch(member)
		if slices.Contains(apiFields, parts[2]) {
			return member
		}
		if names[parts[2]] == "" {
			// Words that would tempt a rule which goes by names.
			words := []string{"progress", "total", "schedule", "retries", "phase", "count", "revision", "lock"}
			names[parts[2]] = fmt.Sprint(words[random.IntN(len(words))], len(names))
		}
		return `"` + parts[1] + names[parts[2]] + `":`
	}), "\n")
}

func TestRenamingACustomResourcesFieldsChangesNoFinding(t *testing.T) {
	withoutPaths := func(verdicts []string) []string {
		for i, verdict := range verdicts {
			verdicts[i], _, _ = strings.Cut(verdict, "[")
		}
		return verdicts
	}
	names, lines := customRecordings(t)
	for i, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			want := withoutPaths(verdicts(t, lines[name]))
			got := withoutPaths(verdicts(t, withOtherFields(lines[name], rand.New(rand.NewPCG(19, uint64(i))))))
			if !slices.Equal(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func TestWritingOutTheDefaultThresholdsChangesNothing(t *testing.T) {
	thresholds, _, _ := strings.Cut(textOf(t, "../../internal/config/defaults.yaml"), "\nexpected:")
	config := filepath.Join(t.TempDir(), "defaults.yaml")
	if err := os.WriteFile(config, []byte(thresholds), 0o600); err != nil {
		t.Fatal(err)
	}
	names, lines := customRecordings(t)
	for _, name := range names {
		recording := strings.Join(lines[name], "\n")
		if want := execute(t, recording, "analyze", "-"); execute(t, recording, "analyze", "--config", config, "-") != want {
			t.Errorf("%s differs", name)
		}
	}
}
