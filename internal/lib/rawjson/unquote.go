package rawjson

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// longString is the size from which a string is unescaped only once for each document.
// A changed value is read by the classifier, the masks and the search for loops alike.
const longString = 4 << 10

func (v Value) unquoted() string {
	quoted := v.Raw()
	if len(quoted) < longString {
		return unquote(quoted)
	}
	text, known := v.doc.longStrings[v.at]
	if !known {
		if v.doc.longStrings == nil {
			v.doc.longStrings = map[int32]string{}
		}
		text = unquote(quoted)
		v.doc.longStrings[v.at] = text
	}
	return text
}

// plainEscapes holds what each escape but \u stands for.
var plainEscapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// unquote copies what lies between escapes in one step, which is several times faster than a decoder's loop over bytes.
func unquote(quoted string) string {
	rest := quoted[1 : len(quoted)-1]
	at := strings.IndexByte(rest, '\\')
	if at < 0 {
		return rest
	}
	var text strings.Builder
	text.Grow(len(rest))
	for ; at >= 0; at = strings.IndexByte(rest, '\\') {
		text.WriteString(rest[:at])
		if c := plainEscapes[rest[at+1]]; c != 0 {
			text.WriteByte(c)
			rest = rest[at+2:]
			continue
		}
		// The halves of a surrogate pair must be decoded together.
		end := at
		for beginsUnicodeEscape(rest[end:]) {
			end += unicodeEscape
		}
		if end == at {
			return text.String() // The escape is not valid, so nothing after it can be trusted.
		}
		decoded, _ := jsontext.AppendUnquote(nil, `"`+rest[at:end]+`"`) // Half a pair becomes U+FFFD.
		text.Write(decoded)
		rest = rest[end:]
	}
	text.WriteString(rest)
	return text.String()
}

const unicodeEscape = len(`\u0000`)

func beginsUnicodeEscape(text string) bool {
	return len(text) >= unicodeEscape && strings.HasPrefix(text, `\u`) && !strings.Contains(text[2:unicodeEscape], `\`)
}
