package history

import (
	"iter"
	"time"

	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/model"
)

const (
	maxObjects = 1000
	// An object keeps this many writes, or fewer if their values are larger than this in all.
	writesPerObject = 5
	bytesPerObject  = 8192
	// protection is how long an object keeps its place against newcomers of its own writer and resource.
	protection = time.Hour
)

// latestWrites holds the last few writes of each object, which a storm on others soon pushes out of the common sample.
type latestWrites struct {
	objects *bounded.Fair[*[]numbered]
}

func (l latestWrites) add(writer uint64, w numbered) {
	key := objectKey(w.Write)
	kept, found := l.objects.Get(key)
	if !found {
		// A storm on more objects than there is room for would otherwise push out all that came before it.
		if displaced, full := l.objects.Displaced(writer); full && w.Time.Sub((*displaced)[len(*displaced)-1].Time) < protection {
			return
		}
		kept = new([]numbered)
		l.objects.Add(writer, key, kept)
	}
	room := 1
	size := valueBytes(w.Write)
	for ; room < writesPerObject && room <= len(*kept); room++ {
		size += valueBytes((*kept)[len(*kept)-room].Write)
		if size > bytesPerObject {
			break
		}
	}
	*kept = bounded.Append(*kept, w, room)
}

func objectKey(w *model.Write) uint64 { return bounded.Hash(w.Group, w.Resource, w.Namespace, w.Name) }

func valueBytes(w *model.Write) (size int) {
	for i := range w.Changes {
		size += len(w.Changes[i].Path) + len(w.Changes[i].Old) + len(w.Changes[i].New)
	}
	return size
}

func (l latestWrites) all() iter.Seq[numbered] {
	return func(yield func(numbered) bool) {
		for kept := range l.objects.Newest() {
			for _, w := range *kept {
				if !yield(w) {
					return
				}
			}
		}
	}
}
