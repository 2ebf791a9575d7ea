// Package advice puts a finding into words: what happens, and how to stop it.
package advice

import (
	"slices"

	"churn-exporter/internal/model"
)

// wording is what is said about one pattern.
type wording struct {
	summary func(*model.Finding) string
	// steps is the advice for a finding whose objects give no clue to its cause.
	steps func(*model.Finding) []string
	// fix is a label value, so it holds no text from the cluster.
	fix string
}

var wordings = map[model.Pattern]wording{
	model.NoOpLoop:      {noOpSummary, noOp, "Skip the write when nothing differs."},
	model.ReorderLoop:   {keepsDoing("reordering %s on %s"), reorder, "Write the items in a stable order."},
	model.TimestampLoop: {keepsDoing("restamping %s on %s"), timestamp, "Set the time only when something else changed."},
	model.FlipFlop:      {flipFlopSummary, flipFlop, "Give the field one writer, and write only its final value."},
	model.VolatileValue: {keepsDoing("writing a new value to %s on %s"), volatile, "Keep the live value while its input is unchanged."},
	model.Fight:         {fightSummary, fight, "Give the field one owner."},
	model.Growth:        {keepsDoing("adding to %s on %s, and nothing is removed"), growth, "Replace entries instead of adding, or keep only the latest."},
	model.RecreateLoop:  {recreateSummary, recreate, "Reuse the existing object instead of creating another."},
	model.RejectedLoop:  {rejectedSummary, rejected, "Fix the refused request, and back off between tries."},
	model.ReadLoop:      {readSummary, readLoop, "Read from a cache."},
	model.WakeStorm:     {wakeSummary, wakeStorm, "Filter the watch with a predicate, or narrow its mapping."},
}

// Describe fills in a finding's summary, advice and fix. Those speak of its own resource, so the other resources' paths are added last.
func Describe(f *model.Finding) {
	f.Restorer = restorer(f)
	f.Summary = Summary(f)
	f.Advice = For(f)
	explainDrops(f)
	f.Fix = wordings[f.Pattern].fix
	if cause := causeOf(f); cause.fix != "" {
		f.Fix = cause.fix
	}
	for _, path := range f.OtherPaths {
		if len(f.Paths) < model.MaxPaths && !slices.Contains(f.Paths, path) {
			f.Paths = append(f.Paths, path)
		}
	}
}

// For says how to stop a finding, most useful step first. A cause that the objects show takes the place of the general advice.
func For(f *model.Finding) model.Advice {
	a := model.Advice{Steps: causeOf(f).steps}
	if a.Steps == nil {
		a.Steps = wordings[f.Pattern].steps(f)
	}
	addIgnoreRules(&a, f)
	if f.Rollout {
		a.Steps = append(a.Steps, "The field is in the pod template, so each of these writes replaces pods. To spare them until the fix ships, stop the controller that writes it.")
	}
	if mayFollowSecret(f) {
		a.Steps = append(a.Steps, "If the value is a hash or a version of a Secret, the loop may be in that Secret, and Secrets were not watched. "+
			"To see it, add them with --resources '*,secrets'. Their values are hashed as they arrive.")
	}
	switch {
	case !slices.Contains(f.Controllers, model.Unknown):
	case f.Pattern == model.RecreateLoop:
		a.Steps = append(a.Steps, "A watch cannot see who deletes or evicts an object. To get the name, run analyze on an audit log.")
	default:
		a.Steps = append(a.Steps, "A watch cannot see who made the untraced writes. To get the name, send this resource's real updates to the admission webhook, or run analyze on an audit log.")
	}
	return a
}
