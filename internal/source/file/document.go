package file

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"churn-exporter/internal/lib/rawjson"
)

// document is one watch event, object or audit event. Its value is good until the next is read.
type document struct {
	value  rawjson.Value
	line   int
	isYAML bool
	// listed is true for an item of a List. Those of a typed list take its kind and apiVersion.
	listed           bool
	kind, apiVersion string
}

// text is a document before it is indexed.
type text struct {
	json string
	document
}

// placedError is a fault in a file's text.
type placedError struct {
	line int
	err  error
}

func (e *placedError) Error() string { return fmt.Sprintf("line %d: %v", e.line, e.err) }
func (e *placedError) Unwrap() error { return e.err }

var errCutOff = errors.New("the file ends in the middle of a document")

// scan hands over the documents of a text in JSON or YAML.
func scan(source io.Reader, take func(document) error) error {
	var index rawjson.Doc
	reader, scanner := bufio.NewReaderSize(source, 64<<10), scanJSON
	isYAML := !isJSON(reader)
	if isYAML {
		scanner = scanYAML
	}
	return scanner(reader, func(t text) (err error) {
		if t.value, err = index.Parse(t.json); err != nil {
			return &placedError{t.line, fmt.Errorf("the document is %w", err)}
		}
		t.isYAML = isYAML
		if err := take(t.document); err != nil {
			return &placedError{t.line, err}
		}
		return nil
	})
}

func isJSON(reader *bufio.Reader) bool {
	for n := 1; n <= reader.Size(); n++ {
		head, _ := reader.Peek(n)
		if len(head) < n {
			break
		}
		if c := head[n-1]; !strings.ContainsRune(" \t\r\n", rune(c)) {
			return c == '{' || c == '['
		}
	}
	return false
}
