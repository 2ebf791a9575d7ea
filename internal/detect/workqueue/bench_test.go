package workqueue

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"churn-exporter/internal/model"
)

const (
	benchQueues          = 40
	benchWritesPerSecond = 60
	benchScrapeEvery     = 500 * time.Millisecond
)

// reportMillicores turns the time of one call into the CPU that calling it so often takes.
func reportMillicores(b *testing.B, every time.Duration) {
	b.Helper()
	b.ReportMetric(1000*b.Elapsed().Seconds()/float64(b.N)/every.Seconds(), "millicores")
}

// busyLog fills the window with writes by the given number of writers. Each queue has a timer, and is woken by one writer.
func busyLog(b *testing.B, writers int) *Log {
	b.Helper()
	random := rand.New(rand.NewPCG(1, 0))
	log := New(epoch, false, func() { b.Error("an event was shed") })
	for start := time.Millisecond; start < window; {
		length := benchScrapeEvery/5 + time.Duration(random.Int64N(int64(benchScrapeEvery*8/5)))
		writes := make([]float64, writers)
		for at := start; at < start+length; at += time.Second / benchWritesPerSecond {
			writer := random.IntN(writers)
			writes[writer]++
			log.Delivered(model.Delivery{
				Time: epoch.Add(at), Type: model.DeliveredUpdate, Object: object(fmt.Sprint("object-", random.IntN(500))), Writer: fmt.Sprint("writer-", writer),
				Effect: model.Effect{Class: model.TimestampOnly, Cause: model.Timestamp, Paths: []string{"status.at"}},
			})
		}
		in := interval{start: epoch.Add(start), end: epoch.Add(start + length), queues: map[string]counts{}}
		for queue := range benchQueues {
			timers := float64(random.IntN(3))
			in.queues[fmt.Sprint("queue-", queue)] = counts{adds: timers + writes[queue%writers], timers: timers}
		}
		log.intervals = append(log.intervals, in)
		start += length
	}
	return log
}

func BenchmarkAnalyze(b *testing.B) {
	for _, writers := range []int{4, 20, 60, 200} {
		b.Run(fmt.Sprint(writers, " writers"), func(b *testing.B) {
			log := busyLog(b, writers)
			for b.Loop() {
				log.Analyze(epoch.Add(window))
			}
			reportMillicores(b, pauseAfter(b.Elapsed()/time.Duration(b.N)))
		})
	}
}

// BenchmarkParse reads what controller-runtime serves, most of which is histograms.
func BenchmarkParse(b *testing.B) {
	var text strings.Builder
	for queue := range benchQueues {
		labels := fmt.Sprintf(`controller="queue-%[1]d",name="queue-%[1]d"`, queue)
		for _, metric := range []string{addsMetric, depthMetric, delayedMetric, unfinishedMetric, workersMetric} {
			fmt.Fprintf(&text, "%s{%s} 12\n", metric, labels)
		}
		for _, result := range []string{"error", "requeue", "requeue_after", "success"} {
			fmt.Fprintf(&text, "%s{%s,result=%q} 12\n", reconcileMetric, labels, result)
		}
		for bucket := range 70 {
			fmt.Fprintf(&text, "controller_runtime_reconcile_time_seconds_bucket{%s,le=\"%d\"} 12\n", labels, bucket)
		}
	}
	for b.Loop() {
		if queues, err := parseQueues(strings.NewReader(text.String())); len(queues) != benchQueues || err != nil {
			b.Fatal(len(queues), err)
		}
	}
	reportMillicores(b, benchScrapeEvery)
}
