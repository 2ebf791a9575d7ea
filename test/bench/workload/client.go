package workload

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"churn-exporter/test/controlplane"
)

// Client sends requests to a real API server. It decodes no reply, so as to leave the CPU to what is being measured.
type Client struct {
	url  string
	http *http.Client
}

// NewClient returns an administrator's client.
func NewClient(cp *controlplane.ControlPlane) (Client, error) {
	client, err := rest.HTTPClientFor(cp.Config())
	return Client{url: cp.URL(), http: client}, err
}

// Send returns the reply, or an error for any status but success.
func (c Client) Send(ctx context.Context, method, path, contentType string, body []byte) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, method, c.url+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", contentType)
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	if err == nil && resp.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s %s: %s: %.500s", method, path, resp.Status, reply)
	}
	return bytes.TrimSpace(reply), err
}

// Create posts a manifest to a collection.
func (c Client) Create(ctx context.Context, collection, manifest string) ([]byte, error) {
	return c.Send(ctx, http.MethodPost, collection+"?fieldManager=creator", "application/json", []byte(manifest))
}

// Patch sends a JSON merge patch.
func (c Client) Patch(ctx context.Context, path, patch string) error {
	_, err := c.Send(ctx, http.MethodPatch, path+"?fieldManager=writer", "application/merge-patch+json", []byte(patch))
	return err
}

// InParallel calls do with each number below count, a few at a time.
func InParallel(ctx context.Context, count int, do func(context.Context, int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for i := 0; i < count && ctx.Err() == nil; i++ {
		group.Go(func() error { return do(ctx, i) })
	}
	return group.Wait()
}
