package operation

import (
	"strings"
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
		p.user, p.account = bounded.Hash(user), model.OperatorAccount(controller, user)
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
	a, b := p.names(), other.names()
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

// IsGitOps reports whether the writer applies the same manifests again at an interval.
func (p Party) IsGitOps() bool { return model.ToolOf(p.Controller()) != 0 }

// IsByHand reports whether the writer is a person, or a tool that one runs.
func (p Party) IsByHand() bool {
	return p.Controller() == model.Person || p.Controller() == "helm" || strings.HasPrefix(p.Controller(), "kubectl")
}
