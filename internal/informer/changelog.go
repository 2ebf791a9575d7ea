package informer

import (
	"slices"

	"github.com/rs/zerolog"

	"churn-exporter/internal/model"
)

const namesPerLine = 10

// changeLog logs what has changed since the last discovery, one line for each kind of
// change, so that hundreds of forbidden resources make one warning and make it once.
type changeLog struct {
	unreachable            bool
	unmatched, unavailable []string
	states                 map[string]model.State
}

func (c *changeLog) report(w *Watcher) {
	err := w.Err()
	switch {
	case err != nil && !c.unreachable:
		w.log.Warn().Err(err).Msg("discovery failed; retrying")
	case err == nil && c.unreachable:
		w.log.Info().Msg("discovery works again")
	}
	c.unreachable = err != nil

	if unmatched := w.Unmatched(); !slices.Equal(unmatched, c.unmatched) {
		c.unmatched = unmatched
		logNames(w.log.Warn(), unmatched, "these resource names match nothing yet")
	}
	if unavailable := w.roots[1].catalog.unavailable; !slices.Equal(unavailable, c.unavailable) {
		c.unavailable = unavailable
		logNames(w.log.Warn(), unavailable, "these APIs do not answer discovery")
	}
	if w.Ready() {
		c.reportStates(&w.log, w.Coverage())
	}
}

func (c *changeLog) reportStates(log *zerolog.Logger, coverage []model.Coverage) {
	states := make(map[string]model.State, len(coverage))
	entered := map[model.State][]string{}
	reasons := map[model.State]string{}
	for _, r := range coverage {
		name := model.Qualified(r.Group, r.Resource)
		states[name] = c.states[name]
		if r.State != model.Syncing && r.State != states[name] {
			states[name] = r.State
			entered[r.State] = append(entered[r.State], name)
			reasons[r.State] = r.Reason
		}
	}
	var gone []string
	for name := range c.states {
		if _, served := states[name]; !served {
			gone = append(gone, name)
		}
	}
	slices.Sort(gone)
	c.states = states

	logNames(log.Info(), entered[model.Watching], "watching resources")
	logNames(log.Info(), gone, "resources are no longer served")
	logNames(log.Warn().Str("example", reasons[model.Forbidden]), entered[model.Forbidden], "resources are forbidden; they need list and watch")
	logNames(log.Warn().Str("example", reasons[model.Failing]), entered[model.Failing], "resources are failing; retrying")
}

func logNames(line *zerolog.Event, names []string, message string) {
	if len(names) > 0 {
		line.Int("count", len(names)).Strs("names", names[:min(len(names), namesPerLine)]).Msg(message)
	}
}
