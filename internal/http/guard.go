package http

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strings"
)

const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

func securityHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentSecurityPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("X-Frame-Options", "DENY")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

// knownHostsOnly stops DNS rebinding, in which a web site points its own name at 127.0.0.1 and reads the
// replies. Loopback names pass, and a proxy's if it is given. Any port passes, as a port-forward may change it.
func knownHostsOnly(proxy string) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			host, _, err := net.SplitHostPort(r.Host)
			if err != nil {
				host = strings.TrimSuffix(strings.TrimPrefix(r.Host, "["), "]")
			}
			ip, _ := netip.ParseAddr(host)
			isProxy := proxy != "" && strings.EqualFold(host, proxy)
			if ip.IsLoopback() || strings.EqualFold(host, "localhost") || isProxy {
				next.ServeHTTP(w, r)
				return
			}
			http.Error(w, fmt.Sprintf("Host %.255q is refused: while --ui.listen-address is a loopback address, "+
				"open the UI as localhost, 127.0.0.1 or [::1], or give the proxy's address in --ui.external-url.", r.Host), http.StatusForbidden)
		})
	}
}
