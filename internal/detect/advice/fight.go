package advice

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"churn-exporter/internal/model"
)

func fight(f *model.Finding) []string {
	// Each remedy is given once, for all that it applies to.
	var remedies []string
	subjects := map[string][]model.Dispute{}
	for _, d := range f.Disputes {
		r := remedy(f, d)
		if subjects[r] == nil {
			remedies = append(remedies, r)
		}
		subjects[r] = append(subjects[r], d)
	}
	var steps []string
	for _, r := range remedies {
		steps = append(steps, fmt.Sprintf(r, disputed(subjects[r])))
	}
	if steps == nil {
		steps = []string{fmt.Sprintf("Give what is disputed in %s one owner. The other party should keep it as it finds it.", fields(f.Paths))}
	}
	if len(f.Controllers) == 1 {
		steps = append(steps, "The parties run under different service accounts, which each write's user names.")
	}
	if f.GenerationClimbs {
		steps = append(steps, fmt.Sprintf("It is %s that makes metadata.generation climb.", fields(f.Paths)))
	}
	return steps
}

const sameArrangement = "Have both parties write %s in the same order and form, or have one leave it as it is while it holds the same items."

// metadataKey matches a label or an annotation, be it the object's or a template's.
var metadataKey = regexp.MustCompile(`^(?:\w+\.)*metadata\.(labels|annotations)(?:$|[.\[])`)

// remedy is a sentence with a place for what is disputed. Only a value outside all lists may be left
// out of an apply: a list without merge keys is replaced whole, and would lose what is left out.
func remedy(f *model.Finding, d model.Dispute) string {
	switch key := metadataKey.FindStringSubmatch(d.Path); {
	case d.Path == "spec.replicas" && hasAutoscaler(f):
		return "Leave %s to the autoscaler. Omit it from what is applied, and in an update copy the live value, since an absent one takes its default."
	case d.Path == "spec.replicas":
		return "Give %s one owner. The other party should omit it from what it applies, and in an update copy the live value, since an absent one takes its default."
	case key != nil && d.IsRemoved:
		return "Unless %s is removed on purpose, stop replacing the " + key[1] + " map: merge your own keys into the live one. If it is on purpose, have the other party stop setting it."
	case d.Shape == model.Arrangement:
		return sameArrangement
	case d.Path == "status" || strings.HasPrefix(d.Path, "status."):
		return "Give %s one writer. Have the other report in a field or a condition type of its own, and patch only that."
	case d.Shape == model.ListItem:
		return "Give %s one owner. The other party should start from the live list, change only its own items, and keep the rest."
	case d.Shape == model.NewEntries:
		return "One party adds entries to %s under ever new names, and the other takes them out. Give them fixed names, and have each party keep the entries that are not its own."
	case d.Shape == model.PartOfText:
		return "Have both parties agree on the text of %s. A string has one owner, so move the disputed part to a field of its own, or let one party write it all."
	case d.InList:
		return "Give %s one owner. The other party should copy the live value into what it writes, or both should set the same."
	default:
		return "Give %s one owner. The other party should keep the live value: use server-side apply without this field, or a patch, in place of a whole-object update."
	}
}

var autoscalerName = regexp.MustCompile(`(?i)autoscal|\b(keda|hpa)\b`)

// hasAutoscaler takes kube-controller-manager for the horizontal one, except on a ReplicaSet, which it scales for a Deployment.
func hasAutoscaler(f *model.Finding) bool {
	return slices.ContainsFunc(f.Controllers, func(name string) bool {
		return autoscalerName.MatchString(name) || model.IsControlPlane(name) && f.Resource != "replicasets"
	})
}

// disputed names disputes in a sentence.
func disputed(disputes []model.Dispute) string {
	var names []string
	for _, d := range disputes {
		name := d.Path
		switch {
		case d.Shape != model.ListItem:
		case d.Item == "":
			name = "the disputed item of " + d.Path
		default:
			name = "the item " + d.Item + " of " + d.Path
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return fields(names)
}
