package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"churn-exporter/test/bench/workload"
	"churn-exporter/test/controlplane"
	"churn-exporter/test/daemon"
)

// emptyCluster is a real control plane of a scenario's own.
type emptyCluster struct {
	*bench
	workload.Client
	cp *controlplane.ControlPlane
}

func (b *bench) withEmptyCluster(ctx context.Context, use func(emptyCluster) error) error {
	b.stopCluster()
	cp, err := controlplane.Start(ctx, controlplane.Options{})
	if err != nil {
		return err
	}
	defer cp.Stop()
	client, err := workload.NewClient(cp)
	if err != nil {
		return err
	}
	return use(emptyCluster{b, client, cp})
}

// create returns the bytes that the objects have as stored, in JSON.
func (e emptyCluster) create(ctx context.Context, count int, object func(int) workload.Object) (int64, error) {
	var size atomic.Int64
	err := workload.InParallel(ctx, count, func(ctx context.Context, i int) error {
		o := object(i)
		stored, err := e.Create(ctx, o.Collection, o.Manifest)
		size.Add(int64(len(stored)))
		return err
	})
	return size.Load(), err
}

// exporter returns once it has listed everything.
func (e emptyCluster) exporter(ctx context.Context, options daemon.Options) (*consumer, error) {
	options.Kubeconfig = e.cp.Kubeconfig
	options.Admission = true
	c, err := e.startExporter(ctx, options)
	if err != nil {
		return nil, err
	}
	err = c.await(ctx, func(m daemon.Metrics) error {
		return expect("resources still syncing", m.Sum("churn_exporter_resource_state", daemon.Labels{"state": "syncing"}), 0)
	})
	if err != nil {
		c.close()
	}
	return c, err
}

// dissimilar measures memory on objects that do not compress, and then again with half of that as the limit.
func (b *bench) dissimilar(ctx context.Context) error {
	objects := 2 * b.pods
	return b.withEmptyCluster(ctx, func(e emptyCluster) error {
		status("creating %d dissimilar objects", objects)
		if err := e.cp.Apply(ctx, workload.DissimilarSetup); err != nil {
			return err
		}
		size, err := e.create(ctx, objects, workload.Dissimilar)
		if err != nil {
			return err
		}
		free, _, err := e.holdAndWrite(ctx, objects, "off")
		if err != nil {
			return err
		}
		limit := int(free.peakMiB / 2)
		held, evicted, err := e.holdAndWrite(ctx, objects, fmt.Sprintf("%dMiB", limit))
		if err != nil {
			return err
		}
		printTable(os.Stdout, fmt.Sprintf("%d dissimilar objects of %.1f kB on a real API server, and a write to every tenth", objects, float64(size)/float64(objects)/1000), []string{
			"GOMEMLIMIT\tpeak RSS\twithout the program's file\tCPU\tobjects evicted",
			fmt.Sprintf("none\t%.0f MiB\t%.0f MiB\t%.2f s\t0", free.peakMiB, free.peakMiB-free.fileMiB, free.cpu.Seconds()),
			fmt.Sprintf("%d MiB\t%.0f MiB\t%.0f MiB\t%.2f s\t%.0f", limit, held.peakMiB, held.peakMiB-held.fileMiB, held.cpu.Seconds(), evicted),
		})
		b.verdicts.atMost(fmt.Sprintf("%d dissimilar objects: peak RSS in MiB", objects), free.peakMiB, 80)
		// In a container, the runtime is given 90% of the limit.
		b.verdicts.atMost("at half that: peak RSS without the program's file / limit", (held.peakMiB-held.fileMiB)/float64(limit), 1.1)
		b.verdicts.atMost("at half that: CPU / CPU without a limit", held.cpu.Seconds()/free.cpu.Seconds(), 1.5)
		return nil
	})
}

// holdAndWrite fails unless every write is counted, and none as wasted.
func (e emptyCluster) holdAndWrite(ctx context.Context, objects int, limit string) (used usage, evicted float64, err error) {
	status("starting %s with GOMEMLIMIT=%s", exporterName, limit)
	c, err := e.exporter(ctx, daemon.Options{Env: []string{"GOMEMLIMIT=" + limit}})
	if err != nil {
		return used, 0, err
	}
	defer c.close()
	writes := objects / 10
	err = workload.InParallel(ctx, writes, func(ctx context.Context, i int) error {
		// The kinds repeat every twenty objects.
		return e.Patch(ctx, workload.Dissimilar(10*i+i/2%10).Path(), fmt.Sprintf(`{"metadata":{"labels":{"limit":%q}}}`, limit))
	})
	if err != nil {
		return used, 0, err
	}
	err = c.await(ctx, func(m daemon.Metrics) error {
		evicted = m.Sum("churn_exporter_objects_given_up", nil)
		changed := m.Sum("churn_writes_total", daemon.Labels{"namespace": "default", "cause": "change"})
		uncompared := m.Sum("churn_writes_total", daemon.Labels{"namespace": "default", "cause": "uncompared"})
		return expect("writes", changed+uncompared, writes)
	})
	used, usageErr := settledUsage(ctx, c.Process)
	return used, evicted, errors.Join(err, usageErr, e.profile(ctx, c, "dissimilar-"+limit, time.Second)())
}
