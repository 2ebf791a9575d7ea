package file

import (
	"bufio"
	"bytes"
	"errors"
	"regexp"
)

var (
	// prose is a line that neither JSON nor YAML from kubectl can begin with, unless it is a key.
	prose    = regexp.MustCompile(`^(?:[\w$\x1b]\S* +\S|\^C)`)
	yamlKey  = regexp.MustCompile(`^[\w./-]+:\s`)
	severity = regexp.MustCompile(`^(?i:warning|error|nohup): `)
)

// messageFilter blanks the lines that a terminal or 2>&1 has put among kubectl's output.
type messageFilter struct {
	reader *bufio.Reader
	// rest is what has been read of a line and not handed on, and err what came after it.
	rest []byte
	err  error
	// inLine and inMessage are about a line that is longer than the reader's buffer.
	inLine, inMessage bool
	line              int
	// count leaves out a ^C, and first is the line of the first.
	count, first int
}

// Read never waits for more than one line, so that a pipe's events are taken as they come.
func (m *messageFilter) Read(buffer []byte) (int, error) {
	for len(m.rest) == 0 {
		if m.err != nil {
			return 0, m.err
		}
		m.rest, m.err = m.reader.ReadSlice('\n')
		if !m.inLine {
			m.begin(m.rest)
		}
		if m.inLine = errors.Is(m.err, bufio.ErrBufferFull); m.inLine {
			m.err = nil
		}
		if m.inMessage {
			m.rest = m.rest[len(bytes.TrimSuffix(m.rest, []byte("\n"))):]
		}
	}
	n := copy(buffer, m.rest)
	m.rest = m.rest[n:]
	return n, nil
}

func (m *messageFilter) begin(line []byte) {
	m.line++
	m.inMessage = len(line) > 0 && line[0] != ' ' && prose.Match(line) && (!yamlKey.Match(line) || severity.Match(line))
	if m.inMessage && line[0] != '^' {
		if m.count++; m.count == 1 {
			m.first = m.line
		}
	}
}
