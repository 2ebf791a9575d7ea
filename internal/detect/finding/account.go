package finding

import (
	"cmp"
	"slices"

	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/model"
)

// accounts returns the service accounts that requests have shown behind the parties of a verdict.
func (v *verdict) accounts() []model.Identity {
	var found []model.Identity
	var writes [maxWriters]int
	for i, w := range v.loop.writers {
		who := model.Identity{Controller: w.Controller(), Account: w.Account()}
		if v.turn.By.Is(w) {
			// The loop may have first met this writer through a watch, which shows no account.
			who.Account = cmp.Or(who.Account, v.turn.By.Account())
		}
		if who.Account == "" || !slices.Contains(v.parties, who.Controller) {
			continue
		}
		if writes == [maxWriters]int{} {
			writes = v.loop.writesByWriter()
		}
		if isParty(writes, i) {
			found = append(found, who)
		}
	}
	return found
}

func (l *loop) writesByWriter() (writes [maxWriters]int) {
	marks, _ := l.streak()
	for _, m := range marks {
		writes[m.Kind.writer] += int(m.Writes)
	}
	return writes
}

// isParty is false for a passer-by, who has one write among many.
func isParty(writes [maxWriters]int, writer int) bool {
	return writes[writer] > 1 || writes[writer] == 1 && slices.Max(writes[:]) <= 2
}

func (f *finding) hasAccount(controller, account string) bool {
	return slices.ContainsFunc(f.Identities, func(id model.Identity) bool { return id.Controller == controller && id.Account == account })
}

// addAccounts leaves the old list as it is, since snapshots share it.
func (f *finding) addAccounts(v *verdict) {
	for _, id := range v.accounts() {
		if len(f.Identities) < maxParties && !f.hasAccount(id.Controller, id.Account) {
			f.Identities = append(slices.Clone(f.Identities), id)
			slices.SortFunc(f.Identities, func(a, b model.Identity) int { return cmp.Compare(a.Account, b.Account) })
		}
	}
}

// isNamesake reports whether the finding's party of this name is known to be another program.
func (f *finding) isNamesake(controller, account string) bool {
	return account != "" && len(f.Identities) < maxParties && !f.hasAccount(controller, account) &&
		slices.ContainsFunc(f.Identities, func(id model.Identity) bool { return id.Controller == controller })
}

// hasNamesake keeps apart the bugs of two operators that are both called manager.
func (f *finding) hasNamesake(v *verdict) bool {
	accounts := v.accounts()
	return len(accounts) > 0 && !slices.ContainsFunc(accounts, func(id model.Identity) bool { return !f.isNamesake(id.Controller, id.Account) })
}

// hasWriter reports whether a name is one of the finding's writers or accounts.
func (f *finding) hasWriter(name string) bool {
	return f.writers.Has(bounded.Hash(name)) || slices.ContainsFunc(f.Identities, func(id model.Identity) bool { return id.Account == name })
}
