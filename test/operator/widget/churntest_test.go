package widget

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"churn-exporter/churntest"
)

// failures is a churntest.T that keeps what would have failed a test.
type failures struct{ strings.Builder }

func (*failures) Helper() {}

func (f *failures) Errorf(format string, args ...any) { fmt.Fprintf(f, format+"\n", args...) }

func recordedClient(t *testing.T) (*churntest.Recorder, *rest.Config, client.Client) {
	t.Helper()
	recorder := churntest.New()
	config := rest.CopyConfig(apiServer(t))
	config.Wrap(recorder.Wrap)
	c, err := client.New(config, client.Options{Scheme: Scheme()})
	must(t, err)
	return recorder, config, c
}

func reconcileTwice(t *testing.T, bug Bug) (*churntest.Recorder, string) {
	t.Helper()
	recorder, _, c := recordedClient(t)
	reconciler := &Reconciler{Client: c, Bug: bug}
	key := newWidget(t)
	var failed failures
	recorder.Idempotent(&failed, func() error {
		_, err := reconciler.Reconcile(t.Context(), reconcile.Request{NamespacedName: key})
		return err
	})
	return recorder, strings.ReplaceAll(failed.String(), key.Namespace, "shop")
}

func TestChurntestNamesEachBug(t *testing.T) {
	t.Parallel()
	for bug, want := range map[Bug]string{
		AlwaysUpdates:    `update deployments.apps "shop/a": dropped`,
		ComparesDefaults: `update deployments.apps "shop/a": dropped`,
		MapOrder:         `update deployments.apps "shop/a": changed spec.template.spec.containers[0].env (its order)`,
		StampsStatus:     `update widgets.shop.example.com/status "shop/a": changed status.lastReconcileTime` + "\n",
		AlwaysCreates:    `create serviceaccounts "shop/a": refused with 409`,
		Conflicts:        `update widgets.shop.example.com/status "shop/a": refused with 409`,
	} {
		if _, got := reconcileTwice(t, bug); !strings.Contains(got, want) {
			t.Errorf("%s: the failure lacks %q:\n%s", bug, want, got)
		}
	}
}

func TestChurntestFailsWhenItSeesNothing(t *testing.T) {
	t.Parallel()
	var failed failures
	churntest.New().Idempotent(&failed, func() error { return nil })
	if !strings.Contains(failed.String(), "no request") {
		t.Errorf("an unwrapped client passed: %q", failed.String())
	}
}

func TestChurntestLearnsFromACacheAndHidesSecrets(t *testing.T) {
	t.Parallel()
	recorder, config, c := recordedClient(t)
	ctx := t.Context()
	key := newWidget(t)
	cached, err := cache.New(config, cache.Options{Scheme: Scheme()})
	must(t, err)
	go func() { _ = cached.Start(ctx) }() // A failure shows in the Get.
	cached.WaitForCacheSync(ctx)
	var w Widget
	must(t, cached.Get(ctx, key, &w))
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: "s"}, Data: map[string][]byte{"k": []byte("hunter2-")}}
	must(t, c.Create(ctx, secret))

	var failed failures
	recorder.NoWrites(&failed, func() error {
		secret.Data["k"] = []byte("hunter2+")
		must(t, c.Update(ctx, &w))
		must(t, c.Delete(ctx, &w, client.DryRunAll))
		must(t, c.Delete(ctx, secret, client.DryRunAll))
		return c.Update(ctx, secret)
	})
	got := failed.String()
	if !strings.Contains(got, `/a": dropped`) || !strings.Contains(got, "changed data.k") || strings.Contains(got, "delete") {
		t.Errorf("want a dropped write and a changed key, and no dry run:\n%s", got)
	}
	file := filepath.Join(t.TempDir(), "audit.log")
	must(t, recorder.SaveAuditLog(file))
	log, err := os.ReadFile(file)
	must(t, err)
	if all := got + string(log); strings.Contains(all, "hunter2") || strings.Contains(all, "aHVudGVy") {
		t.Errorf("the Secret's value is shown:\n%s", all)
	}
}

func TestAnalyzeReadsChurntestsAuditLog(t *testing.T) {
	t.Parallel()
	args := []string{"run", "-C", checkout, "./cmd/churn-exporter", "analyze", "--writes", "--output=json"}
	for _, bug := range []Bug{AlwaysUpdates, MapOrder} {
		recorder, _ := reconcileTwice(t, bug)
		args = append(args, filepath.Join(t.TempDir(), "audit.log"))
		must(t, recorder.SaveAuditLog(args[len(args)-1]))
	}
	analyze := exec.Command("go", args...)
	analyze.Stderr = t.Output()
	out, err := analyze.Output()
	must(t, err)
	var report struct {
		Writes []struct{ Resource, Cause string }
	}
	must(t, json.Unmarshal(out, &report))
	var causes []string
	for _, w := range report.Writes {
		causes = append(causes, w.Resource+" "+w.Cause)
	}
	if want := []string{"deployments identical", "deployments reorder"}; !slices.Equal(causes, want) {
		t.Errorf("got %q, want %q", causes, want)
	}
}
