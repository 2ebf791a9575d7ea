package informer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"regexp"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/watch"

	"churn-exporter/internal/informer/pack"
	"churn-exporter/internal/model"
)

const (
	// Nothing marks the end of the past in a watch. So each asks to be closed after a second,
	// and another follows if the server may have had more to send.
	replayWatchSeconds = 1
	// replayWatchTimeout ends a watch whose server ignores that, as an aggregated API may.
	replayWatchTimeout = 5 * time.Second
	// A server that has a backlog does not pause for replayIdle, and sends more than replayTrickle events a second.
	replayIdle    = 300 * time.Millisecond
	replayTrickle = 500
	// maxReplayRestarts is enough to halve any range of versions down to nothing.
	maxReplayRestarts = 64
)

// replay reads the past of one informer's resource and namespace, with watches that start at an old resourceVersion.
type replay struct {
	*informer
	// timesOnly is set if the writes are not wanted, and only date those of others.
	timesOnly bool
	// events holds all that happened after the version start, up to position.
	start, position uint64
	events          []*pastEvent
	bytes           int64
	census          pack.Census
	// newest holds each object's latest event, without the version before it.
	newest map[string]pastVersion
	// arrived is when the event at position came, and caughtUp when there proved to be no more.
	arrived, caughtUp time.Time
	// err says why the past could not be read.
	err error
	join
}

func newReplay(f *informer) *replay {
	return &replay{informer: f, newest: map[string]pastVersion{}, join: newJoin()}
}

// readAll reads from the oldest version that the API server still has, up to the present.
func (r *replay) readAll(ctx context.Context) {
	r.err = r.readFromOldest(ctx)
	r.caughtUp = time.Now()
	if r.err != nil {
		r.restartAt(0)
		r.log.Debug().Str("resource", r.resource.name()).Str("namespace", r.namespace).Err(r.err).Msg("cannot look back")
	}
	// Without an informer, this is all that will be known of the resource.
	switch {
	case r.past.Lists != NoLists:
	case r.err != nil:
		r.health.fail(r.err)
	default:
		r.health.watching()
	}
}

// tooOld matches the watch cache's 410, which names its oldest version. The text is no API, and only saves requests.
var tooOld = regexp.MustCompile(`too old resource version: \d+ \((\d+)\)`)

func (r *replay) readFromOldest(ctx context.Context) error {
	from := uint64(1)
	var present uint64
	for restarts := range maxReplayRestarts {
		r.restartAt(from)
		err := r.readToPresent(ctx)
		if !expired(err) {
			return err
		}
		if match := tooOld.FindStringSubmatch(err.Error()); match != nil && model.VersionNumber(match[1]) > from {
			oldest := model.VersionNumber(match[1])
			// A full cache moves on with each write, so after each miss the next watch aims further ahead.
			lead := min(oldest-from, 1<<(2*restarts)-1)
			from = oldest + lead
			continue
		}
		// Halving the way to the present finds at least half of what is kept, and each miss is answered at once.
		if present == 0 {
			present, err = r.currentVersion(ctx)
			if err != nil {
				return err
			}
		}
		if from >= present {
			break
		}
		from += (present - from + 1) / 2
	}
	return errors.New("the API server refused every resourceVersion as too old")
}

// currentVersion asks for the version that the resource's etcd has reached. It lists the metadata of one object.
func (r *replay) currentVersion(ctx context.Context) (uint64, error) {
	list, err := r.past.client.listMetadata(ctx, r.resource.path(r.namespace), url.Values{"limit": {"1"}})
	return model.VersionNumber(list.Metadata.Version), err
}

