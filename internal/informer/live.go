package informer

import (
	"sync"
	"time"
	"unsafe"

	"k8s.io/apimachinery/pkg/watch"
)

// liveEvent is what the handler needs to know, and the cache does not.
type liveEvent struct {
	kind watch.EventType
	time time.Time
	json []byte
}

// eventPool reuses the events' memory, which would otherwise be most of what is collected in a storm.
type eventPool struct {
	// They are kept apart because a large buffer would fill the backlog while it held a small event.
	small, large sync.Pool
}

func (p *eventPool) of(size int) *sync.Pool {
	if size > busyBuffer {
		return &p.large
	}
	return &p.small
}

func (p *eventPool) get(kind watch.EventType, json string) *liveEvent {
	e, ok := p.of(len(json)).Get().(*liveEvent)
	if !ok {
		e = &liveEvent{}
	}
	e.kind = kind
	e.time = time.Now()
	e.json = append(e.json[:0], json...)
	return e
}

func (p *eventPool) put(e *liveEvent) { p.of(cap(e.json)).Put(e) }

// view reads bytes as a string without copying. It is valid only until the bytes are modified.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
