package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"churn-exporter/internal/model"
)

// Reach says how many seconds back the writes to each resource have been seen.
type Reach map[string]int

// ReachOf leaves out the resources of which nothing has been seen.
func ReachOf(coverage []model.Coverage, now time.Time) Reach {
	reach := Reach{}
	for _, c := range coverage {
		if !c.Since.IsZero() {
			reach[model.Qualified(c.Group, c.Resource)] = int(max(now.Sub(c.Since), 0).Seconds())
		}
	}
	return reach
}

// Longest is the reach of the resource that is seen furthest back.
func (r Reach) Longest() time.Duration {
	longest := 0
	for _, seconds := range r {
		longest = max(longest, seconds)
	}
	return time.Duration(longest) * time.Second
}

// Shortfall names the resources that reach clearly less far than the longest, shortest first. It is empty if none does.
func (r Reach) Shortfall() string {
	const named = 3
	// The first lists take some seconds, which is no difference worth telling.
	threshold := r.Longest() - max(r.Longest()/10, 30*time.Second)
	names := slices.DeleteFunc(slices.Collect(maps.Keys(r)), func(name string) bool { return r.span(name) >= threshold })
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(r[a]-r[b], strings.Compare(a, b)) })
	var parts []string
	for _, name := range names[:min(len(names), named)] {
		parts = append(parts, fmt.Sprintf("%s (%s)", name, r.Of(name)))
	}
	text := strings.Join(parts, ", ")
	if len(names) > named {
		text += fmt.Sprintf(" and %d more", len(names)-named)
	}
	return text
}

// Of formats one resource's reach.
func (r Reach) Of(name string) string {
	if _, isSeen := r[name]; !isSeen {
		return "-"
	}
	return Span(r.span(name))
}

func (r Reach) span(name string) time.Duration { return time.Duration(r[name]) * time.Second }

// String is the sentence that every view shows. It is empty while nothing has been seen.
func (r Reach) String() string {
	if len(r) == 0 {
		return ""
	}
	text := "Sees back " + Span(r.Longest())
	if shortfall := r.Shortfall(); shortfall != "" {
		text += ", but less far on " + shortfall
	}
	return text + "."
}

// Span formats a length of time as kubectl does an age: 45s, 3m20s, 120m, 3d4h.
func Span(d time.Duration) string { return duration.HumanDuration(d) }
