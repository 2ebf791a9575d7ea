package model

import (
	"cmp"
	"slices"
	"strings"
)

// Identity says which program a writer is. A write shows the first three fields at most, and a Directory adds the rest.
type Identity struct {
	// Controller is the value of the controller label.
	Controller string `json:"controller"`
	// Account is its service account, in the form that AccountOf returns.
	Account string `json:"account,omitempty"`
	// APIGroup is the custom group that it serves. It is set only for a name that many programs have.
	APIGroup    string `json:"apiGroup,omitempty"`
	DisplayName string `json:"displayName,omitempty"`
	Team        string `json:"team,omitempty"`
}

// Directory completes what a write showed of its writer.
type Directory interface {
	Identify(Identity) Identity
}

// ID is the value of a filter's Controller that selects this program and none of its namesakes.
func (id Identity) ID() string { return cmp.Or(id.Account, id.nameInGroup()) }

func (id Identity) nameInGroup() string {
	if id.APIGroup == "" {
		return id.Controller
	}
	return id.Controller + "@" + id.APIGroup
}

// MayBe reports whether nothing tells two writers apart: their names, their accounts where both are known, or else their API groups.
func (id Identity) MayBe(other Identity) bool {
	switch {
	case id.Controller != other.Controller:
		return false
	case id.Account != "" && other.Account != "":
		return id.Account == other.Account
	default:
		return id.APIGroup == other.APIGroup || id.APIGroup == "" || other.APIGroup == ""
	}
}

// Name returns the display name, or else the controller's.
func (id Identity) Name() string { return cmp.Or(id.DisplayName, id.Controller) }

// String gives all the names, as in "keda (sa:keda/keda-operator; team scaling)".
func (id Identity) String() string {
	others := slices.DeleteFunc([]string{id.Controller, cmp.Or(id.Account, id.APIGroup)}, func(name string) bool {
		return name == "" || name == id.Name()
	})
	detail := strings.Join(slices.Compact(others), ", ")
	if id.Team != "" {
		detail = strings.TrimPrefix(detail+"; team "+id.Team, "; ")
	}
	if detail == "" {
		return id.Name()
	}
	return id.Name() + " (" + detail + ")"
}

// AfterController is String without a leading Controller, for a place that has just printed that.
func (id Identity) AfterController() string {
	if id.Name() != id.Controller {
		return id.String()
	}
	return strings.TrimPrefix(id.String(), id.Controller+" ")
}

// IsBare reports whether nothing is known beyond the controller's name.
func (id Identity) IsBare() bool { return id.String() == id.Controller }

// Person stands for a user whose name must not be a label.
const Person = "_user"

// AccountPrefix begins the name of a service account.
const AccountPrefix = "sa:"

// AccountOf gives sa:NAMESPACE/NAME for a service account. It is empty for any other user, who may be a person.
func AccountOf(user string) string {
	// A namespace has at most 63 bytes, and a name 253.
	const longest = 63 + 1 + 253
	name, ok := strings.CutPrefix(user, "system:serviceaccount:")
	if !ok || len(name) > longest {
		return ""
	}
	return AccountPrefix + strings.ToValidUTF8(strings.Replace(name, ":", "/", 1), "\uFFFD")
}

// OperatorAccount is AccountOf, but empty for Kubernetes' own controllers, which are one program with dozens of accounts.
func OperatorAccount(controller, user string) string {
	if user == "" || IsControlPlane(controller) {
		return ""
	}
	return AccountOf(user)
}

// IsAccount reports whether a controller is named after its service account.
func IsAccount(controller string) bool { return strings.HasPrefix(controller, AccountPrefix) }

// IsUserName reports whether a controller is named after its user, for lack of a field manager.
func IsUserName(controller string) bool {
	return controller == Person || IsAccount(controller) || strings.HasPrefix(controller, "eks:")
}
