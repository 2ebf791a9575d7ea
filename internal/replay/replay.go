// Package replay is the source that reads saved watch events, versions of objects and audit logs.
package replay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"

	"churn-exporter/internal/latest"
	"churn-exporter/internal/record"
	"churn-exporter/internal/redact"
	"churn-exporter/internal/request"
)

// maxStoreBytes bounds the latest versions of all objects, compressed.
const maxStoreBytes = 256 << 20

// Input is one file.
type Input struct {
	Name string
	Open func() (io.ReadCloser, error)
}

// Run reads the inputs into sink, and returns what the reader should know about them.
// Watch recordings and dumps are read one after another, and audit logs side by side.
func Run(ctx context.Context, inputs []Input, filter *Filter, sink request.Sink) ([]string, error) {
	r := &run{filter: filter, sink: sink, hasher: redact.NewHasher(), notes: &notes{}}
	watches := &watchReader{run: r, objects: latest.NewStore[origin](maxStoreBytes)}
	var logs []*file
	for _, input := range inputs {
		f := &file{name: input.Name}
		var stop func()
		f.next, stop = iter.Pull2(documents(ctx, input, r.notes))
		defer stop()
		if err := f.advance(); err != nil {
			return nil, err
		}
		switch {
		case f.done:
			r.notes.say(input.Name + " is empty.")
		case isAuditEvent(f.current.value):
			logs = append(logs, f)
		default:
			if err := watches.read(f); err != nil {
				return nil, err
			}
		}
		if len(logs) > 0 && watches.files > 0 {
			return nil, fmt.Errorf("%s: %w", input.Name, errMixed)
		}
	}
	if len(logs)+watches.files == 0 {
		return nil, fmt.Errorf("%s: empty: it holds no watch event, object or audit event", inputs[0].Name)
	}
	watches.finish()
	if err := readAudit(r, logs); err != nil {
		return nil, err
	}
	filter.explain(r.notes)
	return r.notes.lines(), nil
}

var errMixed = errors.New("audit events are mixed with watch events or objects, which would count a write twice; analyze them apart")

// run is what the readers of one Run share.
type run struct {
	filter *Filter
	sink   request.Sink
	hasher *redact.Hasher
	notes  *notes
}

// body returns an object's JSON as it may be held.
func (r *run) body(o record.Object, json string) string {
	if redact.IsSecret(o.Group, o.Resource) {
		return r.hasher.Secret(json)
	}
	return json
}

// file is an input with its next document at hand.
type file struct {
	name    string
	next    func() (document, error, bool)
	current document
	done    bool
}

func (f *file) advance() error {
	doc, err, ok := f.next()
	f.current, f.done = doc, !ok
	return err
}

// fail places an error at the current document.
func (f *file) fail(err error) error {
	return fmt.Errorf("%s: line %d: %w", f.name, f.current.line, err)
}
