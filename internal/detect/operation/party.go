package operation

import (
	"unique"

	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/model"
)

// Party is a writer under all of its names. Tens of thousands of fields and objects remember the same few, so each is held once.
type Party struct{ handle unique.Handle[partyNames] }

type partyNames struct {
	controller, account string
	// manager and user are hashes, and zero where they are not known.
	manager, user uint64
	controlPlane  bool
}

// NewParty takes the name in managedFields, if there is one, and the user, if a request showed it.
func NewParty(controller, manager, user string) Party {
	p := partyNames{controller: controller, controlPlane: model.IsControlPlane(controller)}
	if manager != "" && manager != model.Unknown {
		p.manager = bounded.Hash(manager)
	}
	if user != "" {
		p.user = bounded.Hash(user)
		p.account = model.OperatorAccount(controller, user)
	}
	return Party{unique.Make(p)}
}

func (p Party) names() partyNames {
	if p == (Party{}) {
		return partyNames{}
	}
	return p.handle.Value()
}

// Controller is the name in metrics and findings.
func (p Party) Controller() string { return p.names().controller }

// Account is an operator's service account, if a request showed it.
func (p Party) Account() string { return p.names().account }

// Is tells apart two operators that are both called manager. It joins two writes of which
// admission saw only one: they have two controller names, and must not pass for a fight.
func (p Party) Is(other Party) bool {
	if p == other {
		return true
	}
	a := p.names()
	b := other.names()
	if a.controller == b.controller {
		return a.user == b.user || a.account == "" || b.account == ""
	}
	return (a.user == 0) != (b.user == 0) && a.manager != 0 && a.manager == b.manager
}

// SharesUser reports whether requests showed one user behind both. A DELETE has no field manager, so one writer may have two names.
func (p Party) SharesUser(other Party) bool {
	user := p.names().user
	return user != 0 && user == other.names().user
}

// IsUnknown reports whether the writer left no trace.
func (p Party) IsUnknown() bool { return p.Controller() == model.Unknown }

// IsControlPlane reports whether the writer is part of Kubernetes.
func (p Party) IsControlPlane() bool { return p.names().controlPlane }

// IsManager reports whether a name in managedFields is this writer's.
func (p Party) IsManager(name string) bool {
	names := p.names()
	return names.controller == name || names.manager == bounded.Hash(name)
}
