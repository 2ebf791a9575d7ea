package demo

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The controllers' names, as the exporter should report them.
const (
	// NoOpUpdater makes only writes that the API server drops, once it has started.
	NoOpUpdater       = "storefront-operator"
	AnnotationDropper = "search-operator"
	EnvShuffler       = "checkout-operator"
	LabelOverwriter   = "label-tidier"
	// LabelOwner is the other party to LabelOverwriter's fight.
	LabelOwner      = "fleet-applier"
	StatusRestamper = "report-controller"
	// WakesAll never writes. Stamper is the neighbour that wakes it, and is not to blame.
	WakesAll = "catalog-controller"
	Stamper  = "settings-syncer"
	// WellBehaved makes only real writes, and must never be blamed.
	WellBehaved = "backup-controller"
)

// Group is the API group of the demo's custom resources.
const Group = "demo.example.com"

const reportCount = 30

// newControllers returns the controllers with fresh state. Periods are short enough that a
// finding opens soon after the 20 seconds that it must span.
func newControllers() []Controller {
	deployments := schema.GroupVersionResource{Group: "apps", Version: "v1", Resource: "deployments"}
	custom := schema.GroupVersion{Group: Group, Version: "v1"}.WithResource
	return []Controller{{
		Name:       NoOpUpdater,
		Resource:   deployments,
		Namespace:  "shop",
		objectName: "storefront",
		Does:       "updates a Deployment that has not changed",
		Pattern:    "no-op-loop",
		period:     500 * time.Millisecond,
		reconcile:  updateUnconditionally,
	}, {
		Name:       AnnotationDropper,
		Resource:   deployments,
		Namespace:  "shop",
		objectName: "search",
		Does:       "replaces a Deployment's annotations, so its generation climbs",
		Pattern:    "fight",
		period:     time.Second,
		pause:      3 * time.Second,
		reconcile:  replaceAnnotations,
	}, {
		Name:       EnvShuffler,
		Resource:   deployments,
		Namespace:  "shop",
		objectName: "checkout",
		Does:       "writes env in map order, which starts a rollout each time",
		Pattern:    "reorder-loop",
		period:     time.Second,
		pause:      2 * time.Second,
		reconcile:  writeEnvFromMap,
	}, {
		Name:      LabelOverwriter,
		Resource:  custom("bundles"),
		Namespace: "fleet",
		Does:      "overwrites a label that " + LabelOwner + " owns",
		Pattern:   "fight",
		period:    time.Second,
		pause:     time.Second,
		reconcile: overwriteLabel,
	}, {
		Name:      StatusRestamper,
		Resource:  custom("reports"),
		Namespace: "infra",
		Does:      fmt.Sprintf("restamps the status of %d objects, and so wakes itself", reportCount),
		Pattern:   "timestamp-loop",
		period:    10 * time.Second,
		pause:     100 * time.Millisecond,
		reconcile: restampStatus,
	}, {
		Name:          WakesAll,
		Resource:      custom("products"),
		Namespace:     "shop",
		Does:          fmt.Sprintf("reconciles all %d products on any write to their settings", productCount),
		Pattern:       "wake-storm",
		period:        10 * time.Minute,
		readsSettings: true,
		reconcile:     findNothingToDo,
	}, {
		Name:       Stamper,
		Resource:   configMaps,
		Namespace:  "shop",
		objectName: settingsName,
		Does:       "notes the time on those settings now and then",
		period:     stampPeriod,
		reconcile:  stampSettings,
	}, {
		Name:      LabelOwner,
		Resource:  custom("bundles"),
		Namespace: "fleet",
		Does:      "puts its label back, late, because it goes by generation",
		period:    time.Second,
		reconcile: (&labelApplier{applied: map[string]applied{}}).reconcile,
	}, {
		Name:      WellBehaved,
		Resource:  custom("backups"),
		Namespace: "infra",
		Does:      "reports real progress, and writes only when there is some",
		period:    time.Second,
		reconcile: reportProgress,
	}}
}

// updateUnconditionally re-enacts ToolHive #6377: it never compares before it writes.
func updateUnconditionally(ctx context.Context, p reconciliation) error {
	const replicas = 2
	current, _, _ := unstructured.NestedInt64(p.object.Object, "spec", "replicas")
	if p.fixed && current == replicas {
		return nil
	}
	if err := unstructured.SetNestedField(p.object.Object, int64(replicas), "spec", "replicas"); err != nil {
		return err
	}
	return p.update(ctx)
}

