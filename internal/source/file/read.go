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
	errMixed          = errors.New("audit events are mixed with watch events or objects, which would count a write twice; analyze them apart")
	errNoEvent        = errors.New("it holds no watch event, object or audit event; save kubectl's output with -o json or -o yaml")
	errEmpty          = errors.New("empty: it holds no watch event, object or audit event")
	errFoundRecording = errors.New("it holds objects or watch events, which are not read from a directory or an archive; name such files one by one")
)

// read takes a text for a recording if it begins with an object or a watch event.
// Any other text is searched for audit events, from its beginning.
func (r *run) read(f file, text io.Reader) error {
	source := &rewinder{reader: text}
	messages := &messageFilter{reader: bufio.NewReaderSize(source, bufferBytes)}
	filesBefore := r.watches.files
	var take func(document) error
	var yamlLog auditlog.Summary
	err := scan(messages, func(doc document) error {
		if take != nil {
			return take(doc)
		}
		// Another log stream may print an object among the lines that hold events.
		if messages.count > 0 && !auditlog.IsEvent(doc.value) && auditlog.HoldsEvent(string(source.kept)) {
			return errNoEvent
		}
		var err error
		take, err = r.readerFor(f, doc, &yamlLog)
		if err != nil {
			return err
		}
		source.stopKeeping()
		return take(doc)
	})
	if r.watches.files > filesBefore {
		r.endRecording(f)
	}

	var cut *lineError
	switch {
	case take == nil && errors.Is(err, errFoundRecording):
		r.noteUnusable(f, errFoundRecording)
		return nil
	case take == nil:
		if errors.Is(err, errNoEvent) || err == nil && messages.count > 0 {
			err = errNoEvent
		}
		return r.search(f, source.rewind(), err)
	case errors.Is(err, errCutOff) && errors.As(err, &cut):
		r.notes.sayOfFile("%s: the last document, at line %d, is cut off and was left out.", f.name, cut.line)
	case err != nil:
		return fmt.Errorf("%s: %w", f.name, err)
	}
	if messages.count > 0 {
		r.notes.sayOfFile("%s: lines of other text, such as kubectl's warnings, were skipped: %d, the first at line %d.", f.name, messages.count, messages.firstLine)
	}
	return r.noteAuditEvents(f, yamlLog)
}

// readerFor returns the function that takes a file's documents, given the first.
func (r *run) readerFor(f file, first document, yamlLog *auditlog.Summary) (func(document) error, error) {
	if first.isYAML && auditlog.IsEvent(first.value) {
		return func(doc document) error { return r.log.ReadValue(doc.value.Raw(), doc.line, yamlLog) }, nil
	}
	_, err := readVersion(first)
	switch {
	case err != nil:
		return nil, err
	case f.isFound:
		return nil, errFoundRecording
	case r.opts.Since.Ago > 0 || r.opts.Until.Ago > 0:
		return func(document) error { return errAgoInRecording }, nil
	}
	r.watches.beginFile()
	return func(doc document) error {
		v, err := readVersion(doc)
		if err == nil {
			r.watches.take(v)
		}
		return err
	}, nil
}

// search looks for audit events in a text that is no recording, for the reason given.
func (r *run) search(f file, text io.Reader, reason error) error {
	found, err := r.log.Read(text)
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", f.name, err)
	case errors.Is(found.ReadError, context.Canceled):
		return found.ReadError
	case found.Events+found.Skipped > 0:
		return r.noteAuditEvents(f, found)
	case found.ReadError != nil && !errors.Is(reason, errCutOff):
		return r.cannotRead(f, found.ReadError)
	case reason == nil:
		reason = errEmpty
	case !errors.Is(reason, errNoEvent):
		reason = fmt.Errorf("%w (a search for audit events found none)", reason)
	}
	r.noteUnusable(f, reason)
	return nil
}

// noteUnusable warns of a file that gave nothing, and keeps the reason in case no file gives anything.
func (r *run) noteUnusable(f file, reason error) {
	err := fmt.Errorf("%s: %w", f.name, reason)
	switch {
	case f.isFound:
		r.notes.count(otherFiles)
	case errors.Is(reason, errEmpty):
		r.notes.sayOfFile("%s is empty.", f.name)
	default:
		r.notes.sayOfFile("%s holds no audit event, and was skipped.", f.name)
		if r.firstUnreadable == nil {
			r.firstUnreadable = err
		}
	}
	isFirstRecording := errors.Is(reason, errFoundRecording) && !errors.Is(r.firstReason, errFoundRecording)
	if r.firstReason == nil || isFirstRecording {
		r.firstReason = err
	}
}

func (r *run) noteAuditEvents(f file, found auditlog.Summary) error {
	for _, damage := range found.Damage {
		r.notes.sayOfFile("%s: %s, and was skipped.", f.name, damage)
		if r.firstDamage == nil {
			r.firstDamage = fmt.Errorf("%s: %s, and the input holds no write that can be read", f.name, damage)
		}
	}
	if found.ReadError != nil {
		r.notes.sayOfFile("%s is cut off or damaged, and its rest was skipped: %v.", f.name, found.ReadError)
	}
	r.notes.add(otherText, found.Other)
	r.skippedAuditEvents += found.Skipped
	r.auditEvents += found.Events
	if r.auditEvents > 0 && r.watches.files > 0 {
		return fmt.Errorf("%s: %w", f.name, errMixed)
	}
	return nil
}

// sampleBytes of a first document are enough to tell whether it wraps audit events.
const sampleBytes = 256 << 10

// rewinder keeps what is read until the first document has shown that the text need not be read again.
type rewinder struct {
	reader    io.Reader
	kept      []byte
	isStopped bool
	isSampled bool
}

func (r *rewinder) Read(buffer []byte) (int, error) {
	if len(r.kept) > maxIndentedBytes+2*sampleBytes {
		return 0, errNoEvent
	}
	// An export of audit events may be one huge document, whose end is not worth waiting for.
	if len(r.kept) >= sampleBytes && !r.isSampled {
		r.isSampled = true
		if auditlog.HoldsEvent(string(r.kept)) {
			return 0, errNoEvent
		}
	}
	n, err := r.reader.Read(buffer)
	if !r.isStopped {
		r.kept = append(r.kept, buffer[:n]...)
	}
	return n, err
}

func (r *rewinder) stopKeeping() {
	r.kept = nil
	r.isStopped = true
}

// rewind returns the whole text, from its beginning.
func (r *rewinder) rewind() io.Reader {
	defer r.stopKeeping()
	return io.MultiReader(bytes.NewReader(r.kept), r.reader)
}
