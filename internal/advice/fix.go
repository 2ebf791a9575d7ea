package advice

import "churn-exporter/internal/record"

// fix is a label value, so it is one of a few sentences and holds no text from the cluster.
func fix(f *record.Finding) string {
	switch f.Pattern {
	case record.NoOpLoop:
		return "Skip the write when nothing differs."
	case record.ReorderLoop:
		return "Write the items in a stable order."
	case record.TimestampLoop:
		return "Set the time only when something else changed."
	case record.FlipFlop:
		return "Give the field one writer, and write only its final value."
	case record.VolatileValue:
		return "Keep the live value while its input is unchanged."
	case record.Fight:
		return "Give the field one owner."
	case record.Growth:
		return "Replace entries instead of adding, or keep only the latest."
	case record.WakeStorm:
		return "Filter the watch with a predicate, or narrow its mapping."
	case record.ReadLoop:
		return "Read from a cache."
	case record.RecreateLoop:
		return recreateFix(f)
	default:
		return "Fix the refused request, and back off between tries."
	}
}

func recreateFix(f *record.Finding) string {
	switch {
	case isMutatedTemplate(f):
		return "Stop the webhook that changes each new pod template."
	case f.Recreation == record.AfterEviction:
		return "Change what the evictor objects to, or exempt the workload."
	case f.Recreation == record.AfterFailure:
		return "Fix what makes each new one fail."
	case f.Recreation == record.RepeatedEvent:
		return "Record an Event only when the state changes."
	case f.Remover != "":
		return "Stop the deletions."
	default:
		return "Reuse the existing object instead of creating another."
	}
}
