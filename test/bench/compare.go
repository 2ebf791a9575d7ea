package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"
	"k8s.io/client-go/rest"

	"churn-exporter/internal/model"
	"churn-exporter/test/bench/workload"
	"churn-exporter/test/controlplane"
	"churn-exporter/test/daemon"
)

// listPath is how a client gets its first copy of the Pods.
type listPath string

const (
	streamingList listPath = "streaming-list"
	plainList     listPath = "LIST"
)

// cluster is a real control plane that holds the Pods.
type cluster struct {
	*controlplane.ControlPlane
	writer *workload.Writer
}

// podCluster starts the cluster that scenarios share.
func (b *bench) podCluster(ctx context.Context) (*cluster, error) {
	if b.cluster != nil {
		return b.cluster, nil
	}
	cp, err := controlplane.Start(ctx, controlplane.Options{})
	if err != nil {
		return nil, err
	}
	status("creating %d Pods", b.pods)
	writer, err := workload.Populate(ctx, cp, workload.Shape{Pods: b.pods, Templates: b.templates})
	if err != nil {
		cp.Stop()
		return nil, err
	}
	b.cluster = &cluster{ControlPlane: cp, writer: writer}
	return b.cluster, nil
}

func (b *bench) stopCluster() {
	if b.cluster != nil {
		b.cluster.Stop()
		b.cluster = nil
	}
}

func (c *cluster) update(ctx context.Context, count int, perSecond float64) (progress, error) {
	counts, err := c.writer.Update(ctx, count, rate.Limit(perSecond))
	return progress{sinceStart: counts, restarts: c.writer.Classes(0, c.writer.Written)[model.Real]}, err
}

// podLists is how many LIST requests for Pods the API server has answered.
func (c *cluster) podLists(ctx context.Context) (float64, error) {
	client, err := rest.HTTPClientFor(c.Config())
	if err != nil {
		return 0, err
	}
	metrics, err := daemon.Scrape(ctx, client, c.URL()+"/metrics")
	return metrics.Sum("apiserver_request_total", daemon.Labels{"resource": "pods", "verb": "LIST", "code": "200"}), err
}

// startOn starts a consumer, and checks which path it took: a silent fallback would measure one twice.
func (b *bench) startOn(ctx context.Context, cluster *cluster, name string, path listPath) (*consumer, error) {
	status("starting %s on the %s path", name, path)
	before, err := cluster.podLists(ctx)
	if err != nil {
		return nil, err
	}
	c, err := b.startConsumer(ctx, name, cluster.Kubeconfig, b.pods, fmt.Sprint("KUBE_FEATURE_WatchListClient=", path == streamingList))
	if err != nil {
		return nil, err
	}
	after, err := cluster.podLists(ctx)
	if err == nil && name != readerName && (after > before) != (path == plainList) {
		err = fmt.Errorf("%s did not take the %s path: it made %.0f LIST requests", name, path, after-before)
	}
	if err != nil {
		c.close()
	}
	return c, err
}

// compare runs all the consumers, once for each path, at once on the same stream of real updates.
func (b *bench) compare(ctx context.Context) (err error) {
	cluster, err := b.podCluster(ctx)
	if err != nil {
		return err
	}
	var consumers []*consumer
	defer func() {
		for _, c := range consumers {
			c.close()
		}
	}()
	paths := []listPath{streamingList, plainList}
	names := []string{exporterName, defaultName, ksmName, informerName, metadataName, readerName}
	for _, path := range paths {
		for _, name := range names {
			c, err := b.startOn(ctx, cluster, name, path)
			if err != nil {
				return err
			}
			consumers = append(consumers, c)
		}
	}

	if err := consumers[0].exporter.RegisterWebhook(ctx, cluster.ControlPlane); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, daemon.RemoveWebhook(ctx, cluster.ControlPlane)) }()

	start, err := settleAll(ctx, consumers)
	if err != nil {
		return err
	}
	status("making %d updates", b.updates)
	finishProfile := b.profile(ctx, consumers[0], "stream", time.Duration(float64(b.updates)/b.rate*float64(time.Second)))
	began := time.Now()
	made, err := cluster.update(ctx, b.updates, b.rate)
	if err != nil {
		return err
	}
	achieved := float64(b.updates) / time.Since(began).Seconds()
	end, err := settleAll(ctx, consumers)
	if err != nil {
		return err
	}

	for p, path := range paths {
		cpu := map[string]float64{}
		peak := map[string]float64{}
		rows := []string{"consumer\tCPU per update\tpeak RSS\tCPU at start-up"}
		for n, name := range names {
			i := p*len(names) + n
			// Checked once, not awaited: work left for later would have gone uncharged.
			if err := consumers[i].check(ctx, consumers[i].seen(made)); err != nil {
				return err
			}
			cpu[name] = microsecondsEach(end[i].cpu-start[i].cpu, b.updates)
			peak[name] = end[i].peakMiB
			rows = append(rows, fmt.Sprintf("%s\t%.0f µs\t%.0f MiB\t%.2f s", name, cpu[name], peak[name], start[i].cpu.Seconds()))
		}
		printTable(os.Stdout, fmt.Sprintf("Real API server, %s path: %d Pods of %.1f kB from %d templates, %d updates at %.0f a second",
			path, b.pods, float64(cluster.writer.MeanBytes)/1000, b.templates, b.updates, achieved), rows)

		for _, exporter := range []string{defaultName, exporterName} {
			ratio := func(what string, of map[string]float64, other string, target float64) {
				b.verdicts.atMost(fmt.Sprintf("%s: %s of %s / %s", path, what, exporter, other), of[exporter]/of[other], target)
			}
			ratio("CPU per update", cpu, informerName, 0.35)
			ratio("CPU per update", cpu, ksmName, 0.35)
			ratio("CPU per update", cpu, metadataName, 0.5)
			ratio("CPU per update", cpu, readerName, 2.5)
			ratio("peak RSS", peak, informerName, 0.15)
			ratio("peak RSS", peak, ksmName, 0.125)
		}
	}
	return finishProfile()
}

func settleAll(ctx context.Context, consumers []*consumer) ([]usage, error) {
	usages := make([]usage, len(consumers))
	group, ctx := errgroup.WithContext(ctx)
	for i, c := range consumers {
		group.Go(func() (err error) {
			usages[i], err = settledUsage(ctx, c.Process)
			return err
		})
	}
	return usages, group.Wait()
}
