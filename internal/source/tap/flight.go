package tap

import (
	"bytes"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"churn-exporter/internal/model"
)

// flight follows one exchange through the proxy. It queues what it sees before the client gets it,
// so whatever the client does next comes later in the queue.
type flight struct {
	*exchange
	tap      *Tap
	awaited  bool
	hasEnded bool
}

func (f *flight) start() {
	f.sent = time.Now()
	if f.awaited = f.analysed; f.awaited {
		f.tap.inFlight.Add(1)
	}
	if f.analysed && !f.isRead() {
		f.tap.queue.offer(began{f.exchange}, 0)
	}
}

func (f *flight) answered(response *http.Response) {
	f.code, f.date = response.StatusCode, response.Header.Get("Date")
	succeeded := f.code < http.StatusMultipleChoices
	if !f.analysed || f.isRead() && !succeeded || !strings.HasPrefix(response.Header.Get("Content-Type"), jsonType) {
		f.end()
		return
	}
	split := &splitter{oversize: func() { f.tap.opts.Shed(model.ShedOversize) }}
	switch {
	case f.verb == "watch":
		// A watch may last for hours, so it counts once it is answered.
		f.end()
		split.emit = f.sight
	case f.verb == "list", f.verb == "deletecollection" && succeeded:
		split.depth, split.emit = itemDepth, f.sight
	default:
		split.emit = func(value []byte) { f.response = value }
		_, _ = split.Write(gather(response))
		f.end()
		return
	}
	response.Body = readCloser{io.TeeReader(response.Body, split), response.Body}
}

type readCloser struct {
	io.Reader
	io.Closer
}

// gather reads an answer that is one object, of which a client can use no part before the end. With its
// length known, it is sent in one write, where ReverseProxy would flush the header and each piece.
func gather(response *http.Response) []byte {
	var body bytes.Buffer
	body.Grow(int(min(max(response.ContentLength, 8<<10), maxValueBytes)) + bytes.MinRead)
	n, err := body.ReadFrom(io.LimitReader(response.Body, maxValueBytes+1))
	if err == nil && n <= maxValueBytes {
		response.ContentLength = n
		response.Header.Set("Content-Length", strconv.FormatInt(n, 10))
	}
	// An error comes again from the body, once the client has had what came before it.
	response.Body = readCloser{io.MultiReader(bytes.NewReader(body.Bytes()), response.Body), response.Body}
	return body.Bytes()
}

func (f *flight) sight(value []byte) {
	f.tap.queue.offerBulk(sighted{f.exchange, time.Now(), value}, len(value))
}

// end may be called again.
func (f *flight) end() {
	if f.hasEnded {
		return
	}
	f.hasEnded, f.ended = true, time.Now()
	size := len(f.requestBody) + len(f.response)
	if !f.tap.queue.hasRoom(size) {
		// The request itself still counts.
		f.requestBody, f.response, size = nil, nil, 0
		f.tap.opts.Shed(model.ShedTapQueue)
	}
	f.tap.queue.offer(ended{f.exchange}, size)
	if f.awaited {
		f.tap.inFlight.Add(-1)
	}
}
