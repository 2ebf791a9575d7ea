package auditlog

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"churn-exporter/internal/lib/rawjson"
)

// validPart measures how much of the window is JSON, and whether only its end is missing.
func (f *finder) validPart() (n int, isIncomplete bool) {
	text := f.text[:min(len(f.text), maxEventBytes)]
	f.checker.Reset(strings.NewReader(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	err := f.checker.SkipValue()
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return len(text), true
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return max(1, min(len(text), int(syntax.ByteOffset))), false
	}
	return max(1, int(f.checker.InputOffset())), false
}

// broken takes the valid beginning of a value that could not be read.
func (f *finder) broken(head string, err error, isTooLarge bool) {
	isTooDeep := errors.Is(err, rawjson.ErrTooDeep)
	switch {
	case !beginsEvent(head) && isTooDeep:
		f.pass(len(head))
		return
	case !beginsEvent(head):
		f.inWrapper = f.inWrapper || isTooLarge || strings.Contains(head, "\n  ")
		f.pass(1)
		return
	case isTooDeep:
		f.found.skip(f.lineNumber(), "is "+rawjson.ErrTooDeep.Error())
		f.skip(len(head))
		return
	case !isTooLarge:
		f.found.skip(f.lineNumber(), "is cut off or is not valid JSON")
	case beginsRead(head):
		f.found.Events++
	default:
		f.found.skip(f.lineNumber(), "is "+rawjson.ErrTooLarge.Error())
	}
	// The objects in an event may quote other events, so it is not stepped into.
	f.skip(endOfDamage(head))
	if isTooLarge {
		f.skipRestOfEvent(head)
	}
}

// endOfDamage finds where the next event may begin, as a cut can make it read as a part of the one before.
func endOfDamage(head string) int {
	end := len(head)
	if brace := strings.LastIndexByte(head, '{'); brace > 0 {
		end = brace
	}
	for at := 0; at < end; {
		newline := strings.IndexByte(head[at:end], '\n')
		if newline < 0 {
			break
		}
		if at += newline + 1; at == len(head) || head[at] != ' ' && head[at] != '\t' {
			return at - 1
		}
	}
	return end
}

// skipRestOfEvent counts brackets until the event that began with head is closed, or is cut by the end of its line.
func (f *finder) skipRestOfEvent(head string) {
	var n nesting
	if _, isClosed := n.follow(head[:endOfDamage(head)]); isClosed {
		return
	}
	for f.text != "" || f.extend() {
		end, isClosed := n.follow(f.text)
		if f.skip(end); isClosed {
			return
		}
	}
}

// nesting follows JSON across the pieces in which it is read.
type nesting struct {
	depth                           int
	inString, inEscape, atLineStart bool
}

func (n *nesting) follow(text string) (end int, isClosed bool) {
	for i := range len(text) {
		c := text[i]
		if n.atLineStart && c != ' ' && c != '\t' || c == '\n' && n.inString {
			return i, true
		}
		switch n.atLineStart = c == '\n'; {
		case n.inEscape:
			n.inEscape = false
		case n.inString:
			n.inString, n.inEscape = c != '"', c == '\\'
		case c == '"':
			n.inString = true
		case c == '{' || c == '[':
			n.depth++
		case c == '}' || c == ']':
			if n.depth--; n.depth == 0 {
				return i + 1, true
			}
		}
	}
	return len(text), false
}

// beginsEvent judges the head of a value whose end is missing.
func beginsEvent(head string) bool {
	return head[0] == '{' && slices.ContainsFunc(formats, func(f format) bool { return gjson.Get(head, f.key).Exists() })
}

func beginsRead(head string) bool {
	method := gjson.Get(head, "protoPayload.methodName").Str
	verb := cmp.Or(gjson.Get(head, "verb").Str, gjson.Get(head, "Verb").Str, method[strings.LastIndexByte(method, '.')+1:])
	if verb == "" {
		// With sorted keys, the verb comes after the bodies.
		return gjson.Get(head, "responseObject.items").Exists()
	}
	return !isWrite(verb)
}
