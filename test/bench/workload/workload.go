// Package workload makes varied Pods, and updates of known classes to them.
// Everything follows from indexes, so each run does the same work.
package workload

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"churn-exporter/test/controlplane"
)

// Shape is a population of Pods. Pod i is made from template i mod Templates,
// and update n goes to Pod n mod Pods.
type Shape struct {
	Pods, Templates int
}

func (s Shape) locate(update int) (pod, template, round int) {
	pod = update % s.Pods
	return pod, pod % s.Templates, update / s.Pods
}

// Classes counts the updates from, up to but not including, to.
func (s Shape) Classes(from, to int) Counts {
	counts := Counts{}
	for n := from; n < to; n++ {
		_, template, round := s.locate(n)
		counts[classOf(template, round)]++
	}
	return counts
}

// Writer writes Pods to a real API server.
type Writer struct {
	Shape
	// Written is the number of updates so far.
	Written int
	// MeanBytes is the mean size of the Pods as they were first stored, in JSON.
	MeanBytes int

	client Client
	// observe sees each stored version. Calls for one Pod come in order.
	observe func(pod int, stored []byte)
}

// Populate creates the namespaces and the Pods.
func Populate(ctx context.Context, cp *controlplane.ControlPlane, shape Shape) (*Writer, error) {
	return populate(ctx, cp, shape, func(int, []byte) {})
}

func populate(ctx context.Context, cp *controlplane.ControlPlane, shape Shape, observe func(int, []byte)) (*Writer, error) {
	client, err := NewClient(cp)
	if err != nil {
		return nil, err
	}
	for n := range namespaces {
		if err := cp.Apply(ctx, "apiVersion: v1\nkind: Namespace\nmetadata: {name: "+namespaceName(n)+"}"); err != nil {
			return nil, err
		}
	}
	w := &Writer{Shape: shape, client: client, observe: observe}
	var size atomic.Int64
	err = w.each(ctx, 0, shape.Pods, func(ctx context.Context, i int) error {
		pod := newPod(i%shape.Templates, identityOf(i))
		body, err := json.Marshal(pod)
		if err != nil {
			return err
		}
		pods := "/api/v1/namespaces/" + pod.Namespace + "/pods"
		if _, err := w.client.Send(ctx, http.MethodPost, pods+"?fieldManager=kube-controller-manager", "application/json", body); err != nil {
			return err
		}
		// A create discards the status.
		stored, err := w.client.Send(ctx, http.MethodPut, pods+"/"+pod.Name+"/status?fieldManager=kubelet", "application/json", body)
		if err != nil {
			return err
		}
		size.Add(int64(len(stored)))
		observe(i, stored)
		return nil
	})
	w.MeanBytes = int(size.Load()) / shape.Pods
	return w, err
}

// Update makes the next count updates, at most perSecond, and returns their classes.
func (w *Writer) Update(ctx context.Context, count int, perSecond rate.Limit) (Counts, error) {
	from := w.Written
	limiter := rate.NewLimiter(perSecond, 1)
	w.Written += count
	return w.Classes(from, w.Written), w.each(ctx, from, w.Written, func(ctx context.Context, n int) error {
		if err := limiter.Wait(ctx); err != nil {
			return err
		}
		pod, template, round := w.locate(n)
		c := changeOf(template, round)
		path := fmt.Sprintf("/api/v1/namespaces/%s/pods/%s%s?fieldManager=%s",
			namespaceName(template), podName(template, identityOf(pod)), c.subresource, c.manager)
		stored, err := w.client.Send(ctx, http.MethodPatch, path, "application/json-patch+json", []byte(c.patch))
		if err == nil {
			w.observe(pod, stored)
		}
		return err
	})
}

// each shares a range among workers. A Pod always has the same worker, which
// keeps its updates in order.
func (w *Writer) each(ctx context.Context, from, to int, do func(context.Context, int) error) error {
	const workers = 4
	group, ctx := errgroup.WithContext(ctx)
	for worker := range workers {
		group.Go(func() error {
			for n := from; n < to; n++ {
				if n%w.Pods%workers != worker {
					continue
				}
				if err := do(ctx, n); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}
