package auditlog

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"churn-exporter/internal/lib/rawjson"
)

// search takes the outermost events in a value. It returns how many other entries stood beside them:
// the items without an event in the outermost arrays that held events.
func (f *finder) search(v rawjson.Value) (others int) {
	line := func() int {
		if f.quoteDepth > 0 {
			return f.baseLine
		}
		return f.lineNumber() + f.linesBefore(v.Offset())
	}
	switch v.Kind() {
	case rawjson.String:
		if raw := v.Raw(); strings.Contains(raw, "{") {
			f.searchQuoted(raw[1:len(raw)-1], unescapeString, line(), false)
		}
	case rawjson.Object:
		if format := formatOf(v); format != nil {
			f.found.take(format.read(v), line)
			return 0
		}
		for member := range v.Children() {
			others += f.search(member)
		}
	case rawjson.Array:
		return f.searchItems(v)
	}
	return others
}

func (f *finder) searchItems(array rawjson.Value) (others int) {
	beforeArray := f.found.seen()
	for item := range array.Children() {
		beforeItem := f.found.seen()
		f.search(item)
		isEntry := item.Kind() == rawjson.String || item.IsComposite()
		if isEntry && f.found.seen() == beforeItem {
			others++
		}
	}
	if f.found.seen() == beforeArray {
		return 0
	}
	return others
}

// linesBefore counts on from the last call, since a search asks in the order of the text.
func (f *finder) linesBefore(offset int) int {
	f.countedLines += strings.Count(f.text[f.countedTo:offset], "\n")
	f.countedTo = offset
	return f.countedLines
}

// searchQuoted looks for events in the contents of a string or a cell.
func (f *finder) searchQuoted(contents string, unescape func(string) string, line int, isTruncated bool) {
	if f.quoteDepth >= maxQuoteDepth || !mayHoldEvent(contents) {
		return
	}
	if f.inner == nil {
		f.inner = &finder{found: f.found, quoteDepth: f.quoteDepth + 1}
	}
	f.inner.window = window{text: unescape(contents)}
	f.inner.baseLine = line
	f.inner.isTruncated = isTruncated || f.isTruncated
	f.inner.run()
}

// stringEnd returns the offset of the quote that closes the JSON string in which text begins,
// or of the end of the line on which that string was cut. It returns -1 if the text has neither.
func stringEnd(text string) int {
	end, closed := rawjson.StringEnd(text, 0)
	if newline := strings.IndexByte(text[:min(end, len(text))], '\n'); newline >= 0 {
		return newline
	}
	if !closed {
		return -1
	}
	return end - 1
}

// unescapeString returns as much of a JSON string as is valid. What is missing then shows as a cut.
func unescapeString(contents string) string {
	text, _ := jsontext.AppendUnquote(make([]byte, 0, len(contents)), `"`+contents+`"`)
	return string(text)
}

// cellEnd is stringEnd for a CSV cell, which ends at a quote that is not doubled.
func cellEnd(text string) int {
	for at := 0; at+1 < len(text); at++ {
		next := text[at+1]
		switch {
		case text[at] == '"' && next == '"':
			at++
		case text[at] == '"':
			return at
		case text[at] == '\n' && !strings.ContainsRune(" \t}\"", rune(next)):
			// No line of indented JSON begins like this, so the cell was cut.
			return at
		}
	}
	return -1
}

func unescapeCell(contents string) string { return strings.ReplaceAll(contents, `""`, `"`) }
