package admission

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"
	"unsafe"

	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
)

// MaxBodyBytes is the largest review read. It holds two objects, each at most 3 MiB in a request.
const MaxBodyBytes = 8 << 20

const (
	maxQueued = 1024
	// maxReadingBytes covers the bodies that are being read at once.
	maxReadingBytes = 2 * MaxBodyBytes
	maxReusedBytes  = 128 << 10
	// The API server puts the request's uid within this many bytes of the start.
	headBytes = 1024
	maxUID    = 256
)

// readBuffer is the memory in which a review is read.
type readBuffer struct {
	body bytes.Buffer
	doc  rawjson.Doc
}

// ServeHTTP allows every review. What it cannot answer gets an HTTP error, never a
// denial: under failurePolicy Ignore, the API server then accepts the write.
func (s *Source) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "send an AdmissionReview with POST", http.StatusMethodNotAllowed)
		return
	}
	size := r.ContentLength
	if size > MaxBodyBytes {
		s.refuseLarge(w)
		return
	}
	if size < 0 {
		size = MaxBodyBytes
	}
	if !s.readingBytes.TryAcquire(size) {
		head, _ := io.ReadAll(io.LimitReader(r.Body, headBytes)) // allow reports a missing uid
		s.shed(model.ShedAdmissionQueue)
		allow(w, uidIn(string(head)))
		return
	}
	defer s.readingBytes.Release(size)

	in, reused := s.readBuffers.Get().(*readBuffer)
	if !reused {
		in = &readBuffer{}
	}
	defer s.recycle(in)
	in.body.Grow(int(max(r.ContentLength, 0)) + bytes.MinRead)
	if _, err := in.body.ReadFrom(http.MaxBytesReader(w, r.Body, size)); err != nil {
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			s.refuseLarge(w)
			return
		}
		s.shed(model.ShedAdmissionBody)
		http.Error(w, "the review is truncated", http.StatusBadRequest)
		return
	}
	body := unsafe.String(unsafe.SliceData(in.body.Bytes()), in.body.Len())
	s.enqueue(&in.doc, body)
	allow(w, uidIn(body))
}

// recycle wipes the body: a webhook that is configured to receive Secrets must still not keep them.
func (s *Source) recycle(in *readBuffer) {
	clear(in.body.Bytes())
	in.body.Reset()
	if in.body.Cap() <= maxReusedBytes {
		s.readBuffers.Put(in)
	}
}

func (s *Source) refuseLarge(w http.ResponseWriter) {
	s.shed(model.ShedAdmissionBody)
	http.Error(w, fmt.Sprintf("the review is larger than %d MiB", MaxBodyBytes>>20), http.StatusRequestEntityTooLarge)
}

// enqueue reduces a review to a few names and hashes, on the request's own goroutine and under no lock.
func (s *Source) enqueue(doc *rawjson.Doc, body string) {
	at := time.Now()
	var r *review
	root, err := doc.Parse(body)
	if err == nil {
		r, err = readReview(root.Get("request"))
	}
	switch {
	case err != nil:
		s.opts.Log.Debug().Err(err).Msg("unreadable admission review")
		s.shed(model.ShedAdmissionBody)
		return
	case r == nil:
		s.opts.Reviewed(OutcomeIgnored)
		return
	}
	r.at = at
	select {
	case s.queue <- r:
		signal(s.arrived)
	default:
		s.shed(model.ShedAdmissionQueue)
	}
}

// uidIn also reads a truncated review. The API server sends the uid first, so the search stops early.
func uidIn(review string) string { return rawjson.Find(review, "request", "uid").Text() }

func allow(w http.ResponseWriter, uid string) {
	if uid == "" || len(uid) > maxUID {
		http.Error(w, "not an AdmissionReview: request.uid is missing or too long", http.StatusBadRequest)
		return
	}
	quoted, _ := json.Marshal(uid) // a string always encodes
	answer := `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{"uid":` + string(quoted) + `,"allowed":true}}`
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(answer)))
	_, _ = io.WriteString(w, answer) // the API server has gone on without it
}
