package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"churn-exporter/test/bench/workload"
	"churn-exporter/test/controlplane"
)

// replayer runs consumers, one at a time, against a replay server.
type replayer struct {
	*bench
	cp        *controlplane.ControlPlane
	recording *workload.Recording
}

// withReplayer records rounds updates of each template, and then calls use.
func (b *bench) withReplayer(ctx context.Context, rounds int, use func(replayer) error) error {
	b.stopCluster() // An idle API server that is full of Pods still takes CPU.
	cp, err := controlplane.Start(ctx, controlplane.Options{})
	if err != nil {
		return err
	}
	defer cp.Stop()
	status("recording %d templates", b.templates)
	recording, err := workload.Record(ctx, cp, b.templates, rounds)
	if err != nil {
		return err
	}
	return use(replayer{bench: b, cp: cp, recording: recording})
}

type replayResult struct {
	synced, done usage
	// elapsed runs from the first update until the consumer has counted the last.
	elapsed time.Duration
}

func (r replayer) run(ctx context.Context, name string, pods, updates int, path listPath) (result replayResult, err error) {
	status("replaying %d Pods and %d updates to %s on the %s path", pods, updates, name, path)
	server, err := startReplay(r.cp, r.recording, pods, updates, path)
	if err != nil {
		return result, err
	}
	defer server.close()
	c, err := r.startConsumer(ctx, name, server.kubeconfig, pods)
	if err != nil {
		return result, err
	}
	defer c.close()
	result.synced, err = settledUsage(ctx, c.Process)
	if err != nil {
		return result, err
	}

	seenAll := c.seen(progress{sinceStart: server.Classes(0, updates)})
	finishProfile := r.profile(ctx, c, fmt.Sprintf("replay-%d-%s", pods, path), 5*time.Second)
	began := time.Now()
	close(server.released)
	// Scraping meanwhile would take CPU from a consumer that needs both cores.
	select {
	case <-server.sent:
	case <-c.Done():
	case <-ctx.Done():
	case <-time.After(waitTimeout):
	}
	if err := c.await(ctx, seenAll); err != nil {
		return result, err
	}
	result.elapsed = time.Since(began)
	result.done, err = usageOf(c.Process)
	if err != nil {
		return result, err
	}
	return result, finishProfile()
}

// saturation measures how many updates a second each consumer can take. The bare reader shows the
// ceiling that the replay server sets. A shared machine's speed drifts, so the consumers take turns.
func (b *bench) saturation(ctx context.Context) error {
	const rounds, turns = 10, 3
	// The plain informer is so much slower that a tenth of the updates still gives it the longest turn.
	updatesOf := map[string]int{exporterName: rounds * b.pods, readerName: rounds * b.pods, informerName: b.pods}
	return b.withReplayer(ctx, rounds, func(r replayer) error {
		names := []string{exporterName, informerName, readerName}
		perSecond := map[string][]float64{}
		cpu := map[string][]float64{}
		peak := map[string][]float64{}
		for range turns {
			for _, name := range names {
				updates := updatesOf[name]
				result, err := r.run(ctx, name, b.pods, updates, streamingList)
				if err != nil {
					return err
				}
				perSecond[name] = append(perSecond[name], float64(updates)/result.elapsed.Seconds())
				cpu[name] = append(cpu[name], microsecondsEach(result.done.cpu-result.synced.cpu, updates))
				peak[name] = append(peak[name], result.done.peakMiB)
			}
		}
		rows := []string{"consumer\tupdates\tCPU per update\tpeak RSS"}
		for _, name := range names {
			rows = append(rows, fmt.Sprintf("%s\t%s\t%.0f µs\t%.0f MiB", name, medianAndRange(perSecond[name], "a second"), median(cpu[name]), median(peak[name])))
		}
		printTable(os.Stdout, fmt.Sprintf("Saturation, from the replay server: %d Pods, median of %d turns of %d updates", b.pods, turns, updatesOf[exporterName]), rows)
		b.verdicts.atLeast("saturation: updates a second / "+informerName, median(perSecond[exporterName])/median(perSecond[informerName]), 10)
		b.verdicts.atLeast("saturation: updates a second / "+readerName, median(perSecond[exporterName])/median(perSecond[readerName]), 0.5)
		return nil
	})
}

// large measures the exporter at Kubernetes' limit on Pods, and at a tenth of it.
// Every Pod is updated once, so that whatever is kept per object is counted too.
func (b *bench) large(ctx context.Context) error {
	const factor = 10
	return b.withReplayer(ctx, 1, func(r replayer) error {
		rows := []string{"path\tPods\tpeak RSS\tCPU at start-up\tCPU per update"}
		for _, path := range []listPath{streamingList, plainList} {
			var peaks []float64
			for _, pods := range []int{b.manyPods / factor, b.manyPods} {
				result, err := r.run(ctx, exporterName, pods, pods, path)
				if err != nil {
					return err
				}
				peaks = append(peaks, result.done.peakMiB)
				rows = append(rows, fmt.Sprintf("%s\t%d\t%.0f MiB\t%.2f s\t%.0f µs", path, pods, result.done.peakMiB,
					result.synced.cpu.Seconds(), microsecondsEach(result.done.cpu-result.synced.cpu, pods)))
			}
			b.verdicts.atMost(fmt.Sprintf("%s: peak RSS in MiB with %d Pods", path, b.manyPods), peaks[1], 200)
			b.verdicts.atMost(fmt.Sprintf("%s: that / peak RSS with %d Pods", path, b.manyPods/factor), peaks[1]/peaks[0], factor)
		}
		printTable(os.Stdout, "A large cluster, from the replay server", rows)
		return nil
	})
}
