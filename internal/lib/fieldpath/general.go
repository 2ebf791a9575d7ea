package fieldpath

import (
	"regexp"
	"strings"
)

var listItem = regexp.MustCompile(`\[(?:[^"\]]|=?"(?:[^"\\]|\\.)*")*\]`)

// AnyItem turns a formatted path into one for all items of its lists: rules[*].host.
// The key of a map stays, and so does a condition's type, which is part of the field.
func AnyItem(path string) string {
	return listItem.ReplaceAllStringFunc(path, func(brackets string) string {
		if strings.HasPrefix(brackets, `["`) || strings.HasPrefix(brackets, "[type=") {
			return brackets
		}
		return "[*]"
	})
}
