package history

import (
	"slices"
	"strings"
	"time"

	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/model"
)

const (
	countedPaths = 16
	shownPaths   = 4
)

// usage counts one controller's operations on one resource.
type usage struct {
	first, last                                          time.Time
	writes, created, deleted, refused, heartbeats, bytes int
	objects                                              bounded.Distinct
	paths                                                []pathCount
}

type pathCount struct {
	general uint64
	path    string
	count   int
	// isStarred is true once the field has been seen in more than one item of a list.
	isStarred bool
}

func (u *usage) total() int { return u.writes + u.created + u.deleted + u.refused }

// add takes General of each of the operation's fields.
func (u *usage) add(op *operation.Operation, general []uint64) {
	if u.total() == 0 {
		u.first = op.Time
	}
	u.last = op.Time
	switch op.Verb {
	case operation.Create:
		u.created++
	case operation.Delete:
		u.deleted++
	case operation.Refusal:
		u.refused++
	default:
		u.writes++
	}
	if op.Write != nil && op.Write.Cause == model.Heartbeat {
		u.heartbeats++
	}
	u.bytes += op.Bytes
	u.objects.Add(op.NameKey)
	for i := range op.Fields {
		u.addPath(pathCount{general: general[i], path: op.Fields[i].Path, count: 1})
	}
}

// addPath keeps the most frequent: with no room, a newcomer wears every count down by one.
func (u *usage) addPath(p pathCount) {
	for i := range u.paths {
		if known := &u.paths[i]; known.general == p.general {
			if known.count += p.count; !known.isStarred && known.path != p.path {
				known.path, known.isStarred = fieldpath.AnyItem(p.path), true
			}
			return
		}
	}
	if len(u.paths) < countedPaths {
		u.paths = append(u.paths, p)
		return
	}
	for i := range u.paths {
		u.paths[i].count--
	}
	u.paths = slices.DeleteFunc(u.paths, func(known pathCount) bool { return known.count == 0 })
}

// plus returns the sum of a stretch and the next.
func (u *usage) plus(next *usage) usage {
	if u.total() == 0 {
		return *next
	}
	sum := usage{
		first: u.first, writes: u.writes + next.writes, created: u.created + next.created, deleted: u.deleted + next.deleted,
		refused: u.refused + next.refused, heartbeats: u.heartbeats + next.heartbeats, bytes: u.bytes + next.bytes,
		objects: u.objects.Union(&next.objects), paths: slices.Clone(next.paths),
	}
	for _, p := range u.paths {
		sum.addPath(p)
	}
	return sum
}

func (u *usage) topPaths() []string {
	sorted := slices.SortedStableFunc(slices.Values(u.paths), func(a, b pathCount) int { return b.count - a.count })
	paths := []string{}
	for _, p := range sorted[:min(len(sorted), shownPaths)] {
		// A field that is seldom written, beside the first or at all, is not what keeps the writer busy.
		if 4*p.count >= sorted[0].count && 20*p.count >= u.writes {
			paths = append(paths, p.path)
		}
	}
	// A map is shown only where none of its keys is.
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		return slices.ContainsFunc(paths, func(other string) bool {
			return strings.HasPrefix(other, path+".") || strings.HasPrefix(other, path+`["`)
		})
	})
}
