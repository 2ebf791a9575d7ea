package demo

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

// Controller describes one of the demo's controllers.
type Controller struct {
	// Name is its service account, field manager, user agent and workqueue.
	Name      string
	Resource  schema.GroupVersionResource
	Namespace string
	// Does says what it does until it is fixed.
	Does string
	// Pattern is the finding that its bug should raise, or empty if it has no bug.
	Pattern string

	// objectName, if set, limits it to the object of this name.
	objectName string
	// readsSettings has it watch its namespace's settings too.
	readsSettings bool
	// period is how soon an object is reconciled again without an event.
	period time.Duration
	// pause follows each reconcile. It stands for the client's rate limit, which is
	// all that slows a controller that its own writes wake up.
	pause     time.Duration
	reconcile func(context.Context, reconciliation) error
}

// reconciliation is the input to one call of a reconcile function.
type reconciliation struct {
	// object is a private copy of the cached object.
	object  *unstructured.Unstructured
	fixed   bool
	client  dynamic.ResourceInterface
	manager string
}

func (p reconciliation) update(ctx context.Context, subresources ...string) error {
	_, err := p.client.Update(ctx, p.object, metav1.UpdateOptions{FieldManager: p.manager}, subresources...)
	return err
}

// runner drives a Controller in the usual way: informer, workqueue, worker.
type runner struct {
	Controller
	client, settings dynamic.ResourceInterface
	metrics          *controllerMetrics
	fixed            atomic.Bool
}

func (r *runner) run(ctx context.Context) {
	queue := workqueue.NewTypedRateLimitingQueueWithConfig(
		workqueue.NewTypedItemExponentialFailureRateLimiter[string](5*time.Millisecond, r.period),
		workqueue.TypedRateLimitingQueueConfig[string]{Name: r.Name, MetricsProvider: r.metrics})
	context.AfterFunc(ctx, queue.ShutDown)

	enqueue := func(object any) {
		if key, err := cache.MetaNamespaceKeyFunc(object); err == nil {
			queue.Add(key)
		}
	}
	store, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: listWatch(r.client, r.objectName),
		ObjectType:    &unstructured.Unstructured{},
		Handler:       cache.ResourceEventHandlerFuncs{AddFunc: enqueue, UpdateFunc: func(_, object any) { enqueue(object) }},
	})
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { informer.RunWithContext(ctx) })
	if r.readsSettings {
		running.Go(func() {
			r.watchSettings(ctx, func() {
				for _, key := range store.ListKeys() {
					queue.Add(key)
				}
			})
		})
	}

	for ctx.Err() == nil {
		key, closed := queue.Get()
		if closed {
			return
		}
		r.work(ctx, queue, store, key)
		queue.Done(key)
		select {
		case <-ctx.Done():
		case <-time.After(r.pause):
		}
	}
}

func (r *runner) work(ctx context.Context, queue workqueue.TypedRateLimitingInterface[string], store cache.Store, key string) {
	cached, _, _ := store.GetByKey(key) // An in-memory store returns no errors.
	object, exists := cached.(*unstructured.Unstructured)
	if !exists {
		queue.Forget(key)
		return
	}
	err := r.reconcile(ctx, reconciliation{object: object.DeepCopy(), fixed: r.fixed.Load(), client: r.client, manager: r.Name})
	if err != nil {
		if !apierrors.IsConflict(err) && ctx.Err() == nil {
			slog.Warn("reconcile failed", "controller", r.Name, "object", key, "error", err)
		}
		r.metrics.reconciles.WithLabelValues(r.Name, "error").Inc()
		queue.AddRateLimited(key)
		return
	}
	r.metrics.reconciles.WithLabelValues(r.Name, "requeue_after").Inc()
	queue.Forget(key)
	queue.AddAfter(key, r.period)
}

func listWatch(client dynamic.ResourceInterface, name string) *cache.ListWatch {
	narrow := func(options metav1.ListOptions) metav1.ListOptions {
		if name != "" {
			options.FieldSelector = "metadata.name=" + name
		}
		return options
	}
	return &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return client.List(ctx, narrow(options))
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return client.Watch(ctx, narrow(options))
		},
	}
}
