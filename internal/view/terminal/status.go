// Package terminal shows a running exporter in a terminal: its findings and hotspots, or its writes as they come.
package terminal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"churn-exporter/internal/model"
	"churn-exporter/internal/view/client"
	"churn-exporter/internal/view/report"
)

// View is an exporter, the part of it to show, and where.
type View struct {
	Client *client.Client
	Filter model.Filter
	JSON   bool
	// Storage makes top show what fills etcd.
	Storage bool
	// LookBack is the age of the oldest write that a watch opens with.
	LookBack time.Duration
	// Out takes the result, and Messages all that is said about it.
	Out, Messages io.Writer
}

func (v *View) say(format string, args ...any) {
	fmt.Fprintln(v.Messages, report.Printable(fmt.Sprintf(format, args...)))
}

// awaitReady gives an exporter that is starting some time, and then goes on with what it has.
func (v *View) awaitReady(ctx context.Context) (model.Status, error) {
	return v.await(ctx, func(status *model.Status) bool { return status.Ready })
}

// await returns once the exporter has read the past and isEnough agrees, or after a timeout.
func (v *View) await(ctx context.Context, isEnough func(*model.Status) bool) (model.Status, error) {
	const timeout = 15 * time.Second
	for start := time.Now(); ; {
		status, err := v.Client.Status(ctx, v.Filter)
		if err != nil || !status.LookingBack && isEnough(&status) || time.Since(start) > timeout {
			return status, err
		}
		if !sleep(ctx, 200*time.Millisecond) {
			return status, ctx.Err()
		}
	}
}

// requireWatched returns an error if none of what was asked for is watched, as an empty view would then pass for a quiet cluster.
func (v *View) requireWatched(status *model.Status) error {
	isWatched := func(r model.ResourceStatus) bool { return r.State == model.Watching || r.State == model.Syncing }
	switch {
	case status.NamespaceExcluded:
		return fmt.Errorf("%s does not watch the namespace %s; --direct watches it from here", v.Client.Name, v.Filter.Namespace)
	case len(status.Resources) == 0:
		return errors.New(v.Client.Name + " watches nothing; its log says why")
	case !slices.ContainsFunc(status.Resources, isWatched):
		first := status.Resources[0]
		text := fmt.Sprintf("nothing can be watched: %s is %s: %s", first.Name, first.State, first.Reason)
		if first.State == model.Forbidden && v.Filter.Namespace == "" {
			text += "\nWith access to some namespaces only, name one with -n"
		}
		return errors.New(text)
	}
	return nil
}

// watchProblems says what the exporter does not see.
func watchProblems(status *model.Status) []string {
	var notes, unwatched []string
	if !status.Ready {
		notes = append(notes, "The first lists are not in yet, so writes may be missing.")
	}
	if status.ConfigError != "" {
		notes = append(notes, "The exporter refused its new configuration, and uses the one before: "+status.ConfigError)
	}
	if status.LookingBack {
		notes = append(notes, "The exporter is still reading the past, so findings may be missing.")
	}
	for _, r := range status.Resources {
		isStarting := r.State == model.Syncing && !status.Ready
		if r.State != model.Watching && !isStarting {
			unwatched = append(unwatched, fmt.Sprintf("%s (%s)", r.Name, r.State))
		}
	}
	if shown := min(len(unwatched), 3); shown > 0 {
		text := strings.Join(unwatched[:shown], ", ")
		if shown < len(unwatched) {
			text += fmt.Sprintf(" and %d more", len(unwatched)-shown)
		}
		notes = append(notes, "Not watched: "+text+".")
	}
	if len(status.Unavailable) > 0 {
		notes = append(notes, strings.Join(status.Unavailable, ", ")+" did not answer discovery, so nothing there is watched.")
	}
	return notes
}

// namespaces says which namespaces the view covers.
func (v *View) namespaces(status *model.Status) string {
	switch {
	case v.Filter.Namespace != "":
		return "namespace " + v.Filter.Namespace
	case status.SomeNamespaces:
		return "only the namespaces that the exporter watches"
	default:
		return "all namespaces"
	}
}

// sleep returns false if ctx ended first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
