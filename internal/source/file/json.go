package file

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sort"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"churn-exporter/internal/lib/rawjson"
)

// maxIndentedBytes allows for the whitespace of kubectl's output around the largest document.
const maxIndentedBytes = 4 * rawjson.MaxBytes

// jsonScanner reads a sequence of JSON values. It takes a List's items one by one,
// so that a file of any size needs the memory of one object.
type jsonScanner struct {
	lines   *lineCounter
	decoder *jsontext.Decoder
	emit    func(document) error
	// line is where the document being read began.
	line int
}

func scanJSON(reader io.Reader, emit func(document) error) error {
	s := &jsonScanner{lines: &lineCounter{reader: reader, line: 1}, emit: emit}
	s.decoder = jsontext.NewDecoder(s.lines, jsontext.AllowDuplicateNames(true))
	for {
		switch err := s.topLevel(); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return s.explain(err)
		}
	}
}

func (s *jsonScanner) topLevel() error {
	kind := s.decoder.PeekKind()
	s.beginDocument()
	if kind == '[' {
		_, err := s.array(document{}, func(string) bool { return true })
		return err
	}
	if _, err := s.decoder.ReadToken(); err != nil {
		return err
	}
	if kind != '{' {
		return &lineError{s.line, errors.New("expected a JSON object")}
	}
	return s.object()
}

// beginDocument notes that a document starts at the token which has just been peeked at.
func (s *jsonScanner) beginDocument() {
	ahead := s.decoder.UnreadBuffer()
	gap := len(ahead) - len(bytes.TrimLeft(ahead, ", \t\r\n"))
	s.line = s.lines.begin(s.decoder.InputOffset() + int64(gap))
}

// object reads the rest of a top-level object. It emits the object, or its items if it is a List.
func (s *jsonScanner) object() error {
	out := []byte{'{'}
	line := s.line
	list := document{isListItem: true}
	hasItems := false
	hasEmittedItems := false
	for s.decoder.PeekKind() != '}' {
		name, err := s.value()
		if err != nil {
			return err
		}
		var value string
		if name == `"items"` && s.decoder.PeekKind() == '[' && mayBeList(list.kind) {
			value, err = s.array(list, isListItem)
			hasItems = true
			hasEmittedItems = value == ""
		} else {
			value, err = s.value()
		}
		if err != nil {
			return err
		}
		switch name {
		case `"kind"`:
			list.kind = rawjson.Fragment(value).Text()
		case `"apiVersion"`:
			list.apiVersion = rawjson.Fragment(value).Text()
		}
		out = append(out, name...)
		out = append(out, ':')
		out = append(out, value...)
		out = append(out, ',')
	}
	if _, err := s.decoder.ReadToken(); err != nil {
		return err
	}
	if hasEmittedItems || hasItems && strings.HasSuffix(list.kind, "List") {
		return nil
	}
	return s.emit(document{json: string(bytes.TrimSuffix(out, []byte(","))) + "}", line: line})
}

// array emits the items of an array, each as a copy of item, and returns "".
// If the array is empty or its first item is no document, it returns the array instead.
func (s *jsonScanner) array(item document, isDocument func(string) bool) (string, error) {
	if _, err := s.decoder.ReadToken(); err != nil {
		return "", err
	}
	item.kind = strings.TrimSuffix(item.kind, "List")
	var kept []string
	hasEmitted := false
	for s.decoder.PeekKind() != ']' {
		if kept == nil {
			s.beginDocument()
		}
		json, err := s.value()
		if err != nil {
			return "", err
		}
		if kept != nil || !hasEmitted && !isDocument(json) {
			kept = append(kept, json)
			continue
		}
		item.json = json
		item.line = s.line
		hasEmitted = true
		if err := s.emit(item); err != nil {
			return "", err
		}
	}
	if _, err := s.decoder.ReadToken(); err != nil || hasEmitted {
		return "", err
	}
	return "[" + strings.Join(kept, ",") + "]", nil
}

// value reads one value, and returns it without whitespace.
func (s *jsonScanner) value() (string, error) {
	value, err := s.decoder.ReadValue()
	if err != nil {
		return "", err
	}
	if bytes.ContainsAny(value, " \t\r\n") {
		value = value.Clone()
		err = value.Compact()
	}
	return string(value), err
}

func (s *jsonScanner) explain(err error) error {
	if _, hasLine := errors.AsType[*lineError](err); hasLine {
		return err
	}
	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF), isSyntax && s.onlySpaceFrom(syntax.ByteOffset):
		return &lineError{s.line, errCutOff}
	case errors.Is(err, rawjson.ErrTooLarge):
		return &lineError{s.line, fmt.Errorf("the document is %w", rawjson.ErrTooLarge)}
	case isSyntax:
		// The rest of the library's message quotes the document.
		return &lineError{s.lines.lineAt(syntax.ByteOffset), fmt.Errorf("invalid JSON at byte %d: %w", syntax.ByteOffset, syntax.Err)}
	default:
		return &lineError{s.line, err}
	}
}

// onlySpaceFrom recognises a cut to which an editor or a terminal has added a last newline or ^C.
func (s *jsonScanner) onlySpaceFrom(offset int64) bool {
	ahead := s.decoder.UnreadBuffer()
	at := offset - s.decoder.InputOffset()
	if at < 0 || at > int64(len(ahead)) {
		return false
	}
	const lookahead = 64
	rest, _ := io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(ahead[at:]), s.lines), lookahead))
	tail := string(bytes.TrimSpace(rest))
	return len(rest) < lookahead && (tail == "" || tail == "^C")
}

// lineCounter turns offsets into line numbers, and refuses a document that never ends.
type lineCounter struct {
	reader io.Reader
	// read counts the bytes so far, and start is the offset of the current document.
	read, start int64
	// line is that of start, and newlines holds the offsets of those after it.
	line     int
	newlines []int64
}

func (l *lineCounter) Read(buffer []byte) (int, error) {
	// A run of empty lines is no document, and its offsets must be bounded too.
	if l.read-l.start > maxIndentedBytes || len(l.newlines) > maxIndentedBytes/16 {
		return 0, rawjson.ErrTooLarge
	}
	n, err := l.reader.Read(buffer)
	for i, c := range buffer[:n] {
		if c == '\n' {
			l.newlines = append(l.newlines, l.read+int64(i))
		}
	}
	l.read += int64(n)
	return n, err
}

func (l *lineCounter) lineAt(offset int64) int {
	return l.line + sort.Search(len(l.newlines), func(i int) bool { return l.newlines[i] >= offset })
}

// begin notes that a document starts at an offset, and returns its line.
func (l *lineCounter) begin(offset int64) int {
	line := l.lineAt(offset)
	l.newlines = l.newlines[line-l.line:]
	l.line = line
	l.start = offset
	return line
}
