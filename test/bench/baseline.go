package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"net/http"
	"reflect"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"
)

// baselineCommand makes this program run as a consumer to compare with:
//
//	bench baseline informer|metadata|reader KUBECONFIG ADDRESS
const baselineCommand = "baseline"

// baselineCounts is what a baseline serves as its metrics.
type baselineCounts struct {
	objects, updates, unchanged atomic.Int64
}

func (t *baselineCounts) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	fmt.Fprintf(w, "objects %d\nupdates %d\nunchanged %d\n", t.objects.Load(), t.updates.Load(), t.unchanged.Load())
}

func runBaseline(ctx context.Context, kind, kubeconfig, address string) error {
	consume, found := map[string]func(context.Context, *rest.Config, *baselineCounts) error{
		"informer": plainInformer,
		"metadata": metadataInformer,
		"reader":   bareReader,
	}[kind]
	if !found {
		return fmt.Errorf("unknown baseline %q", kind)
	}
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return err
	}
	var t baselineCounts
	server := &http.Server{Addr: address, Handler: &t, ReadHeaderTimeout: time.Minute}
	group, ctx := errgroup.WithContext(ctx)
	context.AfterFunc(ctx, func() { _ = server.Close() })
	group.Go(server.ListenAndServe)
	group.Go(func() error { return consume(ctx, config, &t) })
	return group.Wait()
}

func newInformer[List runtime.Object](list func(context.Context, metav1.ListOptions) (List, error), watch cache.WatchFuncWithContext, example runtime.Object) cache.SharedInformer {
	return cache.NewSharedInformer(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return list(ctx, options)
		},
		WatchFuncWithContext: watch,
	}, example, 0)
}

// plainInformer is the obvious way to find no-ops: a dynamic informer, and
// DeepEqual on copies that have their bookkeeping removed.
func plainInformer(ctx context.Context, config *rest.Config, t *baselineCounts) error {
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return err
	}
	pods := client.Resource(schema.GroupVersionResource{Version: "v1", Resource: "pods"})
	informer := newInformer(pods.List, pods.Watch, &unstructured.Unstructured{})

	content := func(object any) map[string]any {
		pod := object.(*unstructured.Unstructured).DeepCopy() //nolint:errcheck // The informer holds no other type.
		for _, field := range []string{"resourceVersion", "generation", "managedFields"} {
			unstructured.RemoveNestedField(pod.Object, "metadata", field)
		}
		return pod.Object
	}
	_, err = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: func(any) { t.objects.Add(1) },
		UpdateFunc: func(before, after any) {
			if reflect.DeepEqual(content(before), content(after)) {
				t.unchanged.Add(1)
			}
			t.updates.Add(1)
		},
	})
	if err == nil {
		informer.RunWithContext(ctx)
	}
	return err
}

// metadataInformer is the cheapest way to see who is churning: it asks for metadata alone, and counts updates by object.
// It cannot say what changed.
func metadataInformer(ctx context.Context, config *rest.Config, t *baselineCounts) error {
	client, err := metadata.NewForConfig(config)
	if err != nil {
		return err
	}
	pods := client.Resource(schema.GroupVersionResource{Version: "v1", Resource: "pods"})
	informer := newInformer(pods.List, pods.Watch, &metav1.PartialObjectMetadata{})
	updatesByObject := map[cache.ObjectName]int{}
	_, err = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: func(any) { t.objects.Add(1) },
		UpdateFunc: func(_, after any) {
			if name, err := cache.ObjectToName(after); err == nil {
				updatesByObject[name]++
				t.updates.Add(1)
			}
		},
	})
	if err == nil {
		informer.RunWithContext(ctx)
	}
	return err
}

// bareReader is the floor: it takes the JSON watch off the wire and counts lines.
func bareReader(ctx context.Context, config *rest.Config, t *baselineCounts) error {
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, config.Host+"/api/v1/pods?watch=true", http.NoBody)
	if err != nil {
		return err
	}
	resp, err := client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	lines := bufio.NewReaderSize(resp.Body, 256<<10)
	for {
		line, err := lines.ReadSlice('\n')
		switch {
		case err != nil:
			return fmt.Errorf("watch (%s): %w", resp.Status, err)
		case bytes.HasPrefix(line, []byte(`{"type":"ADDED"`)):
			t.objects.Add(1)
		case bytes.HasPrefix(line, []byte(`{"type":"MODIFIED"`)):
			t.updates.Add(1)
		}
	}
}
