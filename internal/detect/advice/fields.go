package advice

import (
	"fmt"
	"slices"
	"strings"

	"churn-exporter/internal/model"
)

func noOp(f *model.Finding) []string {
	field := fields(f.Paths)
	switch {
	case f.Cause == model.Identical:
		return []string{
			"Skip the update when nothing differs. Compare only the fields that the controller sets: the live object has server defaults, so it never equals a freshly built one.",
			"The API server drops these writes, so etcd and watchers are spared. Each still costs a request and a pass through admission.",
		}
	case f.Cause == model.Bookkeeping:
		return []string{
			"Skip the write when nothing differs. The server stores it although only resourceVersion, generation or managedFields move, and every watcher wakes.",
			"Look in the request for an empty list or map, or a field that the server drops, and leave it out.",
		}
	case f.MayHaveMeaning:
		return []string{
			fmt.Sprintf("Find out what null, an empty list and an absent one each mean in %s: to many operators an empty list allows nothing, and an absent one everything.", field),
			"Then have every writer send the one that is intended. In Go, omitempty drops an empty list.",
		}
	default:
		return []string{
			fmt.Sprintf("Write %s in one spelling, and compare its parsed value, not its text, before writing. For a document in a string, encode it with sorted keys.", field),
			"Where a manifest and a controller disagree on the spelling, change the manifest to what the controller writes.",
		}
	}
}

func reorder(f *model.Finding) []string {
	field := fields(f.Paths)
	const cause = "It is probably built by ranging over a map or a set, whose order changes on each pass."
	steps := []string{fmt.Sprintf("Sort %s before writing it. %s", field, cause)}
	if f.MayHaveMeaning {
		steps = []string{fmt.Sprintf("Make the order of %s stable. %s Order may have a meaning here, so build it in the one that is intended, from a list.", field, cause)}
	}
	if len(f.Controllers) > 1 {
		steps = []string{fmt.Sprintf(sameArrangement, field)}
	}
	if touches(f, "status.conditions") {
		steps = append(steps, "Update each condition in place, as meta.SetStatusCondition does, and do not rebuild the list.")
	}
	return steps
}

func timestamp(f *model.Finding) []string {
	field := fields(f.Paths)
	switch {
	case f.Cause == model.Heartbeat:
		return []string{fmt.Sprintf("Renew %s less often: this is above the normal rate for such a heartbeat. If it is meant to be this fast, add an expected entry with --config.", field)}
	case f.MayHaveMeaning:
		return []string{fmt.Sprintf("Set %s once for each request, and not on every pass. A new time there may be an instruction, such as to restart or to sync, which is then carried out again.", field)}
	case touches(f, "lastTransitionTime"):
		return []string{fmt.Sprintf("Set %s only when the condition's status changes, as meta.SetStatusCondition does.", field)}
	case f.Rollout:
		return []string{fmt.Sprintf("Take the time out of %s. To restart pods when an input changes, write a hash of that input.", field)}
	}
	steps := []string{fmt.Sprintf("Set %s only when something else changed. To show that the controller is alive, use a metric or a Lease.", field)}
	const wakes = "If the controller watches this object, each stamp wakes it for the next. Filter out its own writes"
	switch {
	case f.Drive == model.Timer:
		// No predicate helps against a timer.
		return steps
	case f.Group != "" && touches(f, "status") && !f.GenerationClimbs:
		return append(steps, wakes+", for example with a predicate on generation, which also hides changes of labels and annotations.")
	default:
		// Many kinds have no generation, and a predicate on it would hide their every update.
		return append(steps, wakes+" with a predicate that compares the two versions without this field.")
	}
}

func flipFlop(f *model.Finding) []string {
	field := fields(f.Paths)
	writeOnce := fmt.Sprintf("work out the final value of %s first, and write once at the end of the reconcile. Do not store a passing state when there is no work to do.", field)
	switch {
	case slices.ContainsFunc(f.Controllers, func(name string) bool { return model.ToolOf(name) != 0 }):
		return []string{
			fmt.Sprintf("Look for two applications that both hold this object, and give it to one. They apply under one manager name, and each heals %s to its own value.", field),
			"If only one holds it, its manifest renders differently from one pass to the next.",
		}
	case f.Harm == model.Load:
		return []string{
			"If one reconcile passes through these values, " + writeOnce,
			"Several writers may share this name: replicas that run without leader election, or two controllers in one binary. Give the field to one of them.",
		}
	default:
		return []string{
			fmt.Sprintf("Look for several writers behind this name, each with its own idea of %s: replicas that run without leader election, two installations, or two controllers in one binary. Let only one write it, or give them all the same settings.", field),
			"If there is only one, " + writeOnce,
		}
	}
}

func volatile(f *model.Finding) []string {
	field := fields(f.Paths)
	if f.Cause == model.Volatile {
		return []string{fmt.Sprintf("Keep request ids, trace ids and attempt numbers out of %s. Store a stable reason there, and log the rest.", field)}
	}
	return []string{
		fmt.Sprintf("Let %s settle. If it is generated, such as a salted hash or an allocated port, keep the live value while its input is unchanged.", field),
		"If it is a counter or a reading, export it as a metric. If it must change this often, add an expected entry with --config.",
	}
}

func growth(f *model.Finding) []string {
	return []string{fmt.Sprintf("Update the matching entry of %s instead of adding another, or keep only the latest few. "+
		"Every write stores them all again, until the object is too large for etcd.", fields(f.Paths))}
}

func touches(f *model.Finding, part string) bool {
	return slices.ContainsFunc(f.Paths, func(path string) bool {
		return strings.HasPrefix(path, part) || strings.HasSuffix(path, "."+part)
	})
}
