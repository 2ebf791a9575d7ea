package request

import (
	"regexp"
	"strings"
)

// versionShape keeps out whatever else a client may put in its User-Agent.
var versionShape = regexp.MustCompile(`^v?\d{1,4}\.\d{1,4}[\w.+-]{0,32}$`)

// ClientVersion returns the version in a User-Agent such as "argocd/v2.9.3 (linux/amd64)", or "". It shares its memory.
func ClientVersion(userAgent string) string {
	product, rest, _ := strings.Cut(userAgent, "/")
	version, _, _ := strings.Cut(rest, " ")
	// client-go says v0.0.0 of a program that was built without a version, and net/http gives that of the protocol.
	isPlaceholder := version == "v0.0.0" || product == "Go-http-client"
	if isPlaceholder || !versionShape.MatchString(version) {
		return ""
	}
	return version
}
