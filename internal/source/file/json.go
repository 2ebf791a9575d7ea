package file

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sort"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"churn-exporter/internal/lib/rawjson"
)

// maxIndentedBytes allows for the whitespace of kubectl's output around the largest document.
const maxIndentedBytes = 4 * rawjson.MaxBytes

// jsonScanner reads a sequence of JSON values. It takes a List's items one by one,
// so that a file of any size needs the memory of one object.
type jsonScanner struct {
	lines   *lineCounter
	decoder *jsontext.Decoder
	emit    func(text) error
	// line is where the document being read began.
	line int
}

func scanJSON(reader io.Reader, emit func(text) error) error {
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
	s.decoder.PeekKind()
	s.begin()
	token, err := s.decoder.ReadToken()
	if err != nil {
		return err
	}
	switch token.Kind() {
	case '{':
		return s.object()
	case '[':
		_, err := s.items(document{}, func(string) bool { return true })
		return err
	default:
		return &placedError{s.line, errors.New("expected a JSON object")}
	}
}

// begin notes that a document starts at the token which has just been peeked at.
func (s *jsonScanner) begin() {
	ahead := s.decoder.UnreadBuffer()
	gap := len(ahead) - len(bytes.TrimLeft(ahead, ", \t\r\n"))
	s.line = s.lines.begin(s.decoder.InputOffset() + int64(gap))
}

func (s *jsonScanner) object() error {
	out, list := []byte{'{'}, document{listed: true}
	var hasItems, hasEmitted bool
	line := s.line
	for s.decoder.PeekKind() != '}' {
		name, err := s.value()
		if err != nil {
			return err
		}
		var value string
		if name == `"items"` && s.decoder.PeekKind() == '[' && (list.kind == "" || strings.HasSuffix(list.kind, "List")) {
			if _, err = s.decoder.ReadToken(); err == nil {
				value, err = s.items(list, isDocument)
			}
			hasItems, hasEmitted = true, value == ""
		} else {
			value, err = s.value()
		}
		if err != nil {
			return err
		}
		switch name {
		case `"kind"`:
			list.kind = gjson.Parse(value).Str
		case `"apiVersion"`:
			list.apiVersion = gjson.Parse(value).Str
		}
		out = append(append(append(append(out, name...), ':'), value...), ',')
	}
	if _, err := s.decoder.ReadToken(); err != nil || hasEmitted || hasItems && strings.HasSuffix(list.kind, "List") {
		return err
	}
	return s.emit(text{json: strings.TrimSuffix(string(out), ",") + "}", document: document{line: line}})
}

// isDocument tells a List's items from those of a custom resource's own field called items.
func isDocument(json string) bool {
	return gjson.Get(json, "metadata").Exists() || gjson.Get(json, "auditID").Exists()
}

// items emits the rest of an array. If it is empty or its first item is not accepted, it returns the array instead.
func (s *jsonScanner) items(list document, accept func(string) bool) (string, error) {
	list.kind = strings.TrimSuffix(list.kind, "List")
	var kept []string
	first := true
	for ; s.decoder.PeekKind() != ']'; first = false {
		if kept == nil {
			s.begin()
		}
		item, err := s.value()
		if err != nil {
			return "", err
		}
		if kept != nil || first && !accept(item) {
			kept = append(kept, item)
			continue
		}
		list.line = s.line
		if err := s.emit(text{json: item, document: list}); err != nil {
			return "", err
		}
	}
	if _, err := s.decoder.ReadToken(); err != nil || kept == nil && !first {
		return "", err
	}
	return "[" + strings.Join(kept, ",") + "]", nil
}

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
	if _, placed := errors.AsType[*placedError](err); placed {
		return err
	}
	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF), isSyntax && s.onlySpaceFrom(syntax.ByteOffset):
		return &placedError{s.line, errCutOff}
	case errors.Is(err, rawjson.ErrTooLarge):
		return &placedError{s.line, fmt.Errorf("the document is %w", rawjson.ErrTooLarge)}
	case isSyntax:
		// The rest of the library's message quotes the document.
		return &placedError{s.lines.lineAt(syntax.ByteOffset), fmt.Errorf("invalid JSON at byte %d: %w", syntax.ByteOffset, syntax.Err)}
	default:
		return &placedError{s.line, err}
	}
}

// onlySpaceFrom recognises a cut to which an editor or a terminal has added a last newline or ^C.
func (s *jsonScanner) onlySpaceFrom(offset int64) bool {
	ahead := s.decoder.UnreadBuffer()
	at := offset - s.decoder.InputOffset()
	if at < 0 || at > int64(len(ahead)) {
		return false
	}
	const enough = 64
	rest, _ := io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(ahead[at:]), s.lines), enough))
	tail := string(bytes.TrimSpace(rest))
	return len(rest) < enough && (tail == "" || tail == "^C")
}

// lineCounter turns offsets into line numbers, and refuses a document without end.
type lineCounter struct {
	reader      io.Reader
	read, start int64
	// line is that of start, and newlines holds the offsets of those after it.
	line     int
	newlines []int64
}

func (l *lineCounter) Read(buffer []byte) (int, error) {
	// A run of empty lines is no document, and must not be remembered without end either.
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

func (l *lineCounter) begin(offset int64) int {
	line := l.lineAt(offset)
	l.newlines, l.line, l.start = l.newlines[line-l.line:], line, offset
	return line
}
