package tap

import (
	"context"
	"crypto/subtle"
	"encoding/json"
	stdlog "log"
	"net/http"
	"net/http/httputil"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
)

type recorderKey struct{}

func (t *Tap) handler(errorLog *stdlog.Logger) http.Handler {
	proxy := &httputil.ReverseProxy{
		Transport:    roundTripperFunc(t.roundTrip),
		ErrorLog:     errorLog,
		BufferPool:   &bufferPool{},
		Rewrite:      t.rewrite,
		ErrorHandler: answerUnreachable,
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if t.opts.InjectCredentials && !t.hasToken(r) {
			writeStatus(w, http.StatusUnauthorized, metav1.StatusReasonUnauthorized, "churn-exporter's tap takes only the token in $KUBECONFIG")
			return
		}
		recorder := t.record(r)
		defer recorder.end()
		proxy.ServeHTTP(stallGuard{w, t}, r.WithContext(context.WithValue(r.Context(), recorderKey{}, recorder)))
	})
}

func (t *Tap) hasToken(r *http.Request) bool {
	return subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+t.token)) == 1
}

func (t *Tap) rewrite(r *httputil.ProxyRequest) {
	r.SetURL(t.upstream.url)
	// ReverseProxy drops what it cannot parse of a query. That is for the API server to judge.
	r.Out.URL.RawQuery = r.In.URL.RawQuery
	if t.opts.InjectCredentials {
		r.Out.Header.Del("Authorization")
	}
}

type roundTripperFunc func(*http.Request) (*http.Response, error)

func (f roundTripperFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// roundTrip forwards a request, and records its response.
//
// A watch that resumes waits here for as long as the API server is out of reach. Without the tap, its client would
// find the connection refused, and try again from the same version. An error from the tap would make it list everything anew.
func (t *Tap) roundTrip(r *http.Request) (*http.Response, error) {
	const retryEvery = time.Second
	recorder, _ := r.Context().Value(recorderKey{}).(*recorder)
	for {
		response, err := t.upstream.RoundTrip(r)
		if err == nil {
			recorder.readResponse(response)
			return response, nil
		}
		if r.Context().Err() != nil {
			return nil, err
		}
		t.lastErr.Store(&err)
		t.opts.Log.Debug().Err(err).Msg("the tap cannot reach the API server")
		if !recorder.resumesWatch() {
			return nil, err
		}
		select {
		case <-r.Context().Done():
			return nil, err
		case <-time.After(wait.Jitter(retryEvery, 1)):
		}
	}
}

func answerUnreachable(w http.ResponseWriter, _ *http.Request, err error) {
	writeStatus(w, http.StatusBadGateway, metav1.StatusReasonServiceUnavailable, "churn-exporter's tap cannot reach the API server: "+err.Error())
}

func writeStatus(w http.ResponseWriter, code int, reason metav1.StatusReason, message string) {
	w.Header().Set("Content-Type", jsonType)
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(metav1.Status{ // It fails only if the client has gone.
		TypeMeta: metav1.TypeMeta{Kind: "Status", APIVersion: "v1"},
		Status:   metav1.StatusFailure,
		Code:     int32(code),
		Reason:   reason,
		Message:  message,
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
