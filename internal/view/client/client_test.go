package client

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"churn-exporter/internal/model"
)

func TestBadAccessIsRefusedWithoutShowingThePassword(t *testing.T) {
	t.Setenv(PasswordVariable, "")
	const server = "http://127.0.0.1:9781"
	for _, tc := range []struct {
		why          string
		access       Access
		server, want string
	}{
		{"no scheme", Access{}, "127.0.0.1:9781", "--server must be a URL"},
		{"a password that is not escaped", Access{}, "http://me:12/hunter2@127.0.0.1", "percent-encoded"},
		{"TLS flags without TLS", Access{Insecure: true}, server, "have no effect"},
		{"a user without a password", Access{Username: "me"}, server, "has no password"},
		{"a password file that is missing", Access{Username: "me", PasswordFile: filepath.Join(t.TempDir(), "none")}, server, "--password-file"},
		{"a certificate without its key", Access{CertFile: "cert.pem"}, "https://127.0.0.1", "go together"},
	} {
		_, err := tc.access.At(tc.server)
		if err == nil || !strings.Contains(err.Error(), tc.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", tc.why, err, tc.want)
		}
	}
}

func TestWhichPasswordIsSent(t *testing.T) {
	t.Setenv(PasswordVariable, "from-environment")
	file := filepath.Join(t.TempDir(), "password")
	if err := os.WriteFile(file, []byte("from-file\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	exporter := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		fmt.Fprintf(w, `{"version":%q,"resources":[]}`, r.URL.Path+" "+user+":"+password)
	}))
	defer exporter.Close()
	for _, tc := range []struct {
		why         string
		access      Access
		inURL, want string
	}{
		{"none without a user", Access{}, "", ":"},
		{"the environment's", Access{Username: "me"}, "", "me:from-environment"},
		{"the URL's outranks it", Access{}, "you:from-url@", "you:from-url"},
		{"and the flags outrank that", Access{Username: "me", PasswordFile: file}, "you:from-url@", "me:from-file"},
	} {
		c, err := tc.access.At("http://" + tc.inURL + exporter.Listener.Addr().String() + "/prefix/")
		if err != nil {
			t.Fatal(err)
		}
		status, err := c.Status(t.Context(), model.Filter{})
		if err != nil || status.Version != "/prefix/api/v1/status "+tc.want || strings.Contains(c.Name, "from-") {
			t.Errorf("%s: %s got %q, %v", tc.why, c.Name, status.Version, err)
		}
	}
}

func TestABadReplySaysWhatToDo(t *testing.T) {
	for _, tc := range []struct {
		code       int
		body, want string
	}{
		{http.StatusUnauthorized, "", "give --username"},
		{http.StatusFound, "", "it redirects to http://127.0.0.1/login, which is not followed"},
		{http.StatusNotFound, "404 page not found", "give the address of the UI"},
		{http.StatusBadRequest, `{"error":"bad limit"}`, "bad limit"},
		{http.StatusBadRequest, "Client sent an HTTP request to an HTTPS server.", "it speaks TLS"},
		{http.StatusBadGateway, "no\n  upstream", "no upstream"},
		{http.StatusOK, "<html>", "not an exporter's"},
		{http.StatusOK, "{}", "not an exporter's"},
	} {
		c := Local("the exporter", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if tc.code == http.StatusFound {
				w.Header().Set("Location", "http://127.0.0.1/login?token=x")
			}
			w.WriteHeader(tc.code)
			fmt.Fprint(w, tc.body)
		}))
		_, err := c.Status(t.Context(), model.Filter{})
		if err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%d %s: got %v, want %q", tc.code, tc.body, err, tc.want)
		}
	}
}

func TestThePortIsReadFromTheArguments(t *testing.T) {
	for args, want := range map[string]string{
		"":                                   defaultPort,
		"--ui.listen-address=127.0.0.1:8000": "8000",
		"--ui.listen-address :8001":          "8001",
		"--ui.listen-address=":               "",
	} {
		var p pod
		p.Spec.InitContainers = []container{{Name: program, Args: strings.Fields(args)}}
		got, err := p.port()
		if got != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q and %v, want %q", args, got, err, want)
		}
	}
}
