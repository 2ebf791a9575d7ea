package report

import (
	"strings"

	"churn-exporter/internal/model"
)

// writer says who wrote, and what else a reader should know of the write.
func writer(w *model.Write) string {
	text := w.Writer().String()
	if w.Evidence == model.Inferred {
		text += " (inferred)"
	}
	if len(w.Suspects) > 0 {
		text += " (suspects: " + strings.Join(w.Suspects, ", ") + ")"
	}
	for _, o := range w.Overwritten {
		text += ", " + OverwriteVerb(o) + " " + o.Path + " of " + o.Manager
	}
	if w.Rollout {
		text += ", rollout"
	}
	return text
}

// OverwriteVerb gives "overwrote", or "may have overwritten" where the manager may have removed the field itself.
func OverwriteVerb(o model.Overwrite) string {
	if o.MaybeOwn {
		return "may have overwritten"
	}
	return "overwrote"
}

// Caveat says which of a finding's parties are a guess, or is empty.
func Caveat(f *model.Finding) string {
	if len(f.Inferred) == 0 {
		return ""
	}
	return "The writer is inferred, not known: a reorder leaves no trace, and " + strings.Join(f.Inferred, " and ") +
		" owns the list. Another client may be reordering it. Admission or an audit log would tell."
}

// Writers names a finding's parties in full. It is empty when nothing is known beyond the names in the summary.
func Writers(f *model.Finding) string {
	var names []string
	for _, id := range f.Identities {
		names = append(names, id.String())
	}
	return strings.Join(names, " and ")
}
