package http

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"churn-exporter/internal/model"
	"churn-exporter/internal/view/report"
)

// share is a percentage that is 0 only for none, and 100 only for all.
func share(part, whole int) int {
	if part == 0 {
		return 0
	}
	return max(1, 100*part/whole)
}

func duration(d time.Duration) string {
	d = max(d, 0).Round(time.Second)
	switch {
	case d < 2*time.Minute:
		return fmt.Sprintf("%.0f s", d.Seconds())
	case d < 2*time.Hour:
		return fmt.Sprintf("%.0f min", d.Minutes())
	case d < 48*time.Hour:
		return fmt.Sprintf("%.0f h", d.Hours())
	default:
		return fmt.Sprintf("%.0f days", d.Hours()/24)
	}
}

// pathParts cuts a path where a line may break.
func pathParts(path string) []string { return strings.SplitAfter(report.Printable(path), ".") }

// phrase is a part of a sentence: a controller's name, a field's path, or the words between.
type phrase struct {
	Text           string
	IsName, IsPath bool
	// Identities say more about a name, such as its account and team.
	Identities []model.Identity
}

// culprits returns the parties of a finding that are to blame. Only their names are bold.
func culprits(f *model.Finding) []string {
	names := f.Controllers
	if slices.Contains(names, model.Unknown) && len(f.Suspects) > 0 {
		// The named party of such a fight only puts back what was undone.
		names = f.Suspects
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == f.Restorer })
}

// emphasize picks out the first mention of each path and name in a sentence.
func emphasize(sentence string, paths, names []string) []phrase {
	phrases := []phrase{{Text: sentence}}
	pick := func(wanted phrase) {
		for i, p := range phrases {
			at := indexWord(p.Text, wanted.Text)
			if at >= 0 && !p.IsName && !p.IsPath {
				phrases = slices.Replace(phrases, i, i+1, phrase{Text: p.Text[:at]}, wanted, phrase{Text: p.Text[at+len(wanted.Text):]})
				return
			}
		}
	}
	for _, path := range paths {
		pick(phrase{Text: path, IsPath: true})
	}
	for _, name := range names {
		pick(phrase{Text: name, IsName: true})
	}
	return phrases
}

// indexWord finds word where it is not a part of a longer name or path.
func indexWord(text, word string) int {
	for _, after := range []string{" ", ", ", ". "} {
		at := strings.Index(" "+text+" ", " "+word+after)
		if at >= 0 && word != "" && at+len(word) <= len(text) {
			return at
		}
	}
	return -1
}

func explainEvidence(e model.Evidence) string {
	switch e {
	case model.ByRequest:
		return "The request itself was seen."
	case model.ByManagedFields:
		return "The object's managedFields show that it made the write."
	case model.Inferred:
		return "Inferred, not known: it owns a list that was only reordered, but any client may have reordered it."
	default:
		return "The write left no trace of its writer in managedFields."
	}
}

func explainClass(c model.Class) string {
	switch c {
	case model.NoOp:
		return "Nothing changed, or only spelling or order"
	case model.TimestampOnly:
		return "Only times changed"
	case model.MetadataOnly:
		return "Only labels, annotations or other metadata changed"
	default:
		return "Something else changed"
	}
}
