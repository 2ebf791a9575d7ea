package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"churn-exporter/test/daemon"
)

const (
	nobodyName    = "nobody"
	admissionName = exporterName + " with its webhook"
)

// serverCost measures the API server's CPU with one watcher at a time. The
// difference is small beside the cost of a write, so the cases take turns and
// the range is shown. It has no target.
func (b *bench) serverCost(ctx context.Context) error {
	const turns = 3
	cluster, err := b.podCluster(ctx)
	if err != nil {
		return err
	}
	watchers := []string{nobodyName, exporterName, admissionName, ksmName}
	updates := max(1, b.updates/20)
	startUp := map[string][]float64{}
	perUpdate := map[string][]float64{}
	for turn := range turns {
		for _, name := range watchers {
			status("turn %d of %d: watched by %s", turn+1, turns, name)
			sync, writes, err := b.serverCPU(ctx, cluster, name, updates)
			if err != nil {
				return err
			}
			startUp[name] = append(startUp[name], float64(sync.Milliseconds()))
			perUpdate[name] = append(perUpdate[name], microsecondsEach(writes, updates))
		}
	}

	rows := []string{"watched by\tCPU per real update\tratio\tCPU to start the watcher"}
	for _, name := range watchers {
		rows = append(rows, fmt.Sprintf("%s\t%s\t%.2f\t%s", name, medianAndRange(perUpdate[name], "µs"),
			median(perUpdate[name])/median(perUpdate[nobodyName]), medianAndRange(startUp[name], "ms")))
	}
	printTable(os.Stdout, fmt.Sprintf("Cost to kube-apiserver: %d Pods, median and range of %d turns of %d updates", b.pods, turns, updates), rows)
	return nil
}

// serverCPU is what the API server spends on a watcher's start, then on updates.
func (b *bench) serverCPU(ctx context.Context, cluster *cluster, name string, updates int) (sync, writes time.Duration, err error) {
	idle, err := settledUsage(ctx, cluster.APIServer())
	if err != nil {
		return 0, 0, err
	}
	var c *consumer
	if name != nobodyName {
		c, err = b.startConsumer(ctx, name, cluster.Kubeconfig, b.pods)
		if err != nil {
			return 0, 0, err
		}
		defer c.close()
	}
	if name == admissionName {
		if err := c.exporter.RegisterWebhook(ctx, cluster.ControlPlane); err != nil {
			return 0, 0, err
		}
		defer func() { err = errors.Join(err, daemon.RemoveWebhook(ctx, cluster.ControlPlane)) }()
	}

	synced, err := settledUsage(ctx, cluster.APIServer())
	if err != nil {
		return 0, 0, err
	}
	made, err := cluster.update(ctx, updates, b.rate)
	if err != nil {
		return 0, 0, err
	}
	done, err := usageOf(cluster.APIServer())
	if err == nil && c != nil {
		err = c.await(ctx, c.seen(made))
	}
	return synced.cpu - idle.cpu, done.cpu - synced.cpu, err
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func medianAndRange(values []float64, unit string) string {
	return fmt.Sprintf("%.0f %s (%.0f to %.0f)", median(values), unit, slices.Min(values), slices.Max(values))
}
