package file

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"churn-exporter/internal/source/auditlog"
)

var (
	errMixed   = errors.New("audit events are mixed with watch events or objects, which would count a write twice; analyze them apart")
	errNoEvent = errors.New("it holds no watch event, object or audit event; save kubectl's output with -o json or -o yaml")
	errEmpty   = errors.New("empty: it holds no watch event, object or audit event")
	errFound   = errors.New("it holds objects or watch events, whose order matters; name such files one by one, oldest first")
)

// read takes a text for a recording if it begins with an object or a watch event.
// Any other is searched for audit events, from its beginning.
func (r *run) read(f file, text io.Reader) error {
	tape := &tape{reader: text}
	filter := &messageFilter{reader: bufio.NewReaderSize(tape, bufferBytes)}
	var take func(document) error
	var yamlLog auditlog.Summary
	err := scan(filter, func(doc document) (err error) {
		if take == nil {
			// Another log stream may print an object among the lines that hold events.
			if filter.count > 0 && !auditlog.IsEvent(doc.value) && auditlog.HoldsEvent(string(tape.recorded)) {
				return errNoEvent
			}
			if take, err = r.readerFor(f, doc, &yamlLog); err != nil {
				return err
			}
			tape.stop()
		}
		return take(doc)
	})
	var placed *placedError
	switch {
	case take == nil && errors.Is(err, errFound):
		r.holdsNothing(f, errFound)
		return nil
	case take == nil:
		if errors.Is(err, errNoEvent) || err == nil && filter.count > 0 {
			err = errNoEvent
		}
		return r.search(f, tape.rewound(), err)
	case errors.Is(err, errCutOff) && errors.As(err, &placed):
		r.notes.sayOfFile("%s: the last document, at line %d, is cut off and was left out.", f.name, placed.line)
	case err != nil:
		return fmt.Errorf("%s: %w", f.name, err)
	}
	if filter.count > 0 {
		r.notes.sayOfFile("%s: lines of other text, such as kubectl's warnings, were skipped: %d, the first at line %d.", f.name, filter.count, filter.first)
	}
	return r.tally(f, yamlLog)
}

// readerFor returns what takes a file's documents, given the first.
func (r *run) readerFor(f file, first document, yamlLog *auditlog.Summary) (func(document) error, error) {
	if first.isYAML && auditlog.IsEvent(first.value) {
		return func(doc document) error { return r.log.ReadValue(doc.value.Raw(), doc.line, yamlLog) }, nil
	}
	_, err := sight(first)
	switch {
	case err != nil:
		return nil, err
	case f.isFound:
		return nil, errFound
	case r.opts.Since.Ago > 0 || r.opts.Until.Ago > 0:
		return func(document) error { return errAgoInRecording }, nil
	}
	r.watches.files++
	return func(doc document) error {
		s, err := sight(doc)
		if err == nil {
			r.watches.take(s)
		}
		return err
	}, nil
}

// search reads a text that is no recording, for the reason given.
func (r *run) search(f file, text io.Reader, reason error) error {
	tally, err := r.log.Read(text)
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", f.name, err)
	case errors.Is(tally.ReadError, context.Canceled):
		return tally.ReadError
	case tally.Events+tally.Skipped > 0:
		return r.tally(f, tally)
	case tally.ReadError != nil && !errors.Is(reason, errCutOff):
		return r.cannotRead(f, tally.ReadError)
	case reason == nil:
		reason = errEmpty
	case !errors.Is(reason, errNoEvent):
		reason = fmt.Errorf("%w (a search for audit events found none)", reason)
	}
	r.holdsNothing(f, reason)
	return nil
}

// holdsNothing is an error or a warning, which depends on what the other files hold.
func (r *run) holdsNothing(f file, reason error) {
	err := fmt.Errorf("%s: %w", f.name, reason)
	switch {
	case f.isFound:
		r.notes.count(otherFiles)
	case errors.Is(reason, errEmpty):
		r.notes.sayOfFile("%s is empty.", f.name)
	default:
		r.notes.sayOfFile("%s holds no audit event, and was skipped.", f.name)
		if r.unreadable == nil {
			r.unreadable = err
		}
	}
	if r.firstReason == nil || errors.Is(reason, errFound) && !errors.Is(r.firstReason, errFound) {
		r.firstReason = err
	}
}

func (r *run) tally(f file, t auditlog.Summary) error {
	for _, damage := range t.Damage {
		r.notes.sayOfFile("%s: %s, and was skipped.", f.name, damage)
		if r.firstDamage == nil {
			r.firstDamage = fmt.Errorf("%s: %s, and the input holds no write that can be read", f.name, damage)
		}
	}
	if t.ReadError != nil {
		r.notes.sayOfFile("%s is cut off or damaged, and its rest was skipped: %v.", f.name, t.ReadError)
	}
	r.notes.add(otherText, t.Other)
	r.skipped += t.Skipped
	if r.events += t.Events; r.events > 0 && r.watches.files > 0 {
		return fmt.Errorf("%s: %w", f.name, errMixed)
	}
	return nil
}

// tape records what is read, until it is known that it need not be read again.
type tape struct {
	reader             io.Reader
	recorded           []byte
	isStopped, isTried bool
}

func (t *tape) Read(buffer []byte) (int, error) {
	// An export may be one huge document, whose end is not worth waiting for.
	const sample = 256 << 10
	if len(t.recorded) > maxIndentedBytes+2*sample {
		return 0, errNoEvent
	}
	if len(t.recorded) >= sample && !t.isTried {
		if t.isTried = true; auditlog.HoldsEvent(string(t.recorded)) {
			return 0, errNoEvent
		}
	}
	n, err := t.reader.Read(buffer)
	if !t.isStopped {
		t.recorded = append(t.recorded, buffer[:n]...)
	}
	return n, err
}

func (t *tape) stop() { t.recorded, t.isStopped = nil, true }

func (t *tape) rewound() io.Reader {
	defer t.stop()
	return io.MultiReader(bytes.NewReader(t.recorded), t.reader)
}
