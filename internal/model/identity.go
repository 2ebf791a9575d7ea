package model

import (
	"cmp"
	"slices"
	"strings"
)

// Identity is one program under all of its names.
type Identity struct {
	// Controller is the name that metrics have for the writes at hand.
	Controller string `json:"controller"`
	// Account is the service account that their requests showed, in the form that AccountOf returns.
	Account string `json:"account,omitempty"`
	// DisplayName is from --config, or else the field manager behind a Controller that is an account.
	DisplayName string `json:"displayName,omitempty"`
	// Aliases are the other values of Controller that stand for the same program.
	Aliases []string `json:"aliases,omitempty"`
	Team    string   `json:"team,omitempty"`
}

// Name returns the display name, or else the controller's.
func (id Identity) Name() string { return cmp.Or(id.DisplayName, id.Controller) }

// String gives all the names, as in "keda (sa:keda/keda-operator; team scaling)". It is the same whichever of them the program was found by.
func (id Identity) String() string {
	others := slices.DeleteFunc(append([]string{id.Controller, id.Account}, id.Aliases...), func(name string) bool {
		return name == "" || name == id.Name()
	})
	slices.Sort(others)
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

const accountPrefix = "sa:"

// AccountOf gives sa:NAMESPACE/NAME for a service account. It is empty for any other user, who may be a person.
func AccountOf(user string) string {
	// A namespace has at most 63 bytes, and a name 253.
	const longest = 63 + 1 + 253
	name, ok := strings.CutPrefix(user, "system:serviceaccount:")
	if !ok || len(name) > longest {
		return ""
	}
	return accountPrefix + strings.ToValidUTF8(strings.Replace(name, ":", "/", 1), "\uFFFD")
}

// OperatorAccount is AccountOf, but empty for Kubernetes' own controllers, which are one program with dozens of accounts.
func OperatorAccount(controller, user string) string {
	if user == "" || IsControlPlane(controller) {
		return ""
	}
	return AccountOf(user)
}

// IsAccount reports whether a controller is named after its service account.
func IsAccount(controller string) bool { return strings.HasPrefix(controller, accountPrefix) }
