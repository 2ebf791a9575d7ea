package finding

import (
	"time"

	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/lib/timestamp"
	"churn-exporter/internal/model"
)

// usage counts one controller's operations on one resource, in one period.
type usage struct {
	first, last                              time.Time
	writes, created, deleted, refused, reads int
	heartbeats, untimed, bytes               int
	requestTime                              time.Duration
	objects                                  bounded.Distinct

	paths          tally[usedPath]
	namespaces     tally[string]
	owners         tally[ownerIn]
	clientVersions tally[string]
	// reasons say why its operations were not raised, and hints what they resemble.
	reasons tally[string]
	hints   tally[*model.Finding]
}

type usedPath struct {
	text string
	// key is that of the field where it was first seen. Once it is seen in another item of a list, text stands for all items.
	key       uint64
	isStarred bool
}

type ownerIn struct {
	namespace string
	*model.Owner
}

// writtenPath is a place that an update changed.
type writtenPath struct {
	general uint64
	field   *operation.Field
}

func pathsOf(op *operation.Operation) []writtenPath {
	paths := make([]writtenPath, 0, min(len(op.Fields), maxTallied))
	for i := range op.Fields[:cap(paths)] {
		f := &op.Fields[i]
		general := f.GeneralAt(f.NamedDepth())
		// The items that join or leave one list come one after another.
		if !f.IsMembership() || len(paths) == 0 || paths[len(paths)-1].general != general {
			paths = append(paths, writtenPath{general, f})
		}
	}
	return paths
}

func (u *usage) total() int { return u.writes + u.created + u.deleted + u.refused + u.reads }

func (u *usage) add(op *operation.Operation, paths []writtenPath) {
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
	case operation.Query:
		u.reads++
	default:
		u.writes++
	}
	if op.Write != nil && op.Write.Cause == model.Heartbeat {
		u.heartbeats++
	}
	if op.Untimed {
		u.untimed++
	}
	u.bytes += op.Bytes
	u.requestTime += op.Request.Duration
	if op.Request.ClientVersion != "" {
		if version := u.clientVersions.add(bounded.Hash(op.Request.ClientVersion), 1); version != nil {
			*version = model.Sanitize(op.Request.ClientVersion)
		}
	}
	if op.Object.Name != "" {
		u.objects.Add(op.NameKey)
	}
	if namespace := u.namespaces.add(bounded.Hash(op.Object.Namespace), 1); namespace != nil {
		*namespace = op.Object.Namespace
	}
	if op.Owner != nil {
		if owner := u.owners.add(op.OwnerKey, 1); owner != nil {
			*owner = ownerIn{op.Object.Namespace, op.Owner}
		}
	}
	for _, path := range paths {
		u.addPath(op, path)
	}
}

func (u *usage) addPath(op *operation.Operation, path writtenPath) {
	depth := path.field.NamedDepth()
	if added := u.paths.add(path.general, 1); added != nil {
		*added = usedPath{text: op.Shown(path.field, depth), key: path.field.KeyAt(depth)}
		return
	}
	known := u.paths.find(path.general)
	if known != nil && !known.value.isStarred && path.field.Path[:depth].InList() && known.value.key != path.field.KeyAt(depth) {
		known.value.text = fieldpath.AnyItem(known.value.text)
		known.value.isStarred = true
	}
}

// plus returns the sum of two usages. Where both describe one thing, the words are those of next.
func (u *usage) plus(next *usage) usage {
	if u.total() == 0 {
		return *next
	}
	first := u.first
	if next.total() > 0 && next.first.Before(first) {
		first = next.first
	}
	return usage{
		first: first, last: timestamp.Later(u.last, next.last),
		writes: u.writes + next.writes, created: u.created + next.created, deleted: u.deleted + next.deleted,
		refused: u.refused + next.refused, reads: u.reads + next.reads, heartbeats: u.heartbeats + next.heartbeats,
		untimed: u.untimed + next.untimed, bytes: u.bytes + next.bytes, requestTime: u.requestTime + next.requestTime,
		objects: u.objects.Union(&next.objects), paths: next.paths.plus(u.paths), namespaces: next.namespaces.plus(u.namespaces),
		owners: next.owners.plus(u.owners), reasons: next.reasons.plus(u.reasons), hints: next.hints.plus(u.hints),
		clientVersions: next.clientVersions.plus(u.clientVersions),
	}
}
