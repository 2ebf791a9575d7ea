package model

import (
	"cmp"
	"slices"
	"time"
)

// CompactionPeriod is the default of kube-apiserver's --etcd-compaction-interval. Each compaction removes only what
// was already old at the one before, so under steady writes etcd holds the revisions of one to two periods.
const CompactionPeriod = 5 * time.Minute

// Amount is a number of objects or revisions, and the size of their JSON.
type Amount struct {
	Count int `json:"count"`
	Bytes int `json:"bytes"`
}

// Plus returns the sum of two amounts.
func (a Amount) Plus(b Amount) Amount { return Amount{a.Count + b.Count, a.Bytes + b.Bytes} }

// Minus returns the difference of two amounts.
func (a Amount) Minus(b Amount) Amount { return Amount{a.Count - b.Count, a.Bytes - b.Bytes} }

// Holding is what one controller has put into etcd, of one resource in one namespace.
type Holding struct {
	// Controller created the objects, or wrote the revisions.
	Controller string `json:"controller"`
	Group      string `json:"group"`
	Resource   string `json:"resource"`
	Namespace  string `json:"namespace"`
	Amount
	// Growth is the net change in live objects over Census.GrowthSeconds.
	Growth Amount `json:"growth,omitzero"`
	// SeenSeconds is set for old revisions that were counted over only that long, and scaled up to Storage.RevisionSeconds.
	SeenSeconds int `json:"seenSeconds,omitempty"`
}

// SortHoldings puts the largest first.
func SortHoldings(holdings []Holding) {
	slices.SortFunc(holdings, func(a, b Holding) int {
		return cmp.Or(
			cmp.Compare(b.Bytes, a.Bytes),
			cmp.Compare(a.Resource, b.Resource),
			cmp.Compare(a.Group, b.Group),
			cmp.Compare(a.Namespace, b.Namespace),
			cmp.Compare(a.Controller, b.Controller),
		)
	})
}

// LargeObject is one of the largest live objects.
type LargeObject struct {
	Object
	// Controller created it.
	Controller string `json:"controller"`
	Bytes      int    `json:"bytes"`
}

// Census describes the live objects.
type Census struct {
	// Objects and Largest are sorted by size.
	Objects []Holding     `json:"objects"`
	Largest []LargeObject `json:"largest"`
	Total   Amount        `json:"objectsTotal"`
	// Growth is the net change over GrowthSeconds. It includes the holdings that have gone.
	Growth        Amount `json:"growth"`
	GrowthSeconds int    `json:"growthSeconds"`
	// GrowthIsNew is true if some of that period was not watched. There, growth is the objects that were created in it and still exist.
	GrowthIsNew bool `json:"growthCountsNewObjects"`
}

// Storage keeps apart the two ways in which etcd fills: objects that stay, and old revisions that wait for compaction.
type Storage struct {
	Census
	// FastestGrowing is the holding that has gained the most bytes, if any has.
	FastestGrowing *Holding `json:"fastestGrowing,omitempty"`
	// Revisions are the versions that were replaced or deleted in the last RevisionSeconds, sorted by size.
	Revisions       []Holding `json:"revisions"`
	RevisionsTotal  Amount    `json:"revisionsTotal"`
	RevisionSeconds int       `json:"revisionSeconds"`
	// Unseen names what etcd may hold and these figures lack.
	Unseen []string `json:"unseen"`
	// Truncated is true when the limit left out some of Objects or Revisions.
	Truncated bool `json:"truncated"`
}

// Creation is a new object, with who made it and the size of its JSON.
type Creation struct {
	Object
	Controller string
	Bytes      int
}
