package http

import (
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/go-chi/chi/v5/middleware"
)

// toRoot returns the relative path from a page up to the overview. Every link starts with it, so pages work
// under any prefix that a proxy strips, and need not be told which.
func toRoot(page *url.URL) string {
	if depth := strings.Count(page.EscapedPath(), "/") - 1; depth > 0 {
		return strings.Repeat("../", depth)
	}
	return "./"
}

// alsoUnder serves the routes under a prefix too, for the proxies that pass it on.
func alsoUnder(prefix string, routes http.Handler) http.Handler {
	prefix = strings.TrimRight(prefix, "/")
	if prefix == "" {
		return routes
	}
	stripped := http.StripPrefix(prefix, routes)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == prefix:
			// Without the slash, links would lead out of the prefix.
			redirect(w, url.URL{Path: "./" + path.Base(prefix) + "/", RawQuery: r.URL.RawQuery})
		case strings.HasPrefix(r.URL.Path, prefix+"/"):
			stripped.ServeHTTP(w, r)
		default:
			routes.ServeHTTP(w, r)
		}
	})
}

// profiler serves chi's profiler, but with relative redirects: chi's own would lead out of a proxy's prefix.
func profiler() http.Handler {
	profiles := middleware.Profiler()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if slices.Contains([]string{"/debug", "/debug/", "/debug/pprof"}, r.URL.Path) {
			redirect(w, url.URL{Path: toRoot(r.URL) + "debug/pprof/"})
		} else {
			profiles.ServeHTTP(w, r)
		}
	})
}

// redirect keeps its target relative, which http.Redirect does not.
func redirect(w http.ResponseWriter, to url.URL) {
	w.Header().Set("Location", to.String())
	w.WriteHeader(http.StatusFound)
}
