package demo

import (
	"context"
	"reflect"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"
)

const (
	productCount = 40
	settingsName = "settings"
	// stampPeriod is long enough that the stamps themselves raise no finding.
	stampPeriod = 8 * time.Second
)

var configMaps = schema.GroupVersionResource{Version: "v1", Resource: "configmaps"}

// stampSettings writes the time to an annotation. It skips the reconcile that its own write triggers.
func stampSettings(ctx context.Context, p reconciliation) error {
	last, _ := time.Parse(time.RFC3339Nano, p.object.GetAnnotations()["at"]) // Without a stamp, last is the zero time.
	if time.Since(last) < stampPeriod/2 {
		return nil
	}
	p.object.SetAnnotations(map[string]string{"at": time.Now().UTC().Format(time.RFC3339Nano)})
	return p.update(ctx)
}

// findNothingToDo is all that a correct reconcile does on a settled object. The bug is in the watch.
func findNothingToDo(context.Context, reconciliation) error { return nil }

// watchSettings calls wakeAll for each write to the settings or, once fixed, only when their data changes.
func (r *runner) watchSettings(ctx context.Context, wakeAll func()) {
	data := func(object any) any {
		settings, _ := object.(*unstructured.Unstructured)
		return settings.Object["data"]
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: listWatch(r.settings, settingsName),
		ObjectType:    &unstructured.Unstructured{},
		Handler: cache.ResourceEventHandlerFuncs{UpdateFunc: func(before, after any) {
			if !r.fixed.Load() || !reflect.DeepEqual(data(before), data(after)) {
				wakeAll()
			}
		}},
	})
	informer.RunWithContext(ctx)
}
