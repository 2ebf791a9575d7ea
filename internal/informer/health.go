package informer

import (
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"churn-exporter/internal/model"
)

const (
	// A first list that takes longer no longer delays readiness.
	slowList = 30 * time.Second
	// The server answers 429 while it fills the cache of a resource that nobody has asked for yet.
	warmUpRejections = 3
	maxReason        = 512
)

// health is how one informer is doing. The zero value is syncing.
type health struct {
	mu         sync.Mutex
	state      model.State
	reason     string
	firstTry   time.Time
	rejections int
	hasListed  bool
	// notFound is set while the latest request ended in 404.
	notFound bool
	// settled is set once the informer has watched or failed.
	settled bool
}

// listing notes the start of a list. A failure is still reported until a watch works.
func (h *health) listing() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.firstTry.IsZero() {
		h.firstTry = time.Now()
	}
	if h.state == model.Watching {
		h.state = model.Syncing
	}
}

func (h *health) listed() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.hasListed = true
}

func (h *health) watching() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.state = model.Watching
	h.reason = ""
	h.settled = true
	h.notFound = false
}

func (h *health) fail(err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.notFound = apierrors.IsNotFound(err)
	isWarmingUp := !h.settled && apierrors.IsTooManyRequests(err) && h.rejections < warmUpRejections
	if isWarmingUp {
		h.rejections++
		return
	}
	h.state = model.Failing
	h.reason = err.Error()
	h.settled = true
	if apierrors.IsForbidden(err) {
		h.state = model.Forbidden
	}
	if runes := []rune(h.reason); len(runes) > maxReason {
		h.reason = string(runes[:maxReason]) + "…"
	}
}

func (h *health) current() (state model.State, reason string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.state == "" {
		return model.Syncing, ""
	}
	return h.state, h.reason
}

func (h *health) listedOnce() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.hasListed
}

func (h *health) isNotFound() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.notFound
}

func (h *health) delaysReadiness() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return !h.settled && (h.firstTry.IsZero() || time.Since(h.firstTry) < slowList)
}
