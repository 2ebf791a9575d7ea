package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"churn-exporter/internal/lib/words"
	"churn-exporter/internal/model"
)

// Changes lists what is new, gone or much changed since a baseline, the largest difference first.
type Changes struct {
	Findings []Change `json:"findings"`
	Hotspots []Change `json:"hotspots"`
}

// Change is one finding or hotspot that differs.
type Change struct {
	Key  string     `json:"key"`
	Kind ChangeKind `json:"change"`
	// Before is nil for one that is new, and After for one that is gone.
	Before *Side `json:"before,omitempty"`
	After  *Side `json:"after,omitempty"`
}

// ChangeKind says how a finding or a hotspot differs.
type ChangeKind string

// The kinds of change.
const (
	Appeared ChangeKind = "new"
	Gone     ChangeKind = "gone"
	Changed  ChangeKind = "changed"
)

// Side is a finding or a hotspot in one of the two reports.
type Side struct {
	PerMinute               float64 `json:"perMinute"`
	BytesPerMinute          float64 `json:"bytesPerMinute,omitempty"`
	RequestSecondsPerMinute float64 `json:"requestSecondsPerMinute,omitempty"`
	ClientVersion           string  `json:"clientVersion,omitempty"`
}

// A rate has changed much if it has doubled or halved. A hotspot's must also have moved by these amounts,
// since every cluster has writers that show up once.
const (
	muchFactor          = 2
	leastPerMinute      = 5
	leastBytes          = 1e6
	leastRequestSeconds = 1
)

// CompareWith makes the report open with what has changed since a baseline. It must come before Finish.
func (r *Report) CompareWith(baseline *Saved) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.baseline = baseline
}

// changesSince returns nil without a baseline.
func changesSince(baseline *Saved, s summary) *Changes {
	if baseline == nil {
		return nil
	}
	before := baseline.hotspots()
	var findings []SavedFinding
	for _, f := range s.findings {
		findings = append(findings, SavedFinding{f.Pattern, f.Group, f.Resource, f.Controllers, f.WritesPerMinute})
	}
	changes := &Changes{
		Findings: findingChanges(sidesOf(baseline.Findings, before), sidesOf(findings, s.hotspots)),
		Hotspots: hotspotChanges(before, s.hotspots),
	}
	sawTooLittle := s.covered != nil && (s.covered.Inconclusive || s.covered.FilteredOut)
	for _, list := range []*[]Change{&changes.Findings, &changes.Hotspots} {
		*list = slices.DeleteFunc(*list, func(c Change) bool { return sawTooLittle && c.Kind != Appeared })
		slices.SortFunc(*list, func(a, b Change) int { return cmp.Or(cmp.Compare(b.size(), a.size()), cmp.Compare(a.Key, b.Key)) })
	}
	return changes
}

func (s *Saved) hotspots() []model.Hotspot {
	hotspots := make([]model.Hotspot, len(s.Hotspots))
	for i, h := range s.Hotspots {
		h.Identity.Controller = h.Controller
		hotspots[i] = model.Hotspot{
			Controller: h.Controller, Identity: &h.Identity, Group: h.Group, Resource: h.Resource, ClientVersion: h.ClientVersion,
			WritesPerMinute: h.WritesPerMinute, CreatedPerMinute: h.CreatedPerMinute, DeletedPerMinute: h.DeletedPerMinute,
			RefusedPerMinute: h.RefusedPerMinute, ReadsPerMinute: h.ReadsPerMinute,
			BytesPerMinute: h.BytesPerMinute, RequestSecondsPerMinute: h.RequestSecondsPerMinute,
		}
	}
	return hotspots
}

// sidesOf sums the findings of each key, and takes their parties' versions from the hotspots.
func sidesOf(findings []SavedFinding, hotspots []model.Hotspot) map[string]*Side {
	sides := map[string]*Side{}
	for _, f := range findings {
		var versions []string
		for _, h := range hotspots {
			isParty := h.Group == f.Group && h.Resource == f.Resource && slices.Contains(f.Controllers, h.Controller)
			switch {
			case !isParty || h.ClientVersion == "":
			case len(f.Controllers) > 1:
				versions = append(versions, h.Controller+" "+h.ClientVersion)
			default:
				versions = append(versions, h.ClientVersion)
			}
		}
		slices.Sort(versions)
		side := cmp.Or(sides[f.key()], &Side{ClientVersion: strings.Join(slices.Compact(versions), " and ")})
		side.PerMinute = model.Round(side.PerMinute + f.WritesPerMinute)
		sides[f.key()] = side
	}
	return sides
}

func findingChanges(before, after map[string]*Side) []Change {
	changes := []Change{}
	all := maps.Clone(before)
	maps.Copy(all, after)
	for key := range all {
		c := newChange(key, before[key], after[key])
		if c.Kind != Changed || differsMuch(c.Before.PerMinute, c.After.PerMinute, 0) {
			changes = append(changes, c)
		}
	}
	return changes
}

