package file

import (
	"encoding/json"
	"errors"
	"strconv"
	"strings"
)

// scalar converts the value that ends the current line, and moves past it. It is false, and has
// written nothing, for a value that is left to the library.
func (c *blockConverter) scalar(value string) bool {
	switch value {
	case "":
		return false
	case "|", "|-":
		return c.literal(value == "|")
	}
	first := c.line
	c.advance()
	if c.line.indent > first.indent {
		// kubectl folds a long scalar at its spaces.
		folded := []string{value}
		for previous := first; c.line.indent > first.indent; c.advance() {
			if c.line.start-c.line.indent != previous.next || strings.Contains(c.line.content, "\t") {
				return false
			}
			folded = append(folded, c.line.content)
			previous = c.line
		}
		if strings.Contains(value, "\t") {
			return false
		}
		value = strings.Join(folded, " ")
	}
	if isSpelledAsInJSON(value) {
		c.out = append(c.out, value...)
		return true
	}
	text, isString := simpleString(value)
	if isString {
		c.out = appendJSONString(c.out, text)
	}
	return isString
}

// literal converts the block scalar that follows the current line.
func (c *blockConverter) literal(keepsLastNewline bool) bool {
	rest := c.text[c.line.next:]
	indent := len(rest) - len(strings.TrimLeft(rest, " "))
	if indent <= c.line.indent || indent == len(rest) || rest[indent] == '\n' || rest[indent] == '\t' {
		return false
	}
	var text strings.Builder
	for line := range strings.Lines(rest) {
		content, isIndented := strings.CutPrefix(line, rest[:indent])
		if !isIndented && line != "\n" {
			// After a line of a few spaces, the scalar may still go on.
			if strings.TrimSpace(line) == "" {
				return false
			}
			break
		}
		text.WriteString(content)
		c.line.next += len(line)
	}
	value := strings.TrimRight(text.String(), "\n")
	if keepsLastNewline && len(value) < text.Len() {
		value = text.String()[:len(value)+1]
	}
	c.advance()
	c.out = appendJSONString(c.out, value)
	return true
}

// cutKey splits a line such as "name: value". It is false unless the key is a simple string.
func cutKey(content string) (key, value string, ok bool) {
	// YAML allows no longer key on the line of its value.
	const maxKeyBytes = 1000
	quotedKey, value, ok := strings.Cut(content, ": ")
	if !ok {
		quotedKey, ok = strings.CutSuffix(content, ":")
	}
	if !ok || len(quotedKey) > maxKeyBytes {
		return "", "", false
	}
	key, ok = simpleString(quotedKey)
	return key, strings.TrimLeft(value, " "), ok && key != "<<"
}

func isSpelledAsInJSON(scalar string) bool {
	switch scalar {
	case "true", "false", "null", "{}", "[]", "0":
		return true
	}
	// A leading zero means octal, and a longer number may overflow.
	const maxDigits = 18
	digits := strings.TrimPrefix(scalar, "-")
	return digits != "" && digits[0] != '0' && len(digits) <= maxDigits && strings.Trim(digits, "0123456789") == ""
}

// simpleString returns the text of a scalar that is certainly a string, and has no escapes.
func simpleString(scalar string) (text string, ok bool) {
	if scalar == "" {
		return "", false
	}
	switch first := scalar[0]; {
	case first == '"' || first == '\'':
		text, ok = strings.CutSuffix(scalar[1:], scalar[:1])
		hasEscape := first == '"' && strings.Contains(text, `\`)
		return text, ok && !hasEscape && !strings.Contains(text, scalar[:1])
	case !isPlain(scalar):
		return "", false
	case first == '-' || first == '+' || first == '.' || '0' <= first && first <= '9':
		return scalar, !mayBeNumber(scalar)
	default:
		return scalar, !isKeyword(scalar)
	}
}

// isPlain reports whether a text without quotes holds nothing that YAML takes for syntax.
func isPlain(scalar string) bool {
	last := scalar[len(scalar)-1]
	beginsWithSyntax := strings.IndexByte("?:,[]{}#&*!|>%@`~<", scalar[0]) >= 0 || hasIndicator(scalar, '-') || isDocumentMarker(scalar)
	holdsSyntax := strings.Contains(scalar, ": ") || strings.Contains(scalar, " #") || strings.Contains(scalar, "\t")
	return !beginsWithSyntax && !holdsSyntax && last != ':' && last != ' '
}

// isKeyword knows the booleans of YAML 1.1, which Kubernetes follows.
func isKeyword(scalar string) bool {
	if len(scalar) > len("false") {
		return false
	}
	switch strings.ToLower(scalar) {
	case "y", "n", "yes", "no", "on", "off", "true", "false", "null":
		return true
	}
	return false
}

func mayBeNumber(scalar string) bool {
	// This is the key of an item itself in managedFields, and by far the most common case.
	if scalar == "." {
		return false
	}
	digits := strings.ToLower(strings.TrimLeft(strings.ReplaceAll(scalar, "_", ""), "+-"))
	_, intErr := strconv.ParseUint(digits, 0, 64)
	_, floatErr := strconv.ParseFloat(digits, 64)
	isNumber := !errors.Is(intErr, strconv.ErrSyntax) || !errors.Is(floatErr, strconv.ErrSyntax)
	return isNumber || digits == ".inf" || digits == ".nan" || strings.HasPrefix(digits, "0b-") || strings.HasPrefix(digits, "0b+")
}

// appendJSONString escapes as the library and the API server do, so that equal strings are spelled alike in any input.
func appendJSONString(out []byte, text string) []byte {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c == '"' || c == '\\' || c == '<' || c == '>' || c == '&' {
			quoted, _ := json.Marshal(text) //nolint:errchkjson // A string always has an encoding.
			return append(out, quoted...)
		}
	}
	out = append(out, '"')
	out = append(out, text...)
	return append(out, '"')
}
