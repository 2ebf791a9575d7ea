package main

import (
	"context"
	"fmt"
	"time"

	"github.com/prometheus/procfs"

	"churn-exporter/test/process"
)

// usage is what the kernel has charged to a process so far.
type usage struct {
	cpu     time.Duration
	peakMiB float64
	// fileMiB is the part of the RSS that is the program itself, which the kernel can drop and read again.
	fileMiB float64
}

func usageOf(p *process.Process) (usage, error) {
	proc, err := procfs.NewProc(p.PID())
	if err != nil {
		return usage{}, fmt.Errorf("%w; the process's log ends:\n%s", err, p.LogTail())
	}
	stat, err := proc.Stat()
	if err != nil {
		return usage{}, err
	}
	status, err := proc.NewStatus()
	return usage{
		cpu:     time.Duration(stat.CPUTime() * float64(time.Second)),
		peakMiB: float64(status.VmHWM) / (1 << 20),
		fileMiB: float64(status.RssFile) / (1 << 20),
	}, err
}

// settledUsage waits until the process has almost stopped using CPU. That marks
// the end of its work without a scrape, which would itself be charged to it.
func settledUsage(ctx context.Context, p *process.Process) (usage, error) {
	const window, idle = 500 * time.Millisecond, 25 * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, waitTimeout)
	defer cancel()
	last, err := usageOf(p)
	for err == nil {
		select {
		case <-ctx.Done():
			return usage{}, fmt.Errorf("waiting for process %d to go idle: %w", p.PID(), ctx.Err())
		case <-time.After(window):
		}
		before := last
		last, err = usageOf(p)
		if last.cpu-before.cpu < idle {
			break
		}
	}
	return last, err
}

func microsecondsEach(total time.Duration, count int) float64 {
	return float64(total.Microseconds()) / float64(count)
}
