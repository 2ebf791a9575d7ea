package model

import (
	"strconv"
	"strings"
)

// Qualified names a resource as kubectl does: "pods", "deployments.apps".
func Qualified(group, resource string) string {
	if group == "" {
		return resource
	}
	return resource + "." + group
}

// Namespaced names an object as client-go's caches do: "shop/web", or "node-1" outside any namespace.
func Namespaced(namespace, name string) string {
	if namespace == "" {
		return name
	}
	return namespace + "/" + name
}

// maxName is above the 253 bytes of the longest names that the API server validates.
const maxName = 320

// Sanitize cuts a name to a safe length and makes it valid UTF-8, as a label must be. It returns a copy, which does not keep its object's JSON alive.
func Sanitize(name string) string {
	return strings.Clone(strings.ToValidUTF8(name[:min(len(name), maxName)], "\uFFFD"))
}

// VersionNumber parses a resourceVersion, so that those of one resource can be ordered. It is zero if that is no number, as an aggregated API's may not be.
func VersionNumber(resourceVersion string) uint64 {
	n, err := strconv.ParseUint(resourceVersion, 10, 64)
	if err != nil {
		return 0
	}
	return n
}

// IsOlder reports whether one resourceVersion comes before another. It is false unless both are numbers.
func IsOlder(resourceVersion, than string) bool {
	n := VersionNumber(resourceVersion)
	return n != 0 && n < VersionNumber(than)
}
