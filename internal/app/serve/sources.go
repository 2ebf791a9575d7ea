package serve

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/rs/zerolog"
	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"churn-exporter/internal/detect/workqueue"
	"churn-exporter/internal/informer"
	"churn-exporter/internal/lib/listen"
	"churn-exporter/internal/lib/logging"
	"churn-exporter/internal/pipeline"
	"churn-exporter/internal/source/admission"
	"churn-exporter/internal/source/tap"
)

// coverageInterval is how often findings learn which watches work, and quiet ones may clear.
const coverageInterval = 2 * time.Second

// connectTimeout is how long a command that needs the cluster keeps trying to reach it.
const connectTimeout = 5 * time.Second

// Sources holds the informers and the optional sources. One that is turned off is nil.
type Sources struct {
	Watcher   *informer.Watcher
	Admission *admission.Source
	Tap       *tap.Tap
	Wakes     *workqueue.Monitor
	// PastPipeline takes the writes that were made before the start.
	PastPipeline *pipeline.Pipeline

	options SourceOptions
	// state is set by Start.
	state   *pipeline.State
	webhook listen.Options
	log     zerolog.Logger
}

// NewSources reports every mistake in opts at once. It sends no request.
func NewSources(opts SourceOptions, pipe *pipeline.Pipeline, counters Counters, log zerolog.Logger) (*Sources, error) {
	s := &Sources{options: opts, log: log}
	logging.RouteKlog(log)
	restConfig, configErr := opts.Kubeconfig.Load(opts.Version)
	if configErr != nil {
		restConfig = &rest.Config{}
	}
	sink, controllerErr := s.addController(restConfig, pipe, counters)
	webhookErr := opts.Webhook.validate()
	if opts.Webhook.Address != "" && webhookErr == nil {
		s.Admission = admission.New(admission.Options{Log: log, Shed: counters.Shed, Reviewed: counters.Reviewed}, sink)
		sink = s.Admission
		s.webhook = listen.Options{Address: opts.Webhook.Address, Log: log}
		s.webhook.Security, webhookErr = listen.FromTLSFiles(opts.Webhook.TLSFiles, log)
		if webhookErr != nil {
			webhookErr = fmt.Errorf("the --admission.* files: %w", webhookErr)
		}
	}
	watch := opts.Scope.informerOptions()
	watch.Log = log
	watch.Shed = counters.Shed
	watch.Listed = pipe.Listed
	watch.Label = pipe.Label
	watch.Past = s.pastOptions(pipe)
	watch.Batch = s.batch()
	var scopeErr error
	s.Watcher, scopeErr = informer.New(restConfig, watch, sink)
	return s, errors.Join(configErr, scopeErr, opts.Past.Validate(), webhookErr, controllerErr)
}

// batch returns how late the informers may read an event. The later, the less CPU each costs.
func (s *Sources) batch() time.Duration {
	switch {
	case !s.options.isDaemon:
		// A command that ends would miss its last batch.
		return 0
	case s.Wakes != nil && s.Tap == nil:
		// The analysis of wakes takes the time of each event from the informers.
		return 0
	case s.Admission != nil || s.Tap != nil:
		// Both match requests with the events that follow them within a quarter of a second.
		return 100 * time.Millisecond
	default:
		// Findings count in whole seconds, and allow for a follow-on that is handled before its cause.
		return 400 * time.Millisecond
	}
}

// Start runs the sources in group, and the clock by which quiet findings clear.
func (s *Sources) Start(ctx context.Context, group *errgroup.Group, state *pipeline.State) error {
	s.state = state
	if s.Admission != nil {
		server, err := listen.Bind(ctx, s.webhook)
		if err != nil {
			return fmt.Errorf("--admission.listen-address: %w", err)
		}
		router := chi.NewRouter()
		router.Method(http.MethodPost, "/admission", s.Admission)
		group.Go(func() error { return server.Run(ctx, router) })
		group.Go(func() error { return s.Admission.Run(ctx, s.Watcher) })
		s.log.Info().Str("address", server.Address()).Msg("serving the admission webhook")
	}
	if err := s.startController(ctx, group); err != nil {
		return err
	}
	group.Go(func() error { return s.Watcher.Run(ctx) })
	group.Go(func() error {
		ticker := time.NewTicker(coverageInterval)
		defer ticker.Stop()
		for {
			select {
			case now := <-ticker.C:
				// The watches end with ctx, and take their state with them. The past must be judged before the clock passes it.
				if coverage := s.Watcher.Coverage(); ctx.Err() == nil && !s.Watcher.LookingBack() {
					state.Cover(coverage, now)
					state.Advance(now)
					s.Watcher.MarkGrowth(now)
				}
			case <-ctx.Done():
				return nil
			}
		}
	})
	return nil
}

// AwaitLists returns once the past has been read and the lists that start with it are in, or the cluster has proved to be out of reach.
func (s *Sources) AwaitLists(ctx context.Context) error {
	needsLists := s.options.Past.Lists == informer.ListsWithPast || s.options.Past.LookBack == 0
	for start := time.Now(); s.Watcher.LookingBack() || needsLists && !s.Watcher.Ready(); {
		err := s.Watcher.Err()
		if err != nil && time.Since(start) > connectTimeout {
			return fmt.Errorf("cannot reach the cluster: %w", err)
		}
		select {
		case <-ctx.Done():
			return errors.New("interrupted before the first lists were in")
		case <-time.After(50 * time.Millisecond):
		}
	}
	return nil
}
