package model

import (
	"strconv"
	"strings"
)

// Qualified formats a resource as kubectl does: "pods", "deployments.apps".
func Qualified(group, resource string) string {
	if group == "" {
		return resource
	}
	return resource + "." + group
}

// Namespaced formats an object as client-go's caches do: "shop/web", or "node-1" outside any namespace.
func Namespaced(namespace, name string) string {
	if namespace == "" {
		return name
	}
	return namespace + "/" + name
}

// maxName is above the 253 bytes of the longest names that the API server validates.
const maxName = 320

// Sanitize makes a name fit to be held: short, valid as a label, and no longer a part of its object's memory.
func Sanitize(name string) string {
	return strings.Clone(strings.ToValidUTF8(name[:min(len(name), maxName)], "\uFFFD"))
}

// VersionNumber orders the resourceVersions of one resource. It is zero for one that is no number, which an aggregated API may have.
func VersionNumber(resourceVersion string) uint64 {
	n, err := strconv.ParseUint(resourceVersion, 10, 64)
	if err != nil {
		return 0
	}
	return n
}

// IsOlder is false unless both resourceVersions are numbers.
func IsOlder(resourceVersion, than string) bool {
	n := VersionNumber(resourceVersion)
	return n != 0 && n < VersionNumber(than)
}