// readToPresent reads on from position, until the present or the informer's first list.
func (r *replay) readToPresent(ctx context.Context) error {
	pause := backoff{next: firstRetry, limit: replayWatchTimeout}
	rejections := 0
	began := time.Now()
	for isResumed := false; ; {
		isCaughtUp, err := r.watchOnce(ctx, began, isResumed)
		switch {
		case apierrors.IsTooManyRequests(err) && rejections < warmUpRejections:
			rejections++
			if err := pause.wait(ctx, err); err != nil {
				return err
			}
		case err != nil || isCaughtUp:
			return err
		default:
			isResumed = true
		}
	}
}

// watchOnce reads one watch. It has caught up at the latest with the first write made after began.
func (r *replay) watchOnce(ctx context.Context, began time.Time, isResumed bool) (isCaughtUp bool, err error) {
	if err := r.past.requests.Wait(ctx); err != nil {
		return false, err
	}
	watchCtx, cancel := context.WithTimeout(ctx, replayWatchTimeout)
	defer cancel()
	rep, err := r.past.client.get(watchCtx, r.request())
	if err != nil {
		return false, err
	}
	defer rep.close()
	scan := newScanner(rep, &r.buffers)
	defer scan.rest()

	count := 0
	lastEvent := time.Now()
	for err == nil && !isCaughtUp {
		err = readEvent(scan, func(kind watch.EventType, v value) error {
			stamp, err := r.take(kind, v)
			isCaughtUp = r.hasReachedList() || r.isSince(stamp, began)
			return err
		})
		scan.rest()
		if err == nil {
			count++
			lastEvent = time.Now()
		}
	}
	hasEnded := errors.Is(err, io.EOF) || errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil
	if !hasEnded {
		return isCaughtUp, err
	}
	// The server also closes a watch early, if it is read too slowly.
	ranItsTime := time.Since(rep.opened) >= replayWatchSeconds*time.Second
	if !ranItsTime && count == 0 && isResumed {
		return false, errors.New("the API server keeps closing the watch")
	}
	isTrickle := isResumed && count < replayTrickle
	return ranItsTime && (isTrickle || time.Since(lastEvent) >= replayIdle), nil
}

func (r *replay) request() request {
	query := url.Values{
		"watch":           {"true"},
		"resourceVersion": {strconv.FormatUint(r.position, 10)},
		"timeoutSeconds":  {strconv.Itoa(replayWatchSeconds)},
	}
	if selector := r.filter.fieldSelector(r.resource); selector != "" && !r.timesOnly {
		query.Set("fieldSelector", selector)
	}
	return request{path: r.resource.path(r.namespace), query: query, accept: acceptJSON, timeout: 2 * replayWatchTimeout}
}

// isSince reports whether a write was stamped after a moment. A stamp in the future is a client's own.
func (r *replay) isSince(stamp, moment time.Time) bool {
	at := stamp.Add(-r.past.client.clock.skew())
	return at.After(moment) && time.Until(at) < stampError
}

// take keeps one event, and returns the newest time in its managedFields.
func (r *replay) take(kind watch.EventType, v value) (stamp time.Time, err error) {
	switch kind {
	case watch.Added, watch.Modified, watch.Deleted:
	case watch.Bookmark:
		return time.Time{}, nil
	default:
		return time.Time{}, eventError(kind, v)
	}
	o, family := identify(view(v.raw))
	version := model.VersionNumber(o.version())
	if o.name() == "" || version <= r.position {
		return time.Time{}, fmt.Errorf("%w: a watch from resourceVersion %d brought %.20q", errMalformed, r.position, o.version())
	}
	r.position = version
	r.arrived = time.Now()
	if r.filter.excludesNamespace(o.namespace()) && !r.timesOnly {
		return time.Time{}, nil
	}
	e := &pastEvent{replay: r, kind: kind, version: version, object: o}
	if !v.oversize {
		json := r.normalize(v)
		o.body.Store(r.packer.Pack(json, family, nil))
		stamp = parseStamp(newestStamp(json))
		if kind == watch.Added {
			e.time = parseStamp(creationStamp(json))
		}
	}
	r.add(e, stamp)
	return stamp, nil
}
