package widget

import (
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
)

// Widget asks for a Deployment with some environment, and a service account to run it.
type Widget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`
	Spec              Spec   `json:"spec,omitzero"`
	Status            Status `json:"status,omitzero"`
}

// Spec is what a Widget's author asks for.
type Spec struct {
	Env map[string]string `json:"env,omitempty"`
}

// Status is what the operator reports.
type Status struct {
	ObservedGeneration int64            `json:"observedGeneration,omitempty"`
	LastReconcileTime  metav1.MicroTime `json:"lastReconcileTime,omitzero"`
}

// List is a list of Widgets.
type List struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []Widget `json:"items"`
}

func (w *Widget) clone() *Widget {
	out := *w
	out.ObjectMeta = *w.DeepCopy()
	out.Spec.Env = maps.Clone(w.Spec.Env)
	return &out
}

// DeepCopyObject implements runtime.Object.
func (w *Widget) DeepCopyObject() runtime.Object { return w.clone() }

// DeepCopyObject implements runtime.Object.
func (l *List) DeepCopyObject() runtime.Object {
	out := &List{TypeMeta: l.TypeMeta, ListMeta: *l.DeepCopy()}
	for i := range l.Items {
		out.Items = append(out.Items, *l.Items[i].clone())
	}
	return out
}

// Scheme knows Widgets and the built-in kinds.
func Scheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	version := schema.GroupVersion{Group: "shop.example.com", Version: "v1"}
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	scheme.AddKnownTypes(version, &Widget{})
	scheme.AddKnownTypeWithName(version.WithKind("WidgetList"), &List{})
	metav1.AddToGroupVersion(scheme, version)
	return scheme
}
