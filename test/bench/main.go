// Command bench measures churn-exporter against its speed and memory targets,
// and exits 1 if it misses one. README.md describes the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
)

// bench is one run: its settings, and what it has found so far.
type bench struct {
	pods, updates, templates, manyPods, crds int
	rate                                     float64
	profiles                                 string
	auditBytes                               int64

	cluster  *cluster
	verdicts verdicts
}

type scenario struct {
	name, about string
	run         func(context.Context) error
}

func (b *bench) scenarios() []scenario {
	return []scenario{
		{"stream", "six consumers side by side, started by streaming list and by LIST", b.compare},
		{"server", "what a watcher costs the API server", b.serverCost},
		{"past", "time to top's first verdict, and what looking back costs", b.lookBack},
		{"storage", "the storage page's estimates beside etcd's size in use", b.storage},
		{"saturation", "updates a second from a replay server", b.saturation},
		{"large", "memory with 150,000 Pods from a replay server", b.large},
		{"census", "CPU for the storage page and for a scrape, with 150,000 Pods", b.census},
		{"dissimilar", "memory with 20,000 objects that do not compress, and at half of it", b.dissimilar},
		{"values", "memory with large ConfigMaps, and CPU when one line of one changes", b.largeValues},
		{"admission", "CPU per review, at 500 a second", b.admission},
		{"crds", "memory and list rate with 500 CRDs", b.manyCRDs},
		{"tap", "what the tap adds to a request, and its memory on a long list", b.tap},
		{"wakes", "CPU of --workqueue.metrics-url with 40 busy queues", b.wakes},
		{"scaling", "the classifier's time on large objects and shuffled lists", b.scaling},
		{"audit", "analyze on a shuffled audit log of 2 GB, beside jq", b.audit},
	}
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	if args := os.Args[1:]; len(args) == 4 && args[0] == baselineCommand {
		err = runBaseline(ctx, args[1], args[2], args[3])
	} else {
		err = run(ctx, args)
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	b := &bench{}
	chosen, err := b.configure(args)
	if err != nil {
		return err
	}
	if runtime.GOOS != "linux" {
		return errors.New("CPU time and peak RSS are read from /proc, so this needs Linux")
	}
	describeMachine()
	defer b.stopCluster()

	// A scenario that breaks does not throw away the others' minutes of work.
	var failures []error
	for _, s := range chosen {
		began := time.Now()
		err := s.run(ctx)
		status("%s took %s", s.name, time.Since(began).Round(time.Second))
		if ctx.Err() != nil {
			return errors.New("interrupted")
		} else if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", s.name, err))
			b.stopCluster()
		}
	}
	return errors.Join(append(failures, b.verdicts.report(os.Stdout))...)
}

// configure reads the command line, and returns the scenarios to run.
func (b *bench) configure(args []string) ([]scenario, error) {
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	only := flags.String("scenarios", "", "comma-separated `names` to run (default all)")
	scale := flags.Float64("scale", 1, "multiplies the numbers of Pods, updates and CRDs, and the audit log; the targets are meant for 1")
	flags.IntVar(&b.templates, "templates", 300, "number of different Pod templates")
	flags.Float64Var(&b.rate, "rate", 100, "updates a second on the real API server")
	flags.StringVar(&b.profiles, "profiles", "", "`folder` for the exporter's CPU and heap profiles, whose cost is then in the figures")
	all := b.scenarios()
	flags.Usage = func() {
		fmt.Fprint(flags.Output(), "Usage: make bench ARGS='--scenarios stream,crds --scale 0.2'\n\n")
		flags.PrintDefaults()
		fmt.Fprint(flags.Output(), "\nScenarios:\n")
		for _, s := range all {
			fmt.Fprintf(flags.Output(), "  %-12s%s\n", s.name, s.about)
		}
	}
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	switch {
	case flags.NArg() > 0:
		return nil, fmt.Errorf("unexpected argument %q; see --help", flags.Arg(0))
	case !(*scale >= 0.01):
		return nil, errors.New("--scale must be at least 0.01")
	case b.templates < 1 || !(b.rate > 0):
		return nil, errors.New("--templates and --rate must be above zero")
	}
	scaled := func(n float64) int { return int(n * *scale) }
	b.pods = scaled(10_000)
	b.updates = scaled(10_000)
	b.manyPods = scaled(150_000)
	b.crds = scaled(500)
	b.auditBytes = int64(2e9 * *scale)

	chosen := all
	if *only != "" {
		chosen = nil
		for name := range strings.SplitSeq(*only, ",") {
			i := slices.IndexFunc(all, func(s scenario) bool { return s.name == name })
			if i < 0 {
				return nil, fmt.Errorf("--scenarios: no scenario is called %q; see --help", name)
			}
			chosen = append(chosen, all[i])
		}
	}
	if b.profiles != "" {
		return chosen, os.MkdirAll(b.profiles, 0o750)
	}
	return chosen, nil
}

func describeMachine() {
	model := runtime.GOARCH
	load := "unknown"
	if fs, err := procfs.NewDefaultFS(); err == nil {
		if cpus, err := fs.CPUInfo(); err == nil && len(cpus) > 0 && cpus[0].ModelName != "" {
			model = cpus[0].ModelName
		}
		if average, err := fs.LoadAvg(); err == nil {
			load = fmt.Sprintf("%.1f", average.Load1)
		}
	}
	fmt.Printf("%d cores of %s, %s, load average %s\n", runtime.NumCPU(), model, runtime.Version(), load)
}

func status(format string, args ...any) { fmt.Fprintf(os.Stderr, "... "+format+"\n", args...) }
