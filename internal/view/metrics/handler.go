package metrics

import (
	"fmt"
	"net/http"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Handler serves /metrics and the probes, and never an object's contents.
func Handler(gatherer prometheus.Gatherer, ready func() bool, stuck func() error) http.Handler {
	// Each scrape copies every series, so their number bounds memory too.
	const maxScrapes = 8
	router := chi.NewRouter()
	router.Use(middleware.GetHead)
	router.Method(http.MethodGet, "/metrics", promhttp.HandlerFor(gatherer, promhttp.HandlerOpts{
		ErrorHandling:       promhttp.ContinueOnError,
		MaxRequestsInFlight: maxScrapes,
		// A series appears with its first increments already in it. Its created timestamp tells a scraper that it began at zero.
		EnableOpenMetrics:                   true,
		EnableOpenMetricsTextCreatedSamples: true,
	}))
	router.Get("/", text("churn-exporter serves /metrics, /healthz and /readyz here. The UI is on --ui.listen-address."))
	router.Get("/healthz", func(w http.ResponseWriter, r *http.Request) {
		if err := stuck(); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		text("ok")(w, r)
	})
	router.Get("/readyz", func(w http.ResponseWriter, r *http.Request) {
		if !ready() {
			http.Error(w, "waiting for discovery and the first lists", http.StatusServiceUnavailable)
			return
		}
		text("ok")(w, r)
	})
	return router
}

// Probes lists the routes that a kubelet must reach without credentials.
func Probes() []string { return []string{"/healthz", "/readyz"} }

func text(line string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		_, _ = fmt.Fprintln(w, line)
	}
}
