package informer

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"k8s.io/client-go/rest"
)

// NeedsNamespaces reports whether opts select namespaced resources, and the user may list and watch none of them in all namespaces.
func NeedsNamespaces(ctx context.Context, cfg *rest.Config, opts Options) (bool, error) {
	w, err := New(cfg, opts, nil)
	if err != nil {
		return false, err
	}
	served, err := w.served(ctx)
	if err != nil {
		return false, err
	}
	chosen, _ := w.filter.choose(served)
	isDenied := false
	for _, versions := range chosen {
		if !versions[0].namespaced {
			continue
		}
		allowed, err := w.prober.mayInAllNamespaces(ctx, "list", versions[0])
		if allowed {
			allowed, err = w.prober.mayInAllNamespaces(ctx, "watch", versions[0])
		}
		if err != nil {
			return false, fmt.Errorf("asking for the right to watch %s: %w", versions[0].name(), err)
		}
		if allowed {
			return false, nil
		}
		isDenied = true
	}
	return isDenied, nil
}

// mayInAllNamespaces sends a SelfSubjectAccessReview, which every authenticated user may, and which stores nothing.
func (c *client) mayInAllNamespaces(ctx context.Context, verb string, r *resource) (bool, error) {
	// client-go's typed client would link in every built-in API type.
	var review struct {
		Spec struct {
			ResourceAttributes map[string]string `json:"resourceAttributes"`
		} `json:"spec"`
		Status struct {
			Allowed bool `json:"allowed"`
		} `json:"status"`
	}
	review.Spec.ResourceAttributes = map[string]string{"verb": verb, "group": r.Group, "resource": r.Resource}
	body, err := json.Marshal(review)
	if err != nil {
		return false, err
	}
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	target := c.base.JoinPath("/apis/authorization.k8s.io/v1/selfsubjectaccessreviews")
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, target.String(), bytes.NewReader(body))
	if err != nil {
		return false, err
	}
	req.Header.Set("Content-Type", acceptJSON)
	resp, err := c.http.Do(req)
	if err != nil {
		return false, err
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(resp.Body, maxFetchBytes))
	if err != nil {
		return false, err
	}
	if resp.StatusCode != http.StatusCreated {
		return false, statusError(resp, answer)
	}
	err = json.Unmarshal(answer, &review)
	return review.Status.Allowed, err
}
