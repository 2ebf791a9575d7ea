package operation

import (
	"unique"

	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/model"
)

// Party is what one write showed of its writer. Tens of thousands of fields and objects remember the same few, so each is held once.
type Party struct{ handle unique.Handle[partyNames] }

type partyNames struct {
	identity model.Identity
	// manager and user are hashes, and zero where they are not known.
	manager, user uint64
	controlPlane  bool
}

// NewParty takes the name in managedFields, if there is one, and the user, if a request showed it.
func NewParty(identity model.Identity, manager, user string) Party {
	p := partyNames{identity: identity, controlPlane: model.IsControlPlane(identity.Controller)}
	if manager != "" && manager != model.Unknown {
		p.manager = bounded.Hash(manager)
	}
	if user != "" {
		p.user = bounded.Hash(user)
	}
	return Party{unique.Make(p)}
}

func (p Party) names() partyNames {
	if p == (Party{}) {
		return partyNames{}
	}
	return p.handle.Value()
}

// Identity has no display name or team.
func (p Party) Identity() model.Identity { return p.names().identity }

// Controller is the name in metrics and findings.
func (p Party) Controller() string { return p.names().identity.Controller }

// Account is an operator's service account, if a request showed it.
func (p Party) Account() string { return p.names().identity.Account }

// Is reports whether two writes to one object may be one program's. Only accounts tell apart two of one name there.
func (p Party) Is(other Party) bool {
	switch {
	case p == other:
		return true
	case p.Controller() == other.Controller():
		return p.Account() == other.Account() || p.Account() == "" || other.Account() == ""
	default:
		// A removal leaves no manager in managedFields, so admission may have had to name it after its user.
		return p.SharesUser(other) && (p.IsNamedByUser() || other.IsNamedByUser())
	}
}

// IsNamedByUser reports whether the writer's field manager is not known, though its user is.
func (p Party) IsNamedByUser() bool { return model.IsUserName(p.Controller()) }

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
	return p.Controller() == name || p.names().manager == bounded.Hash(name)
}
