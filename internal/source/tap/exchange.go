package tap

import (
	"bytes"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"churn-exporter/internal/model"
	"churn-exporter/internal/source/request"
)

// maxRequestBytes is above the 3 MiB that the API server takes.
const maxRequestBytes = 4 << 20

// exchange is one request and its response. The proxy fills it in, and hands it to the analysis with a requestEnded message.
type exchange struct {
	target
	// controller is the name that the request is reported under, and manager the one that it gets in managedFields.
	controller, manager string
	// user is set if the request carried a service account's token.
	user          string
	clientVersion string
	// parameters are those of the URL. They are never shown, as a selector may hold anything.
	parameters url.Values
	// analysed is false for a request that is only forwarded and counted.
	analysed    bool
	sent        time.Time
	requestBody request.Body

	ended time.Time
	code  int
	// date is the response's Date header.
	date         string
	responseBody []byte

	// initial and lastInitial belong to the analysis, which follows a watch's initial events with them.
	initial     initialEvents
	lastInitial time.Time
}

// newExchange reads a request, and changes it to ask for a response that the tap can read.
func newExchange(r *http.Request) *exchange {
	parameters := r.URL.Query()
	x := &exchange{
		target:        parseTarget(r.Method, r.URL.Path, parameters),
		manager:       model.Sanitize(request.FieldManager(parameters.Get("fieldManager"), r.UserAgent())),
		clientVersion: request.ClientVersion(r.UserAgent()),
		parameters:    parameters,
		initial:       initialEventsOf(parameters),
	}
	x.analysed = x.concernsObjects() && parameters.Get("dryRun") == ""
	switch {
	case !x.analysed:
	case isWebSocket(r.Header):
		// The tap cannot read compressed messages. Accept stays, as no Content-Type would tell the client of a change.
		r.Header.Del("Sec-WebSocket-Extensions")
	default:
		r.Header.Set("Accept", acceptJSON(strings.Join(r.Header.Values("Accept"), ",")))
		// The transport then asks for gzip by itself, and undoes it.
		r.Header.Del("Accept-Encoding")
	}
	if x.analysed && !x.isRead() {
		x.requestBody = request.Body{ContentType: r.Header.Get("Content-Type"), Data: peekBody(r)}
		x.analysed = !x.isDryRunDeletion()
	}
	x.sent = time.Now()
	return x
}

// resumesWatch reports whether the request is a watch from a resourceVersion.
func (x *exchange) resumesWatch() bool {
	return x.verb == "watch" && initialEventsOf(x.parameters) == noInitialEvents
}

// peekBody returns a request's body, and leaves it to be sent as it came.
func peekBody(r *http.Request) string {
	data, err := io.ReadAll(io.LimitReader(r.Body, maxRequestBytes))
	body := string(data)
	if err != nil || len(body) == maxRequestBytes {
		r.Body = io.NopCloser(io.MultiReader(strings.NewReader(body), r.Body))
		return ""
	}
	// With GetBody, the transport can resend a request that an API server did not take because it was shutting down.
	r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(body)), nil }
	r.Body, _ = r.GetBody()
	return body
}

func (x *exchange) requester() model.Requester {
	return model.Requester{Controller: x.controller, User: x.user, Version: x.clientVersion, Waited: x.ended.Sub(x.sent)}
}

// summary returns what the observers are told of the exchange.
func (x *exchange) summary(outcome model.Outcome) model.Request {
	return model.Request{
		Time:        x.sent,
		Duration:    x.ended.Sub(x.sent),
		Discovery:   x.discovery,
		Controller:  x.controller,
		Verb:        x.verb,
		Object:      x.Object,
		Subresource: x.subresource,
		Code:        x.code,
		Outcome:     outcome,
	}
}

// recorder copies one exchange to the queue. It queues what it sees before the
// client gets it, so that whatever the client does next comes later in the queue.
type recorder struct {
	*exchange
	tap *Tap
}

