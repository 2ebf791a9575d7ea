package advice

import "churn-exporter/internal/model"

// fix is a label value, so it is one of a few sentences and holds no text from the cluster.
func fix(f *model.Finding) string {
	switch f.Pattern {
	case model.NoOpLoop:
		return "Skip the write when nothing differs."
	case model.ReorderLoop:
		return "Write the items in a stable order."
	case model.TimestampLoop:
		return "Set the time only when something else changed."
	case model.FlipFlop:
		return "Give the field one writer, and write only its final value."
	case model.VolatileValue:
		return "Keep the live value while its input is unchanged."
	case model.Fight:
		return "Give the field one owner."
	case model.Growth:
		return "Replace entries instead of adding, or keep only the latest."
	case model.WakeStorm:
		return "Filter the watch with a predicate, or narrow its mapping."
	case model.ReadLoop:
		return "Read from a cache."
	case model.RecreateLoop:
		return recreateFix(f)
	default:
		return "Fix the refused request, and back off between tries."
	}
}

func recreateFix(f *model.Finding) string {
	switch {
	case isMutatedTemplate(f):
		return "Stop the webhook that changes each new pod template."
	case f.Recreation == model.AfterEviction:
		return "Change what the evictor objects to, or exempt the workload."
	case f.Recreation == model.AfterFailure:
		return "Fix what makes each new one fail."
	case f.Recreation == model.RepeatedEvent:
		return "Record an Event only when the state changes."
	case f.Remover != "":
		return "Stop the deletions."
	default:
		return "Reuse the existing object instead of creating another."
	}
}
