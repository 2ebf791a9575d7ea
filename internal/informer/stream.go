package informer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"churn-exporter/internal/lib/rawjson"
)

// stream is one watch request, as the reflector consumes it.
type stream struct {
	*listWatch
	reply  *reply
	events chan watch.Event
	stop   func()
	// endList is set while a streaming list is still sending its initial objects.
	endList func()
	// replaysState is set on a watch without a starting point, which opens with an ADDED for each object.
	replaysState bool
}

// Stop implements watch.Interface.
func (s *stream) Stop() { s.stop() }

// ResultChan implements watch.Interface.
func (s *stream) ResultChan() <-chan watch.Event { return s.events }

var (
	errListUnfinished = errors.New("the streaming list did not end with its bookmark")
	errUnnamed        = errors.New("an event had no readable name or resourceVersion")
)

func (s *stream) run(ctx context.Context) {
	defer close(s.events)
	defer s.reply.close()
	scan := newScanner(s.reply, &s.buffers)
	var err error
	for err == nil {
		err = s.forward(ctx, scan)
	}

	var refused *apierrors.StatusError
	switch {
	case s.endList != nil:
		s.endList()
		// Whatever the cause, a plain LIST may do better. The reflector tries one after this error.
		refused = apierrors.NewInternalError(fmt.Errorf("%w: %w", errListUnfinished, err))
		s.log.Debug().Str("resource", s.resource.name()).Err(err).Msg("no streaming list; using LIST")
	case expired(err):
		errors.As(err, &refused)
	case errors.As(err, &refused):
		s.fail(err)
	case errors.Is(err, errMalformed) || errors.Is(err, errUnnamed):
		// Resuming would meet the same event again, and skipping it would merge two writes.
		s.fail(err)
		refused = apierrors.NewInternalError(err)
	default:
		return // cut, silent or timed out: the reflector resumes after the last whole event
	}
	_ = s.send(ctx, watch.Error, &refused.ErrStatus)
}

// forward passes on the next event, once all of it has arrived.
func (s *stream) forward(ctx context.Context, scan *scanner) error {
	var (
		kind watch.EventType
		o    *object
		live *liveEvent
	)
	err := readEvent(scan, func(k watch.EventType, v value) (err error) {
		kind = k
		o, live, err = s.interpret(kind, v)
		return err
	})
	if err != nil {
		return err
	}
	scan.rest()
	switch {
	case o == nil:
		return nil
	case s.endList != nil && o.endsList:
		s.endList()
		s.endList = nil
		s.reply.timeout.Store(int64(s.watchTimeout()))
		s.finishList(o.version())
		s.health.watching()
	case s.endList != nil && kind != watch.Added:
		return fmt.Errorf("a %s event came first", kind) // the server has ignored sendInitialEvents
	case kind == watch.Bookmark:
		if o.version() == "" {
			return nil
		}
	case s.endList != nil && o.name() == "":
		return nil
	case o.name() == "" || o.version() == "":
		return errUnnamed
	case s.endList == nil && (kind != watch.Added || !s.replaysState):
		o.live = live
		if err := s.enqueue(ctx, o.live); err != nil {
			return err
		}
	}
	err = s.send(ctx, kind, o)
	if err != nil && o.live != nil {
		s.dequeue(o)
	}
	return err
}

// readEvent calls use with the type and the object of the next watch event.
func readEvent(scan *scanner, use func(watch.EventType, value) error) error {
	var kind watch.EventType
	// The server sends the type first. Otherwise the object has to be set aside until it comes.
	var early *value
	found := false
	err := scan.members(func(key string) error {
		v, err := scan.value()
		switch {
		case err != nil:
		case key == "type":
			kind = watch.EventType(unquote(v.raw))
		case key == "object" && kind == "":
			early = &value{raw: append([]byte(nil), v.raw...), oversize: v.oversize, spaced: v.spaced}
		case key == "object":
			found = true
			err = use(kind, v)
		}
		return err
	})
	switch {
	case err != nil || found:
	case early == nil:
		err = fmt.Errorf("%w: a watch event has no object", errMalformed)
	default:
		err = use(kind, *early)
	}
	return err
}

func (s *stream) interpret(kind watch.EventType, v value) (*object, *liveEvent, error) {
	switch kind {
	case watch.Added, watch.Modified, watch.Deleted:
		if s.endList != nil {
			o, _ := s.decode(v, inList)
			return o, nil, nil
		}
		o, text := s.decode(v, kind)
		return o, s.eventPool.get(kind, text), nil
	case watch.Bookmark:
		meta := rawjson.Find(string(v.raw), "metadata")
		o := newObject("", "", "", meta.Get("resourceVersion").Text())
		o.endsList = meta.Get("annotations", metav1.InitialEventsAnnotationKey).Text() == "true"
		return o, nil, nil
	}
	return nil, nil, eventError(kind, v)
}

// eventError returns the error that an ERROR event carries, or else one for its unknown type.
func eventError(kind watch.EventType, v value) error {
	if kind != watch.Error {
		return fmt.Errorf("%w: a watch event has the type %.20q", errMalformed, kind)
	}
	refused := &apierrors.StatusError{}
	if err := json.Unmarshal(v.raw, &refused.ErrStatus); err != nil {
		return fmt.Errorf("%w: %w", errMalformed, err)
	}
	return refused
}

func (s *stream) send(ctx context.Context, kind watch.EventType, payload runtime.Object) error {
	select {
	case s.events <- watch.Event{Type: kind, Object: payload}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
