package report

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"churn-exporter/internal/model"
)

// Comparison lists how the findings and the failing writes differ from a baseline's, each by its key.
type Comparison struct {
	New       []string `json:"new"`
	Gone      []string `json:"gone"`
	Unchanged []string `json:"unchanged"`
}

// compareWith compares a run with a baseline, and marks each of c's rows that the baseline has as allowed.
func compareWith(baseline *Saved, c Controller, findings []model.Finding) *Comparison {
	known, expectedAgain := baseline.keys(c)
	// occurring holds all that this run did, and failing the part that would fail it without a baseline.
	occurring := map[string]bool{}
	failing := map[string]bool{}
	for i := range findings {
		key := findingKey(&findings[i])
		occurring[key] = true
		failing[key] = true
	}
	for _, l := range c.writeLists() {
		for i, row := range l.rows {
			key := writeKey(row)
			occurring[key] = true
			if row.AllowedBy != "" {
				continue
			}
			failing[key] = true
			if known[key] {
				l.rows[i].AllowedBy = model.InBaseline
			}
		}
	}

	comparison := &Comparison{New: []string{}, Gone: []string{}, Unchanged: []string{}}
	for _, key := range slices.Sorted(maps.Keys(failing)) {
		if known[key] {
			comparison.Unchanged = append(comparison.Unchanged, key)
		} else {
			comparison.New = append(comparison.New, key)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(expectedAgain)) {
		if !occurring[key] {
			comparison.Gone = append(comparison.Gone, key)
		}
	}
	return comparison
}

// keys returns all that a baseline has. It also returns the part that is gone if a run does not
// show it: what would have failed the baseline's own run, of the kinds that c has looked for.
func (s *Saved) keys(c Controller) (all, expectedAgain map[string]bool) {
	all = map[string]bool{}
	expectedAgain = map[string]bool{}
	for _, f := range s.Findings {
		all[f.key()] = true
		expectedAgain[f.key()] = true
	}
	addRows := func(rows []model.RequestCount, isLookedFor bool) {
		for _, row := range rows {
			// A report without a version does not say which Event a row stands for.
			if s.Version == 0 && row.Resource == "events" {
				continue
			}
			all[writeKey(row)] = true
			wasFailing := row.AllowedBy == "" || row.AllowedBy == model.InBaseline
			if isLookedFor && wasFailing {
				expectedAgain[writeKey(row)] = true
			}
		}
	}
	addRows(s.AfterRestart, c.WasRestarted)
	addRows(s.Unsettled, c.WasRestarted || c.Unsettled != nil)
	addRows(s.Wasted, c.Wasted != nil)
	return all, expectedAgain
}

// findingKey names a finding in the same way in every run.
func findingKey(f *model.Finding) string {
	return SavedFinding{Pattern: f.Pattern, Group: f.Group, Resource: f.Resource, Controllers: f.Controllers}.key()
}

func (f SavedFinding) key() string {
	controllers := slices.Sorted(slices.Values(f.Controllers))
	return fmt.Sprintf("%s on %s by %s", f.Pattern, model.Qualified(f.Group, f.Resource), strings.Join(controllers, ", "))
}

// writeKey names a row in the same way in every run. It leaves out the namespace, which tests often make up anew.
func writeKey(row model.RequestCount) string {
	key := strings.TrimSpace(fmt.Sprintf("%s %s %s", row.Verb, resourcePath(row), withoutGeneratedParts(row.Name)))
	if row.EventType != "" || row.Outcome != model.Refused && row.Reason != "" {
		key += " (" + strings.TrimSpace(row.EventType+" "+row.Reason) + ")"
	}
	return key
}

var (
	uuid = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	// longSuffix is a part of a name, other than its first, that is long enough to be random.
	longSuffix = regexp.MustCompile(`[-.][a-z0-9]{5,}`)
	// Kubernetes' random suffixes and template hashes have no vowels. Other hashes, and times, have several digits.
	looksGenerated = regexp.MustCompile(`^[^aeiou]*$|\d.*\d.*\d`)
)

// withoutGeneratedParts puts * in place of each part of a name that is likely to differ in the next run.
func withoutGeneratedParts(name string) string {
	return longSuffix.ReplaceAllStringFunc(uuid.ReplaceAllString(name, "*"), func(suffix string) string {
		if looksGenerated.MatchString(suffix) {
			return suffix[:1] + "*"
		}
		return suffix
	})
}

func (c *Comparison) sections() []section {
	if c == nil {
		return nil
	}
	list := func(title string, keys []string) section {
		s := section{title: title, sentences: slices.Clone(keys[:min(len(keys), shownRows)])}
		if hidden := len(keys) - shownRows; hidden > 0 {
			s.sentences = append(s.sentences, fmt.Sprintf("(%d more; --output json lists them)", hidden))
		}
		return s
	}
	return []section{
		list("New since the baseline", c.New),
		list("Gone since the baseline", c.Gone),
		list("Unchanged since the baseline", c.Unchanged),
	}
}
