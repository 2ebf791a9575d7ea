package auditlog

import (
	"errors"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"churn-exporter/internal/lib/rawjson"
)

// maxQuoteDepth bounds how often an event may have been put inside a string.
const maxQuoteDepth = 6

// finder looks for events in any text, by what follows each opening bracket:
//   - Where the bracket opens JSON, that value is searched.
//   - Where it stands inside a JSON string or a CSV cell, the rest of that is unquoted and searched.
//   - Where the JSON is broken or too large, the search goes on inside it, so that its whole parts are found.
type finder struct {
	window
	found *collector
	// quoteDepth counts the strings and cells around the text.
	quoteDepth int
	// baseLine is the line of the input on which the text begins.
	baseLine int
	// isTruncated is true if the text is only the beginning of a string that is too large to read.
	isTruncated bool

	// These are reused from one value to the next.
	doc     rawjson.Doc
	checker jsontext.Decoder
	inner   *finder
	// countedLines is the number of newlines in the value being searched, up to the offset countedTo.
	countedLines int
	countedTo    int

	// The rest serves to count the lines and entries that hold no event.

	// inWrapper is true inside a document that was stepped into. Its items are the entries, and not its lines.
	inWrapper bool
	// lineHasWords is true once the current line has shown text.
	lineHasWords bool
	// eventsBeforeLine counts the events before the current line.
	eventsBeforeLine int
	// lastPassed is the last byte consumed that was not whitespace.
	lastPassed byte
}

func (f *finder) run() {
	f.eventsBeforeLine = f.found.seen()
	for f.found.err == nil && f.hasText() {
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
			f.readFromBracket()
		}
	}
	f.endLine()
}

// pass consumes text that holds no event.
func (f *finder) pass(n int) {
	if text := strings.TrimSpace(f.text[:n]); text != "" {
		f.lastPassed = text[len(text)-1]
		f.lineHasWords = f.lineHasWords || strings.ContainsFunc(text, unicode.IsLetter)
	}
	f.skip(n)
}

func (f *finder) endLine() {
	isEntry := f.quoteDepth == 0 && !f.inWrapper && f.lineHasWords
	if isEntry && f.found.seen() == f.eventsBeforeLine {
		f.found.Other++
	}
	f.lineHasWords = false
	f.eventsBeforeLine = f.found.seen()
}

func (f *finder) lineNumber() int {
	if f.quoteDepth > 0 {
		return f.baseLine
	}
	return f.baseLine + f.line
}

// readFromBracket consumes the bracket with which the window begins, and what it opens.
func (f *finder) readFromBracket() {
	const lookahead = 256
	if len(f.text) < lookahead {
		f.extend()
	}
	next := strings.TrimLeft(f.text[1:min(len(f.text), lookahead)], " \t\r\n")
	isObject := f.text[0] == '{'
	switch {
	case isObject && strings.HasPrefix(next, `""`) && !strings.HasPrefix(next, `"":`):
		isSecondLine := f.line == 1 && f.quoteDepth == 0
		f.readQuoted(cellEnd, unescapeCell)
		if isSecondLine {
			// The line before the first cell was the table's header.
			f.found.Other = 0
		}
	case isObject && strings.HasPrefix(next, `\`):
		f.readQuoted(stringEnd, unescapeString)
	case isObject && strings.HasPrefix(next, `"`), !isObject && strings.IndexAny(next, "{[") == 0:
		f.readJSON()
	default:
		f.pass(1)
	}
}

// readQuoted consumes the rest of the string or cell in which the window begins.
func (f *finder) readQuoted(end func(string) int, unescape func(string) string) {
	length, _ := f.until(end)
	length = min(length, maxEventBytes)
	before := f.found.seen()
	f.searchQuoted(f.text[:length], unescape, f.lineNumber(), length == maxEventBytes)
	if f.found.seen() == before {
		// What seemed to be the closing quote may be the one that follows an event's opening brace.
		length = max(1, length-1)
	}
	f.pass(length)
}

// readJSON consumes the value with which the window begins.
func (f *finder) readJSON() {
	for {
		value, err := f.doc.ParsePrefix(f.text)
		if err == nil {
			f.searchEntry(value)
			f.skip(len(value.Raw()))
			f.lastPassed = '}'
			return
		}
		valid, isIncomplete := f.validPrefix()
		mayGoOn := isIncomplete && !errors.Is(err, rawjson.ErrTooDeep)
		if !mayGoOn || !f.extend() {
			isTooLarge := isIncomplete && (f.isTruncated || len(f.text) >= maxEventBytes)
			f.passUnreadable(f.text[:valid], err, isTooLarge)
			return
		}
	}
}

func (f *finder) searchEntry(value rawjson.Value) {
	before := f.found.seen()
	f.countedLines = 0
	f.countedTo = 0
	others := f.search(value)
	switch {
	case f.quoteDepth > 0:
	case !f.inWrapper:
		f.found.Other += others
		f.lineHasWords = true
	case f.found.seen() == before && f.lastPassed != ':':
		// What follows a colon is a member of the wrapper, not an item.
		f.found.Other++
	}
}
