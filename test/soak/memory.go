package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"time"

	"churn-exporter/test/daemon"
	"churn-exporter/test/process"
)

const (
	sampleCount = 20
	// allowedGrowth leaves room for noise, such as buffers in flight.
	allowedGrowth = 1.1
)

type sample struct {
	heapMiB, goroutines float64
}

// sampleMemory reads the live heap at even steps, printing each as it goes.
func sampleMemory(ctx context.Context, d *daemon.Daemon, duration time.Duration) ([]sample, error) {
	began := time.Now()
	ticker := time.NewTicker(duration / sampleCount)
	defer ticker.Stop()
	var samples []sample
	for range sampleCount {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-ticker.C:
		}
		heap, err := liveHeap(ctx, d)
		if err != nil {
			return nil, err
		}
		metrics, err := d.Metrics(ctx)
		if err != nil {
			return nil, err
		}
		s := sample{heapMiB: heap / (1 << 20), goroutines: metrics.Sum("go_goroutines", nil)}
		samples = append(samples, s)
		fmt.Printf("%8s  heap %6.1f MiB  %4.0f goroutines  %4.0f findings\n",
			time.Since(began).Round(time.Second), s.heapMiB, s.goroutines, metrics.Sum("churn_findings", nil))
	}
	return samples, nil
}

var heapAlloc = regexp.MustCompile(`(?m)^# HeapAlloc = (\d+)$`)

// liveHeap forces a collection, so that the figure is not a point on the sawtooth.
func liveHeap(ctx context.Context, d *daemon.Daemon) (bytes float64, err error) {
	profile, err := process.Get(ctx, http.DefaultClient, d.UIURL+"/debug/pprof/heap?gc=1&debug=1")
	if err != nil {
		return 0, err
	}
	match := heapAlloc.FindSubmatch(profile)
	if match == nil {
		return 0, errors.New("the heap profile has no HeapAlloc line")
	}
	return strconv.ParseFloat(string(match[1]), 64)
}

// checkFlat compares the last quarter of a run with the second. The first is for
// bounded histories to fill.
func checkFlat(w io.Writer, samples []sample) error {
	quarter := len(samples) / 4
	check := func(what string, of func(sample) float64) error {
		median := func(samples []sample) float64 {
			var values []float64
			for _, s := range samples {
				values = append(values, of(s))
			}
			slices.Sort(values)
			return values[len(values)/2]
		}
		growth := median(samples[3*quarter:]) / median(samples[quarter:2*quarter])
		fmt.Fprintf(w, "%s: last quarter / second quarter = %.3f (at most %g)\n", what, growth, allowedGrowth)
		// Written so that NaN, from a missing metric, fails too.
		if !(growth <= allowedGrowth) {
			return fmt.Errorf("%s is not flat", what)
		}
		return nil
	}
	fmt.Fprintln(w)
	return errors.Join(
		check("heap", func(s sample) float64 { return s.heapMiB }),
		check("goroutine count", func(s sample) float64 { return s.goroutines }))
}
