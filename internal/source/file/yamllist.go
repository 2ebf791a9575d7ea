package file

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
	"sigs.k8s.io/yaml"
)

// yamlList follows a List's items, so that each can be parsed alone and leave the document's body.
// The last one stays, to be checked for a cut along with the document.
type yamlList struct {
	// start is where in the body the items begin, or 0 before them. dash is how each begins.
	start int
	dash  []byte
	// itemLine is where the item in the body begins, and linesTaken counts those of the items before it.
	itemLine, linesTaken int
	header               document
	// isClosed is true past the items, and isKept if they must be parsed together after all.
	isClosed, isKept bool
}

// yamlAnchor finds what a later item may refer to. kubectl writes none.
var yamlAnchor = regexp.MustCompile(`[:-] &\w`)

// followList takes a line before it is added to the body.
func (s *yamlScanner) followList(line []byte, number int) error {
	l, content := &s.list, bytes.TrimLeft(line, " \r\n")
	switch {
	case l.isClosed, l.isKept, len(content) == 0, content[0] == '#':
	case l.start == 0:
		if string(bytes.TrimRight(line, " \r\n")) == "items:" {
			s.beginList(len(line))
		}
	case l.dash == nil:
		l.dash, l.itemLine = bytes.Clone(line[:len(line)-len(content)+1]), number
		l.isKept = content[0] != '-'
	case bytes.HasPrefix(line, l.dash):
		return s.takeItem(number)
	case len(content) == len(line):
		l.isClosed = true
	}
	return nil
}

func (s *yamlScanner) beginList(lineBytes int) {
	header, err := yaml.YAMLToJSON(s.body)
	kind := gjson.GetBytes(header, "kind").Str
	s.list = yamlList{
		start: len(s.body) + lineBytes, isKept: err != nil || kind != "" && !strings.HasSuffix(kind, "List"),
		header: document{listed: true, kind: strings.TrimSuffix(kind, "List"), apiVersion: gjson.GetBytes(header, "apiVersion").Str},
	}
}

func (s *yamlScanner) takeItem(nextLine int) error {
	l := &s.list
	item := s.body[l.start:]
	if l.isKept = bytes.Contains(item, []byte(" &")) && yamlAnchor.Match(item); l.isKept {
		return nil
	}
	json, err := yaml.YAMLToJSONStrict(item)
	if err != nil {
		return explainYAML(err, l.itemLine)
	}
	t := text{json: gjson.GetBytes(json, "0").Raw, document: l.header}
	if l.isKept = l.linesTaken == 0 && !isDocument(t.json); l.isKept {
		return nil
	}
	t.line, s.previousEnd = l.itemLine, lastLine(item)
	s.body, l.itemLine, l.linesTaken = s.body[:l.start], nextLine, l.linesTaken+bytes.Count(item, []byte("\n"))
	return s.emit(t)
}
