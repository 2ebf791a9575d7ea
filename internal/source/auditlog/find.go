package auditlog

import (
	"errors"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"churn-exporter/internal/lib/rawjson"
)

// maxQuotings bounds how often an event may have been made a string.
const maxQuotings = 6

// finder looks for events in any text, by one rule. Where a brace opens JSON, that is
// searched. Where it stands in a JSON string or a CSV cell, the rest of that is unquoted and
// searched. JSON that is broken or too large is stepped into, so that its parts are found.
type finder struct {
	window
	found *collector
	// quotings counts the strings and cells around the text, which lies on baseLine.
	quotings, baseLine int
	// isHead is true if the text is the beginning of a string too large to read.
	isHead bool

	doc     rawjson.Doc
	checker jsontext.Decoder
	inner   *finder
	// countedLines is the number of newlines in the value being searched, up to countedTo.
	countedLines, countedTo int

	// inWrapper is true inside a document that was stepped into, where lines are not entries.
	inWrapper bool
	// lineHasWords is true once the current line has shown text, and eventsBefore counts those before it.
	lineHasWords bool
	eventsBefore int
	// last is the last byte passed that was not a space.
	last byte
}

func (f *finder) run() {
	f.eventsBefore = f.found.seen()
	for f.found.err == nil && (f.text != "" || f.extend()) {
		at := strings.IndexAny(f.text, "{[\n")
		if at < 0 {
			at = len(f.text)
		}
		f.pass(at)
		switch {
		case f.text == "":
		case f.text[0] == '\n':
			f.endLine()
			f.skip(1)
		default:
			f.opening()
		}
	}
	f.endLine()
}

// pass moves over text that holds no event.
func (f *finder) pass(n int) {
	if text := strings.TrimSpace(f.text[:n]); text != "" {
		f.last = text[len(text)-1]
		f.lineHasWords = f.lineHasWords || strings.ContainsFunc(text, unicode.IsLetter)
	}
	f.skip(n)
}

func (f *finder) endLine() {
	if f.quotings == 0 && !f.inWrapper && f.lineHasWords && f.found.seen() == f.eventsBefore {
		f.found.Other++
	}
	f.lineHasWords, f.eventsBefore = false, f.found.seen()
}

func (f *finder) lineNumber() int {
	if f.quotings > 0 {
		return f.baseLine
	}
	return f.baseLine + f.line
}

// opening takes the bracket with which the window begins.
func (f *finder) opening() {
	const enough = 256
	if len(f.text) < enough {
		f.extend()
	}
	next := strings.TrimLeft(f.text[1:min(len(f.text), enough)], " \t\r\n")
	switch isObject := f.text[0] == '{'; {
	case isObject && strings.HasPrefix(next, `""`) && !strings.HasPrefix(next, `"":`):
		isSecondLine := f.line == 1 && f.quotings == 0
		f.quotedRest(cellEnd, func(cell string) string { return strings.ReplaceAll(cell, `""`, `"`) })
		if isSecondLine {
			// The line before the first cell was the table's header.
			f.found.Other = 0
		}
	case isObject && strings.HasPrefix(next, `\`):
		f.quotedRest(stringEnd, unescape)
	case isObject && strings.HasPrefix(next, `"`), !isObject && strings.IndexAny(next, "{[") == 0:
		f.json()
	default:
		f.pass(1)
	}
}

func (f *finder) quotedRest(end func(string) int, unquote func(string) string) {
	n, _ := f.until(end)
	n = min(n, maxEventBytes)
	before := f.found.seen()
	if f.searchText(f.text[:n], unquote, f.lineNumber(), n == maxEventBytes); f.found.seen() == before {
		// The quote may be no end at all, but follow the brace of an event.
		n = max(1, n-1)
	}
	f.pass(n)
}

// json takes the value with which the window begins.
func (f *finder) json() {
	for {
		value, err := f.doc.ParsePrefix(f.text)
		if err == nil {
			f.entry(value)
			f.skip(len(value.Raw()))
			f.last = '}'
			return
		}
		valid, isIncomplete := f.validPart()
		if !isIncomplete || errors.Is(err, rawjson.ErrTooDeep) || !f.extend() {
			f.broken(f.text[:valid], err, isIncomplete && (f.isHead || len(f.text) >= maxEventBytes))
			return
		}
	}
}

func (f *finder) entry(value rawjson.Value) {
	before := f.found.seen()
	f.countedLines, f.countedTo = 0, 0
	others := f.search(value)
	switch isEmpty := f.found.seen() == before; {
	case f.quotings > 0:
	case !f.inWrapper:
		f.found.Other += others
		f.lineHasWords = true
	case isEmpty && f.last != ':':
		// What follows a colon is a member of the wrapper, not an item.
		f.found.Other++
	}
}
