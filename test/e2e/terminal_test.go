package e2e

import (
	"bufio"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"churn-exporter/test/controlplane"
	"churn-exporter/test/daemon"
	"churn-exporter/test/fixture"
)

// terminal runs the binary under a name, with a kubeconfig that is never the developer's.
type terminal struct {
	t                   *testing.T
	program, kubeconfig string
}

func newTerminal(t *testing.T, name, kubeconfig string) terminal {
	t.Helper()
	binary := daemon.RequireBinary(t)
	link := filepath.Join(t.TempDir(), name)
	fixture.Must(t, os.Symlink(binary, link))
	return terminal{t, link, kubeconfig}
}

// printed is a command's output so far.
type printed struct {
	mu   sync.Mutex
	text strings.Builder
}

func (p *printed) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.text.Write(text)
}

func (p *printed) String() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.text.String()
}

type session struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr printed
}

func (term terminal) start(args ...string) *session {
	term.t.Helper()
	s := &session{Cmd: exec.CommandContext(term.t.Context(), term.program, args...), t: term.t}
	s.Env = append(os.Environ(), "KUBECONFIG="+term.kubeconfig)
	s.Stdout = &s.stdout
	s.Stderr = &s.stderr
	fixture.Must(term.t, s.Start())
	term.t.Cleanup(func() { _ = s.Wait() }) // The test's end has killed it.
	return s
}

// expect runs a command to its end, and returns its standard output.
func (term terminal) expect(code int, args []string, parts ...string) string {
	term.t.Helper()
	return term.start(args...).ends(code, parts...)
}

func (s *session) ends(code int, parts ...string) string {
	s.t.Helper()
	_ = s.Wait() // The exit code says more.
	if err := s.lacks(parts); err != nil || s.ProcessState.ExitCode() != code {
		s.t.Fatalf("%q exited %d, want %d: %v\n%s", s.Args[1:], s.ProcessState.ExitCode(), code, err, &s.stderr)
	}
	return s.stdout.String()
}

func (s *session) lacks(parts []string) error {
	text := s.stdout.String() + s.stderr.String()
	for _, part := range parts {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), part) {
			return fmt.Errorf("%q is missing from:\n%s", part, text)
		}
	}
	return nil
}

func (s *session) await(parts ...string) {
	s.t.Helper()
	fixture.Eventually(s.t, func() error { return s.lacks(parts) })
}

