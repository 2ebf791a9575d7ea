package main

import (
	"context"
	"time"

	"github.com/rs/zerolog"

	"churn-exporter/internal/config"
	"churn-exporter/internal/pipeline"
)

// followConfig gives the state each new content of --config until ctx ends. A bad one leaves the last good one in use.
func followConfig(ctx context.Context, path string, state *pipeline.State, reloaded func(succeeded bool), log zerolog.Logger) {
	config.Follow(ctx, path, time.Second, func(cfg config.Config, err error) {
		if err != nil {
			log.Error().Err(err).Msg("keeping the last good configuration")
		} else {
			state.Configure(cfg)
			log.Info().Str("file", path).Msg("configuration loaded")
		}
		reloaded(err == nil)
	})
}
