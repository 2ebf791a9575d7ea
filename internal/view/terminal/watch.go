package terminal

import (
	"bufio"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"churn-exporter/internal/lib/words"
	"churn-exporter/internal/model"
	"churn-exporter/internal/view/report"
)

// Watch prints each write until ctx ends. It outlasts a lost connection, and says so whenever a write may be missing.
func (v *View) Watch(ctx context.Context) error {
	status, err := v.resolve(ctx)
	if err != nil {
		return err
	}
	batch, err := v.Client.Feed(ctx, v.Filter, "")
	if err != nil {
		return err
	}
	recent, err := v.recentWrites(ctx)
	if err != nil {
		return err
	}
	subject := strings.TrimSpace(v.Filter.Resource + " " + v.Filter.Name)
	if status.Resources[0].Namespaced {
		subject += " in " + v.namespaces(&status)
	}
	v.say("Watching %s, from %s.", subject, v.Client.Name)
	if reach := report.Reach(status.ReachSeconds); v.LookBack > 0 && len(reach) > 0 {
		v.say("Sees back %s, and opens with %s.", report.Span(min(reach.Longest(), v.LookBack)), words.Count(len(recent), "earlier write"))
	}
	if !status.Admission && !status.Tap {
		v.say("Admission is off, so no-op writes that the API server drops do not show.")
	}
	health := watchHealth{gaps: status.Resources[0].Gaps}
	health.report(v, &status)

	out := bufio.NewWriter(v.Out)
	isFirst := true
	show := func(entries []model.Entry) error {
		for _, e := range entries {
			if v.JSON {
				report.WriteJSON(out, e, "")
			} else if e.Write != nil {
				report.WriteEntry(out, e, isFirst)
			}
			isFirst = false
		}
		return out.Flush()
	}
	if err := show(recent); err != nil {
		return err
	}
	cursor := batch.Cursor
	isDisconnected := false
	for ctx.Err() == nil {
		batch, err := v.Client.Feed(ctx, v.Filter, cursor)
		switch {
		case ctx.Err() != nil:
			return nil
		case err != nil:
			if !isDisconnected {
				v.say("warning: %v; trying again", err)
			}
			isDisconnected = true
			sleep(ctx, time.Second)
			continue
		case batch.Reset:
			v.say("warning: the exporter restarted, or was out of reach for too long; writes in between are missing")
		case batch.Missed > 0:
			v.say("warning: %d writes are missing here: they came faster than they were read", batch.Missed)
		case isDisconnected:
			v.say("Connected again, with no write missed.")
		}
		cursor = batch.Cursor
		isDisconnected = false
		news := slices.DeleteFunc(batch.Items, func(e model.Entry) bool { return isAmong(recent, e) })
		if err := show(news); err != nil {
			return err
		}
		health.check(ctx, v)
	}
	return nil
}

// resolve replaces the resource as it was typed with the one that it stands for.
func (v *View) resolve(ctx context.Context) (model.Status, error) {
	status, err := v.awaitReady(ctx)
	if err != nil {
		return status, err
	}
	var names []string
	for _, r := range status.Resources {
		names = append(names, r.Name)
	}
	switch {
	case len(names) == 0 && status.Ready:
		return status, fmt.Errorf("%s watches no resource called %q: check the spelling. Secrets and Events are watched only where they are named, as --direct does",
			v.Client.Name, v.Filter.Resource)
	case len(names) > 1:
		return status, fmt.Errorf("%q stands for %s; name one", v.Filter.Resource, strings.Join(names, ", "))
	case len(names) == 1:
		v.Filter.Resource = names[0]
		if !status.Resources[0].Namespaced {
			v.Filter.Namespace = ""
			status.NamespaceExcluded = false
		}
	}
	return status, v.requireWatched(&status)
}

// watchHealth follows the exporter's own watch on the cluster, whose interruptions the feed does not show.
type watchHealth struct {
	checked time.Time
	gaps    uint64
	notes   []string
}

func (h *watchHealth) check(ctx context.Context, v *View) {
	const every = 5 * time.Second
	if time.Since(h.checked) < every {
		return
	}
	// The next read of the feed meets the same error, and reports it.
	if status, err := v.Client.Status(ctx, v.Filter); err == nil {
		h.report(v, &status)
	}
}

// report warns of each problem once.
func (h *watchHealth) report(v *View, status *model.Status) {
	// The resource is known, so other APIs that miss discovery do not matter.
	status.Unavailable = nil
	notes := watchProblems(status)
	if len(status.Resources) == 0 {
		notes = append(notes, v.Filter.Resource+" is not watched at present.")
	}
	for _, note := range notes {
		if !slices.Contains(h.notes, note) {
			v.say("warning: %s", note)
		}
	}
	var gaps uint64
	for _, r := range status.Resources {
		gaps += r.Gaps
	}
	if gaps > h.gaps {
		v.say("warning: %d of the %s changed while the watch on the cluster was down, and those writes are missing", gaps-h.gaps, v.Filter.Resource)
	}
	*h = watchHealth{checked: time.Now(), gaps: gaps, notes: notes}
}
