package main

import (
	"context"
	"errors"
	"sync"

	"github.com/rs/zerolog"

	"churn-exporter/internal/informer"
	"churn-exporter/internal/record"
)

// fallBack narrows the namespaces to fallback if nothing may be watched across the cluster. A sidecar has
// its operator's rights, and one example must serve a Role and a ClusterRole alike.
func fallBack(ctx context.Context, fallback []string, common *commonFlags, cluster *clusterFlags, log zerolog.Logger) error {
	if len(fallback) == 0 {
		return nil
	} else if len(common.namespaces) > 0 {
		return errors.New("--fallback-namespaces has no effect with --namespaces")
	}
	config, err := loadKubeconfig(cluster)
	if err != nil {
		return err
	}
	trial, err := informer.New(config, informer.Options{
		ExcludeNamespaces: common.excludeNamespaces, Resources: common.resources, ExcludeResources: common.excludeResources, Log: zerolog.Nop(),
	}, ignored{})
	if err != nil {
		return err
	}
	var running sync.WaitGroup
	defer running.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	running.Go(func() { _ = trial.Run(ctx) }) // What keeps it from working also keeps it from being ready.
	if err := waitUntilReady(ctx, trial); err != nil {
		return err
	}
	var forbidden, allowed bool
	for _, c := range trial.Coverage() {
		forbidden, allowed = forbidden || c.State == record.Forbidden, allowed || c.Namespaced && (c.State == record.Watching || c.State == record.Syncing)
	}
	if forbidden && !allowed {
		common.namespaces = fallback
		log.Info().Strs("namespaces", fallback).Msg("watching all namespaces is forbidden, so only these are watched")
	}
	return nil
}

type ignored struct{}

func (ignored) Updated(record.Update) {}
func (ignored) Created(record.Event)  {}
func (ignored) Deleted(record.Event)  {}
func (ignored) Dropped(record.Event)  {}
