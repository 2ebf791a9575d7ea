package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"churn-exporter/test/bench/workload"
	"churn-exporter/test/daemon"
)

const (
	looperName = "looper"
	loopPath   = "/api/v1/namespaces/default/configmaps/looping?fieldManager=" + looperName
	// pastTurns is how often each figure is measured. The median counts.
	pastTurns = 3
)

// lookBack measures the time to top's first verdict while Pods are updated and one ConfigMap loops,
// and compares looking back with a start from lists alone.
func (b *bench) lookBack(ctx context.Context) error {
	cluster, err := b.podCluster(ctx)
	if err != nil {
		return err
	}
	defer b.stopCluster()
	// It has data, since the API server tracks no managers on an object created empty.
	if err := cluster.Apply(ctx, "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: looping, namespace: default}\ndata: {a: b}"); err != nil {
		return err
	}
	// Creating the Pods has grown the watch cache past the size that the steady rate would give it.
	cluster.KillAPIServer()
	if err := cluster.StartAPIServer(ctx); err != nil {
		return err
	}
	// At 100 a second, the cache settles at 12,800 events.
	warmUp := max(35*time.Second, time.Duration(1.3*float64(b.updates)/b.rate)*time.Second)
	status("filling the watch cache for %s", warmUp)
	if err := b.measurePast(ctx, cluster, warmUp, fmt.Sprintf("%d Pods", b.pods), 3); err != nil {
		return err
	}
	status("creating %d CRDs", b.crds)
	if err := cluster.Apply(ctx, crdManifests(b.crds)); err != nil {
		return err
	}
	return b.measurePast(ctx, cluster, 35*time.Second, fmt.Sprintf("%d Pods and %d CRDs", b.pods, b.crds), 10)
}

func (b *bench) measurePast(ctx context.Context, cluster *cluster, warmUp time.Duration, title string, targetSeconds float64) error {
	// It sees live the writes that a later exporter finds in the past, and so keeps as much about them.
	witness, err := b.startLookingBack(ctx, cluster, "0")
	if err != nil {
		return err
	}
	defer witness.close()
	var verdict []float64
	err = b.whileWriting(ctx, cluster, func(ctx context.Context) error {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(warmUp):
		}
		for range pastTurns {
			began := time.Now()
			culprits, err := top(ctx, cluster)
			if err != nil {
				return err
			}
			if !slices.Contains(culprits, looperName) {
				return fmt.Errorf("top names %q, and not %s", culprits, looperName)
			}
			verdict = append(verdict, float64(time.Since(began).Milliseconds()))
		}
		return nil
	})
	if err != nil {
		return err
	}

	live, err := settledUsage(ctx, witness.Process)
	if err != nil {
		return err
	}
	witness.close()

	// The writes have stopped, so that all the server's CPU goes to the one who starts.
	var with, without startCost
	for range pastTurns {
		if err := with.measure(ctx, b, cluster, "2h"); err != nil {
			return err
		}
		if err := without.measure(ctx, b, cluster, "0"); err != nil {
			return err
		}
	}
	printTable(os.Stdout, fmt.Sprintf("Looking back: %s, median and range of %d turns", title, pastTurns), []string{
		"\tfirst verdict of top\tAPI server CPU for top\tserve is ready\tpeak RSS of serve",
		fmt.Sprintf("--look-back 2h\t%s\t%s", medianAndRange(verdict, "ms"), &with),
		fmt.Sprintf("--look-back 0, having seen no write\t-\t%s", &without),
		fmt.Sprintf("--look-back 0, having watched the writes\t-\t-\t-\t%.0f MiB", live.peakMiB),
	})
	b.verdicts.atMost(title+": seconds to the first verdict", median(verdict)/1000, targetSeconds)
	b.verdicts.atMost(title+": API server CPU to look back, over that to list", median(with.serverCPU)/median(without.serverCPU), 1)
	b.verdicts.atMost(title+": peak RSS of serve looking back, over that watching live", median(with.peakMiB)/live.peakMiB, 1.1)
	return nil
}

// whileWriting updates Pods at the bench's rate, and restamps the ConfigMap every second, for as long as work takes.
func (b *bench) whileWriting(ctx context.Context, cluster *cluster, work func(context.Context) error) error {
	client, err := workload.NewClient(cluster.ControlPlane)
	if err != nil {
		return err
	}
	var isDone atomic.Bool
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer isDone.Store(true)
		return work(ctx)
	})
	group.Go(func() error {
		for !isDone.Load() {
			if _, err := cluster.update(ctx, max(1, int(b.rate)), b.rate); err != nil {
				return err
			}
			patch := fmt.Appendf(nil, `{"metadata":{"annotations":{"at":%q}}}`, time.Now().Format(time.RFC3339Nano))
			if _, err := client.Send(ctx, http.MethodPatch, loopPath, "application/merge-patch+json", patch); err != nil {
				return err
			}
		}
		return nil
	})
	return group.Wait()
}

// top runs the command once, and returns the parties to its findings.
func top(ctx context.Context, cluster *cluster, args ...string) ([]string, error) {
	binary, err := daemon.Binary()
	if err != nil {
		return nil, err
	}
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, binary, append([]string{"top", "-o=json", "--kubeconfig=" + cluster.Kubeconfig}, args...)...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("top: %w: %s", err, &stderr)
	}
	var screen struct {
		Findings []struct{ Controllers []string }
	}
	err = json.Unmarshal(out, &screen)
	var culprits []string
	for _, f := range screen.Findings {
		culprits = append(culprits, f.Controllers...)
	}
	return culprits, err
}

func (b *bench) startLookingBack(ctx context.Context, cluster *cluster, lookBack string) (*consumer, error) {
	return b.startExporter(ctx, daemon.Options{Kubeconfig: cluster.Kubeconfig, Admission: true, Args: []string{"--look-back=" + lookBack}})
}

// startCost holds a figure for each turn. Times are in milliseconds.
type startCost struct {
	serverCPU, ready, peakMiB []float64
}

func (c *startCost) String() string {
	return medianAndRange(c.serverCPU, "ms") + "\t" + medianAndRange(c.ready, "ms") + "\t" + medianAndRange(c.peakMiB, "MiB")
}

func (c *startCost) measure(ctx context.Context, b *bench, cluster *cluster, lookBack string) error {
	status("starting with --look-back %s", lookBack)
	topArgs := []string{"--look-back=" + lookBack}
	if lookBack == "0" {
		topArgs = append(topArgs, "--for=1ms")
	}
	before, err := settledUsage(ctx, cluster.APIServer())
	if err != nil {
		return err
	}
	if _, err := top(ctx, cluster, topArgs...); err != nil {
		return err
	}
	after, err := settledUsage(ctx, cluster.APIServer())
	if err != nil {
		return err
	}
	c.serverCPU = append(c.serverCPU, float64((after.cpu - before.cpu).Milliseconds()))

	began := time.Now()
	exporter, err := b.startLookingBack(ctx, cluster, lookBack)
	if err != nil {
		return err
	}
	defer exporter.close()
	c.ready = append(c.ready, float64(time.Since(began).Milliseconds()))
	err = exporter.Await(ctx, func(context.Context) error {
		if lookBack != "0" && !strings.Contains(exporter.Logs(), "read the writes that the API server remembers") {
			return fmt.Errorf("%s is still looking back", exporterName)
		}
		return nil
	})
	if err != nil {
		return err
	}
	used, err := settledUsage(ctx, exporter.Process)
	c.peakMiB = append(c.peakMiB, used.peakMiB)
	return err
}
