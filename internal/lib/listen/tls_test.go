package listen

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"
	"time"

	"github.com/rs/zerolog"
)

// tlsFixture is a listener on loopback. One key pair for 127.0.0.1 serves as the server's, the client's and the client CA.
type tlsFixture struct {
	guarded
	security *Security
	// serverTLS is the start of a web configuration, up to the client_auth_type.
	serverTLS string
	client    *http.Client
	url       string
}

func newTLSFixture(t *testing.T, rest string) *tlsFixture {
	t.Helper()
	certPEM, keyPEM := selfSigned(t)
	quoted := func(block []byte) []byte {
		text, _ := json.Marshal(string(block))
		return text
	}
	f := &tlsFixture{guarded: guarded{t: t, path: filepath.Join(t.TempDir(), "web.yaml")}}
	f.serverTLS = fmt.Sprintf("tls_server_config:\n  cert: %s\n  key: %s\n  client_ca: %[1]s\n  client_auth_type: %[3]s\n", quoted(certPEM), quoted(keyPEM), requireClientCert)
	f.write(f.serverTLS + rest)

	var err error
	f.security, err = FromWebConfig(f.path, zerolog.Nop())
	if err != nil {
		t.Fatal(err)
	}
	server, err := Bind(t.Context(), Options{Address: "127.0.0.1:0", Security: f.security, Log: zerolog.Nop()})
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = server.Run(t.Context(), http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})) }()
	f.url = "https://" + server.Address()

	pair, err := tls.X509KeyPair(certPEM, keyPEM)
	if err != nil {
		t.Fatal(err)
	}
	config := &tls.Config{RootCAs: x509.NewCertPool(), Certificates: []tls.Certificate{pair}, ClientSessionCache: tls.NewLRUClientSessionCache(1)}
	config.RootCAs.AddCert(pair.Leaf)
	f.client = &http.Client{Transport: &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}}
	return f
}

func selfSigned(t *testing.T) (certPEM, keyPEM []byte) {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	certificate, certErr := x509.CreateCertificate(rand.Reader, template, template, public, private)
	key, keyErr := x509.MarshalPKCS8PrivateKey(private)
	if err := errors.Join(certErr, keyErr); err != nil {
		t.Fatal(err)
	}
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})
}

// change rewrites the file, and has it read without waiting for the next reload.
func (f *tlsFixture) change(rest string) {
	f.write(f.serverTLS + rest)
	f.security.reload()
}

// admits opens a new connection, with the client's certificate and no password.
func (f *tlsFixture) admits() bool {
	request, _ := http.NewRequestWithContext(f.t.Context(), http.MethodGet, f.url, nil)
	response, err := f.client.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

func TestARemovedNameCannotResumeItsSession(t *testing.T) {
	f := newTLSFixture(t, "  client_allowed_sans: [127.0.0.1]\n")
	if !f.admits() {
		t.Fatal("an allowed name is refused")
	}
	f.change("  client_allowed_sans: [other]\n")
	if f.admits() {
		t.Error("a name that was removed is admitted")
	}
}

func TestAHalfWrittenFileDropsNoCheck(t *testing.T) {
	for what, rest := range map[string]string{
		"passwords": usersFile(t, "reader", "right"),
		"names":     "  client_allowed_sans: [other]\n",
	} {
		f := newTLSFixture(t, rest)
		if f.admits() {
			t.Fatalf("the %s are not checked", what)
		}
		f.change("")
		if f.admits() {
			t.Errorf("a file that ends before its %s lets in any client with a certificate", what)
		}
	}
}

func TestAClientThatHangsUpDoesNotWaitForItsComparison(t *testing.T) {
	g := newGuarded(t, usersFile(t, "reader", "right"))
	g.handler.(*guard).comparing.TryAcquire(1)
	ctx, hangUp := context.WithCancel(t.Context())
	hangUp()
	request := httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil)
	request.SetBasicAuth("reader", "wrong")
	reply := httptest.NewRecorder()
	g.handler.ServeHTTP(reply, request)
	if reply.Code != http.StatusUnauthorized {
		t.Errorf("got %d", reply.Code)
	}
}
