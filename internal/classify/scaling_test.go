package classify_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"churn-exporter/internal/model"
)

// BenchmarkScaling reports how the time for 10,000 items (about 1 MB where they are
// objects) compares with what n log n predicts from 1,000. Quadratic growth would give 7.5.
func BenchmarkScaling(b *testing.B) {
	items := func(n int, shuffled bool, format string) []string {
		list := make([]string, n)
		for i := range list {
			list[i] = fmt.Sprintf(format, i)
		}
		if shuffled {
			rand.New(rand.NewPCG(1, 2)).Shuffle(n, func(i, j int) { list[i], list[j] = list[j], list[i] })
		}
		return list
	}
	padding := strings.Repeat("x", 70)
	list := func(format string) func(int, bool) string {
		return func(n int, second bool) string { return "[" + strings.Join(items(n, second, format), ",") + "]" }
	}
	for _, shape := range []struct {
		name  string
		build func(n int, second bool) string
	}{
		{"keyed-list", list(`{"name":"item%05d","value":"` + padding + `"}`)},
		{"list-without-keys", list(`{"id":"item%05d","value":"` + padding + `"}`)},
		{"lines", func(n int, second bool) string {
			return strconv.Quote(strings.Join(items(n, second, "line%05d "+padding), "\n"))
		}},
		{"object", func(n int, second bool) string {
			return "{" + strings.Join(items(n, second, `"key%05d":"`+padding+strconv.FormatBool(second)+`"`), ",") + "}"
		}},
	} {
		b.Run(shape.name, func(b *testing.B) {
			const small, large = 1000, 10000
			versions := map[int][2]string{}
			for _, n := range []int{small, large} {
				versions[n] = [2]string{at("status/message", shape.build(n, false)), at("status/message", shape.build(n, true))}
			}
			// The fastest run of each size is the one that other processes disturbed least.
			fastest := map[int]time.Duration{small: time.Hour, large: time.Hour}
			for b.Loop() {
				for n, pair := range versions {
					start := time.Now()
					compare(b, model.Object{}, pair[0], pair[1])
					fastest[n] = min(fastest[n], time.Since(start))
				}
			}
			predicted := large * math.Log(large) / (small * math.Log(small))
			b.ReportMetric(float64(fastest[large])/float64(fastest[small])/predicted, "of-n-log-n")
			b.ReportMetric(fastest[large].Seconds()*1000, "ms-at-10000")
		})
	}
}
