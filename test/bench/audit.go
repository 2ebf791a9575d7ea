package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/prometheus/procfs"
	"github.com/tidwall/gjson"

	"churn-exporter/test/bench/workload"
	"churn-exporter/test/daemon"
)

// linearAllowance is over 1 because a larger log has more objects, which outgrow the CPU's caches.
const linearAllowance = 1.25

// timed is what a command took from start to end.
type timed struct {
	usage
	wall time.Duration
}

// audit analyses a shuffled log and one of a quarter its size, and has jq read the larger.
func (b *bench) audit(ctx context.Context) error {
	const rounds, factor = 14, 4
	jq, err := exec.LookPath("jq")
	if err != nil {
		return fmt.Errorf("%w; install jq from your system's packages", err)
	}
	binary, err := daemon.Binary()
	if err != nil {
		return err
	}
	var recording *workload.Recording
	if err := b.withReplayer(ctx, rounds, func(r replayer) error { recording = r.recording; return nil }); err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "bench-audit-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	log := filepath.Join(dir, "audit.log")
	_, sampleBytes, err := writeAuditLog(log, recording, b.templates)
	if err != nil {
		return err
	}
	pods := max(factor, int(b.auditBytes*int64(b.templates)/sampleBytes)+1)
	rows := []string{"command\tlog\twall time\tCPU time\tpeak RSS"}
	addRow := func(name string, size int64, t timed) {
		rows = append(rows, fmt.Sprintf("%s\t%d MB\t%.1f s\t%.1f s\t%.0f MiB", name, size/1e6, t.wall.Seconds(), t.cpu.Seconds(), t.peakMiB))
	}
	var ours timed
	var size int64
	var cpuPerByte []float64
	for _, pods := range []int{pods / factor, pods} {
		var updates int
		updates, size, err = writeAuditLog(log, recording, pods)
		if err != nil {
			return err
		}
		status("analysing %d updates of %d Pods", updates, pods)
		ours, err = analyzeAll(ctx, binary, log, updates)
		if err != nil {
			return err
		}
		addRow("churn-exporter analyze", size, ours)
		cpuPerByte = append(cpuPerByte, ours.cpu.Seconds()/float64(size))
	}
	theirs, err := measure(exec.CommandContext(ctx, jq, "-c", ".verb", log), io.Discard)
	if err != nil {
		return err
	}
	addRow("jq -c .verb", size, theirs)
	printTable(os.Stdout, "A shuffled audit log", rows)
	b.verdicts.atMost("audit: peak RSS in MiB", ours.peakMiB, 512)
	b.verdicts.atMost("audit: CPU per byte / that for a quarter of the log", cpuPerByte[1]/cpuPerByte[0], linearAllowance)
	b.verdicts.atMost("audit: wall time / jq's", ours.wall.Seconds()/theirs.wall.Seconds(), 1)
	b.verdicts.atMost("audit: CPU time / jq's", ours.cpu.Seconds()/theirs.cpu.Seconds(), 1)
	return nil
}

func writeAuditLog(path string, recording *workload.Recording, pods int) (updates int, size int64, err error) {
	file, err := os.Create(path)
	if err != nil {
		return 0, 0, err
	}
	updates, writeErr := recording.WriteAuditLog(file, pods)
	size, seekErr := file.Seek(0, io.SeekCurrent)
	return updates, size, errors.Join(writeErr, seekErr, file.Close())
}

// analyzeAll fails unless every update was classified, as one that is skipped costs next to nothing.
func analyzeAll(ctx context.Context, binary, log string, updates int) (timed, error) {
	var report bytes.Buffer
	cmd := exec.CommandContext(ctx, binary, "analyze", "--output", "json", log)
	t, err := measure(cmd, &report)
	if hasFindings := cmd.ProcessState.ExitCode() == 1; err != nil && !hasFindings {
		return t, err
	}
	if classified := gjson.GetBytes(report.Bytes(), "covered.classified").Int(); classified != int64(updates) {
		return t, fmt.Errorf("analyze classified %d of %d updates", classified, updates)
	}
	return t, nil
}

// measure polls for the peak, because the one that the kernel gives at exit includes this process's own.
func measure(cmd *exec.Cmd, stdout io.Writer) (t timed, err error) {
	cmd.Stdout = stdout
	cmd.Stderr = os.Stderr
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return t, err
	}
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case err := <-done:
			t.wall = time.Since(began)
			t.cpu = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
			return t, err
		case <-time.After(20 * time.Millisecond):
			if proc, err := procfs.NewProc(cmd.Process.Pid); err == nil {
				state, _ := proc.NewStatus() // a process that has just ended has none
				t.peakMiB = max(t.peakMiB, float64(state.VmHWM)/(1<<20))
			}
		}
	}
}
