package metrics

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"churn-exporter/internal/model"
)

func TestEachScraperSeesANewSeriesAtZeroFirst(t *testing.T) {
	const person = ""
	type scrape struct {
		after      time.Duration
		from, want string
	}
	for why, scrapes := range map[string][]scrape{
		"two replicas each get their zero":         {{time.Second, "10.0.0.1", "0"}, {time.Second, "10.0.0.2", "0"}, {time.Second, "10.0.0.1", "3"}, {time.Second, "10.0.0.2", "3"}},
		"a person sees the count, and takes none":  {{time.Second, person, "3"}, {time.Second, "10.0.0.1", "0"}},
		"a scraper that has moved sees no reset":   {{time.Second, "10.0.0.1", "0"}, {time.Second, "10.0.0.1", "3"}, {time.Second, "10.0.0.9", "3"}},
		"an hour's count does not come as a burst": {{time.Hour - time.Minute, "10.0.0.1", "3"}},
	} {
		t.Run(why, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				registry := prometheus.NewRegistry()
				m, err := New(registry, Options{MaxSeries: MinSeries, IdleAfter: time.Hour, Now: time.Now})
				if err != nil {
					t.Fatal(err)
				}
				handler := Handler(registry, func() bool { return true }, func() error { return nil })
				value := func(from string) string {
					r, answer := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/metrics", nil), httptest.NewRecorder()
					if from != person {
						r.RemoteAddr = from + ":1234"
						r.Header.Set("X-Prometheus-Scrape-Timeout-Seconds", "10")
					}
					handler.ServeHTTP(answer, r)
					return regexp.MustCompile(`(?m)^churn_objects_created_total\S* (\S+)|\z`).FindStringSubmatch(answer.Body.String())[1]
				}
				value("10.0.0.1")
				value("10.0.0.2")
				time.Sleep(time.Second)
				for range 3 {
					m.Created(model.Object{Resource: "pods"})
				}
				for i, s := range scrapes {
					time.Sleep(s.after)
					if got := value(s.from); got != s.want {
						t.Errorf("scrape %d shows %q, want %s", i, got, s.want)
					}
				}
			})
		})
	}
}
