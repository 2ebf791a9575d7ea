package file

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"churn-exporter/internal/lib/rawjson"
)

// document is one watch event, object or audit event.
type document struct {
	json string
	// value is the index of json, and is valid until the next document is read.
	value  rawjson.Value
	line   int
	isYAML bool

	isListItem bool
	// kind and apiVersion are those that the items of a typed list, such as a PodList, take from it.
	kind       string
	apiVersion string
}

// lineError is a fault at a line of a file.
type lineError struct {
	line int
	err  error
}

func (e *lineError) Error() string { return fmt.Sprintf("line %d: %v", e.line, e.err) }
func (e *lineError) Unwrap() error { return e.err }

var errCutOff = errors.New("the file ends in the middle of a document")

// scan hands over the documents of a text in JSON or YAML.
func scan(source io.Reader, take func(document) error) error {
	reader := bufio.NewReaderSize(source, bufferBytes)
	isYAML := !isJSON(reader)
	split := scanJSON
	if isYAML {
		split = scanYAML
	}
	var index rawjson.Doc
	return split(reader, func(doc document) error {
		var err error
		doc.value, err = index.Parse(doc.json)
		if err != nil {
			return &lineError{doc.line, fmt.Errorf("the document is %w", err)}
		}
		doc.isYAML = isYAML
		if err := take(doc); err != nil {
			return &lineError{doc.line, err}
		}
		return nil
	})
}

// isJSON looks at the first byte that is not whitespace, and waits for no more than that.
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

// isListItem tells the items of a List from those of a custom resource's own field called items.
func isListItem(json string) bool {
	return rawjson.Find(json, "metadata").Exists() || rawjson.Find(json, "auditID").Exists()
}

// mayBeList is true for the kind of a list, and for a kind that is not known yet.
func mayBeList(kind string) bool { return kind == "" || strings.HasSuffix(kind, "List") }
