package operation

import (
	"strings"

	"churn-exporter/internal/bounded"
	"churn-exporter/internal/record"
	"churn-exporter/internal/writer"
)

// Party is a writer under all of its names.
type Party struct {
	Controller string
	// Account is an operator's service account, if a request showed it.
	Account string
	// manager and user are hashes, and zero where they are not known.
	manager, user uint64
	controlPlane  bool
}

// NewParty takes the name in managedFields, if there is one, and the user, if a request showed it.
func NewParty(controller, manager, user string) Party {
	p := Party{Controller: controller, controlPlane: writer.IsControlPlane(controller)}
	if manager != "" && manager != record.Unknown {
		p.manager = bounded.Hash(manager)
	}
	if user != "" {
		p.user, p.Account = bounded.Hash(user), OperatorAccount(controller, user)
	}
	return p
}

// OperatorAccount is empty for Kubernetes' own controllers, which are one program with dozens of accounts.
func OperatorAccount(controller, user string) string {
	if user == "" || writer.IsControlPlane(controller) {
		return ""
	}
	return record.AccountOf(user)
}

// Is tells apart two operators that are both called manager. It joins two writes of which
// admission saw only one: they have two controller names, and must not pass for a fight.
func (p Party) Is(other Party) bool {
	if p.Controller == other.Controller {
		return p.user == other.user || p.Account == "" || other.Account == ""
	}
	return (p.user == 0) != (other.user == 0) && p.manager != 0 && p.manager == other.manager
}

// SharesUser reports whether requests showed one user behind both. A DELETE has no field manager, so one writer may have two names.
func (p Party) SharesUser(other Party) bool { return p.user != 0 && p.user == other.user }

// IsUnknown reports whether the writer left no trace.
func (p Party) IsUnknown() bool { return p.Controller == record.Unknown }

// IsControlPlane reports whether the writer is part of Kubernetes.
func (p Party) IsControlPlane() bool { return p.controlPlane }

// IsGitOps reports whether the writer applies the same manifests again at an interval.
func (p Party) IsGitOps() bool { return writer.ToolOf(p.Controller) != 0 }

// IsByHand reports whether the writer is a person, or a tool that one runs.
func (p Party) IsByHand() bool {
	return p.Controller == record.Person || p.Controller == "helm" || strings.HasPrefix(p.Controller, "kubectl")
}
