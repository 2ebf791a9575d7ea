package http

import (
	"net/http"
	"testing"
)

func TestHostCheck(t *testing.T) {
	loopback := newSite(t, Options{Loopback: true, Pprof: true})
	open := newSite(t, Options{Pprof: true})
	for host, want := range map[string]int{
		"localhost": http.StatusOK, "LOCALHOST:8080": http.StatusOK, "127.0.0.1:9781": http.StatusOK, "[::1]:9781": http.StatusOK, "[::1]": http.StatusOK,
		"": http.StatusForbidden, "example.com:9781": http.StatusForbidden, "localhost.example.com": http.StatusForbidden,
		"127.0.0.1.example.com": http.StatusForbidden, "192.0.2.1": http.StatusForbidden,
	} {
		for _, path := range []string{"/", "/api/v1/writes", "/assets/style.css", "/debug/pprof/cmdline"} {
			if got := loopback.request(http.MethodGet, host, path).Code; got != want {
				t.Errorf("on loopback, %s as %q: status %d, want %d", path, host, got, want)
			}
			if got := open.request(http.MethodGet, host, path).Code; got != http.StatusOK {
				t.Errorf("beyond loopback, %s as %q: status %d", path, host, got)
			}
		}
	}
}

func TestPprofIsOffUnlessAsked(t *testing.T) {
	newSite(t, Options{}).get("/debug/pprof/cmdline", http.StatusNotFound)
}

func TestEveryReplyHasSecurityHeaders(t *testing.T) {
	s := newSite(t, Options{Loopback: true})
	for _, path := range []string{"/", "/?limit=x", "/nothing", "/api/v1/writes", "/assets/refresh.js"} {
		header := s.request(http.MethodGet, "localhost", path).Header()
		expect(t, header.Get("Content-Security-Policy"), "default-src 'none'", "frame-ancestors 'none'")
		reject(t, header.Get("Content-Security-Policy"), "unsafe", "*", "data:")
		expect(t, header.Get("X-Content-Type-Options"), "nosniff")
		expect(t, header.Get("Cache-Control"), "no-store")
	}
}
