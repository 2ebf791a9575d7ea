package tap

import (
	"net/http"
	"net/url"

	"k8s.io/client-go/rest"
)

// upstream reaches the API server as client-go would.
type upstream struct {
	url *url.URL
	// upgrading speaks HTTP/1.1 alone, as HTTP/2 cannot carry the upgrade of an exec or a port-forward.
	plain, upgrading http.RoundTripper
}

func newUpstream(config *rest.Config, withCredentials bool) (*upstream, error) {
	base, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	if withCredentials {
		config = rest.CopyConfig(config)
	} else {
		config = rest.AnonymousClientConfig(config)
	}
	// The API server names a writer by its User-Agent, so a client without one must not get ours.
	config.UserAgent = ""
	u := &upstream{url: base}
	u.plain, err = rest.TransportFor(config)
	if err != nil {
		return nil, err
	}
	config.NextProtos = []string{"http/1.1"}
	u.upgrading, err = rest.TransportFor(config)
	return u, err
}

// RoundTrip implements http.RoundTripper.
func (u *upstream) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Header.Get("Upgrade") != "" {
		return u.upgrading.RoundTrip(r)
	}
	return u.plain.RoundTrip(r)
}
