// Package client reads an exporter's JSON API, wherever the exporter runs.
package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"churn-exporter/internal/model"
)

const (
	requestTimeout = 20 * time.Second
	maxReplyBytes  = 64 << 20
)

// Client reads one exporter.
type Client struct {
	// Name says where the exporter is, and holds no password.
	Name string
	base url.URL
	user *url.Userinfo
	http http.Client
}

func newClient(name string, base url.URL, user *url.Userinfo, transport http.RoundTripper) *Client {
	// A redirect leads to a login page, or would take the password elsewhere.
	noRedirects := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{Name: name, base: base, user: user, http: http.Client{Transport: transport, Timeout: requestTimeout, CheckRedirect: noRedirects}}
}

// Status says how much of the filter's namespace and resource the exporter sees. The resource is any name that kubectl takes.
func (c *Client) Status(ctx context.Context, filter model.Filter) (model.Status, error) {
	status, err := get[model.Status](ctx, c, "status", parameters(filter))
	if err == nil && status.Resources == nil {
		err = fmt.Errorf("%s: %w", c.Name, errNoExporter)
	}
	return status, err
}

// List holds a reply's items as they came, so that JSON output repeats them exactly.
type List struct {
	Items     []json.RawMessage `json:"items"`
	Truncated bool              `json:"truncated"`
}

// List reads findings or hotspots.
func (c *Client) List(ctx context.Context, route string, filter model.Filter) (List, error) {
	return get[List](ctx, c, route, parameters(filter))
}

// Storage says what fills etcd.
func (c *Client) Storage(ctx context.Context, filter model.Filter) (model.Storage, error) {
	return get[model.Storage](ctx, c, "storage", parameters(filter))
}

// Feed returns the writes after a cursor, or starts a feed if that is empty.
func (c *Client) Feed(ctx context.Context, filter model.Filter, cursor string) (model.Batch, error) {
	query := parameters(filter)
	query.Set("cursor", cursor)
	return get[model.Batch](ctx, c, "feed", query)
}

func parameters(filter model.Filter) url.Values {
	return url.Values{"namespace": {filter.Namespace}, "resource": {filter.Resource}, "name": {filter.Name}}
}

var errNoExporter = errors.New("the reply is not an exporter's: give the address of its UI, with the path prefix if it has one")

func get[T any](ctx context.Context, c *Client, route string, query url.Values) (value T, err error) {
	target := c.base.JoinPath("api", "v1", route)
	target.RawQuery = query.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return value, err
	}
	if c.user != nil {
		password, _ := c.user.Password()
		request.SetBasicAuth(c.user.Username(), password)
	}
	reply, err := c.http.Do(request)
	if err != nil {
		// The outer error only repeats the URL.
		return value, fmt.Errorf("cannot reach %s: %w", c.Name, errors.Unwrap(err))
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(io.LimitReader(reply.Body, maxReplyBytes))
	switch {
	case err != nil:
		return value, fmt.Errorf("reading from %s: %w", c.Name, err)
	case reply.StatusCode != http.StatusOK:
		return value, fmt.Errorf("%s answers %s: %s", c.Name, reply.Status, c.explain(reply, body))
	case json.Unmarshal(body, &value) != nil:
		return value, fmt.Errorf("%s: %w", c.Name, errNoExporter)
	}
	return value, nil
}

// explain says what to do about a reply that is not 200.
func (c *Client) explain(reply *http.Response, body []byte) string {
	var refusal struct{ Error string }
	isAPI := json.Unmarshal(body, &refusal) == nil && refusal.Error != ""
	to, _ := reply.Location()
	switch {
	case reply.StatusCode == http.StatusUnauthorized && c.user == nil:
		return "give --username, and the password in --password-file or $" + PasswordVariable
	case reply.StatusCode == http.StatusUnauthorized:
		return "the user name or the password is wrong"
	case to != nil:
		return fmt.Sprintf("it redirects to %s://%s%s, which is not followed", to.Scheme, to.Host, to.Path)
	case reply.StatusCode == http.StatusNotFound && isAPI:
		return "the exporter is older than this command, or the address is not the root of its UI"
	case reply.StatusCode == http.StatusNotFound:
		return "give the address of the UI (port 9781 by default, not that of the metrics), with the path prefix if it has one"
	case isAPI:
		return refusal.Error
	case strings.Contains(string(body), "HTTP request to an HTTPS server"):
		return "it speaks TLS: use https:// in --server, or give --certificate-authority"
	default:
		return fmt.Sprintf("%.300s", strings.Join(strings.Fields(string(body)), " "))
	}
}
