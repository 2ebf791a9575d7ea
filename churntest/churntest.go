// Package churntest fails a Go test if a reconciler writes when there is nothing to do.
//
//	recorder := churntest.New()
//	config.Wrap(recorder.Wrap) // a *rest.Config, before any client is made from it
//	...
//	recorder.Idempotent(t, func() error {
//		_, err := reconciler.Reconcile(ctx, request)
//		return err
//	})
//
// It needs a real API server, such as envtest's: a fake client sends no requests. It uses
// the standard library alone, and so works with any version of client-go.
package churntest

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
)

// T is the part of *testing.T, or of Ginkgo's GinkgoT(), that is used.
type T interface {
	Helper()
	Errorf(format string, args ...any)
}

// Write is one request to create, change or delete an object. Dry runs, access reviews
// and leader election do not count as writes.
type Write struct {
	// Verb is create, update, patch, delete or deletecollection.
	Verb                                          string
	Group, Resource, Subresource, Namespace, Name string
	// Code is zero if the API server did not answer.
	Code int
	// Dropped is true if the API server accepted the write and stored nothing.
	Dropped bool
	// Fields are the paths that a stored update changed, if the version before it was seen.
	Fields []string
}

// String names the request and what became of it. It shows no values.
func (w Write) String() string {
	resource := w.Resource
	if w.Group != "" {
		resource += "." + w.Group
	}
	if w.Subresource != "" {
		resource += "/" + w.Subresource
	}
	text := fmt.Sprintf("%s %s %q: ", w.Verb, resource, strings.Trim(w.Namespace+"/"+w.Name, "/"))
	switch {
	case w.Code == 0:
		return text + "no answer"
	case w.Code >= http.StatusBadRequest:
		return text + fmt.Sprintf("refused with %d %s", w.Code, http.StatusText(w.Code))
	case w.Dropped:
		return text + "dropped by the API server, since it changed nothing"
	case len(w.Fields) > 0:
		return text + "changed " + strings.Join(w.Fields, ", ")
	}
	return text + fmt.Sprintf("answered %d %s", w.Code, http.StatusText(w.Code))
}

// Recorder sees the requests of every client whose transport it wraps. Tests that run
// in parallel need one each, or they would see one another's writes.
type Recorder struct {
	mu       sync.Mutex
	requests int
	// entries holds the latest writes, and evicted counts those before them.
	entries []entry
	evicted int
	objects map[objectKey]object
}

// These bound the memory of a test whose reconciler loops.
const (
	maxEntries = 10_000
	maxObjects = 100_000
)

// New returns an empty Recorder.
func New() *Recorder { return &Recorder{objects: map[objectKey]object{}} }

// Wrap is for a rest.Config's Wrap method, or its WrapTransport field.
func (r *Recorder) Wrap(next http.RoundTripper) http.RoundTripper { return &transport{r, next} }

// Idempotent calls reconcile twice, and fails the test if the second call sends a write.
// For a reconciler that needs several passes to finish, make those first and call NoWrites.
func (r *Recorder) Idempotent(t T, reconcile func() error) {
	t.Helper()
	if err := reconcile(); err != nil {
		t.Errorf("churntest: the first reconcile failed: %v%s", err, formatWrites(r.Writes()))
		return
	}
	r.NoWrites(t, reconcile)
}

// NoWrites fails the test if reconcile sends a write or returns an error. Writes that
// another goroutine sends after it has returned, as an Event recorder does, are missed.
func (r *Recorder) NoWrites(t T, reconcile func() error) {
	t.Helper()
	r.mu.Lock()
	from := r.evicted + len(r.entries)
	r.mu.Unlock()
	err := reconcile()
	writes, requests := r.since(from)
	switch {
	case len(writes) > 0:
		t.Errorf("churntest: a reconcile with nothing to do should not write, but it sent:%s", formatWrites(writes))
	case requests == 0:
		t.Errorf("churntest: no request has passed the recorder; wrap the rest.Config before the client is made from it")
	}
	if err != nil {
		t.Errorf("churntest: the reconcile failed: %v", err)
	}
}

// Writes returns the writes so far, in the order in which they ended.
func (r *Recorder) Writes() []Write {
	writes, _ := r.since(0)
	return writes
}

// since returns the writes from the given position on, and how many requests of any kind there have been.
func (r *Recorder) since(from int) (writes []Write, requests int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, e := range r.entries[max(0, from-r.evicted):] {
		writes = append(writes, e.Write)
	}
	return writes, r.requests
}

func formatWrites(writes []Write) string {
	const maxShown = 20
	var text strings.Builder
	for _, w := range writes[:min(len(writes), maxShown)] {
		text.WriteString("\n  " + w.String())
	}
	if len(writes) > maxShown {
		fmt.Fprintf(&text, "\n  and %d more", len(writes)-maxShown)
	}
	return text.String()
}
