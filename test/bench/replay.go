package main

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strconv"

	"k8s.io/client-go/rest"

	"churn-exporter/test/bench/workload"
	"churn-exporter/test/controlplane"
)

// replay serves recorded Pods as fast as a client reads them, which no real API
// server can, over TLS and HTTP/2 as a real one would. Everything but Pods, such
// as discovery, is passed to the real API server.
//
// Pod i has resourceVersion i+1, and update n has Pods+n+1.
type replay struct {
	recording *workload.Recording
	workload.Shape
	updates int
	path    listPath
	// released holds back the updates until it is closed.
	released chan struct{}
	// sent is signalled when the last update has gone out.
	sent chan struct{}

	server     *httptest.Server
	kubeconfig string
}

func startReplay(cp *controlplane.ControlPlane, recording *workload.Recording, pods, updates int, path listPath) (*replay, error) {
	target, err := url.Parse(cp.URL())
	if err != nil {
		return nil, err
	}
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorLog = log.New(io.Discard, "", 0) // Killed consumers leave requests behind.
	proxy.Transport, err = rest.TransportFor(cp.Config())
	if err != nil {
		return nil, err
	}
	certificate, err := tls.LoadX509KeyPair(cp.ServingCertificate().CertFile, cp.ServingCertificate().KeyFile)
	if err != nil {
		return nil, err
	}

	r := &replay{recording: recording, Shape: recording.Shape(pods), updates: updates, path: path, released: make(chan struct{}), sent: make(chan struct{}, 1)}
	mux := http.NewServeMux()
	mux.Handle("/", proxy)
	mux.HandleFunc("GET /api/v1/pods", r.servePods)
	r.server = httptest.NewUnstartedServer(mux)
	r.server.EnableHTTP2 = true
	r.server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	r.server.Config.ErrorLog = proxy.ErrorLog
	r.server.StartTLS()

	config := cp.Config()
	config.Host = r.server.URL
	r.kubeconfig, err = cp.WriteKubeconfig(config)
	if err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

func (r *replay) close() {
	r.server.CloseClientConnections()
	r.server.Close()
}

func (r *replay) servePods(w http.ResponseWriter, req *http.Request) {
	query := req.URL.Query()
	watch, _ := strconv.ParseBool(query.Get("watch"))
	streaming := query.Get("sendInitialEvents") == "true"
	if streaming && r.path == plainList {
		http.Error(w, "streaming lists are off", http.StatusUnprocessableEntity)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	out := bufio.NewWriterSize(w, 64<<10)
	flush := func() {
		// A client that has gone cancels the request, which ends the handler.
		_ = out.Flush()
		_ = http.NewResponseController(w).Flush()
	}
	if !watch {
		r.list(out, query)
		flush()
		return
	}

	var line []byte
	event := func(kind string, pod, updates, resourceVersion int) {
		line = append(append(append(line[:0], `{"type":"`...), kind...), `","object":`...)
		line = append(r.recording.AppendPod(line, pod, updates, resourceVersion), "}\n"...)
		_, _ = out.Write(line)
	}
	since, _ := strconv.Atoi(query.Get("resourceVersion"))
	if streaming || since == 0 {
		for pod := range r.Pods {
			event("ADDED", pod, 0, pod+1)
		}
		since = r.Pods
	}
	if streaming {
		fmt.Fprintf(out, `{"type":"BOOKMARK","object":{"kind":"Pod","apiVersion":"v1","metadata":`+
			`{"resourceVersion":"%d","annotations":{"k8s.io/initial-events-end":"true"}}}}`+"\n", r.Pods)
	}
	flush()

	select {
	case <-r.released:
		for n := max(0, since-r.Pods); n < r.updates && req.Context().Err() == nil; n++ {
			event("MODIFIED", n%r.Pods, n/r.Pods+1, r.Pods+n+1)
		}
		flush()
		select {
		case r.sent <- struct{}{}:
		default:
		}
		<-req.Context().Done()
	case <-req.Context().Done():
	}
}

// list always gives the first versions. Like the API server's watch cache, it
// ignores the limit at resourceVersion 0, and so sends everything in one reply.
func (r *replay) list(out *bufio.Writer, query url.Values) {
	from, _ := strconv.Atoi(query.Get("continue"))
	limit, _ := strconv.Atoi(query.Get("limit"))
	to := r.Pods
	next := ""
	if limit > 0 && from+limit < r.Pods && query.Get("resourceVersion") != "0" {
		to = from + limit
		next = fmt.Sprintf(`,"continue":"%d"`, from+limit)
	}
	fmt.Fprintf(out, `{"kind":"PodList","apiVersion":"v1","metadata":{"resourceVersion":"%d"%s},"items":[`, r.Pods, next)
	var item []byte
	for pod := from; pod < to; pod++ {
		item = r.recording.AppendPod(item, pod, 0, pod+1)
		_, _ = out.Write(item)
		item = append(item[:0], ',')
	}
	fmt.Fprintln(out, "]}")
}
