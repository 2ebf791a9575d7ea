package file

import (
	"bytes"
	"regexp"
	"strings"

	"churn-exporter/internal/lib/rawjson"
)

// yamlList follows a List's items, so that each can be converted by itself and then dropped from the document's body.
// The last item stays, to be checked for a cut along with the document.
type yamlList struct {
	// start is the offset in the body at which the items begin, or 0 before them.
	start int
	// dash is the indentation and the dash with which each item begins.
	dash []byte
	// itemLine is where the item in the body begins, and linesTaken counts the lines of the items before it.
	itemLine   int
	linesTaken int
	// template holds what each item takes from the list.
	template document
	// isClosed is true past the items.
	isClosed bool
	// isIndivisible is true if the items have to be converted together after all.
	isIndivisible bool
}

// yamlAnchor finds what a later item may refer to. kubectl writes none.
var yamlAnchor = regexp.MustCompile(`[:-] &\w`)

// followList takes a line before it is added to the body.
func (s *yamlScanner) followList(line []byte, number int) error {
	list := &s.list
	if list.start == 0 {
		if string(bytes.TrimRight(line, " \n")) == "items:" {
			s.beginList(len(line))
		}
		return nil
	}
	content := bytes.TrimLeft(line, " \n")
	switch {
	case list.isClosed, list.isIndivisible, len(content) == 0, content[0] == '#':
	case list.dash == nil:
		list.dash = bytes.Clone(line[:len(line)-len(content)+1])
		list.itemLine = number
		list.isIndivisible = content[0] != '-'
	case bytes.HasPrefix(line, list.dash):
		return s.takeItem(number)
	case len(content) == len(line):
		list.isClosed = true
	}
	return nil
}

func (s *yamlScanner) beginList(lineBytes int) {
	header, err := yamlToJSON(string(s.body))
	kind := rawjson.Find(header, "kind").Text()
	s.list = yamlList{
		start:         len(s.body) + lineBytes,
		isIndivisible: err != nil || !mayBeList(kind),
		template: document{
			isListItem: true,
			kind:       strings.TrimSuffix(kind, "List"),
			apiVersion: rawjson.Find(header, "apiVersion").Text(),
		},
	}
}

// takeItem emits the item in the body, given the line on which the next begins.
func (s *yamlScanner) takeItem(nextLine int) error {
	list := &s.list
	text := s.body[list.start:]
	if bytes.Contains(text, []byte(" &")) && yamlAnchor.Match(text) {
		list.isIndivisible = true
		return nil
	}
	json, err := yamlToJSON(string(text))
	if err != nil {
		return explainYAML(err, list.itemLine)
	}
	item := list.template
	item.json = string(rawjson.Fragment(json).First())
	item.line = list.itemLine
	if list.linesTaken == 0 && !isListItem(item.json) {
		list.isIndivisible = true
		return nil
	}
	s.previousEnd = lastLine(text)
	list.itemLine = nextLine
	list.linesTaken += bytes.Count(text, []byte("\n"))
	s.body = s.body[:list.start]
	return s.emit(item)
}
