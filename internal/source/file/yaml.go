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

	"github.com/tidwall/gjson"
	"sigs.k8s.io/yaml"
)

// maxYAMLBytes bounds one YAML document or List item, whose parsing takes some twenty times its size.
const maxYAMLBytes = 32 << 20

var errYAMLTooLarge = fmt.Errorf("the YAML document is larger than %d MiB; save it as JSON, which is read item by item", maxYAMLBytes>>20)

// yamlScanner splits a stream into documents itself, to know their lines and to notice a cut.
type yamlScanner struct {
	emit func(text) error
	// body is the document being read, which began at line.
	body          []byte
	line          int
	hasAPIVersion bool
	// previousEnd is the last line of the document before.
	previousEnd string
	list        yamlList
}

func scanYAML(reader io.Reader, emit func(text) error) error {
	s := &yamlScanner{emit: emit, line: 1}
	lines := bufio.NewScanner(reader)
	lines.Buffer(nil, maxYAMLBytes)
	isLast := false
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		end := bytes.IndexByte(data, '\n') + 1
		switch isLast = atEOF && (end == 0 || end == len(data)); {
		case isLast && len(data) > 0:
			return len(data), data, nil
		case end == 0, end == len(data) && bytes.Contains(data[max(0, end-len("^C\r\n")):], []byte("^C")):
			// Only at the very end is ^C a terminal's, and not a value's.
			return 0, nil, nil
		default:
			return end, data[:end], nil
		}
	})
	for number := 1; lines.Scan(); number++ {
		line := bytes.TrimPrefix(lines.Bytes(), []byte("\uFEFF"))
		if cut, ok := bytes.CutSuffix(bytes.TrimRight(line, "\r\n"), []byte("^C")); ok && isLast {
			line = cut
		}
		marker := string(bytes.TrimRight(line[:min(len(line), 4)], " \r\n"))
		isMarker, isAPIVersion := marker == "---" || marker == "...", bytes.HasPrefix(line, []byte("apiVersion:"))
		// Dumps appended to one file have no marker between them.
		if isMarker || isAPIVersion && s.hasAPIVersion {
			if err := s.flush(false); err != nil {
				return err
			}
			s.body, s.line, s.hasAPIVersion, s.list = s.body[:0], number, false, yamlList{}
		}
		if isMarker {
			line = line[3:]
		}
		s.hasAPIVersion = s.hasAPIVersion || isAPIVersion
		if err := s.followList(line, number); err != nil {
			return err
		}
		if s.body = append(s.body, line...); len(s.body) > maxYAMLBytes {
			return &placedError{s.line, errYAMLTooLarge}
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return &placedError{s.line, errCutOff}
	case errors.Is(err, bufio.ErrTooLong):
		return &placedError{s.line, errYAMLTooLarge}
	case err != nil:
		return &placedError{s.line, err}
	}
	return s.flush(true)
}

func (s *yamlScanner) flush(isLast bool) error {
	json, err := yaml.YAMLToJSONStrict(s.body)
	if err == nil && string(json) == "null" {
		return nil
	}
	end := lastLine(s.body)
	if isLast && s.previousEnd != "" && (err != nil || !s.list.isClosed) && s.isCutOff(json, end, err) {
		return &placedError{s.line, errCutOff}
	}
	if err != nil {
		return explainYAML(err, s.line+s.list.linesTaken)
	}
	if json[0] != '{' && json[0] != '[' {
		return &placedError{s.line, errors.New("this is neither JSON nor a YAML object; save kubectl's output with -o json or -o yaml")}
	}
	s.previousEnd = end
	return scanJSON(bytes.NewReader(json), func(t text) error {
		t.line = cmp.Or(s.list.itemLine, s.line)
		return s.emit(t)
	})
}

func lastLine(text []byte) string {
	trimmed := bytes.TrimRight(text, " \r\n")
	return string(trimmed[bytes.LastIndexByte(trimmed, '\n')+1:])
}

// isCutOff must look closely, because the first half of a YAML document is often valid.
func (s *yamlScanner) isCutOff(json []byte, end string, parseError error) bool {
	isTerminated := bytes.HasSuffix(s.body, []byte("\n"))
	if parseError != nil {
		return !isTerminated || strings.Contains(parseError.Error(), "unexpected end of stream")
	}
	doc := gjson.ParseBytes(json)
	// kubectl sorts keys, so an event ends with its type.
	if doc.Get("object").Exists() && !doc.Get("kind").Exists() {
		isComplete := isEventType(doc.Get("type").Str)
		if !isComplete || strings.HasPrefix(end, "type:") {
			return !isComplete
		}
	} else if !doc.Get("metadata.name").Exists() && !doc.Get("auditID").Exists() && !doc.Get("protoPayload").Exists() && !strings.HasSuffix(doc.Get("kind").Str, "List") {
		return true
	}
	// An editor may drop the last newline of a whole document, which then ends as the one before did.
	key, _, _ := strings.Cut(s.previousEnd, ":")
	return !isTerminated && (!strings.HasPrefix(end, key) || len(end) < len(s.previousEnd))
}

var yamlLine = regexp.MustCompile(`(?s)line (\d+): ([^\n]*)`)

func explainYAML(err error, firstLine int) error {
	line, cause := firstLine, strings.TrimPrefix(err.Error(), "yaml: ")
	if m := yamlLine.FindStringSubmatch(cause); m != nil {
		within, _ := strconv.Atoi(m[1])
		line, cause = firstLine+within-1, m[2]
	}
	// Some of the library's messages go on to quote a value.
	cause, _, _ = strings.Cut(cause, "`")
	cause, _, _ = strings.Cut(cause, ", key:")
	return &placedError{line, errors.New("neither JSON nor valid YAML: " + cause)}
}
