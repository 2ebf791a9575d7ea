package listen

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/prometheus/exporter-toolkit/web"
	"golang.org/x/crypto/bcrypt"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"
)

const maxRememberedLogins = 100

// guard applies a Security's rate limit, headers and authentication to each request.
type guard struct {
	security  *Security
	openPaths []string
	next      http.Handler

	limiting sync.Mutex
	limit    web.RateLimiterConfig
	limiter  *rate.Limiter

	// bcrypt is slow on purpose, so one comparison runs at a time, and those that succeed are remembered.
	comparing *semaphore.Weighted
	logins    *lru.Cache[[sha256.Size]byte, struct{}]
}

func newGuard(security *Security, openPaths []string, next http.Handler) *guard {
	logins, _ := lru.New[[sha256.Size]byte, struct{}](maxRememberedLogins) // It fails only for a size below one.
	return &guard{security: security, openPaths: openPaths, next: next, comparing: semaphore.NewWeighted(1), logins: logins}
}

func (g *guard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if slices.Contains(g.openPaths, r.URL.Path) {
		g.next.ServeHTTP(w, r)
		return
	}
	current := g.security.settings()
	for name, value := range current.HTTPConfig.Header {
		w.Header().Set(name, value)
	}
	switch {
	case !g.isWithinLimit(current.RateLimiterConfig):
		http.Error(w, "too many requests", http.StatusTooManyRequests)
	case current.requiresCertificate() && len(r.TLS.VerifiedChains) == 0:
		// The connection was opened before the settings asked for a certificate.
		w.Header().Set("Connection", "close")
		http.Error(w, "a client certificate is required", http.StatusForbidden)
	case len(current.Users) > 0 && !g.hasPassword(r, current):
		w.Header().Set("WWW-Authenticate", "Basic")
		http.Error(w, "a user name and password are required", http.StatusUnauthorized)
	default:
		g.next.ServeHTTP(w, r)
	}
}

func (g *guard) isWithinLimit(limit web.RateLimiterConfig) bool {
	if limit.Interval == 0 {
		return true
	}
	g.limiting.Lock()
	defer g.limiting.Unlock()
	if limit != g.limit {
		g.limit = limit
		g.limiter = rate.NewLimiter(rate.Every(limit.Interval), limit.Burst)
	}
	return g.limiter.Allow()
}

func (g *guard) hasPassword(r *http.Request, current *settings) bool {
	user, password, ok := r.BasicAuth()
	if !ok {
		return false
	}
	hash, isUser := current.Users[user]
	if !isUser {
		// Compare with some user's hash all the same, so that the time taken does not tell which names exist.
		for _, hash = range current.Users {
			break
		}
	}
	// The hash is part of the key, so a changed password is checked anew.
	login := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", user, string(hash), password))
	if g.logins.Contains(login) {
		return true
	}
	// A client that hangs up leaves the queue, or a burst of wrong passwords would keep new logins waiting long after it.
	if err := g.comparing.Acquire(r.Context(), 1); err != nil {
		return false
	}
	defer g.comparing.Release(1)
	if bcrypt.CompareHashAndPassword([]byte(hash), []byte(password)) != nil || !isUser {
		return false
	}
	g.logins.Add(login, struct{}{})
	return true
}
