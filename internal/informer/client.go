package informer

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
)

const (
	acceptJSON    = "application/json"
	fetchTimeout  = 10 * time.Second
	maxFetchBytes = 64 << 20
)

// client sends GET requests with client-go's credentials and transport, and hands back raw bytes.
type client struct {
	http  *http.Client
	base  *url.URL
	clock serverClock
}

func newClient(cfg *rest.Config) (*client, error) {
	cfg = rest.CopyConfig(cfg)
	cfg.Timeout = 0 // it would cut every watch
	// Compressing lists would spend the CPU of a control plane that may already be short of it.
	cfg.DisableCompression = true
	if cfg.UserAgent == "" {
		cfg.UserAgent = "churn-exporter"
	}
	if cfg.BearerTokenFile != "" {
		// By default, client-go goes on sending a refused token for up to a minute.
		source := transport.NewCachedFileTokenSource(cfg.BearerTokenFile)
		if _, err := source.Token(); err != nil {
			return nil, err
		}
		cfg.Wrap(transport.ResettableTokenSourceWrapTransport(source))
		cfg.BearerToken = ""
		cfg.BearerTokenFile = ""
	}
	base, _, err := rest.DefaultServerUrlFor(cfg)
	if err != nil {
		return nil, err
	}
	httpClient, err := rest.HTTPClientFor(cfg)
	if err != nil {
		return nil, err
	}
	return &client{http: httpClient, base: base}, nil
}

type request struct {
	path   string
	query  url.Values
	accept string
	etag   string
	// timeout is how long the server may stay silent.
	timeout time.Duration
}

var (
	errSilent      = errors.New("the API server sent nothing")
	errNotModified = errors.New("not modified")
)

// get returns the body of a 200 reply. Any other status is an *apierrors.StatusError, or errNotModified.
func (c *client) get(ctx context.Context, r request) (*reply, error) {
	target := c.base.JoinPath(r.path)
	target.RawQuery = r.query.Encode()
	ctx, cancel := context.WithCancelCause(ctx)
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		cancel(nil)
		return nil, err
	}
	req.Header.Set("Accept", r.accept)
	if r.etag != "" {
		req.Header.Set("If-None-Match", r.etag)
	}

	rep := newReply(ctx, cancel, r.timeout)
	resp, err := c.http.Do(req) //nolint:bodyclose // reply.close does
	if err != nil {
		var withURL *url.Error
		if errors.As(err, &withURL) {
			err = withURL.Err // the query string would bury the cause
		}
		err = rep.explain(err)
		rep.close()
		return nil, err
	}
	c.clock.note(resp.Header, rep.opened, time.Now())
	rep.body = resp.Body
	rep.etag = resp.Header.Get("ETag")
	if resp.StatusCode == http.StatusOK {
		return rep, nil
	}
	defer rep.close()
	if resp.StatusCode == http.StatusNotModified {
		return nil, errNotModified
	}
	body, _ := io.ReadAll(io.LimitReader(rep, 16<<10)) // the status code is enough if this fails
	return nil, statusError(resp, body)
}

// fetch decodes a small document.
func fetch[T any](ctx context.Context, c *client, r request, into *T) (etag string, err error) {
	r.timeout = fetchTimeout
	rep, err := c.get(ctx, r)
	if err != nil {
		return "", err
	}
	defer rep.close()
	if err := json.NewDecoder(io.LimitReader(rep, maxFetchBytes)).Decode(into); err != nil {
		return "", fmt.Errorf("reading %s: %w", r.path, err)
	}
	return rep.etag, nil
}

func statusError(resp *http.Response, body []byte) error {
	var status metav1.Status
	if json.Unmarshal(body, &status) != nil || status.Message == "" {
		status = metav1.Status{Message: "the API server answered " + resp.Status}
	}
	status.Code = int32(resp.StatusCode)
	if seconds, err := strconv.ParseInt(resp.Header.Get("Retry-After"), 10, 32); err == nil {
		status.Details = cmp.Or(status.Details, &metav1.StatusDetails{})
		status.Details.RetryAfterSeconds = int32(seconds)
	}
	return &apierrors.StatusError{ErrStatus: status}
}

// reply is a response body whose reads fail with errSilent when the server keeps
// them waiting. Time between reads does not count: that is back-pressure, not a stall.
type reply struct {
	body io.ReadCloser
	etag string

	ctx     context.Context
	cancel  context.CancelCauseFunc
	opened  time.Time
	timeout atomic.Int64
	// waitingSince counts from opened, and is negative between reads. A timer reset
	// for each read would be simpler, but would wake another thread for each event.
	waitingSince atomic.Int64
	watchdog     *time.Timer
}

func newReply(ctx context.Context, cancel context.CancelCauseFunc, timeout time.Duration) *reply {
	r := &reply{ctx: ctx, cancel: cancel, opened: time.Now()}
	r.timeout.Store(int64(timeout))
	r.watchdog = time.AfterFunc(time.Hour, r.check)
	r.watchdog.Reset(timeout) // only now may check run, as it reads r.watchdog
	return r
}

func (r *reply) check() {
	timeout := time.Duration(r.timeout.Load())
	var waited time.Duration
	if since := r.waitingSince.Load(); since >= 0 {
		waited = time.Since(r.opened) - time.Duration(since)
	}
	if waited >= timeout {
		r.cancel(fmt.Errorf("%w for %s", errSilent, timeout.Round(time.Millisecond)))
	} else if r.ctx.Err() == nil {
		r.watchdog.Reset(timeout - waited)
	}
}

func (r *reply) Read(p []byte) (int, error) {
	r.waitingSince.Store(int64(time.Since(r.opened)))
	n, err := r.body.Read(p)
	r.waitingSince.Store(-1)
	return n, r.explain(err)
}

// explain replaces the error of a cancelled request with the reason for the cancellation.
func (r *reply) explain(err error) error {
	if err != nil && r.ctx.Err() != nil {
		return context.Cause(r.ctx)
	}
	return err
}

func (r *reply) close() {
	if r.body != nil {
		_ = r.body.Close()
	}
	r.cancel(nil)
	r.watchdog.Stop()
}
