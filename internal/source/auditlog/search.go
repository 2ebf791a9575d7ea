package auditlog

import (
	"strings"

	"github.com/tidwall/gjson"

	"churn-exporter/internal/lib/rawjson"
)

// search takes the outermost events in a value. It returns how many entries beside
// them held none: those are the items of the outermost lists in which some did.
func (f *finder) search(v rawjson.Value) (others int) {
	line := func() int {
		if f.quotings > 0 {
			return f.baseLine
		}
		return f.lineNumber() + f.linesBefore(v.Offset())
	}
	switch v.Kind() {
	case rawjson.String:
		if raw := v.Raw(); strings.Contains(raw, "{") {
			f.searchText(raw[1:len(raw)-1], unescape, line(), false)
		}
	case rawjson.Object:
		if form := formatOf(v); form != nil {
			f.found.take(form.read(v), line)
			return 0
		}
		for member := range v.Children() {
			others += f.search(member)
		}
	case rawjson.Array:
		first := f.found.seen()
		for item := range v.Children() {
			before := f.found.seen()
			if f.search(item); f.found.seen() == before && item.Kind() >= rawjson.String {
				others++
			}
		}
		if f.found.seen() == first {
			return 0
		}
	}
	return others
}

// linesBefore counts on from the last call, since a search asks in the order of the text.
func (f *finder) linesBefore(offset int) int {
	f.countedLines += strings.Count(f.text[f.countedTo:offset], "\n")
	f.countedTo = offset
	return f.countedLines
}

// searchText looks for events in the contents of a string or a cell.
func (f *finder) searchText(quoted string, unquote func(string) string, line int, isHead bool) {
	if f.quotings >= maxQuotings || !mayHoldEvent(quoted) {
		return
	}
	if f.inner == nil {
		f.inner = &finder{found: f.found, quotings: f.quotings + 1}
	}
	f.inner.window, f.inner.baseLine, f.inner.isHead = window{text: unquote(quoted)}, line, isHead || f.isHead
	f.inner.run()
}

// stringEnd finds the end of the JSON string that text is in, or of its line if it was cut.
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

// unescape gives as much as is valid.
func unescape(contents string) string { return gjson.Parse(`"` + contents + `"`).Str }

// cellEnd finds the quote that is not doubled, or the end of the line on which the cell was cut.
func cellEnd(text string) int {
	for at := 0; at+1 < len(text); at++ {
		switch c, next := text[at], text[at+1]; {
		case c == '"' && next == '"':
			at++
		case c == '"', c == '\n' && !strings.ContainsRune(" \t}\"", rune(next)):
			return at
		}
	}
	return -1
}
