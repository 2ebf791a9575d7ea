// Package identity joins the names under which one program shows: its field manager, its service
// account, and what --config calls it. No count, and no value of the controller label, depends on it.
package identity

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"churn-exporter/internal/config"
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/model"
)

const maxNames = 2000

// Directory holds what is configured and what requests have shown. It is safe for concurrent use.
type Directory struct {
	// configured has an entry under each of its names, and is replaced whole.
	configured atomic.Pointer[map[string]*config.Controller]

	mu sync.Mutex
	// partner holds a manager's account and an account's manager, or "" once there have been several.
	partner *simplelru.LRU[string, string]
}

// New calls evicted for each name that has to make room.
func New(controllers []config.Controller, evicted func()) *Directory {
	d := &Directory{partner: bounded.NewLRU(maxNames, func(string, string) { evicted() })}
	d.Configure(controllers)
	return d
}

// Configure replaces the entries of --config.
func (d *Directory) Configure(controllers []config.Controller) {
	byName := map[string]*config.Controller{}
	for _, c := range controllers {
		for _, name := range c.Names() {
			byName[name] = &c
		}
	}
	d.configured.Store(&byName)
}

// Learn notes that one request showed both a manager and an account.
func (d *Directory) Learn(manager, account string) {
	if account == "" || manager == "" || model.IsAccount(manager) || manager == model.Unknown {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, pair := range [][2]string{{manager, account}, {account, manager}} {
		if known, ok := d.partner.Get(pair[0]); !ok {
			d.partner.Add(strings.Clone(pair[0]), strings.Clone(pair[1]))
		} else if known != pair[1] && known != "" {
			d.partner.Add(strings.Clone(pair[0]), "")
		}
	}
}

// partnerOf returns the only name that a name has been seen with, and whether the two stand for each other.
func (d *Directory) partnerOf(name string) (partner string, isMutual bool) {
	if IsGeneric(name) {
		return "", false
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	partner, _ = d.partner.Peek(name)
	back, _ := d.partner.Peek(partner)
	return partner, back == name && !IsGeneric(partner)
}

// Identify describes a writer. The account is the one that its own requests showed, or empty.
func (d *Directory) Identify(controller, account string) model.Identity {
	if model.IsAccount(controller) {
		account = controller
	}
	id := model.Identity{Controller: controller, Account: account}
	partner, isMutual := d.partnerOf(controller)
	if isMutual {
		id.Aliases = []string{partner}
	}
	if model.IsAccount(controller) {
		id.DisplayName = partner
	}
	// The account decides, as it tells apart programs of one name.
	configured := *d.configured.Load()
	if entry := cmp.Or(configured[account], configured[controller], configured[partner]); entry != nil {
		names := entry.Names()
		id.Team, id.DisplayName = entry.Team, cmp.Or(entry.DisplayName, id.DisplayName)
		if id.DisplayName == "" && !model.IsAccount(names[0]) {
			id.DisplayName = names[0]
		}
		id.Aliases = append(id.Aliases, names...)
	}
	slices.Sort(id.Aliases)
	id.Aliases = slices.DeleteFunc(slices.Compact(id.Aliases), func(name string) bool { return name == controller })
	if id.DisplayName == controller {
		id.DisplayName = ""
	}
	return id
}

// All describes each name that is configured or has a partner, once.
func (d *Directory) All() []model.Identity {
	d.mu.Lock()
	names := d.partner.Keys()
	d.mu.Unlock()
	names = slices.AppendSeq(names, maps.Keys(*d.configured.Load()))
	slices.Sort(names)
	var all []model.Identity
	for _, name := range slices.Compact(names) {
		all = append(all, d.Identify(name, ""))
	}
	return all
}

// generic holds what scaffolds call their binaries and libraries their clients.
var generic = []string{
	"manager", "controller", "controller-manager", "operator", "main", "app", "unknown", "Go-http-client", "OpenAPI-Generator", "Swagger-Codegen",
	"kopf", "fabric8-kubernetes-client", "ansible-operator", "helm-operator", "helm", "curl", "python-requests", "node-fetch",
}

// IsGeneric reports whether unrelated programs write under a manager's name. To have seen one account behind
// it proves nothing about the next write, since a watch shows no account and admission sees only some requests.
func IsGeneric(manager string) bool {
	return slices.Contains(generic, manager) || strings.HasPrefix(manager, "kubectl")
}
