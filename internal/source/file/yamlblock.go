package file

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// blockConverter turns the block style that kubectl prints into JSON, line by line. The YAML libraries
// first build a tree, which takes many times the time and memory; BenchmarkYAMLToJSON shows how much.
//
// It follows only indentation and the common scalars. Any other entry is given to the library by itself, and where
// that fails, so is the whole document. FuzzBlockYAML holds it to the library's results.
type blockConverter struct {
	text string
	out  []byte
	line yamlLine
}

// yamlLine is a line that is neither empty nor a comment.
type yamlLine struct {
	// indent is the column at which content begins, or -1 at the end of the text.
	indent int
	// content has no spaces around it.
	content string
	// start is the offset of content in the text, and next that of the following line.
	start, next int
}

// convertBlockYAML is false if the library has to read the whole text.
func convertBlockYAML(text string) (json string, ok bool) {
	if !hasOnlyPlainCharacters(text) {
		return "", false
	}
	c := blockConverter{text: text, out: make([]byte, 0, len(text))}
	c.advance()
	// The last check is for repeated keys.
	ok = beginsCollection(c.line.content) && c.collection() && c.line.indent < 0 && jsontext.Value(c.out).IsValid()
	if !ok {
		return "", false
	}
	return string(c.out), true
}

// hasOnlyPlainCharacters is false for a character that YAML forbids, or takes for the end of a line, other than \n.
func hasOnlyPlainCharacters(text string) bool {
	for _, r := range text {
		isPlainASCII := ' ' <= r && r <= '~' || r == '\n' || r == '\t'
		if !isPlainASCII && (r == utf8.RuneError || !unicode.IsGraphic(r)) {
			return false
		}
	}
	return true
}

// advance moves to the next line with content.
func (c *blockConverter) advance() {
	for at := c.line.next; at < len(c.text); {
		line, _, _ := strings.Cut(c.text[at:], "\n")
		next := min(at+len(line)+1, len(c.text))
		content := strings.TrimLeft(line, " ")
		if content != "" && content[0] != '#' {
			indent := len(line) - len(content)
			c.line = yamlLine{indent: indent, content: strings.TrimRight(content, " "), start: at + indent, next: next}
			return
		}
		at = next
	}
	c.line = yamlLine{indent: -1, start: len(c.text), next: len(c.text)}
}

// hasIndicator reports whether content begins with one of YAML's marks for an item, a long key or its value.
func hasIndicator(content string, indicator byte) bool {
	return content != "" && content[0] == indicator && (len(content) == 1 || content[1] == ' ')
}

func beginsCollection(content string) bool {
	if hasIndicator(content, '-') || hasIndicator(content, '?') {
		return true
	}
	_, _, isKey := cutKey(content)
	return isKey
}

// collection converts the sequence or mapping that begins on the current line.
func (c *blockConverter) collection() bool {
	indent := c.line.indent
	isSequence := hasIndicator(c.line.content, '-')
	brackets := "{}"
	convertEntry := c.member
	if isSequence {
		brackets = "[]"
		convertEntry = c.item
	}
	c.out = append(c.out, brackets[0])
	for c.line.indent == indent && hasIndicator(c.line.content, '-') == isSequence {
		if !convertEntry() {
			return false
		}
		c.out = append(c.out, ',')
	}
	c.out[len(c.out)-1] = brackets[1]
	return true
}

func (c *blockConverter) item() bool {
	first := c.line
	value := strings.TrimLeft(first.content[1:], " ")
	if _, _, isKey := cutKey(value); isKey {
		// The mapping begins on this line, as if the dash were indentation.
		shift := len(first.content) - len(value)
		c.line = yamlLine{indent: first.indent + shift, content: value, start: first.start + shift, next: first.next}
		return c.collection()
	}
	return c.scalar(value) || c.entryByLibrary(first)
}

func (c *blockConverter) member() bool {
	first := c.line
	key, value, isKey := cutKey(first.content)
	if !isKey {
		return c.entryByLibrary(first)
	}
	before := len(c.out)
	c.out = append(appendJSONString(c.out, key), ':')
	if value == "" {
		c.advance()
		// A sequence may have the indentation of its key.
		isNested := c.line.indent > first.indent || c.line.indent == first.indent && hasIndicator(c.line.content, '-')
		if !isNested {
			c.out = append(c.out, "null"...)
			return true
		}
		if beginsCollection(c.line.content) {
			return c.collection()
		}
	} else if c.scalar(value) {
		return true
	}
	c.out = c.out[:before]
	return c.entryByLibrary(first)
}

// entryByLibrary converts the member or item that begins on the given line, with all that is nested in it.
func (c *blockConverter) entryByLibrary(first yamlLine) bool {
	isMember := !hasIndicator(first.content, '-')
	belongs := func(line yamlLine) bool {
		isValue := hasIndicator(line.content, '-') || hasIndicator(line.content, ':')
		return line.indent > first.indent || line.indent == first.indent && isMember && isValue
	}
	c.line = first
	c.advance()
	for belongs(c.line) {
		c.advance()
	}
	end := c.line.start - max(c.line.indent, 0)
	json, err := convertWithLibrary(strings.Repeat(" ", first.indent) + c.text[first.start:end])
	isOneEntry := err == nil && len(json) > len("{}") && (isMember && json[0] == '{' || !isMember && json[0] == '[')
	// A mapping in flow style, or one with a tag or an anchor, is no entry of the mapping around it.
	if !isOneEntry || strings.ContainsAny(first.content[:1], "{!&%") || isDocumentMarker(first.content) {
		return false
	}
	c.out = append(c.out, json[1:len(json)-1]...)
	return true
}

func isDocumentMarker(content string) bool {
	return strings.HasPrefix(content, "---") || strings.HasPrefix(content, "...")
}
