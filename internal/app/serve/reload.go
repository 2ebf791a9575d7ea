package serve

import (
	"context"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"churn-exporter/internal/config"
	"churn-exporter/internal/pipeline"
)

// reloader gives the state each new content of --config. A bad one leaves the last good one in use.
type reloader struct {
	file     string
	state    *pipeline.State
	reloaded func(succeeded bool)
	log      zerolog.Logger

	mu  sync.Mutex
	err error
}

func (r *reloader) run(ctx context.Context) {
	config.Follow(ctx, r.file, time.Second, func(cfg config.Config, err error) {
		if err != nil {
			r.log.Error().Err(err).Msg("keeping the last good configuration")
		} else {
			r.state.Configure(cfg)
			r.log.Info().Str("file", r.file).Msg("configuration loaded")
		}
		r.mu.Lock()
		r.err = err
		r.mu.Unlock()
		r.reloaded(err == nil)
	})
}

// lastError says why the file's present content was refused, and is nil if that is in use.
func (r *reloader) lastError() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.err
}
