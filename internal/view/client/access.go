package client

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"

	"k8s.io/client-go/transport"
)

// PasswordVariable keeps a password out of the process list.
const PasswordVariable = "CHURN_EXPORTER_PASSWORD" //nolint:gosec // a name

// Access is what an exporter's --ui.config.file asks of a client.
type Access struct {
	Username, PasswordFile    string
	CAFile, CertFile, KeyFile string
	ServerName                string
	Insecure                  bool
}

// At reads the exporter at a URL, which may have a path prefix, a user and a password.
func (a Access) At(server string) (*Client, error) {
	base, err := url.Parse(server)
	if err != nil || !isServerURL(base) {
		// Neither the text nor the parser's error is repeated, as they may hold a password.
		return nil, errors.New("--server must be a URL such as http://127.0.0.1:9781, with any password in it percent-encoded")
	}
	if base.Scheme == "http" && a.usesTLS() {
		return nil, errors.New("the TLS flags have no effect on an http:// --server")
	}
	user := base.User
	base.User = nil
	base.RawQuery = ""
	base.Fragment = ""
	return a.client(base.String(), *base, user, &http.Transport{Proxy: http.ProxyFromEnvironment})
}

func isServerURL(u *url.URL) bool {
	// A password with an unescaped "/", "?" or "#" ends the host early, and its rest would be sent as a path.
	hasStrayPassword := strings.Contains(u.Path+u.RawQuery+u.Fragment, "@")
	return (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" && !hasStrayPassword
}

// Through reads the exporter that dial connects to. It speaks TLS if a flag for that is given.
func (a Access) Through(name string, dial func(context.Context) (net.Conn, error)) (*Client, error) {
	base := url.URL{Scheme: "http", Host: "localhost"}
	if a.usesTLS() {
		base.Scheme = "https"
	}
	return a.client(name, base, nil, &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx) }})
}

func (a Access) usesTLS() bool { return a.CAFile+a.CertFile+a.KeyFile+a.ServerName != "" || a.Insecure }

func (a Access) client(name string, base url.URL, inURL *url.Userinfo, roundTripper *http.Transport) (*Client, error) {
	user, err := a.user(inURL)
	if err != nil {
		return nil, err
	}
	if (a.CertFile == "") != (a.KeyFile == "") {
		return nil, errors.New("--client-certificate and --client-key go together")
	}
	roundTripper.TLSClientConfig, err = transport.TLSConfigFor(&transport.Config{TLS: transport.TLSConfig{
		CAFile: a.CAFile, CertFile: a.CertFile, KeyFile: a.KeyFile, ServerName: a.ServerName, Insecure: a.Insecure,
	}})
	if err != nil {
		return nil, fmt.Errorf("the TLS flags: %w", err)
	}
	return newClient(name, base, user, roundTripper), nil
}

// user returns the credentials for basic auth, or nil. The flags outrank the URL, and the URL the environment.
func (a Access) user(inURL *url.Userinfo) (*url.Userinfo, error) {
	name := a.Username
	if name == "" {
		name = inURL.Username()
	}
	password, isGiven := inURL.Password()
	if !isGiven {
		password = os.Getenv(PasswordVariable)
	}
	if a.PasswordFile != "" {
		text, err := os.ReadFile(a.PasswordFile)
		if err != nil {
			return nil, fmt.Errorf("--password-file: %w", err)
		}
		password = strings.TrimRight(string(text), "\r\n")
	}
	switch {
	case name == "" && a.PasswordFile != "":
		return nil, errors.New("--password-file needs --username")
	case name != "" && password == "":
		return nil, errors.New("the user has no password: give --password-file, or set $" + PasswordVariable)
	case name == "":
		return inURL, nil
	}
	return url.UserPassword(name, password), nil
}
