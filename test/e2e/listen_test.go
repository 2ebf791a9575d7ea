package e2e

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/bcrypt"
	"k8s.io/client-go/rest"

	"churn-exporter/test/controlplane"
	"churn-exporter/test/fixture"
)

// guards holds the parts of a --ui.config.file.
type guards struct {
	t                *testing.T
	server, client   controlplane.Certificate
	tls, passwordFor string
}

const password = "open sesame"

func newGuards(t *testing.T) guards {
	t.Helper()
	server, err := controlplane.NewCertificate(t.TempDir(), "server")
	fixture.Must(t, err)
	client, err := controlplane.NewCertificate(t.TempDir(), "client")
	fixture.Must(t, err)
	hash, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.MinCost)
	fixture.Must(t, err)
	return guards{
		t: t, server: server, client: client,
		tls:         fmt.Sprintf("tls_server_config:\n  cert_file: %q\n  key_file: %q\n", server.CertFile, server.KeyFile),
		passwordFor: fmt.Sprintf("basic_auth_users: {reader: %q}\n", hash),
	}
}

func (g guards) clientAuth(policy string) string {
	return fmt.Sprintf("%s  client_ca_file: %q\n  client_auth_type: %s\n", g.tls, g.client.CertFile, policy)
}

func (g guards) flag(config string) string {
	file := filepath.Join(g.t.TempDir(), "web.yaml")
	fixture.Must(g.t, os.WriteFile(file, []byte(config), 0o600))
	return "--ui.config.file=" + file
}

func TestUIOverTLS(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	g := newGuards(t)
	for name, c := range map[string]struct {
		config string
		admit  func(*rest.Config)
	}{
		"password": {g.tls + g.passwordFor, func(c *rest.Config) {
			c.Username = "reader"
			c.Password = password
		}},
		"client certificate": {g.clientAuth("RequireAndVerifyClientCert"), func(c *rest.Config) {
			c.CertFile = g.client.CertFile
			c.KeyFile = g.client.KeyFile
		}},
	} {
		t.Run(name, func(t *testing.T) {
			ns := api.Namespace()
			path := api.ConfigMap(ns, "a")
			flag := g.flag(c.config)
			e := serve(t, cp.Kubeconfig, "--namespaces", ns, "--resources", "cm", flag)
			api.As("operator").Patch(path, `{"data":{"n":"1"}}`)

			config := &rest.Config{Host: strings.Replace(e.UIURL, "http:", "https:", 1), TLSClientConfig: rest.TLSClientConfig{CAData: g.server.PEM}}
			stranger := fixture.NewAPI(t, config)
			plain := fixture.NewAPI(t, &rest.Config{Host: e.UIURL})
			c.admit(config)
			reader := fixture.NewAPI(t, config)
			fixture.Await(t, "the write in the API", true, func() bool { return strings.Contains(reader.Get("/api/v1/writes"), `"operator"`) })
			for _, page := range []string{"/", "/writes", "/api/v1/writes", "/assets/style.css"} {
				if body := reader.Get(page); strings.Contains(body, `="http:`) {
					t.Errorf("%s leads away from TLS", page)
				}
				for who, client := range map[string]fixture.API{"a stranger": stranger, "plain HTTP": plain} {
					if status, _, err := client.Try(http.MethodGet, page, fixture.JSON, ""); err == nil && status == http.StatusOK {
						t.Errorf("%s is served to %s", page, who)
					}
				}
			}

			fixture.Must(t, os.Truncate(strings.TrimPrefix(flag, "--ui.config.file="), 0))
			fixture.Await(t, "the error in the log", true, func() bool {
				reader.Get("/api/v1/writes") // A request makes the daemon read the file.
				return strings.Contains(e.Logs(), "keeping the last good")
			})
			status, _, err := stranger.Try(http.MethodGet, "/api/v1/writes", fixture.JSON, "")
			if err == nil && status == http.StatusOK {
				t.Error("an empty file lets a stranger in")
			}
		})
	}
}

// Nothing here listens beyond loopback, even if the guard fails: the test holds the port of
// /metrics, which the daemon binds first. That conflict shows that the guard has let it pass.
func TestUIBeyondLoopbackNeedsAuthentication(t *testing.T) {
	t.Parallel()
	held, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	fixture.Must(t, err)
	defer held.Close()
	_, port, err := net.SplitHostPort(held.Addr().String())
	fixture.Must(t, err)
	kubeconfig, _ := nowhere(t)
	g := newGuards(t)
	for _, c := range []struct {
		why, host, flag string
		isRefused       bool
	}{
		{"every interface", "", "", true},
		{"every IPv4 interface", "0.0.0.0", "", true},
		{"every IPv6 interface", "::", "", true},
		{"TLS keeps nobody out", "", g.flag(g.tls), true},
		{"nor does an optional certificate", "", g.flag(g.clientAuth("VerifyClientCertIfGiven")), true},
		{"nor one that any public CA may sign", "", g.flag(g.tls + "  client_auth_type: RequireAndVerifyClientCert\n"), true},
		{"loopback", "127.0.0.1", "", false},
		{"a password", "", g.flag(g.passwordFor), false},
		{"a required certificate", "", g.flag(g.clientAuth("RequireAndVerifyClientCert")), false},
		{"the user's word", "", "--ui.allow-unauthenticated", false},
	} {
		args := []string{"serve", "--kubeconfig", kubeconfig, "--web.listen-address", held.Addr().String(), "--ui.listen-address", net.JoinHostPort(c.host, port)}
		if c.flag != "" {
			args = append(args, c.flag)
		}
		want := "address already in use"
		if c.isRefused {
			want = "would show object contents to the network"
		}
		if got := command(t, args...)(); got.code == 0 || !strings.Contains(got.stderr, want) {
			t.Errorf("%s: exit %d, and no %q in\n%s", c.why, got.code, want, got.stderr)
		}
	}
}
