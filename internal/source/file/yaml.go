package file

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"churn-exporter/internal/lib/rawjson"
)

// maxYAMLBytes bounds one YAML document, or one item of a List.
const maxYAMLBytes = 32 << 20

var errYAMLTooLarge = fmt.Errorf("the YAML document is larger than %d MiB; save it as JSON, which is read item by item", maxYAMLBytes>>20)

// yamlScanner splits a stream into documents itself, to know their lines and to notice a cut.
type yamlScanner struct {
	emit func(document) error
	// body is the document being read, which began at line.
	body          []byte
	line          int
	hasAPIVersion bool
	list          yamlList
	// previousEnd is the last line of the document before.
	previousEnd string
}

func scanYAML(reader io.Reader, emit func(document) error) error {
	s := &yamlScanner{emit: emit, line: 1}
	lines := bufio.NewScanner(reader)
	lines.Buffer(nil, maxYAMLBytes)
	lines.Split(new(lineSplitter).split)
	for number := 1; lines.Scan(); number++ {
		if err := s.addLine(lines.Bytes(), number); err != nil {
			return err
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return &lineError{s.line, errCutOff}
	case errors.Is(err, bufio.ErrTooLong):
		return &lineError{s.line, errYAMLTooLarge}
	case err != nil:
		return &lineError{s.line, err}
	}
	return s.endDocument(true)
}

// lineSplitter ends a line at LF, CRLF or CR, as YAML does.
type lineSplitter struct {
	// searched is how much of a long line is known to hold no end, so that it is not searched again after each read.
	searched int
	buffer   []byte
}

// split is a bufio.SplitFunc. Each line that it returns ends in LF, unless the text ends first.
// A ^C at the very end of the text is the terminal's, and is dropped.
func (s *lineSplitter) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := bytes.IndexAny(data[s.searched:], "\r\n")
	if len(data) == 0 || end < 0 && !atEOF {
		s.searched = len(data)
		return 0, nil, nil
	}
	if end < 0 {
		s.searched = 0
		return len(data), bytes.TrimSuffix(data, []byte("^C")), nil
	}
	end += s.searched
	s.searched = 0
	advance = end + 1
	if bytes.HasPrefix(data[end:], []byte("\r\n")) {
		advance++
	}
	withoutInterrupt, isInterrupted := bytes.CutSuffix(data[:end], []byte("^C"))
	switch isLastSoFar := advance == len(data); {
	case isLastSoFar && !atEOF && (isInterrupted || data[advance-1] == '\r'):
		return 0, nil, nil
	case isLastSoFar && isInterrupted:
		return advance, withoutInterrupt, nil
	case data[end] == '\n':
		return advance, data[:advance], nil
	}
	s.buffer = append(s.buffer[:0], data[:end]...)
	s.buffer = append(s.buffer, '\n')
	return advance, s.buffer, nil
}

func (s *yamlScanner) addLine(line []byte, number int) error {
	// Files that have been joined may each begin with a byte order mark.
	line = bytes.TrimPrefix(line, []byte("\uFEFF"))
	start := string(bytes.TrimRight(line[:min(len(line), len("--- "))], " \n"))
	isMarker := start == "---" || start == "..."
	isAPIVersion := bytes.HasPrefix(line, []byte("apiVersion:"))
	// Dumps that were appended to one file have no marker between them.
	if isMarker || isAPIVersion && s.hasAPIVersion {
		if err := s.endDocument(false); err != nil {
			return err
		}
		s.body = s.body[:0]
		s.line = number
		s.hasAPIVersion = false
		s.list = yamlList{}
	}
	if isMarker {
		line = line[len(start):]
	}
	s.hasAPIVersion = s.hasAPIVersion || isAPIVersion
	if err := s.followList(line, number); err != nil {
		return err
	}
	s.body = append(s.body, line...)
	if len(s.body) > maxYAMLBytes {
		return &lineError{s.line, errYAMLTooLarge}
	}
	return nil
}

