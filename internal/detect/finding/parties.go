package finding

import (
	"slices"

	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/detect/proof"
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/model"
)

// parties returns who keeps the track going. One write among many is a passer-by's.
func (t *track) parties() []operation.Party {
	var distinct []operation.Party
	var counts []int
	for _, w := range t.writers {
		at := slices.IndexFunc(distinct, w.Is)
		if at < 0 {
			distinct = append(distinct, w)
			counts = append(counts, 1)
			continue
		}
		counts[at]++
		// A watch shows no account, and a removal no field manager.
		if !w.IsNamedByUser() && (w.Account() != "" || distinct[at].IsNamedByUser()) {
			distinct[at] = w
		}
	}
	// Among many parties, each may have had only one turn so far.
	isEarly := slices.Max(counts) == 1 || slices.Max(counts) == 2 && len(counts) > 2
	var parties []operation.Party
	for i, w := range distinct {
		if counts[i] > 1 || isEarly {
			parties = append(parties, w)
		}
	}
	return parties
}

// culprits names the parties, sorted, with what else their writes showed of them. Outside a fight,
// an untraced writer beside a named one is most likely the same, unless it only removes.
func (t *track) culprits(kind proof.Kind) (names []string, identities []model.Identity) {
	parties := t.parties()
	for _, p := range parties {
		if !p.IsUnknown() || kind == proof.Undone || len(parties) == 1 {
			names = append(names, p.Controller())
		}
		if id := p.Identity(); id.Account != "" || id.APIGroup != "" {
			identities = append(identities, id)
		}
	}
	if t.remover != "" {
		names = append(names, t.remover)
	}
	slices.Sort(names)
	return slices.Compact(names), identities
}

// firstNamed returns the party whose name sorts first, leaving out the untraced. It is empty if there are only those.
func (t *track) firstNamed() (first model.Identity) {
	for _, p := range t.parties() {
		if !p.IsUnknown() && (first.Controller == "" || p.Controller() < first.Controller) {
			first = p.Identity()
		}
	}
	return first
}

// addParties leaves the old list of identities as it is, since snapshots share it.
func (f *finding) addParties(r raisedTrack) {
	f.Controllers = union(f.Controllers, r.culprits)
	for _, name := range r.culprits {
		f.writers.Add(bounded.Hash(name))
	}
	for _, id := range r.identities {
		at := slices.IndexFunc(f.Identities, id.MayBe)
		switch {
		case at < 0 && len(f.Identities) < maxParties:
			f.Identities = append(slices.Clone(f.Identities), id)
		case at >= 0 && f.Identities[at].Account == "" && id.Account != "":
			f.Identities = slices.Clone(f.Identities)
			f.Identities[at] = id
		}
	}
}

// isNamesake reports whether the finding's party of this name is known to be another program.
func (f *finding) isNamesake(writer model.Identity) bool {
	hasName := slices.ContainsFunc(f.Identities, func(id model.Identity) bool { return id.Controller == writer.Controller })
	return hasName && len(f.Identities) < maxParties && !slices.ContainsFunc(f.Identities, writer.MayBe)
}

// union adds names to a sorted list, which it may change.
func union(sorted, names []string) []string {
	for _, name := range names {
		if at, found := slices.BinarySearch(sorted, name); !found && len(sorted) < maxParties {
			sorted = slices.Insert(sorted, at, name)
		}
	}
	return sorted
}

// inferred returns the parties that the samples name by inference alone.
func inferred(parties []string, samples []*model.Write) []string {
	var names []string
	for _, name := range parties {
		isGuessed := func(w *model.Write) bool { return w.Controller == name && w.Evidence == model.Inferred }
		isKnown := func(w *model.Write) bool { return w.Controller == name && w.Evidence != model.Inferred }
		if slices.ContainsFunc(samples, isGuessed) && !slices.ContainsFunc(samples, isKnown) {
			names = append(names, name)
		}
	}
	return names
}