func hotspotChanges(before, after []model.Hotspot) []Change {
	changes := []Change{}
	add := func(h *model.Hotspot, was, is *Side) {
		c := newChange(h.Who().String()+" on "+model.Qualified(h.Group, h.Resource), was, is)
		if c.isNotable() {
			changes = append(changes, c)
		}
	}
	// A full baseline may have had no room for a quiet hotspot or a heartbeat, so only a clearly busier one is new.
	unlisted := 0.0
	if len(before) >= listedHotspots {
		quietest := slices.MinFunc(before, func(a, b model.Hotspot) int { return cmp.Compare(a.Load(), b.Load()) })
		unlisted = quietest.Load()
	}
	unmatched := slices.Clone(before)
	for i := range after {
		h := &after[i]
		at := slices.IndexFunc(unmatched, func(old model.Hotspot) bool {
			return old.Group == h.Group && old.Resource == h.Resource && old.Who().MayBe(h.Who())
		})
		switch {
		case at >= 0:
			add(h, sideOf(&unmatched[at]), sideOf(h))
			unmatched = slices.Delete(unmatched, at, at+1)
		case unlisted == 0 || !h.Heartbeat && h.Load() >= muchFactor*unlisted:
			add(h, nil, sideOf(h))
		}
	}
	for i := range unmatched {
		add(&unmatched[i], sideOf(&unmatched[i]), nil)
	}
	return changes
}

func sideOf(h *model.Hotspot) *Side {
	return &Side{model.Round(h.PerMinute()), h.BytesPerMinute, h.RequestSecondsPerMinute, h.ClientVersion}
}

func newChange(key string, before, after *Side) Change {
	c := Change{Key: key, Kind: Changed, Before: before, After: after}
	if before == nil {
		c.Kind = Appeared
	} else if after == nil {
		c.Kind = Gone
	}
	return c
}

// sides gives zero rates for a side that is missing.
func (c Change) sides() (before, after *Side) {
	return cmp.Or(c.Before, &Side{}), cmp.Or(c.After, &Side{})
}

// isNotable reports whether a hotspot's rates have changed much, or its client has another version.
func (c Change) isNotable() bool {
	was, is := c.sides()
	hasNewVersion := was.ClientVersion != is.ClientVersion && was.ClientVersion != "" && is.ClientVersion != ""
	return hasNewVersion ||
		differsMuch(was.PerMinute, is.PerMinute, leastPerMinute) ||
		differsMuch(was.BytesPerMinute, is.BytesPerMinute, leastBytes) ||
		differsMuch(was.RequestSecondsPerMinute, is.RequestSecondsPerMinute, leastRequestSeconds)
}

func differsMuch(a, b, least float64) bool {
	return max(a, b) >= muchFactor*min(a, b) && math.Abs(a-b) > least
}

// size is the largest difference in any rate, as a multiple of the least that counts.
func (c Change) size() float64 {
	was, is := c.sides()
	return max(
		math.Abs(was.PerMinute-is.PerMinute)/leastPerMinute,
		math.Abs(was.BytesPerMinute-is.BytesPerMinute)/leastBytes,
		math.Abs(was.RequestSecondsPerMinute-is.RequestSecondsPerMinute)/leastRequestSeconds,
	)
}

// print does nothing for JSON, which has the changes among its members.
func (c *Changes) print(out io.Writer, format renderer) {
	if c == nil {
		return
	}
	switch format.(type) {
	case tableRenderer:
		printSections(out, c.sections())
	case markdownRenderer:
		sectionsMarkdown(out, c.sections())
		fmt.Fprintln(out)
	}
}

func (c *Changes) sections() []section {
	table := func(title, subject string, changes []Change) section {
		s := section{title: title, header: []string{"CHANGE", subject, "BEFORE, PER MINUTE", "NOW, PER MINUTE"}}
		for _, change := range changes[:min(len(changes), shownRows)] {
			s.rows = append(s.rows, []string{string(change.Kind), change.Key, change.Before.describe(), change.After.describe()})
		}
		if hidden := len(changes) - shownRows; hidden > 0 {
			s.sentences = []string{fmt.Sprintf("(%d more; --output json lists them)", hidden)}
		}
		if len(changes) == 0 {
			s.sentences = []string{"None is new, gone or much changed."}
		}
		return s
	}
	return []section{
		table("Findings since the baseline", "FINDING", c.Findings),
		table("Hotspots since the baseline", "HOTSPOT", c.Hotspots),
	}
}

func (s *Side) describe() string {
	if s == nil {
		return "-"
	}
	parts := []string{Rate(s.PerMinute)}
	if s.BytesPerMinute > 0 {
		parts = append(parts, words.Size(int(s.BytesPerMinute)))
	}
	if s.RequestSecondsPerMinute > 0 {
		parts = append(parts, Rate(s.RequestSecondsPerMinute)+" s")
	}
	return joinPresent(" ", strings.Join(parts, ", "), labelled("at ", s.ClientVersion))
}
