package model

import (
	"math"
	"slices"
)

// Hotspot is what one controller does to one resource, whether or not that is a loop.
type Hotspot struct {
	Controller string `json:"controller"`
	// Identity is set if more than the controller's name is known.
	Identity *Identity `json:"identity,omitempty"`
	Group    string    `json:"group"`
	Resource string    `json:"resource"`
	// Namespace and Owner are the place with the most writes.
	Namespace string `json:"namespace,omitempty"`
	Owner     *Owner `json:"owner,omitempty"`
	// ClientVersion is the version in most of the controller's User-Agents.
	ClientVersion string `json:"clientVersion,omitempty"`
	// Paths are the fields most written.
	Paths            []string `json:"paths"`
	Objects          int      `json:"objects"`
	WritesPerMinute  float64  `json:"writesPerMinute"`
	CreatedPerMinute float64  `json:"createdPerMinute"`
	DeletedPerMinute float64  `json:"deletedPerMinute"`
	RefusedPerMinute float64  `json:"refusedPerMinute,omitempty"`
	BytesPerMinute   float64  `json:"bytesPerMinute"`
	Drive            Drive    `json:"drive"`
	// ReadsPerMinute counts GETs, LISTs and watches.
	ReadsPerMinute float64 `json:"readsPerMinute,omitempty"`
	// RequestSecondsPerMinute is the time that the API server took to answer the controller.
	RequestSecondsPerMinute float64 `json:"requestSecondsPerMinute,omitempty"`
	// PeriodSeconds is set for a timer.
	PeriodSeconds float64 `json:"periodSeconds,omitempty"`
	// Findings holds the ids of its findings. Without any, NotRaised names the threshold or the excuse.
	Findings  []string `json:"findings,omitempty"`
	NotRaised string   `json:"notRaised,omitempty"`
	// Accepted is true if it has no finding because an `expected:` entry covers its loop.
	Accepted bool `json:"accepted,omitempty"`
	// LooksLike is a hint: a pattern that the writes resemble but do not prove. It never alerts.
	LooksLike Pattern `json:"looksLike,omitempty"`
	// Hint describes what resembles that pattern.
	Hint *Finding `json:"-"`
	// Advice is that of the pattern in LooksLike.
	Advice Advice `json:"advice,omitzero"`
	// Untimed is true where the input had no clock. The rates are then zero.
	Untimed bool `json:"untimed,omitempty"`
	// Heartbeat is true when most of the writes are heartbeats.
	Heartbeat bool `json:"-"`
}

// Who describes the writer as fully as it is known.
func (h *Hotspot) Who() Identity {
	if h.Identity == nil {
		return Identity{Controller: h.Controller}
	}
	return *h.Identity
}

// PerMinute is the rate of all its requests.
func (h *Hotspot) PerMinute() float64 {
	return h.WritesPerMinute + h.CreatedPerMinute + h.DeletedPerMinute + h.RefusedPerMinute + h.ReadsPerMinute
}

// Load is what hotspots are ranked by. It is the rate of requests, where each 10 ms of a slow one counts as a request.
func (h *Hotspot) Load() float64 {
	const requestsPerSecond = 100
	return max(h.PerMinute(), requestsPerSecond*h.RequestSecondsPerMinute)
}

// Heaviest returns the place of the hotspot that stores the most bytes, or -1 if none stores any.
func Heaviest(hotspots []Hotspot) int {
	at := -1
	for i := range hotspots {
		if hotspots[i].BytesPerMinute > 0 && (at < 0 || hotspots[i].BytesPerMinute > hotspots[at].BytesPerMinute) {
			at = i
		}
	}
	return at
}

// Busiest returns the first limit of the ranked hotspots. The heaviest takes the last place if it is
// not among them, since a few writes of a huge object fill etcd as fast as a storm does.
func Busiest(ranked []Hotspot, limit int) []Hotspot {
	first := slices.Clone(ranked[:min(limit, len(ranked))])
	if at := Heaviest(ranked); at >= limit && limit > 1 {
		first[limit-1] = ranked[at]
	}
	return first
}

// Round keeps as many digits of a rate or a period as mean something.
func Round(n float64) float64 { return math.Round(n*100) / 100 }
