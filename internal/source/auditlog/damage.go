package auditlog

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"churn-exporter/internal/lib/rawjson"
)

// validPrefix measures how much of the window is JSON, and reports whether only its end is missing.
func (f *finder) validPrefix() (length int, isIncomplete bool) {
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

// passUnreadable moves on from a value that could not be indexed, given its valid beginning.
// It steps into anything but an event, because the objects in an event may quote other events.
func (f *finder) passUnreadable(head string, err error, isTooLarge bool) {
	isTooDeep := errors.Is(err, rawjson.ErrTooDeep)
	isEvent := beginsEvent(head)
	switch {
	case !isEvent && isTooDeep:
		f.pass(len(head))
	case !isEvent:
		f.inWrapper = f.inWrapper || isTooLarge || strings.Contains(head, "\n  ")
		f.pass(1)
	case isTooDeep:
		f.found.skip(f.lineNumber(), "is "+rawjson.ErrTooDeep.Error())
		f.skip(len(head))
	case isTooLarge:
		f.takeOversizeEvent()
	default:
		f.found.skip(f.lineNumber(), "is cut off or is not valid JSON")
		f.skip(endOfDamage(head))
	}
}

// beginsEvent reports whether the beginning of a value is that of an event.
func beginsEvent(head string) bool {
	return slices.ContainsFunc(formats, func(f format) bool { return rawjson.Find(head, f.key).Exists() })
}

// endOfDamage returns where the next event may begin, since a cut can make that event read as a part of the one before.
// That is at the first line that is not indented, or else at the last opening brace.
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
		at += newline + 1
		if !isIndented(head[at:]) {
			return at - 1
		}
	}
	return end
}

func isIndented(line string) bool {
	return strings.HasPrefix(line, " ") || strings.HasPrefix(line, "\t")
}
