// Package identity gives each program one name, and tells apart the programs that share one.
//
// The name is the program's field manager, since that is all that a watch shows, and every other source can arrive at it.
// What only some sources show, such as a service account, describes a program and is never part of its name.
package identity

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"churn-exporter/internal/config"
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/model"
)

const maxNames = 2000

// Directory holds what is configured and what requests have shown. It is safe for concurrent use.
type Directory struct {
	mu sync.Mutex
	// configured has each entry under all of its names.
	configured map[string]*config.Controller
	// accounts is keyed by a controller and its API group, and managers by an account.
	accounts soleValues[model.Identity]
	managers soleValues[string]
}

// New calls evicted for each name that has to make room.
func New(controllers []config.Controller, evicted func()) *Directory {
	d := &Directory{accounts: newSoleValues[model.Identity](evicted), managers: newSoleValues[string](evicted)}
	d.Configure(controllers)
	return d
}

// Configure replaces the entries of --config.
func (d *Directory) Configure(controllers []config.Controller) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.configured = map[string]*config.Controller{}
	for _, c := range controllers {
		for _, name := range c.Names() {
			d.configured[name] = &c
		}
	}
}

// Label returns the controller label for a field manager or an account: the name that --config gives it, or else its own.
func (d *Directory) Label(name string) string {
	d.mu.Lock()
	defer d.mu.Unlock()
	if entry := d.configured[name]; entry != nil {
		return entry.Label()
	}
	return name
}

// Learn notes the account behind a write, for the same program's writes that show none.
func (d *Directory) Learn(writer model.Identity) {
	// Neither a watch nor admission shows every account, so one sighting says nothing about a name that anyone may have.
	mayBeAnyone := isTool(writer.Controller) || isGeneric(writer.Controller) && writer.APIGroup == ""
	if writer.Account == "" || mayBeAnyone {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.accounts.note(model.Identity{Controller: writer.Controller, APIGroup: writer.APIGroup}, writer.Account)
}

// Identify completes what a write showed of its writer. The results are equal for all writes of one program, as far as that is known.
func (d *Directory) Identify(writer model.Identity) model.Identity {
	d.mu.Lock()
	defer d.mu.Unlock()
	if model.IsAccount(writer.Controller) {
		writer.Account = writer.Controller
	}
	if writer.Account == "" {
		writer.Account = d.accounts.get(writer)
	}
	if writer.Account != "" {
		// One program may serve several groups.
		writer.APIGroup = ""
	}
	// The account comes first, as it tells apart programs of one name.
	if entry := cmp.Or(d.configured[writer.Account], d.configured[writer.Controller]); entry != nil {
		writer.DisplayName = entry.DisplayName
		writer.Team = entry.Team
		if label := entry.Label(); writer.DisplayName == "" && label != writer.Controller && !model.IsAccount(label) {
			writer.DisplayName = label
		}
	}
	return writer
}

// Configured describes each entry of --config under its label. It leaves out what requests have shown:
// alerts take their team from it, and would start over whenever a source or a restart changed that.
func (d *Directory) Configured() []model.Identity {
	d.mu.Lock()
	defer d.mu.Unlock()
	var all []model.Identity
	for name, entry := range d.configured {
		if name == entry.Label() {
			all = append(all, model.Identity{Controller: name, DisplayName: entry.DisplayName, Team: entry.Team})
		}
	}
	return all
}

// soleValues remembers a value for each key, for as long as the key has been seen with no other.
type soleValues[K comparable] struct{ values *simplelru.LRU[K, string] }

func newSoleValues[K comparable](evicted func()) soleValues[K] {
	return soleValues[K]{bounded.NewLRU(maxNames, func(K, string) { evicted() })}
}

func (s soleValues[K]) note(key K, value string) {
	switch known, isKnown := s.values.Get(key); {
	case !isKnown:
		s.values.Add(key, value)
	case known != value:
		s.values.Add(key, "")
	}
}

func (s soleValues[K]) get(key K) string {
	value, _ := s.values.Get(key)
	return value
}

// generic holds what scaffolds call their binaries, and libraries their clients.
var generic = []string{
	"manager", "controller", "controller-manager", "operator", "main", "app", "unknown", "Go-http-client", "OpenAPI-Generator", "Swagger-Codegen",
	"kopf", "fabric8-kubernetes-client", "ansible-operator", "helm-operator", "python-requests", "node-fetch",
}

// isGeneric reports whether unrelated operators write under a field manager.
func isGeneric(manager string) bool { return slices.Contains(generic, manager) }

// isTool reports whether a field manager is a command that anyone may run on any object.
func isTool(manager string) bool {
	return manager == "helm" || manager == "curl" || strings.HasPrefix(manager, "kubectl")
}
