package tap

import (
	"bytes"
	"context"
	"crypto/subtle"
	"encoding/json"
	"io"
	stdlog "log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"churn-exporter/internal/model"
	"churn-exporter/internal/source/request"
)

// maxRequestBytes is above the 3 MiB that the API server takes.
const maxRequestBytes = 4 << 20

// exchange is one request and its answer. The proxy fills it in, and hands it over with an ended message.
type exchange struct {
	target
	controller string
	// analysed is false for what is only forwarded and counted.
	analysed bool
	// parameters are those of the URL. They are never shown, as a selector may hold anything.
	parameters url.Values
	// selection is the same for the LIST and the watch of one cache.
	selection uint64
	// continues marks a later page of a LIST.
	continues bool
	initial   initialEvents
	sent      time.Time

	ended time.Time
	code  int
	// date is the answer's Date header.
	date                  string
	requestBody, response []byte
}

type flightKey struct{}

func (t *Tap) handler(errorLog *stdlog.Logger) http.Handler {
	proxy := &httputil.ReverseProxy{
		Transport: t.upstream, ErrorLog: errorLog, BufferPool: &bufferPool{},
		Rewrite: t.rewrite, ErrorHandler: t.unreachable,
		ModifyResponse: func(response *http.Response) error {
			if f, ok := response.Request.Context().Value(flightKey{}).(*flight); ok {
				f.answered(response)
			}
			return nil
		},
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if t.opts.Lend && subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+t.token)) != 1 {
			refuse(w, http.StatusUnauthorized, metav1.StatusReasonUnauthorized, "churn-exporter's tap takes only the token in $KUBECONFIG")
			return
		}
		f := t.begin(r)
		defer f.end()
		proxy.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), flightKey{}, f)))
	})
}

func (t *Tap) begin(r *http.Request) *flight {
	query := r.URL.Query()
	x := &exchange{
		target:     parseTarget(r.Method, r.URL.Path, query),
		controller: model.Sanitize(request.FieldManager(query.Get("fieldManager"), r.UserAgent())),
		parameters: query,
		continues:  query.Get("continue") != "",
		initial:    initialEventsOf(query),
	}
	x.selection = selectionOf(x.target, query)
	x.analysed = x.concernsObjects() && query.Get("dryRun") == ""
	f := &flight{exchange: x, tap: t}
	if x.analysed {
		r.Header.Set("Accept", acceptJSON(strings.Join(r.Header.Values("Accept"), ",")))
		// The transport then asks for gzip by itself, and undoes it.
		r.Header.Del("Accept-Encoding")
	}
	if x.analysed && !x.isRead() {
		x.requestBody = peekBody(r)
		// A deletion says in its body that it is a dry run.
		x.analysed = !strings.HasPrefix(x.verb, "delete") || !x.intent().dryRun
	}
	f.start()
	return f
}

// peekBody returns a request's body, and leaves it to be sent as it came.
func peekBody(r *http.Request) []byte {
	body, err := io.ReadAll(io.LimitReader(r.Body, maxRequestBytes))
	if err != nil || len(body) == maxRequestBytes {
		r.Body = io.NopCloser(io.MultiReader(bytes.NewReader(body), r.Body))
		return nil
	}
	// With GetBody, the transport sends again what an API server that is shutting down has not taken.
	r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	r.Body, _ = r.GetBody()
	return body
}

func (t *Tap) rewrite(r *httputil.ProxyRequest) {
	r.SetURL(t.upstream.url)
	// ReverseProxy drops what it cannot parse of a query. That is for the API server to judge.
	r.Out.URL.RawQuery = r.In.URL.RawQuery
	if t.opts.Lend {
		r.Out.Header.Del("Authorization")
	}
}

func (t *Tap) unreachable(w http.ResponseWriter, r *http.Request, err error) {
	if r.Context().Err() != nil {
		return
	}
	t.lastErr.Store(&err)
	t.opts.Log.Debug().Err(err).Msg("the tap cannot reach the API server")
	refuse(w, http.StatusBadGateway, metav1.StatusReasonServiceUnavailable, "churn-exporter's tap cannot reach the API server: "+err.Error())
}

func refuse(w http.ResponseWriter, code int, reason metav1.StatusReason, message string) {
	w.Header().Set("Content-Type", jsonType)
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(metav1.Status{ // It fails only if the client has gone.
		TypeMeta: metav1.TypeMeta{Kind: "Status", APIVersion: "v1"},
		Status:   metav1.StatusFailure, Code: int32(code), Reason: reason, Message: message,
	})
}

// bufferPool spares each request the allocation of a copy buffer.
type bufferPool struct{ pool sync.Pool }

type copyBuffer [32 << 10]byte

func (p *bufferPool) Get() []byte {
	if buffer, ok := p.pool.Get().(*copyBuffer); ok {
		return buffer[:]
	}
	return new(copyBuffer)[:]
}

func (p *bufferPool) Put(buffer []byte) { p.pool.Put((*copyBuffer)(buffer)) }
