package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"churn-exporter/internal/model"
	"churn-exporter/test/bench/workload"
	"churn-exporter/test/controlplane"
	"churn-exporter/test/daemon"
)

const (
	namespace = "soak"
	// stillObject is never changed, so that every no-op to it can be counted.
	stillObject = "still"
	// lifetimesPerSecond fills the largest store of names, which has 16,384 places, within the first quarter of a run.
	// Only after that does a growing heap mean a leak.
	lifetimesPerSecond = 60
)

// churn makes three kinds of traffic, and keeps its own count of each.
type churn struct {
	pods       *workload.Writer
	perSecond  float64
	configMaps dynamic.ResourceInterface

	lifetimes, dropped int
}

func newChurn(ctx context.Context, cp *controlplane.ControlPlane, pods int, perSecond float64) (*churn, error) {
	err := cp.Apply(ctx, fmt.Sprintf(`
apiVersion: v1
kind: Namespace
metadata: {name: %[1]s}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: %[2]s, namespace: %[1]s}
`, namespace, stillObject))
	if err != nil {
		return nil, err
	}
	writer, err := workload.Populate(ctx, cp, workload.Shape{Pods: pods, Templates: 300})
	configMaps := cp.Client.Resource(schema.GroupVersionResource{Version: "v1", Resource: "configmaps"}).Namespace(namespace)
	return &churn{pods: writer, perSecond: perSecond, configMaps: configMaps}, err
}

// awaitAdmission waits until the webhook is live, so that no later no-op is missed.
func (c *churn) awaitAdmission(ctx context.Context, d *daemon.Daemon) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	return d.Await(ctx, func(ctx context.Context) error {
		if err := c.patch(ctx, stillObject, "probe", `{}`); err != nil {
			return err
		}
		metrics, err := d.Metrics(ctx)
		if err == nil && metrics.Sum("churn_writes_total", daemon.Labels{"controller": "probe"}) == 0 {
			err = errors.New("no dropped write has been counted")
		}
		return err
	})
}

// run ends between steps, because a cancelled request may or may not be stored.
func (c *churn) run(ctx context.Context, until time.Time) error {
	group, ctx := errgroup.WithContext(ctx)
	repeat := func(perSecond rate.Limit, step func() error) {
		group.Go(func() (err error) {
			limiter := rate.NewLimiter(perSecond, 1)
			for err == nil && time.Now().Before(until) {
				err = limiter.Wait(ctx)
				if err == nil {
					err = step()
				}
			}
			return err
		})
	}
	repeat(1, func() error {
		_, err := c.pods.Update(ctx, int(c.perSecond), rate.Limit(c.perSecond))
		return err
	})
	repeat(1, func() error {
		first := c.lifetimes
		c.lifetimes += lifetimesPerSecond
		return workload.InParallel(ctx, lifetimesPerSecond, func(ctx context.Context, i int) error {
			return c.lifetime(ctx, fmt.Sprintf("job-%d", first+i))
		})
	})
	repeat(5, func() error {
		c.dropped++
		return c.patch(ctx, stillObject, "no-op-operator", `{}`)
	})
	return group.Wait()
}

// lifetime creates, changes and deletes an object whose name is never used again.
// Whatever the exporter keeps for it afterwards is a leak.
func (c *churn) lifetime(ctx context.Context, name string) error {
	// An object that is created empty gets no managedFields, then or later.
	object := unstructured.Unstructured{Object: map[string]any{"data": map[string]any{"state": "running"}}}
	object.SetGroupVersionKind(schema.GroupVersionKind{Version: "v1", Kind: "ConfigMap"})
	object.SetName(name)
	if _, err := c.configMaps.Create(ctx, &object, metav1.CreateOptions{FieldManager: "job-runner"}); err != nil {
		return err
	}
	if err := c.patch(ctx, name, "job-runner", `{"data":{"state":"done"}}`); err != nil {
		return err
	}
	return c.configMaps.Delete(ctx, name, metav1.DeleteOptions{})
}

func (c *churn) patch(ctx context.Context, name, manager, patch string) error {
	_, err := c.configMaps.Patch(ctx, name, types.MergePatchType, []byte(patch), metav1.PatchOptions{FieldManager: manager})
	return err
}

// counts says what the exporter's metrics must add up to.
func (c *churn) counts() []count {
	const writes = "churn_writes_total"
	counts := []count{
		{writes, daemon.Labels{"resource": "pods"}, c.pods.Written},
		{writes, daemon.Labels{"namespace": namespace, "controller": "no-op-operator", "cause": "identical"}, c.dropped},
		{writes, daemon.Labels{"namespace": namespace, "controller": "job-runner", "class": "real"}, c.lifetimes},
		{"churn_objects_created_total", daemon.Labels{"namespace": namespace}, c.lifetimes},
		{"churn_objects_deleted_total", daemon.Labels{"namespace": namespace}, c.lifetimes},
		{"churn_exporter_gaps_total", nil, 0},
	}
	classes := c.pods.Classes(0, c.pods.Written)
	for _, class := range model.Classes() {
		counts = append(counts, count{writes, daemon.Labels{"resource": "pods", "class": string(class)}, classes[class]})
	}
	return counts
}
