package file

import (
	"bufio"
	"bytes"
	"errors"
	"regexp"
)

var (
	// prose matches the start of a line that kubectl's JSON never has, and its YAML has only for a key.
	prose    = regexp.MustCompile(`^(?:[\w$\x1b]\S* +\S|\^C|//|\x60{3})`)
	yamlKey  = regexp.MustCompile(`^[\w./-]+:\s`)
	severity = regexp.MustCompile(`^(?i:warning|error|nohup): `)
)

// messageFilter blanks the lines that a terminal or 2>&1 has put among kubectl's output, and the fences of Markdown.
type messageFilter struct {
	reader *bufio.Reader
	// rest is what has been read of a line and not yet handed on, and err is what came after it.
	rest []byte
	err  error
	// inLongLine is true while a line that is longer than the reader's buffer goes on.
	inLongLine bool
	inMessage  bool
	// hasContent is true after the first line that is neither empty nor blanked.
	hasContent bool
	line       int

	// count is the number of messages, not counting a ^C, and firstLine is where the first was.
	count     int
	firstLine int
}

// Read waits for no more than one line, so that a pipe's events are taken as they come.
func (m *messageFilter) Read(buffer []byte) (int, error) {
	filled := 0
	for filled < len(buffer) {
		if len(m.rest) == 0 {
			if m.err != nil || filled > 0 && !m.hasBufferedLine() {
				break
			}
			m.readLine()
		}
		n := copy(buffer[filled:], m.rest)
		m.rest = m.rest[n:]
		filled += n
	}
	if filled == 0 {
		return 0, m.err
	}
	return filled, nil
}

func (m *messageFilter) hasBufferedLine() bool {
	buffered, _ := m.reader.Peek(m.reader.Buffered())
	return bytes.IndexByte(buffered, '\n') >= 0
}

func (m *messageFilter) readLine() {
	m.rest, m.err = m.reader.ReadSlice('\n')
	if !m.inLongLine {
		m.beginLine(m.rest)
	}
	m.inLongLine = errors.Is(m.err, bufio.ErrBufferFull)
	if m.inLongLine {
		m.err = nil
	}
	if m.inMessage {
		// The newline stays, so that the lines keep their numbers.
		m.rest = m.rest[len(bytes.TrimSuffix(m.rest, []byte("\n"))):]
	}
}

func (m *messageFilter) beginLine(line []byte) {
	m.line++
	// A comment above JSON would make it read as YAML.
	isHeading := !m.hasContent && bytes.HasPrefix(line, []byte("#"))
	m.inMessage = isHeading || isMessage(line)
	m.hasContent = m.hasContent || !m.inMessage && len(bytes.TrimSpace(line)) > 0
	if !m.inMessage || isHeading || line[0] == '^' {
		return
	}
	m.count++
	if m.count == 1 {
		m.firstLine = m.line
	}
}

func isMessage(line []byte) bool {
	if len(line) == 0 || line[0] == ' ' || line[0] == '{' {
		return false
	}
	if yamlKey.Match(line) {
		return severity.Match(line)
	}
	return prose.Match(line)
}