func (t *Tap) record(r *http.Request) *recorder {
	t.isUsed.Store(true)
	x := newExchange(r)
	x.controller = x.manager
	x.user = serviceAccountOf(r.Header)
	if t.opts.NameByUserAgent {
		x.controller = model.Sanitize(request.FieldManager("", r.UserAgent()))
	}
	if x.analysed {
		t.inFlight.Add(1)
	}
	if x.analysed && !x.isRead() {
		t.queue.offer(writeBegan{x}, 0)
	}
	return &recorder{exchange: x, tap: t}
}

// readResponse takes the response once its header has come.
func (r *recorder) readResponse(response *http.Response) {
	r.code = response.StatusCode
	r.date = response.Header.Get("Date")
	succeeded := r.code < http.StatusMultipleChoices
	isJSON := strings.HasPrefix(response.Header.Get("Content-Type"), jsonType)
	switch {
	case r.analysed && r.verb == "watch" && r.code == http.StatusSwitchingProtocols && isWebSocket(response.Header):
		r.end()
		response.Body = teeWebSocket(response.Body, r.splitter(0, r.offerItem))
	case !r.analysed, !isJSON, r.isRead() && !succeeded:
		r.end()
	case r.verb == "watch":
		// A watch may last for hours, so it counts as soon as it is open.
		r.end()
		response.Body = tee(response.Body, r.splitter(0, r.offerItem))
	case r.verb == "list", r.verb == "deletecollection" && succeeded:
		response.Body = tee(response.Body, r.splitter(itemDepth, r.offerItem))
	default:
		compactor := r.splitter(0, func(object []byte) { r.responseBody = object })
		_, _ = compactor.Write(readWhole(response)) // A splitter never fails.
		r.end()
	}
}

func (r *recorder) splitter(depth int, emit func([]byte)) *splitter {
	return &splitter{depth: depth, emit: emit, oversize: func() { r.tap.opts.Shed(model.ShedOversize) }}
}

func (r *recorder) offerItem(json []byte) {
	r.tap.queue.offerBulk(itemReceived{exchange: r.exchange, at: time.Now(), json: json}, len(json))
}

// end hands the exchange to the analysis. Only its first call does anything.
func (r *recorder) end() {
	if !r.ended.IsZero() {
		return
	}
	r.ended = time.Now()
	size := len(r.requestBody.Data) + len(r.responseBody)
	if !r.tap.queue.hasRoom(size) {
		// The request still counts without its bodies.
		r.requestBody = request.Body{}
		r.responseBody = nil
		size = 0
		r.tap.opts.Shed(model.ShedTapQueue)
	}
	r.tap.queue.offer(requestEnded{r.exchange}, size)
	if r.analysed {
		r.tap.inFlight.Add(-1)
	}
}

type readCloser struct {
	io.Reader
	io.Closer
}

func tee(body io.ReadCloser, to io.Writer) io.ReadCloser {
	return readCloser{io.TeeReader(body, to), body}
}

// readWhole reads a response that is one object, and leaves it to be sent as it came. A client can use no part of it
// before the end, so this sets its length: ReverseProxy then sends it in one write, and does not flush each piece.
func readWhole(response *http.Response) []byte {
	const usualBytes = 8 << 10
	expected := min(max(response.ContentLength, usualBytes), maxValueBytes)
	var body bytes.Buffer
	body.Grow(int(expected) + bytes.MinRead)
	n, err := body.ReadFrom(io.LimitReader(response.Body, maxValueBytes+1))
	if err == nil && n <= maxValueBytes {
		response.ContentLength = n
		response.Header.Set("Content-Length", strconv.FormatInt(n, 10))
	}
	// The body repeats any error, once the client has had what came before it.
	response.Body = readCloser{io.MultiReader(bytes.NewReader(body.Bytes()), response.Body), response.Body}
	return body.Bytes()
}
