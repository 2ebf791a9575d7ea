package serve

import (
	"context"
	"errors"
	"time"

	"github.com/rs/zerolog"

	"churn-exporter/internal/informer"
)

// FallBack narrows the namespaces to fallback if nothing may be watched across the cluster. A sidecar has
// its operator's rights, and one example must serve a Role and a ClusterRole alike.
func (o *SourceOptions) FallBack(ctx context.Context, fallback []string, log zerolog.Logger) error {
	if len(fallback) == 0 {
		return nil
	}
	if len(o.Scope.Namespaces) > 0 {
		return errors.New("--fallback-namespaces has no effect with --namespaces")
	}
	config, err := o.Kubeconfig.Load(o.Version)
	if err != nil {
		return err
	}
	// A Pod's network may not be ready in its first moments.
	deadline := time.Now().Add(connectTimeout)
	needed, err := informer.NeedsNamespaces(ctx, config, o.Scope.informerOptions())
	for err != nil && ctx.Err() == nil && time.Now().Before(deadline) {
		time.Sleep(connectTimeout / 10)
		needed, err = informer.NeedsNamespaces(ctx, config, o.Scope.informerOptions())
	}
	if needed {
		o.Scope.Namespaces = fallback
		log.Info().Strs("namespaces", fallback).Msg("watching all namespaces is forbidden, so only these are watched")
	}
	return err
}