func saved(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	fixture.Must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// restampUntil restamps a ConfigMap's annotation until the condition holds.
func restampUntil(t *testing.T, api fixture.API, path string, isDone func() bool) {
	t.Helper()
	fixture.Await(t, "the end of restamping", true, func() bool {
		api.As("stamper").Patch(path, `{"metadata":{"annotations":{"at":%q}}}`, time.Now().UTC().Format(time.RFC3339Nano))
		return isDone()
	})
}

// looping is an exporter with one finding, in a namespace of its own.
func looping(t *testing.T) (e exporter, namespace, path string) {
	t.Helper()
	plane, api := cluster.Use(t)
	namespace = api.Namespace()
	path = api.ConfigMap(namespace, "settings")
	config := saved(t, "thresholds: {minSpan: 1s}\ncontrollers: [{name: stamper, displayName: Stamper, team: clocks}]")
	e = serve(t, plane.Kubeconfig, "--namespaces", namespace, "--resources", "configmaps", "--config", config)
	restampUntil(t, api, path, func() bool { return e.sum("churn_finding_info", nil) > 0 })
	return e, namespace, path
}

func TestTopNamesTheWriterAndTheField(t *testing.T) {
	t.Parallel()
	e, namespace, _ := looping(t)
	term := newTerminal(t, "churn-exporter", saved(t, ""))
	top := []string{"top", "--server=" + e.UIURL}
	out := term.expect(0, append(top, "-n", namespace), "stamper keeps restamping metadata.annotations.at", "Fix: Set the time", "Stamper (stamper; team clocks)", "HOTSPOTS")
	fixture.Equal(t, "escape codes in a pipe", false, strings.Contains(out, "\x1b"))
	term.expect(0, top, "only the namespaces that the exporter watches")
	out = term.expect(0, append(top, "-o", "json"))
	fixture.Equal(t, "JSON", `["metadata.annotations.at","clocks","stamper"]`, gjson.Get(out, "[findings.0.paths.0,findings.0.identities.0.team,hotspots.0.controller]").Raw)
	fixture.Equal(t, "the team's series", 1, e.sum("churn_controller_info", daemon.Labels{"controller": "stamper", "team": "clocks", "display_name": "Stamper"}))

	term.expect(2, append(top, "-n", "elsewhere"), "does not watch the namespace elsewhere")
	term.expect(2, []string{"top", "--server", e.WebURL}, "not that of the metrics")
	term.expect(2, []string{"watch", "secrets", "x", "--server", e.UIURL}, `watches no resource called "secrets"`)
	term.expect(0, []string{"__complete", "watch", "--server", e.UIURL, "conf"}, "configmaps")
	term.expect(0, []string{"__complete", "watch", "--server", e.UIURL, "cm", ""}, "settings")
	term.expect(0, []string{"__complete", "top", "--server", e.UIURL, "-n", ""}, namespace)
}

func TestTopBehindAPasswordAndTLS(t *testing.T) {
	t.Parallel()
	plane, api := cluster.Use(t)
	cert, err := controlplane.NewCertificate(t.TempDir(), "ui")
	fixture.Must(t, err)
	const password, hash = "p@ss/word", "$2a$04$6KBFgZZVLopBsv9DElNhN.Q53Zf1LjBtoG9U.W7lK592gUaBuO.6O"
	config := saved(t, fmt.Sprintf("tls_server_config: {cert_file: %s, key_file: %s}\nbasic_auth_users: {ops: %q}", cert.CertFile, cert.KeyFile, hash))
	e := serve(t, plane.Kubeconfig, "--namespaces", api.Namespace(), "--resources", "configmaps", "--ui.config.file", config)
	term := newTerminal(t, "churn-exporter", saved(t, ""))
	host := strings.TrimPrefix(e.UIURL, "http://")
	top := func(user string, flags ...string) []string {
		return append([]string{"top", "--server=https://" + user + host, "--certificate-authority=" + cert.CertFile}, flags...)
	}
	term.expect(0, top("", "--username=ops", "--password-file", saved(t, password+"\r\n")), "FINDINGS: 0 open")
	term.expect(2, top(""), "401", "--username")
	term.expect(2, []string{"top", "--server=https://" + host}, "certificate")
	term.expect(2, []string{"top", "--server=http://" + host}, "it speaks TLS")
	for user, code := range map[string]int{"ops:" + url.QueryEscape(password) + "@": 0, "ops:wrong-word@": 2, "ops:" + password + "@": 2} {
		s := term.start(top(user)...)
		fixture.Equal(t, "a password in the output", false, strings.Contains(s.ends(code)+s.stderr.String(), "ss/word") || strings.Contains(s.stderr.String(), "wrong-word"))
	}
}

func TestWatchMissesAndRepeatsNothingOnABadLink(t *testing.T) {
	t.Parallel()
	plane, api := cluster.Use(t)
	namespace := api.Namespace()
	path := api.ConfigMap(namespace, "settings")
	other := api.ConfigMap(namespace, "other")
	e := serve(t, plane.Kubeconfig, "--namespaces", namespace, "--resources", "configmaps")
	target, err := url.Parse(e.UIURL)
	fixture.Must(t, err)
	// Some replies are lost after the exporter has sent them.
	var replies atomic.Int64
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ModifyResponse = func(reply *http.Response) error {
		if reply.Request.URL.Query().Get("cursor") != "" && replies.Add(1)%4 == 2 {
			reply.StatusCode = http.StatusBadGateway
		}
		return nil
	}
	front := httptest.NewServer(http.StripPrefix("/tools/churn", proxy))
	t.Cleanup(front.Close)

	watch := newTerminal(t, "churn-exporter", saved(t, "")).start("watch", "cm/settings", "-n", namespace, "-o", "json", "--server", front.URL+"/tools/churn/")
	watch.await("Watching configmaps settings")
	var want []string
	for n := range 200 {
		api.As("counter").Patch(other, `{"metadata":{"labels":{"n":"%d"}}}`, n)
		api.As("counter").Patch(path, `{"metadata":{"labels":{"n":"%d"}}}`, n)
		want = append(want, "update counter metadata-only "+strconv.Itoa(n))
		if n == 0 {
			watch.await(`"verb":"update"`)
		}
	}
	api.Delete(path)
	watch.await(`"verb":"delete"`, "with no write missed")
	fixture.Must(t, watch.Process.Signal(os.Interrupt))
	var got []string
	for lines := bufio.NewScanner(strings.NewReader(watch.ends(0))); lines.Scan(); {
		w := gjson.Parse(lines.Text())
		got = append(got, strings.TrimSpace(fmt.Sprintf("%s %s %s %s", w.Get("verb"), w.Get("controller"), w.Get("class"), w.Get("changes.0.new"))))
	}
	fixture.Equal(t, "the writes", append(want, "delete _unknown"), got)
}

func TestTopAndWatchWithoutAnExporter(t *testing.T) {
	t.Parallel()
	plane, api := cluster.Use(t)
	namespace := api.Namespace()
	path := api.ConfigMap(namespace, "settings")
	term := newTerminal(t, "churn-exporter", plane.Kubeconfig)
	watch := term.start("watch", "ConfigMap", "settings", "-n", namespace)
	top := term.start("top", "-n", namespace, "--for=3s", "--config", saved(t, "thresholds: {minSpan: 1s}"))
	watch.await("Watching configmaps settings")
	restampUntil(t, api, path, func() bool { return top.stdout.String() != "" })
	top.ends(0, "HOTSPOTS", "stamper", "metadata.annotations.at")
	api.As("editor").Patch(path, `{"data":{"password":"hunter2-hunter2"}}`)
	watch.await("timestamp-only timestamp ConfigMap "+namespace+"/settings stamper metadata.annotations.at:", "editor data.password")
	fixture.Equal(t, "a value in the output", false, strings.Contains(watch.stdout.String(), "hunter2"))
	for args, hasPast := range map[string]bool{"--look-back=1h": true, "--look-back=0": false} {
		later := term.start("watch", "cm/settings", "-n", namespace, args)
		later.await("Watching configmaps settings")
		manager := fixture.Unique("later")
		api.As(manager).Patch(path, `{"data":{"n":%q}}`, manager)
		later.await(manager)
		fixture.Equal(t, "an earlier write with "+args, hasPast, strings.Contains(later.stdout.String(), "editor"))
		fixture.Equal(t, "lines of the live write", 1, strings.Count(later.stdout.String(), manager))
	}
	term.expect(2, []string{"watch", "deploymints", "web"}, `no resource called "deploymints"`)

	nobody, err := plane.ServiceAccountKubeconfig(t.Context(), namespace, "nobody")
	fixture.Must(t, err)
	newTerminal(t, "churn-exporter", nobody).expect(2, []string{"watch", "cm", "settings"}, "forbidden", "name one with -n")
}

func TestOIDCAuthProvider(t *testing.T) {
	t.Parallel()
	plane, api := cluster.Use(t)
	namespace := api.Namespace()
	api.ConfigMap(namespace, "settings")
	// A service account's token is a JWT that this API server trusts, so the issuer hands out one of those.
	token, err := plane.Token(t.Context(), namespace, "reader")
	fixture.Must(t, err)
	api.Grant(namespace, "reader", "configmaps")
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"token_endpoint":"http://%s/token","access_token":"a","id_token":%q}`, r.Host, token)
	}))
	t.Cleanup(issuer.Close)
	kubeconfig := saved(t, fmt.Sprintf(`{apiVersion: v1, kind: Config, current-context: c,
  clusters: [{name: c, cluster: {server: %q, certificate-authority: %q}}], contexts: [{name: c, context: {cluster: c, user: u}}],
  users: [{name: u, user: {auth-provider: {name: oidc, config: {idp-issuer-url: %q, client-id: churn, refresh-token: r}}}}]}`,
		plane.URL(), plane.ServingCertificate().CertFile, issuer.URL))
	newTerminal(t, "churn-exporter", kubeconfig).expect(0, []string{"check", "--for=1s", "--namespaces", namespace, "--resources=configmaps"}, "Watching 1 resource")
}
