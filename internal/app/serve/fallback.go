package serve

import (
	"context"
	"errors"
	"sync"

	"github.com/rs/zerolog"

	"churn-exporter/internal/informer"
	"churn-exporter/internal/model"
)

// FallBack narrows the namespaces to fallback if nothing may be watched across the cluster. A sidecar has
// its operator's rights, and one example must serve a Role and a ClusterRole alike.
func (o *SourceOptions) FallBack(ctx context.Context, fallback []string, log zerolog.Logger) error {
	if len(fallback) == 0 {
		return nil
	} else if len(o.Scope.Namespaces) > 0 {
		return errors.New("--fallback-namespaces has no effect with --namespaces")
	}
	config, err := o.Kubeconfig.Load(o.Version)
	if err != nil {
		return err
	}
	watch := o.Scope.informerOptions()
	watch.Log = zerolog.Nop()
	probe, err := informer.New(config, watch, ignored{})
	if err != nil {
		return err
	}
	var running sync.WaitGroup
	defer running.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	running.Go(func() { _ = probe.Run(ctx) }) // What keeps it from working also keeps it from being ready.
	if err := awaitLists(ctx, probe); err != nil {
		return err
	}
	var forbidden, allowed bool
	for _, c := range probe.Coverage() {
		forbidden, allowed = forbidden || c.State == model.Forbidden, allowed || c.Namespaced && (c.State == model.Watching || c.State == model.Syncing)
	}
	if forbidden && !allowed {
		o.Scope.Namespaces = fallback
		log.Info().Strs("namespaces", fallback).Msg("watching all namespaces is forbidden, so only these are watched")
	}
	return nil
}

type ignored struct{}

func (ignored) Updated(model.Update) {}
func (ignored) Created(model.Event)  {}
func (ignored) Deleted(model.Event)  {}
func (ignored) Dropped(model.Event)  {}
