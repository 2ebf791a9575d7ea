package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"time"

	"golang.org/x/time/rate"

	"churn-exporter/test/bench/workload"
	"churn-exporter/test/daemon"
)

func onlyConfigMaps() daemon.Options { return daemon.Options{Args: []string{"--resources=configmaps"}} }

// largeValues measures what large strings cost: in CPU when one line changes, and in memory while none does.
func (b *bench) largeValues(ctx context.Context) error {
	return b.withEmptyCluster(ctx, func(e emptyCluster) error {
		empty, err := e.startUsage(ctx)
		if err != nil {
			return err
		}
		count := b.pods / 10
		status("creating %d ConfigMaps of 100 kB", count)
		if _, err := e.create(ctx, count, func(i int) workload.Object { return workload.Incompressible(i, 100_000) }); err != nil {
			return err
		}
		full, err := e.startUsage(ctx)
		if err != nil {
			return err
		}
		printTable(os.Stdout, "ConfigMaps of 100 kB that do not compress", []string{
			"ConfigMaps\tpeak RSS", fmt.Sprintf("0\t%.0f MiB", empty.peakMiB), fmt.Sprintf("%d\t%.0f MiB", count, full.peakMiB),
		})
		b.verdicts.atMost(fmt.Sprintf("%d ConfigMaps of 100 kB: MiB added", count), full.peakMiB-empty.peakMiB, 32)
		return e.changedLine(ctx)
	})
}

func (e emptyCluster) startUsage(ctx context.Context) (usage, error) {
	c, err := e.exporter(ctx, onlyConfigMaps())
	if err != nil {
		return usage{}, err
	}
	defer c.close()
	return settledUsage(ctx, c.Process)
}

func (e emptyCluster) changedLine(ctx context.Context) error {
	const size = 500_000
	writes := max(10, e.updates/60)
	c, err := e.exporter(ctx, onlyConfigMaps())
	if err != nil {
		return err
	}
	defer c.close()
	rows := []string{"format\tbeside it, another key changes\tone line of it changes"}
	made := 0
	for _, format := range []string{"yaml", "json"} {
		status("writing 500 kB of %s, %d times", format, 2*writes)
		document := func(revision int) string {
			text, _ := json.Marshal(workload.Document(format, size, revision)) // a string always encodes
			return fmt.Sprintf(`{"metadata":{"name":%[1]q},"data":{"config.%[1]s":%s}}`, format, text)
		}
		if _, err := e.Create(ctx, workload.ConfigMaps, document(0)); err != nil {
			return err
		}
		var cpu [2]float64
		for i, patch := range []func(int) string{func(n int) string { return fmt.Sprintf(`{"data":{"n":"%d"}}`, n) }, document} {
			made += writes
			used, err := cpuOver(ctx, c, daemon.Labels{"resource": "configmaps", "class": "real"}, made, func() (err error) {
				for n := 1; n <= writes && err == nil; n++ {
					err = e.Patch(ctx, workload.ConfigMaps+"/"+format, patch(n))
				}
				return err
			})
			if err != nil {
				return err
			}
			cpu[i] = microsecondsEach(used, writes)
		}
		rows = append(rows, fmt.Sprintf("%s\t%.0f µs\t%.0f µs", format, cpu[0], cpu[1]))
		e.verdicts.atMost("one changed line in 500 kB of "+format+": CPU / carrying it unchanged", cpu[1]/cpu[0], 3)
	}
	printTable(os.Stdout, fmt.Sprintf("CPU per update of a ConfigMap with a string of 500 kB, over %d updates", writes), rows)
	return nil
}

// cpuOver returns the exporter's CPU time for some writes, after which it must have counted total with the labels.
func cpuOver(ctx context.Context, c *consumer, labels daemon.Labels, total int, write func() error) (time.Duration, error) {
	before, err := settledUsage(ctx, c.Process)
	if err != nil {
		return 0, err
	}
	if err := write(); err != nil {
		return 0, err
	}
	if _, err := settledUsage(ctx, c.Process); err != nil {
		return 0, err
	}
	err = c.await(ctx, func(m daemon.Metrics) error { return expect("writes", m.Sum("churn_writes_total", labels), total) })
	after, usageErr := usageOf(c.Process)
	return after.cpu - before.cpu, errors.Join(err, usageErr)
}

// admission measures a review, from the connection to the count, with the API server itself as the caller.
func (b *bench) admission(ctx context.Context) error {
	const objects, perSecond = 20, 500
	reviews := b.updates
	dropped := daemon.Labels{"cause": "identical"}
	return b.withEmptyCluster(ctx, func(e emptyCluster) error {
		var stored [objects][]byte
		for i := range stored {
			var err error
			stored[i], err = e.Create(ctx, workload.ConfigMaps, workload.Settings(i).Manifest)
			if err != nil {
				return err
			}
		}
		c, err := e.exporter(ctx, onlyConfigMaps())
		if err != nil {
			return err
		}
		defer c.close()
		if err := c.exporter.RegisterWebhook(ctx, e.cp); err != nil {
			return err
		}
		noOp := func(ctx context.Context, i int) error {
			_, err := e.Send(ctx, http.MethodPut, workload.Settings(i%objects).Path(), "application/json", stored[i%objects])
			return err
		}
		// The webhook takes effect a moment later. The no-ops that show it are on an object of their own.
		if _, err := e.Create(ctx, "/api/v1/namespaces/kube-public/configmaps", `{"metadata":{"name":"first"}}`); err != nil {
			return err
		}
		err = c.await(ctx, func(m daemon.Metrics) error {
			if m.Sum("churn_writes_total", dropped) > 0 {
				return nil
			}
			return errors.Join(errors.New("the webhook has not been called"), e.Patch(ctx, "/api/v1/namespaces/kube-public/configmaps/first", `{}`))
		})
		if err != nil {
			return err
		}

		status("making %d no-ops", reviews)
		dropped["namespace"] = "default"
		finishProfile := b.profile(ctx, c, "admission", time.Duration(reviews)*time.Second/perSecond)
		var elapsed time.Duration
		used, err := cpuOver(ctx, c, dropped, reviews, func() error {
			began := time.Now()
			limiter := rate.NewLimiter(perSecond, 1)
			defer func() { elapsed = time.Since(began) }()
			return workload.InParallel(ctx, reviews, func(ctx context.Context, i int) error { return errors.Join(limiter.Wait(ctx), noOp(ctx, i)) })
		})
		if err != nil {
			return err
		}
		printTable(os.Stdout, fmt.Sprintf("Admission: no-ops on %d ConfigMaps of %.1f kB, on a real API server", objects, float64(len(stored[0]))/1000), []string{
			"reviews, all counted\ta second\tCPU per review",
			fmt.Sprintf("%d\t%.0f\t%.0f µs", reviews, float64(reviews)/elapsed.Seconds(), microsecondsEach(used, reviews)),
		})
		b.verdicts.atMost("admission: CPU per review in ms", microsecondsEach(used, reviews)/1000, 0.3)
		return finishProfile()
	})
}
