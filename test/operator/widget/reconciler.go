// Package widget is a small operator on controller-runtime, with bugs that can be switched on one at a time.
package widget

import (
	"context"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Bug is one mistake that real operators make. The zero value is none.
type Bug string

// The bugs.
const (
	// AlwaysUpdates writes the Deployment without comparing it.
	AlwaysUpdates Bug = "update"
	// ComparesDefaults compares what it wants with a Deployment that the server has filled in.
	ComparesDefaults Bug = "defaults"
	// MapOrder builds env by ranging over a map.
	MapOrder Bug = "map-order"
	// StampsStatus writes the time to the status.
	StampsStatus Bug = "timestamp"
	// AlwaysCreates creates the service account, and ignores AlreadyExists.
	AlwaysCreates Bug = "create"
	// Conflicts writes the status of an outdated copy.
	Conflicts Bug = "conflict"
	// AlwaysRecords emits an Event whether or not anything was done.
	AlwaysRecords Bug = "event"
	// ListsUncached reads past the cache.
	ListsUncached Bug = "list"
	// WakesAll reconciles every Widget on any write to the settings.
	WakesAll Bug = "wake"
)

// Bugs lists them all.
func Bugs() []Bug {
	return []Bug{AlwaysUpdates, ComparesDefaults, MapOrder, StampsStatus, AlwaysCreates, Conflicts, AlwaysRecords, ListsUncached, WakesAll}
}

// settingsName is the ConfigMap whose data every Widget in its namespace gets as environment.
const settingsName = "settings"

// Reconciler keeps a Deployment and a service account for each Widget.
type Reconciler struct {
	client.Client
	Uncached client.Reader
	Recorder record.EventRecorder
	Bug      Bug
	// Work is how long a pass takes, besides its requests.
	Work time.Duration
	// Resync, if not zero, is how soon each Widget is reconciled again.
	Resync time.Duration
}

// Register adds the controller, whose queue is called "widget".
func (r *Reconciler) Register(mgr manager.Manager) error {
	dataChanged := predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		before, _ := e.ObjectOld.(*corev1.ConfigMap)
		after, _ := e.ObjectNew.(*corev1.ConfigMap)
		return r.Bug == WakesAll || !maps.Equal(before.Data, after.Data)
	}}
	return builder.ControllerManagedBy(mgr).
		For(&Widget{}).
		Owns(&appsv1.Deployment{}).
		Owns(&corev1.ServiceAccount{}).
		Watches(&corev1.ConfigMap{}, handler.EnqueueRequestsFromMapFunc(r.widgetsUsing), builder.WithPredicates(dataChanged)).
		Complete(r)
}

func (r *Reconciler) widgetsUsing(ctx context.Context, settings client.Object) (requests []reconcile.Request) {
	if settings.GetName() != settingsName {
		return nil
	}
	var widgets List
	if err := r.List(ctx, &widgets, client.InNamespace(settings.GetNamespace())); err != nil {
		return nil
	}
	for i := range widgets.Items {
		requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&widgets.Items[i])})
	}
	return requests
}

// Reconcile implements reconcile.Reconciler.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	time.Sleep(r.Work)
	var w Widget
	if err := r.Get(ctx, request.NamespacedName, &w); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	for _, step := range []func(context.Context, *Widget) error{r.reconcileAccount, r.reconcileDeployment, r.reconcileStatus} {
		if err := step(ctx, &w); err != nil {
			return reconcile.Result{}, err
		}
	}
	if r.Bug == AlwaysRecords {
		r.Recorder.Event(&w, corev1.EventTypeNormal, "Reconciled", "The widget is up to date")
	}
	return reconcile.Result{RequeueAfter: r.Resync}, nil
}

func (r *Reconciler) reconcileAccount(ctx context.Context, w *Widget) error {
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: w.Name}}
	if r.Bug != AlwaysCreates {
		err := r.Get(ctx, client.ObjectKeyFromObject(w), account)
		if !apierrors.IsNotFound(err) {
			return err
		}
	}
	return client.IgnoreAlreadyExists(r.createOwned(ctx, w, account))
}

func (r *Reconciler) createOwned(ctx context.Context, w *Widget, child client.Object) error {
	if err := controllerutil.SetControllerReference(w, child, r.Scheme()); err != nil {
		return err
	}
	return r.Create(ctx, child)
}

func (r *Reconciler) reconcileDeployment(ctx context.Context, w *Widget) error {
	env, err := r.env(ctx, w)
	if err != nil {
		return err
	}
	labels := map[string]string{"widget": w.Name}
	want := appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels},
			Spec:       corev1.PodSpec{ServiceAccountName: w.Name, Containers: []corev1.Container{{Name: "app", Image: "widget:1", Env: env}}},
		},
	}
	have := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: w.Name}}
	err = r.Get(ctx, client.ObjectKeyFromObject(w), have)
	if apierrors.IsNotFound(err) {
		have.Spec = want
		return client.IgnoreAlreadyExists(r.createOwned(ctx, w, have))
	}
	if err != nil {
		return err
	}

	container := &have.Spec.Template.Spec.Containers[0]
	switch {
	case r.Bug == ComparesDefaults && !equality.Semantic.DeepEqual(have.Spec, want):
		have.Spec = want
	case r.Bug == AlwaysUpdates || !equality.Semantic.DeepEqual(container.Env, env):
		container.Env = env
	default:
		return nil
	}
	return r.Update(ctx, have)
}

func (r *Reconciler) env(ctx context.Context, w *Widget) (env []corev1.EnvVar, err error) {
	var reader client.Reader = r.Client
	if r.Bug == ListsUncached {
		reader = r.Uncached
	}
	var configMaps corev1.ConfigMapList
	if err := reader.List(ctx, &configMaps, client.InNamespace(w.Namespace)); err != nil {
		return nil, err
	}
	values := map[string]string{}
	for _, configMap := range configMaps.Items {
		if configMap.Name == settingsName {
			maps.Copy(values, configMap.Data)
		}
	}
	maps.Copy(values, w.Spec.Env)
	names := slices.Collect(maps.Keys(values))
	if r.Bug != MapOrder {
		slices.Sort(names)
	}
	for _, name := range names {
		env = append(env, corev1.EnvVar{Name: name, Value: values[name]})
	}
	return env, nil
}

func (r *Reconciler) reconcileStatus(ctx context.Context, w *Widget) error {
	before := w.Status
	w.Status.ObservedGeneration = w.Generation
	switch {
	case r.Bug == StampsStatus:
		w.Status.LastReconcileTime = metav1.NowMicro()
	case r.Bug == Conflicts:
		w.ResourceVersion = "1"
	case w.Status == before:
		return nil
	}
	return r.Status().Update(ctx, w)
}
