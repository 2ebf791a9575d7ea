package serve

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/rs/zerolog"
	"golang.org/x/sync/errgroup"

	"churn-exporter/internal/config"
	ui "churn-exporter/internal/http"
	"churn-exporter/internal/pipeline"
)

// Embed runs an exporter without listeners. Once AwaitLists has returned, it calls use with the API, and stops when use returns.
// The watches outlast ctx, so that use can still read the API after Ctrl-C.
func Embed(ctx context.Context, opts Options, use func(api http.Handler) error) error {
	cfg, configErr := config.Load(opts.ConfigFile)
	state := pipeline.NewState(cfg, pipeline.StateOptions{})
	counter := pipeline.Discard{}
	// Log lines would garble the terminal. What cannot be watched shows in the API.
	log := zerolog.Nop()
	sources, sourcesErr := NewSources(opts.Sources, pipeline.New(state, counter, opts.ShowValues), Counters{Shed: counter.Shed}, log)
	if err := errors.Join(configErr, sourcesErr); err != nil {
		return err
	}
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	group, running := errgroup.WithContext(running)
	err := sources.Start(running, group, state)
	if err == nil {
		err = sources.AwaitLists(ctx)
	}
	if unmatched := sources.Watcher.Unmatched(); err == nil && len(unmatched) > 0 {
		err = fmt.Errorf("the cluster has no resource called %q", unmatched[0])
	}
	if err == nil {
		err = use(ui.New(uiOptions(state, sources, opts.Sources.Version, log)))
	}
	stop()
	return errors.Join(err, group.Wait())
}
