package informer

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	requestsPerSecond = 25
	listsAtOnce       = 4
	// A list releases its slot after this long, so that hung lists do not block the others.
	listSlotTimeout = 2 * time.Second
	// Resources that have never been allowed share this rate, however many they are.
	deniedPerSecond = 1
	firstRetry      = 500 * time.Millisecond
	maxRetryAfter   = 5 * time.Minute
)

// pacer keeps start-up, relists and retries from reaching the API server in a burst.
type pacer struct {
	requests, denied *rate.Limiter
	lists            chan struct{}
}

func newPacer() *pacer {
	return &pacer{
		requests: rate.NewLimiter(requestsPerSecond, listsAtOnce),
		denied:   rate.NewLimiter(deniedPerSecond, listsAtOnce),
		lists:    make(chan struct{}, listsAtOnce),
	}
}

// startList waits for a slot in which to list. done may be called more than once.
func (p *pacer) startList(ctx context.Context) (done func(), err error) {
	select {
	case p.lists <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	release := sync.OnceFunc(func() { <-p.lists })
	if err := p.requests.Wait(ctx); err != nil {
		release()
		return nil, err
	}
	timeout := time.AfterFunc(listSlotTimeout, release)
	return func() {
		timeout.Stop()
		release()
	}, nil
}

// isListing reports whether any list holds a slot.
func (p *pacer) isListing() bool { return len(p.lists) > 0 }

// backoff is a wait that doubles from next up to limit.
type backoff struct {
	next, limit time.Duration
}

// wait sleeps for the next delay, or for as long as the server asked in cause.
func (b *backoff) wait(ctx context.Context, cause error) error {
	delay := min(b.next, b.limit)
	b.next = 2 * delay
	if seconds, ok := apierrors.SuggestsClientDelay(cause); ok {
		delay = max(delay, min(time.Duration(seconds)*time.Second, maxRetryAfter))
	}
	timer := time.NewTimer(wait.Jitter(delay, 0.25))
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
