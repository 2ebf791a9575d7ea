package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"time"

	"churn-exporter/test/daemon"
	"churn-exporter/test/process"
)

// census measures the exporter's CPU for each view that counts all its objects.
func (b *bench) census(ctx context.Context) error {
	const factor = 10
	return b.withReplayer(ctx, 1, func(r replayer) error {
		rows := []string{"Pods\t/storage\t/api/v1/storage\ttop --storage\t/metrics"}
		for _, pods := range []int{b.manyPods / factor, b.manyPods} {
			row, err := r.censusOf(ctx, pods)
			if err != nil {
				return err
			}
			rows = append(rows, row)
		}
		printTable(os.Stdout, "The exporter's CPU for one request, with Pods from the replay server", rows)
		return nil
	})
}

func (r replayer) censusOf(ctx context.Context, pods int) (row string, err error) {
	// The kernel counts CPU time in steps of 10 ms.
	const requests = 20
	binary, err := daemon.Binary()
	if err != nil {
		return "", err
	}
	server, err := startReplay(r.cp, r.recording, pods, 0, streamingList)
	if err != nil {
		return "", err
	}
	defer server.close()
	c, err := r.startConsumer(ctx, exporterName, server.kubeconfig, pods)
	if err != nil {
		return "", err
	}
	defer c.close()

	get := func(url string) func() error {
		return func() error {
			_, err := process.Get(ctx, http.DefaultClient, url)
			return err
		}
	}
	top := func() error {
		_, err := measure(exec.CommandContext(ctx, binary, "top", "--storage", "--server", c.exporter.UIURL), io.Discard)
		return err
	}
	finishProfile := r.profile(ctx, c, fmt.Sprint("census-", pods), 5*time.Second)
	row = fmt.Sprint(pods)
	for _, view := range []func() error{get(c.exporter.UIURL + "/storage"), get(c.exporter.UIURL + "/api/v1/storage"), top, get(c.metricsURL)} {
		before, err := settledUsage(ctx, c.Process)
		for i := 0; i < requests && err == nil; i++ {
			err = view()
		}
		if err != nil {
			return "", err
		}
		after, err := settledUsage(ctx, c.Process)
		if err != nil {
			return "", err
		}
		row += fmt.Sprintf("\t%.0f ms", microsecondsEach(after.cpu-before.cpu, requests)/1000)
	}
	return row, finishProfile()
}
