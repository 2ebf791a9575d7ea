package informer

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"churn-exporter/internal/lib/rawjson"
)

const pageSize = 500

// listWatch makes the requests of one informer. It retries them itself: given an
// error, the reflector would relist, while a resumed watch is cheaper and misses nothing.
//
// Lists are always consistent reads. One from a lagging API server's cache could
// go back in time, and the watch after it would bring writes already counted.
type listWatch struct {
	*informer
	// stopInformer ends the informer that makes the requests.
	stopInformer func()
	readers      *sync.WaitGroup
	selector     string
}

// retry calls attempt until it succeeds, or fails in a way that final accepts.
func (l *listWatch) retry(ctx context.Context, final func(error) bool, attempt func() error) error {
	pause := backoff{next: firstRetry, limit: l.timing.Retry}
	for {
		err := attempt()
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil || final(err):
			return err
		case apierrors.IsBadRequest(err) && l.selector != "":
			l.selector = "" // an aggregated API need not take one; decode filters as well
		default:
			l.fail(err)
		}
		if apierrors.IsForbidden(err) && !l.health.listedOnce() {
			l.stopInformer()
		}
		if err := pause.wait(ctx, err); err != nil {
			return err
		}
	}
}

func (l *listWatch) fail(err error) {
	l.log.Debug().Str("resource", l.resource.name()).Str("namespace", l.namespace).Err(err).Msg("request failed")
	l.health.fail(err)
	if apierrors.IsNotFound(err) {
		l.rediscover()
	}
}

func (l *listWatch) request(query url.Values, timeout time.Duration) request {
	if l.selector != "" {
		query.Set("fieldSelector", l.selector)
	}
	return request{path: l.resource.path(l.namespace), query: query, accept: acceptJSON, timeout: timeout}
}

// list reads every page. Each item is packed as it arrives, so no page is ever held whole.
func (l *listWatch) list(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	var list *internalversion.List
	limit := pageSize
	err := l.retry(ctx, func(error) bool { return false }, func() error {
		done, err := l.pacer.startList(ctx)
		if err != nil {
			return err
		}
		defer done()
		l.beginList()
		list = &internalversion.List{}
		for more := true; more && err == nil; more = list.Continue != "" {
			err = l.readPage(ctx, list, limit)
		}
		if expired(err) {
			limit = 0 // paging took longer than etcd keeps history, and would again
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	l.finishList(list.ResourceVersion)
	return list, nil
}

func (l *listWatch) readPage(ctx context.Context, list *internalversion.List, limit int) error {
	query := url.Values{"limit": {strconv.Itoa(limit)}}
	if list.Continue != "" {
		query.Set("continue", list.Continue)
	}
	rep, err := l.client.get(ctx, l.request(query, l.timing.Stall/2))
	if err != nil {
		return err
	}
	defer rep.close()
	s := newScanner(rep, &l.buffers)
	defer s.rest()
	list.Continue = ""
	isList := false
	err = s.members(func(key string) error {
		if key == "items" {
			isList = true
			return s.elements(func(item value) error {
				if o, _ := l.decode(item, inList); o != nil && o.name() != "" {
					list.Items = append(list.Items, o)
				}
				return nil
			})
		}
		v, err := s.value()
		switch key {
		case "kind":
			// An empty list may have no items at all, as those of admission policies on 1.30.
			isList = isList || strings.HasSuffix(unquote(v.raw), "List")
		case "metadata":
			list.ResourceVersion = rawjson.Find(string(v.raw), "resourceVersion").Text()
			list.Continue = rawjson.Find(string(v.raw), "continue").Text()
		}
		return err
	})
	if err == nil && !isList {
		err = fmt.Errorf("%w: it is not a list", errMalformed)
	}
	if err != nil {
		return fmt.Errorf("reading the list: %w", err)
	}
	return nil
}

func (f *informer) beginList() {
	f.listing.reset()
	f.health.listing()
}

func (f *informer) finishList(version string) {
	f.noteList(version)
	f.listing.reset()
	f.health.listed()
}

func statusCode(err error) int32 {
	var status *apierrors.StatusError
	if errors.As(err, &status) {
		return status.ErrStatus.Code
	}
	return 0
}

func expired(err error) bool { return statusCode(err) == http.StatusGone }
