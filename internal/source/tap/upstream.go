package tap

import (
	"net"
	"net/http"
	"net/url"
	"time"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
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
	// client-go shares one transport among equal configurations, unless they have a dialer of their own.
	config.Dial = (&net.Dialer{Timeout: 30 * time.Second}).DialContext
	config.WrapTransport = transport.Wrappers(limitReceiveWindow, config.WrapTransport)
	u := &upstream{url: base}
	u.plain, err = rest.TransportFor(config)
	if err != nil {
		return nil, err
	}
	config.NextProtos = []string{"http/1.1"}
	u.upgrading, err = rest.TransportFor(config)
	return u, err
}

// limitReceiveWindow sets an option that rest.Config lacks, on the http.Transport under client-go's wrappers.
func limitReceiveWindow(outer http.RoundTripper) http.RoundTripper {
	switch inner := outer.(type) {
	case *http.Transport:
		inner.HTTP2 = &http.HTTP2Config{MaxReceiveBufferPerStream: receiveWindowBytes}
	case utilnet.RoundTripperWrapper:
		limitReceiveWindow(inner.WrappedRoundTripper())
	}
	return outer
}

// RoundTrip implements http.RoundTripper.
func (u *upstream) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Header.Get("Upgrade") != "" {
		return u.upgrading.RoundTrip(r)
	}
	return u.plain.RoundTrip(r)
}