// replaceAnnotations re-enacts the other half of that report. It drops the
// revision annotation, which kube-controller-manager then restores.
func replaceAnnotations(ctx context.Context, p reconciliation) error {
	want := map[string]string{}
	if p.fixed {
		maps.Copy(want, p.object.GetAnnotations())
	}
	want[Group+"/index"] = "products"
	if maps.Equal(want, p.object.GetAnnotations()) {
		return nil
	}
	p.object.SetAnnotations(want)
	return p.update(ctx)
}

// writeEnvFromMap re-enacts ToolHive #4783. It does compare first, but Go's map
// order is random, so the comparison finds a difference.
func writeEnvFromMap(ctx context.Context, p reconciliation) error {
	settings := map[string]string{
		"CURRENCY": "EUR", "LOG_LEVEL": "info", "PORT": "8080", "REGION": "north",
		"RETRIES": "3", "TAX_MODE": "gross", "TIMEOUT": "30s",
	}
	names := slices.Collect(maps.Keys(settings))
	if p.fixed {
		slices.Sort(names)
	}
	var env []any
	for _, name := range names {
		env = append(env, map[string]any{"name": name, "value": settings[name]})
	}

	path := []string{"spec", "template", "spec", "containers"}
	containers, _, err := unstructured.NestedSlice(p.object.Object, path...)
	if err != nil {
		return err
	}
	for _, item := range containers {
		if container, ok := item.(map[string]any); ok && !reflect.DeepEqual(container["env"], env) {
			container["env"] = env
			if err := unstructured.SetNestedSlice(p.object.Object, containers, path...); err != nil {
				return err
			}
			return p.update(ctx)
		}
	}
	return nil
}

const tierLabel = Group + "/tier"

// overwriteLabel resets a label to its own default. Fixed, it leaves it alone.
func overwriteLabel(ctx context.Context, p reconciliation) error {
	labels := p.object.GetLabels()
	tier, isSet := labels[tierLabel]
	if p.fixed || !isSet || tier == "standard" {
		return nil
	}
	labels[tierLabel] = "standard"
	p.object.SetLabels(labels)
	return p.update(ctx)
}

// labelApplier re-enacts Open Cluster Management's WorkApplier, which skips an
// object whose generation it has seen. Changing a label does not raise the generation,
// so this one notices only when its cache entry for the object expires.
type labelApplier struct {
	applied map[string]applied
}

type applied struct {
	generation int64
	at         time.Time
}

func (a *labelApplier) reconcile(ctx context.Context, p reconciliation) error {
	const (
		expiry = 4 * time.Second
		tier   = "critical"
	)
	name := p.object.GetName()
	last := a.applied[name]
	if last.generation == p.object.GetGeneration() && time.Since(last.at) < expiry {
		return nil
	}
	if p.object.GetLabels()[tierLabel] != tier {
		var want unstructured.Unstructured
		want.SetGroupVersionKind(p.object.GroupVersionKind())
		want.SetName(name)
		want.SetLabels(map[string]string{tierLabel: tier})
		if _, err := p.client.Apply(ctx, name, &want, metav1.ApplyOptions{FieldManager: p.manager, Force: true}); err != nil {
			return err
		}
	}
	a.applied[name] = applied{generation: p.object.GetGeneration(), at: time.Now()}
	return nil
}

// restampStatus re-enacts Terranetes #1281: each write triggers the next reconcile.
func restampStatus(ctx context.Context, p reconciliation) error {
	seen, _, _ := unstructured.NestedInt64(p.object.Object, "status", "lastReconcile", "generation")
	if p.fixed && seen == p.object.GetGeneration() {
		return nil
	}
	p.object.Object["status"] = map[string]any{
		"phase":         "Ready",
		"lastReconcile": map[string]any{"generation": p.object.GetGeneration(), "time": time.Now().UTC().Format(time.RFC3339)},
	}
	return p.update(ctx, "status")
}

// reportProgress writes often, but correctly: every write has new information.
func reportProgress(ctx context.Context, p reconciliation) error {
	const (
		total   = 50_000
		perFile = 2 * time.Second
	)
	done := min(total, int64(time.Since(p.object.GetCreationTimestamp().Time)/perFile))
	status := map[string]any{"progress": map[string]any{"filesDone": done, "filesTotal": int64(total)}}
	if reflect.DeepEqual(p.object.Object["status"], status) {
		return nil
	}
	p.object.Object["status"] = status
	return p.update(ctx, "status")
}
