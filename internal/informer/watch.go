package informer

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"

	"churn-exporter/internal/model"
)

// watch opens a streaming list, or resumes from a resourceVersion.
func (l *listWatch) watch(ctx context.Context, opts metav1.ListOptions) (watch.Interface, error) {
	query := url.Values{"watch": {"true"}, "allowWatchBookmarks": {"true"}}
	if opts.TimeoutSeconds != nil {
		query.Set("timeoutSeconds", strconv.FormatInt(*opts.TimeoutSeconds, 10))
	}
	ctx, stop := context.WithCancel(ctx)
	s := &stream{listWatch: l, events: make(chan watch.Event), stop: stop}
	var err error
	if opts.SendInitialEvents != nil && *opts.SendInitialEvents {
		err = s.openList(ctx, query)
	} else {
		err = s.resume(ctx, query, opts.ResourceVersion)
	}
	if err != nil {
		stop()
		return nil, err
	}
	l.readers.Go(func() { s.run(ctx) })
	return s, nil
}

func (s *stream) openList(ctx context.Context, query url.Values) error {
	query.Set("sendInitialEvents", "true")
	query.Set("resourceVersionMatch", string(metav1.ResourceVersionMatchNotOlderThan))
	// The reflector answers these errors with a plain LIST.
	unsupported := func(err error) bool {
		switch statusCode(err) {
		case http.StatusBadRequest, http.StatusUnprocessableEntity, http.StatusInternalServerError, http.StatusNotImplemented, http.StatusGatewayTimeout:
			return true
		}
		return errors.Is(err, errSilent)
	}
	return s.retry(ctx, unsupported, func() error {
		done, err := s.pacer.startList(ctx)
		if err != nil {
			return err
		}
		s.beginList()
		s.reply, err = s.client.get(ctx, s.request(query, s.timing.Stall/10))
		if err != nil {
			done()
			return err
		}
		s.endList = done
		return nil
	})
}

func (s *stream) resume(ctx context.Context, query url.Values, version string) error {
	query.Set("resourceVersion", version)
	s.replaysState = version == "" || version == "0"
	needsList := func(err error) bool {
		return expired(err) || apierrors.HasStatusCause(err, metav1.CauseTypeResourceVersionTooLarge)
	}
	interrupted := false
	err := s.retry(ctx, needsList, func() (err error) {
		if interrupted {
			if err := s.pacer.requests.Wait(ctx); err != nil {
				return err
			}
		}
		s.reply, err = s.client.get(ctx, s.request(query, s.watchTimeout()))
		if err != nil {
			interrupted = true
		}
		return err
	})
	if err != nil {
		return err
	}
	if interrupted && s.wasRestored(ctx, version) {
		s.reply.close()
		return apierrors.NewResourceExpired("the cluster has been restored to an earlier state")
	}
	s.health.watching()
	return nil
}

// wasRestored reports whether the cluster has come back from an outage with less history
// than has been seen, as after an etcd restore. The server accepts the watch, and
// then sends nothing until it has caught up.
func (l *listWatch) wasRestored(ctx context.Context, seen string) bool {
	list, err := l.client.listMetadata(ctx, l.resource.path(l.namespace), url.Values{"limit": {"1"}})
	if err != nil {
		return false
	}
	return model.IsOlder(list.Metadata.Version, seen)
}

// watchTimeout is how long a watch may be silent. It has jitter, so that quiet watches do not all reopen at once.
func (l *listWatch) watchTimeout() time.Duration {
	return wait.Jitter(l.timing.Stall, 0.2)
}
