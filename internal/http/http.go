// Package http serves the UI and the JSON API.
package http

import (
	"html/template"
	"net/http"
	"net/url"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
	"github.com/rs/zerolog"

	"churn-exporter/internal/model"
)

// Options holds what the pages show.
type Options struct {
	State    State
	Coverage func() []model.Coverage
	// Unavailable lists the API versions whose resources are unknown, as they do not answer discovery. It may be nil.
	Unavailable func() []string
	// Census counts the live objects. It is nil for saved input.
	Census func(model.Filter, time.Time) model.Census
	// Scope is nil where nothing is watched.
	Scope Scope
	// ConfigError says why the latest --config was refused, if it was. It may be nil.
	ConfigError func() error
	// Ready reports whether the first lists are in.
	Ready func() bool
	// LookingBack reports whether the past is still being read. It may be nil.
	LookingBack func() bool
	Now         func() time.Time
	Log         zerolog.Logger
	Version     string
	// Admission is true when dropped no-ops are measured.
	Admission bool
	// Tap is true when one controller's requests are seen. Wakes is nil with neither that nor its metrics.
	Tap   bool
	Wakes func() model.Wakes
	// ShowValues is true when the state's values are not masked.
	ShowValues bool
	// Loopback is true when the listener is bound to a loopback address.
	Loopback bool
	// Saved is set when the state was read from files, and will not change.
	Saved *Saved
	// ExternalURL is where a proxy serves the UI, or zero.
	ExternalURL url.URL
	Pprof       bool
}

type server struct {
	Options
	templates *template.Template
	started   time.Time
}

// New returns the handler of the UI listener.
func New(opts Options) http.Handler {
	s := &server{Options: opts, templates: parseTemplates(), started: opts.Now()}
	if opts.Saved != nil {
		s.started = opts.Saved.From
	}
	router := chi.NewRouter()
	router.Use(securityHeaders)
	if opts.Loopback {
		router.Use(knownHostsOnly(opts.ExternalURL.Hostname()))
	}
	router.Use(middleware.GetHead)
	router.Route("/api/v1", s.routeAPI)
	router.Get("/", s.page(s.overview))
	router.Get("/findings/{id}", s.page(s.finding))
	router.Get("/controller", s.page(s.controller))
	router.Get("/object", s.page(s.object))
	router.Get("/writes", s.page(s.writes))
	router.Get("/overwrites", s.page(s.overwrites))
	router.Get("/wakes", s.page(s.wakes))
	router.Get("/storage", s.page(s.storage))
	router.Get("/coverage", s.page(s.coverage))
	router.Get("/assets/{file}", http.FileServerFS(files).ServeHTTP)
	router.NotFound(s.page(func(p *page, _ *http.Request) view {
		return p.problem(http.StatusNotFound, "No such page", "There is no page at %.255q. Metrics and probes are on --web.listen-address.", p.Path)
	}))
	if opts.Pprof {
		router.Mount("/debug", profiler())
	}
	return alsoUnder(opts.ExternalURL.Path, router)
}

func send(w http.ResponseWriter, status int, contentType string, body []byte) {
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(status)
	_, _ = w.Write(body) // A client that has left cannot be told.
}

func (s *server) fail(w http.ResponseWriter, err error) {
	s.Log.Error().Err(err).Msg("cannot render a reply")
	http.Error(w, "The reply could not be rendered. The exporter's log says why.", http.StatusInternalServerError)
}
