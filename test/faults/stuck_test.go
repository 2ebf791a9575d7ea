package faults

import (
	"testing"
	"time"

	"churn-exporter/internal/model"
	"churn-exporter/test/fixture"
)

func TestStuckMeansWorkWithoutProgress(t *testing.T) {
	t.Parallel()
	cp, api := cluster.Use(t)
	ns := api.Namespace()
	c := newCounter(api, ns, "a")
	p := newProxy(t, cp)
	opts := only(ns, "configmaps")
	opts.Timing.Stuck = 500 * time.Millisecond
	w := watch(t, p.through(cp.Config()), opts)
	isStuck := func() bool { return w.Stuck() != nil }

	w.gate.Lock()
	c.write(2)
	fixture.Await(t, "stuck behind a sink that blocks", true, isStuck)
	w.gate.Unlock()
	w.awaitTally(tally{Updated: 2})
	fixture.Await(t, "stuck once the sink has gone on", false, isStuck)

	p.sever()
	w.awaitState("configmaps", model.Failing)
	for range 30 {
		time.Sleep(opts.Timing.Stuck / 10)
		fixture.Equal(t, "stuck while the API server is away", false, isStuck())
	}
}
