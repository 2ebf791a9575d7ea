package widget

import (
	"testing"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"churn-exporter/churntest"
)

// This is the test to copy. apiServer starts envtest, and newWidget creates a Widget.
func TestASecondReconcileWritesNothing(t *testing.T) {
	t.Parallel()
	recorder := churntest.New()
	config := rest.CopyConfig(apiServer(t))
	config.Wrap(recorder.Wrap)
	c, err := client.New(config, client.Options{Scheme: Scheme()})
	if err != nil {
		t.Fatal(err)
	}
	reconciler := &Reconciler{Client: c}
	request := reconcile.Request{NamespacedName: newWidget(t)}

	recorder.Idempotent(t, func() error {
		_, err := reconciler.Reconcile(t.Context(), request)
		return err
	})
}