func (s *yamlScanner) endDocument(isLast bool) error {
	// The library is slow to start, even on a document that is empty.
	if len(bytes.Trim(s.body, " \n")) == 0 {
		return nil
	}
	json, err := yamlToJSON(string(s.body))
	if err == nil && json == "null" {
		return nil
	}
	end := lastLine(s.body)
	mayBeCut := isLast && s.previousEnd != "" && (err != nil || !s.list.isClosed) && !errors.Is(err, errYAMLLimit)
	if mayBeCut && s.isCutOff(rawjson.Fragment(json), end, err) {
		return &lineError{s.line, errCutOff}
	}
	if err != nil {
		return explainYAML(err, s.line+s.list.linesTaken)
	}
	if json[0] != '{' && json[0] != '[' {
		return &lineError{s.line, errors.New("this is neither JSON nor a YAML object; save kubectl's output with -o json or -o yaml")}
	}
	s.previousEnd = end
	line := cmp.Or(s.list.itemLine, s.line)
	if json[0] == '{' && !rawjson.Find(json, "items").Exists() {
		return s.emit(document{json: json, line: line})
	}
	return scanJSON(strings.NewReader(json), func(item document) error {
		item.line = line
		return s.emit(item)
	})
}

func lastLine(text []byte) string {
	trimmed := bytes.TrimRight(text, " \n")
	return string(trimmed[bytes.LastIndexByte(trimmed, '\n')+1:])
}

// isCutOff judges the last document of a file. It must look closely, because the first half of a YAML document is often valid.
func (s *yamlScanner) isCutOff(doc rawjson.Fragment, end string, parseError error) bool {
	endsWithNewline := bytes.HasSuffix(s.body, []byte("\n"))
	if parseError != nil {
		return !endsWithNewline || strings.Contains(parseError.Error(), "unexpected end of stream")
	}
	isWatchEvent := doc.Get("object").Exists() && !doc.Get("kind").Exists()
	isAuditEvent := doc.Get("auditID").Exists() || doc.Get("protoPayload").Exists()
	isObject := doc.Get("metadata", "name").Exists() || strings.HasSuffix(doc.Get("kind").Text(), "List")
	switch {
	case isWatchEvent && !isEventType(doc.Get("type").Text()):
		return true
	case isWatchEvent && strings.HasPrefix(end, "type:"):
		// kubectl sorts keys, so a whole event ends with its type.
		return false
	case !isWatchEvent && !isAuditEvent && !isObject:
		return true
	}
	// An editor may drop the last newline of a whole document, which then ends as the one before did.
	key, _, _ := strings.Cut(s.previousEnd, ":")
	endsLikePrevious := strings.HasPrefix(end, key) && len(end) >= len(s.previousEnd)
	return !endsWithNewline && !endsLikePrevious
}

var yamlErrorLine = regexp.MustCompile(`(?s)line (\d+): ([^\n]*)`)

func explainYAML(err error, firstLine int) error {
	if errors.Is(err, errYAMLLimit) {
		return &lineError{firstLine, err}
	}
	line := firstLine
	cause := strings.TrimPrefix(err.Error(), "yaml: ")
	if match := yamlErrorLine.FindStringSubmatch(cause); match != nil {
		within, _ := strconv.Atoi(match[1])
		line += within - 1
		cause = match[2]
	}
	// Some of the library's messages quote a value, such as an unquoted password that begins with *.
	cause = quotedInYAMLError.ReplaceAllString(cause, "")
	return &lineError{line, errors.New("neither JSON nor valid YAML: " + cause)}
}

// quotedInYAMLError matches the ways in which the library puts input into a message. The punctuation in "expected ','" stays.
var quotedInYAMLError = regexp.MustCompile(`(?s) \x60.*| ".*"| '[\w-]+'|, key:.*|: (\[\]|map\[).*`)
