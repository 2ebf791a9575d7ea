package listen

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/crypto/bcrypt"
)

func TestIsLoopback(t *testing.T) {
	for address, want := range map[string]bool{
		"127.0.0.1:9781":          true,
		"127.8.9.10:9781":         true,
		"[::1]:9781":              true,
		"localhost:9781":          true,
		":9781":                   false, // every interface
		"0.0.0.0:9781":            false,
		"[::]:9781":               false,
		"192.0.2.1:9781":          false,
		"localhost.example.com:1": false, // a name may resolve to anything
		"127.0.0.1":               false, // no port, so no listen address
	} {
		if got := IsLoopback(address); got != want {
			t.Errorf("IsLoopback(%q) = %t", address, got)
		}
	}
}

func usersFile(t *testing.T, user, password string) string {
	t.Helper()
	hash, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.MinCost)
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("basic_auth_users: {%s: %q}\n", user, hash)
}

// guarded is a handler behind a web configuration file.
type guarded struct {
	t       *testing.T
	path    string
	handler http.Handler
	log     *strings.Builder
}

func newGuarded(t *testing.T, config string) guarded {
	t.Helper()
	g := guarded{t: t, path: filepath.Join(t.TempDir(), "web.yaml"), log: &strings.Builder{}}
	g.write(config)
	security, err := FromWebConfig(g.path, zerolog.New(g.log))
	if err != nil {
		t.Fatal(err)
	}
	g.handler = newGuard(security, []string{"/healthz"}, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	return g
}

func (g guarded) write(config string) {
	g.t.Helper()
	if err := os.WriteFile(g.path, []byte(config), 0o600); err != nil {
		g.t.Fatal(err)
	}
}

// get takes a login as user:password, or none.
func (g guarded) get(path, login string) *httptest.ResponseRecorder {
	request := httptest.NewRequestWithContext(g.t.Context(), http.MethodGet, path, nil)
	if user, password, ok := strings.Cut(login, ":"); ok {
		request.SetBasicAuth(user, password)
	}
	reply := httptest.NewRecorder()
	g.handler.ServeHTTP(reply, request)
	return reply
}

func TestOnlyTheRightPasswordIsLetIn(t *testing.T) {
	g := newGuarded(t, usersFile(t, "reader", "right"))
	for _, tc := range []struct {
		why, path, login string
		want             int
	}{
		{"the right password", "/", "reader:right", http.StatusOK},
		{"and again, from memory", "/", "reader:right", http.StatusOK},
		{"none", "/", "", http.StatusUnauthorized},
		{"a wrong one", "/", "reader:wrong", http.StatusUnauthorized},
		{"an empty one", "/", "reader:", http.StatusUnauthorized},
		{"another user's", "/", "stranger:right", http.StatusUnauthorized},
		{"an open path needs none", "/healthz", "", http.StatusOK},
		{"a path below it does", "/healthz/more", "", http.StatusUnauthorized},
	} {
		if got := g.get(tc.path, tc.login).Code; got != tc.want {
			t.Errorf("%s: got %d, want %d", tc.why, got, tc.want)
		}
	}
}

func TestAChangeOfTheFileNeverTurnsAuthenticationOff(t *testing.T) {
	rewrite := func(config string) func(guarded) { return func(g guarded) { g.write(config) } }
	for why, tc := range map[string]struct {
		change   func(guarded)
		admitted string
	}{
		"a new password is taken": {rewrite(usersFile(t, "reader", "new")), "reader:new"},
		"an empty file":           {rewrite(""), "reader:old"},
		"a file without users":    {rewrite("basic_auth_users: {}"), "reader:old"},
		"a file cut short":        {rewrite(`basic_auth_users: {reader: "$2`), "reader:old"},
		"a password, not a hash":  {rewrite("basic_auth_users: {reader: new}"), "reader:old"},
		"a missing file":          {func(g guarded) { _ = os.Remove(g.path) }, "reader:old"},
	} {
		t.Run(why, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				g := newGuarded(t, usersFile(t, "reader", "old"))
				g.get("/", "reader:old")
				tc.change(g)
				for _, login := range []string{"", "reader:old", "reader:new"} {
					time.Sleep(2 * reloadInterval)
					isAdmitted := g.get("/", login).Code == http.StatusOK
					if isAdmitted != (login == tc.admitted) {
						t.Errorf("%q is admitted: %t", login, isAdmitted)
					}
				}
				wantLines := 0
				if tc.admitted == "reader:old" {
					wantLines = 1
				}
				if got := strings.Count(g.log.String(), "keeping the last good"); got != wantLines {
					t.Errorf("the log has %d errors, want %d:\n%s", got, wantLines, g.log)
				}
			})
		})
	}
}

func TestHeadersAndTheRateLimitApply(t *testing.T) {
	g := newGuarded(t, "http_server_config: {headers: {X-Frame-Options: deny}}\nrate_limit: {burst: 1, interval: 1h}")
	first := g.get("/", "")
	if first.Code != http.StatusOK || first.Header().Get("X-Frame-Options") != "deny" {
		t.Errorf("the first request got %d with %v", first.Code, first.Header())
	}
	if got := g.get("/", "").Code; got != http.StatusTooManyRequests {
		t.Errorf("the second request got %d", got)
	}
	if got := g.get("/healthz", "").Code; got != http.StatusOK {
		t.Errorf("an open path got %d", got)
	}
}
