package identity

import (
	"slices"
	"strings"

	"churn-exporter/internal/classify/attribute"
	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/model"
)

// Target is the object that a write went to.
type Target struct {
	Object  *model.Object
	Owner   *model.Owner
	Version fieldpath.Version
}

// Manager finds the field manager of a request that named none. The API server takes that from the User-Agent, which
// it does not show to a webhook. stored is what managedFields say of the write, and is empty if it was dropped.
//
// The first rule that fits decides:
//
//  1. managedFields show who wrote.
//  2. The account's earlier writes have shown one manager.
//  3. The account is one of kube-controller-manager's.
//  4. The account is named after one of the object's managers, or after the API of the operator that runs the object.
//  5. A watch would infer a generic name. That blames nobody in particular, and the account is shown beside it.
//  6. Otherwise the request keeps its user's name. That an object has one manager does not mean that no one else sends it no-ops.
func (d *Directory) Manager(by model.Requester, stored attribute.Writer, target Target) (string, model.Evidence) {
	account := model.AccountOf(by.User)
	d.mu.Lock()
	defer d.mu.Unlock()
	if stored.Evidence == model.ByManagedFields {
		manager := model.Sanitize(stored.Controller)
		if account != "" {
			d.managers.note(account, manager)
		}
		return manager, model.ByRequest
	}
	if manager := d.managers.get(account); manager != "" {
		return manager, model.ByRequest
	}
	if model.IsControlPlane(account) {
		return "kube-controller-manager", model.ByRequest
	}
	if manager := target.managerNamedBy(account); manager != "" {
		return model.Sanitize(manager), model.ByRequest
	}
	if stored.Evidence == model.Inferred && isGeneric(stored.Controller) {
		return stored.Controller, model.Inferred
	}
	return by.Controller, model.ByRequest
}

// managerNamedBy applies rule 4. It returns "" unless exactly one manager fits.
func (t Target) managerNamedBy(account string) string {
	product := productOf(account)
	if product == "" {
		return ""
	}
	var found []string
	for _, e := range t.Version.Entries {
		// An apply always names its manager, so it cannot be the one that is sought.
		if !e.IsWriter() || e.IsApply() || isTool(e.Manager) || model.IsControlPlane(e.Manager) {
			continue
		}
		group, kind := t.apiServedBy(e)
		servesProduct := product == strings.ToLower(kind) || slices.Contains(strings.Split(group, "."), product)
		if (servesProduct || product == withoutRole(e.Manager)) && !slices.Contains(found, e.Manager) {
			found = append(found, e.Manager)
		}
	}
	if len(found) != 1 {
		return ""
	}
	return found[0]
}

// apiServedBy returns the custom API whose operator an entry's manager is: the object's own
// if it writes the status, or the owner's if it set the owner reference.
func (t Target) apiServedBy(e fieldpath.Entry) (group, kind string) {
	holds := func(path ...fieldpath.Step) bool { return e.Reach(path).Depth == len(path) }
	switch {
	case model.IsCustomGroup(t.Object.Group) && holds(fieldpath.Step{Field: "status"}):
		return t.Object.Group, t.Object.Kind
	case t.hasCustomOwner() && holds(fieldpath.Step{Field: "metadata"}, fieldpath.Step{Field: "ownerReferences"}):
		return t.Owner.Group(), t.Owner.Kind
	default:
		return "", ""
	}
}

func (t Target) hasCustomOwner() bool { return t.Owner != nil && model.IsCustomGroup(t.Owner.Group()) }

// APIGroup returns the custom group that tells an operator from the others of its name. It is empty where the name is not generic.
func (t Target) APIGroup(manager string) string {
	if !isGeneric(manager) {
		return ""
	}
	// A custom object with an owner has two operators: its own writes the status, and its owner's the rest.
	for _, e := range t.Version.Entries {
		if e.Manager == manager && e.Subresource == "status" && model.IsCustomGroup(t.Object.Group) {
			return t.Object.Group
		}
	}
	switch {
	case t.hasCustomOwner():
		return t.Owner.Group()
	case model.IsCustomGroup(t.Object.Group):
		return t.Object.Group
	default:
		return ""
	}
}

// productOf gives "widget" for sa:shop/widget-operator, and for sa:widget-system/controller-manager.
func productOf(account string) string {
	namespace, name, _ := strings.Cut(strings.TrimPrefix(account, model.AccountPrefix), "/")
	if product := withoutRole(name); product != "" {
		return product
	}
	return withoutRole(namespace)
}

var roles = []string{"operator", "controller", "manager", "system", "sa"}

// withoutRole leaves out the words that say what a program is, and joins the rest as a kind's name does.
func withoutRole(name string) string {
	words := strings.Split(strings.ToLower(name), "-")
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return slices.Contains(roles, word) }), "")
}
