package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"time"

	"golang.org/x/time/rate"

	"churn-exporter/internal/model"
	"churn-exporter/test/bench/workload"
	"churn-exporter/test/daemon"
)

const (
	wakeQueues          = 40
	wakeWriters         = 20
	wakeObjects         = 200
	wakeWritesPerSecond = 60
	// wakeWindow is how much the analysis of wakes looks at. Its cost grows until that has filled.
	wakeWindow = 5 * time.Minute
)

// wakes measures what --workqueue.metrics-url costs, beside an exporter without it.
func (b *bench) wakes(ctx context.Context) error {
	const measured = 90 * time.Second
	return b.withEmptyCluster(ctx, func(e emptyCluster) error {
		if _, err := e.create(ctx, wakeObjects, wakeObject); err != nil {
			return err
		}
		controller := workload.NewController(wakeQueues)
		metrics := httptest.NewServer(controller)
		defer metrics.Close()
		var exporters []*consumer
		for _, address := range []string{metrics.URL, ""} {
			args := []string{"--resources=configmaps", "--workqueue.metrics-url=" + address}
			c, err := b.startExporter(ctx, daemon.Options{Kubeconfig: e.cp.Kubeconfig, Args: args})
			if err != nil {
				return err
			}
			defer c.close()
			exporters = append(exporters, c)
		}

		status("writing for %s, to fill the window", wakeWindow)
		if err := e.writeAndWake(ctx, controller, wakeWindow); err != nil {
			return err
		}
		millicores, err := millicoresDuring(exporters, func() error {
			finishProfile := b.profile(ctx, exporters[0], "wakes", measured)
			return errors.Join(e.writeAndWake(ctx, controller, measured), finishProfile())
		})
		if err != nil {
			return err
		}
		found, err := daemon.Items[model.Wake](ctx, exporters[0].exporter, "wakes")
		if err := errors.Join(err, expect("writers that wake a queue", float64(len(found)), wakeWriters)); err != nil {
			return err
		}
		printTable(os.Stdout, fmt.Sprintf("%d workqueues, woken by %d writers with %d writes a second", wakeQueues, wakeWriters, wakeWritesPerSecond), []string{
			"--workqueue.metrics-url\tCPU",
			fmt.Sprintf("set\t%.0f millicores", millicores[0]),
			fmt.Sprintf("not set\t%.0f millicores", millicores[1]),
		})
		b.verdicts.atMost("--workqueue.metrics-url: millicores", millicores[0], 20)
		return nil
	})
}

func wakeObject(i int) workload.Object {
	name := fmt.Sprintf("watched-%d", i)
	return workload.Object{Collection: workload.ConfigMaps, Name: name, Manifest: fmt.Sprintf(`{"metadata":{"name":%q},"data":{"a":"b"}}`, name)}
}

// writeAndWake restamps objects in random order. Each object has one writer, and each queue is woken by one writer.
func (e emptyCluster) writeAndWake(ctx context.Context, controller *workload.Controller, length time.Duration) error {
	random := rand.New(rand.NewPCG(1, 0))
	pace := rate.NewLimiter(wakeWritesPerSecond, wakeWritesPerSecond)
	for range int(length.Seconds()) * wakeWritesPerSecond {
		if err := pace.Wait(ctx); err != nil {
			return err
		}
		object := random.IntN(wakeObjects)
		writer := object % wakeWriters
		path := fmt.Sprintf("%s?fieldManager=writer-%c", wakeObject(object).Path(), 'a'+writer)
		patch := fmt.Sprintf(`{"data":{"at":%q}}`, time.Now().Format(time.RFC3339Nano))
		if _, err := e.Send(ctx, http.MethodPatch, path, "application/merge-patch+json", []byte(patch)); err != nil {
			return err
		}
		for queue := writer; queue < wakeQueues; queue += wakeWriters {
			controller.Wake(queue)
		}
	}
	return nil
}

// millicoresDuring returns each consumer's mean use of the CPU while work runs.
func millicoresDuring(consumers []*consumer, work func() error) ([]float64, error) {
	var before []usage
	for _, c := range consumers {
		used, err := usageOf(c.Process)
		if err != nil {
			return nil, err
		}
		before = append(before, used)
	}
	began := time.Now()
	if err := work(); err != nil {
		return nil, err
	}
	var millicores []float64
	for i, c := range consumers {
		used, err := usageOf(c.Process)
		if err != nil {
			return nil, err
		}
		millicores = append(millicores, 1000*(used.cpu-before[i].cpu).Seconds()/time.Since(began).Seconds())
	}
	return millicores, nil
}
