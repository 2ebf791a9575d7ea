package identity

import (
	"strings"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
)

const (
	// maxNamespaces is what Kubernetes is tested to hold.
	maxNamespaces  = 10000
	maxLabelsBytes = 8 << 10
)

// Namespaces knows each namespace's team from one of its labels. It is safe for concurrent use.
type Namespaces struct {
	evicted func()

	mu        sync.Mutex
	teamLabel string
	// labels holds all of them, as JSON, since a reload may choose another.
	labels *simplelru.LRU[string, string]
}

// NewNamespaces calls evicted for each namespace that there is no room for.
func NewNamespaces(teamLabel string, evicted func()) *Namespaces {
	return &Namespaces{evicted: evicted, teamLabel: teamLabel, labels: bounded.NewLRU[string, string](maxNamespaces, nil)}
}

// Configure chooses the label. Without one, no namespace has a team.
func (n *Namespaces) Configure(teamLabel string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.teamLabel = teamLabel
}

// Note takes a namespace's labels.
func (n *Namespaces) Note(name string, labels rawjson.Value) {
	if len(labels.Raw()) > maxLabelsBytes {
		n.Forget(name)
		n.evicted()
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.labels.Add(name, strings.Clone(labels.Raw())) {
		n.evicted()
	}
}

// Forget takes a deleted namespace.
func (n *Namespaces) Forget(name string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.labels.Remove(name)
}

// Team returns a namespace's team, or "".
func (n *Namespaces) Team(name string) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.team(name)
}

func (n *Namespaces) team(name string) string {
	labels, isKnown := n.labels.Peek(name)
	if !isKnown || n.teamLabel == "" {
		return ""
	}
	return model.Sanitize(rawjson.Find(labels, n.teamLabel).Text())
}

// Teams returns the team of each namespace that has one.
func (n *Namespaces) Teams() map[string]string {
	n.mu.Lock()
	defer n.mu.Unlock()
	teams := map[string]string{}
	for _, name := range n.labels.Keys() {
		if team := n.team(name); team != "" {
			teams[name] = team
		}
	}
	return teams
}
