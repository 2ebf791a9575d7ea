package finding

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"churn-exporter/internal/detect/cause"
	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/model"
)

// reason says why an operation raised nothing.
type reason struct {
	text   string
	weight weight
}

// weight ranks the reasons of one operation's fields: the one that came nearest to being raised speaks for all.
type weight uint8

const (
	noPattern weight = iota
	excused
	belowThreshold
	accepted
)

const (
	// loadReason is put into words later, by the hotspot's drive.
	loadReason = "load"
	noRoom     = "More objects are being written than can be followed, and this was not."
)

func (r reason) or(other reason) reason {
	if other.weight > r.weight {
		return other
	}
	return r
}

// reasonFor is the reason for an operation that repeats nothing.
func reasonFor(op *operation.Operation, link cause.Link) reason {
	switch {
	case op.Verb == operation.Unclassified && op.Write != nil:
		return reason{text: "Its writes could not be classified, as the old versions were given up for lack of memory. Raise the exporter's memory limit."}
	case op.Verb == operation.Unclassified:
		return reason{text: "Its writes could not be classified, as the versions before and after were not both seen. A watch of the cluster would show the field, as would churn-exporter run if the controller reads them."}
	case link.FollowOn:
		return reason{followOnReason, excused}
	case op.Verb == operation.Create:
		return reason{text: "What it creates differs, and does not pile up."}
	case op.Verb == operation.Delete:
		return reason{text: "Deletions count only when the object is created again."}
	case op.Verb == operation.Drop || op.Verb == operation.Refusal:
		return reason{text: "Its requests store nothing, but are too few to be a loop."}
	default:
		return reason{text: "No pattern fits: each write changes something else."}
	}
}

type tally struct {
	text  string
	count int
}

// reasons counts them for each controller and resource.
type reasons struct {
	byWriter *simplelru.LRU[uint64, *[]tally]
}

func newReasons() *reasons {
	const maxWriters = 2000
	return &reasons{bounded.NewLRU[uint64, *[]tally](maxWriters, nil)}
}

func (all *reasons) note(op *operation.Operation, why reason) {
	const maxTexts, recent = 16, 256
	key := bounded.Mix(op.ResourceKey, bounded.Hash(op.By.Controller()))
	tallies, ok := all.byWriter.Get(key)
	if !ok {
		tallies = new([]tally)
		all.byWriter.Add(key, tallies)
	}
	at := slices.IndexFunc(*tallies, func(t tally) bool { return t.text == why.text })
	if at < 0 {
		*tallies = bounded.Append(*tallies, tally{text: why.text}, maxTexts)
		at = len(*tallies) - 1
	}
	// Every loop starts with writes that repeat nothing, and those must not outvote the rest.
	if (*tallies)[at].count += 1 + int(why.weight); (*tallies)[at].count > recent {
		for i := range *tallies {
			(*tallies)[i].count /= 2
		}
	}
}

// Explain gives each hotspot the ids of its findings in a namespace, or in all, or else says why it has none.
func (s *Store) Explain(hotspots []model.Hotspot, namespace string, withCleared bool) {
	for i := range hotspots {
		h := &hotspots[i]
		resource, writer := bounded.Hash(h.Group, h.Resource), bounded.Hash(h.Controller)
		hasCleared := false
		var accepted *model.Acceptance
		for _, findings := range [][]*finding{s.open, s.cleared} {
			for _, f := range findings {
				if f.resource != resource || !f.writers.Has(writer) || f.isNamesake(h.Controller, h.Account) || !f.passes(model.Filter{Namespace: namespace}) {
					continue
				}
				switch {
				case !f.Open && !withCleared:
					hasCleared = hasCleared || f.Accepted == nil
				case f.Accepted != nil:
					accepted = f.Accepted
				default:
					h.Findings = append(h.Findings, f.ID)
				}
			}
		}
		switch {
		case h.Findings != nil:
		case accepted != nil:
			h.NotRaised = strings.TrimSpace("It is accepted by an expected entry. " + accepted.Reason)
		case hasCleared:
			h.NotRaised = "Its finding has cleared. " + s.notRaised(h, bounded.Mix(resource, writer))
		default:
			h.NotRaised = s.notRaised(h, bounded.Mix(resource, writer))
		}
	}
}

func (s *Store) notRaised(h *model.Hotspot, key uint64) string {
	tallies, ok := s.reasons.byWriter.Peek(key)
	if !ok {
		return "It is not a party to the loops on these objects."
	}
	if text := slices.MaxFunc(*tallies, func(a, b tally) int { return a.count - b.count }).text; text != loadReason {
		return text
	}
	if h.Drive == model.Timer && !s.spreads.isGiven {
		return fmt.Sprintf("It runs on a timer, under the threshold of %d passes a second in all on one field.", timerPasses)
	}
	return fmt.Sprintf("No field has kept up the threshold of %s on one object, or of %s in all.", spell(loadLimit), spell(s.spreads.limit))
}
