package client

import (
	"bytes"
	"io"
	"net/http"
	"net/url"
)

// Local reads an exporter in this process. It opens no port, which other users of the machine could read.
func Local(name string, api http.Handler) *Client {
	return newClient(name, url.URL{Scheme: "http", Host: "localhost"}, nil, inProcess{api})
}

type inProcess struct{ api http.Handler }

func (p inProcess) RoundTrip(request *http.Request) (*http.Response, error) {
	reply := &buffered{header: http.Header{}, status: http.StatusOK}
	p.api.ServeHTTP(reply, request)
	return &http.Response{StatusCode: reply.status, Status: http.StatusText(reply.status), Header: reply.header, Body: io.NopCloser(reply)}, nil
}

type buffered struct {
	bytes.Buffer
	header http.Header
	status int
}

func (b *buffered) Header() http.Header    { return b.header }
func (b *buffered) WriteHeader(status int) { b.status = status }
