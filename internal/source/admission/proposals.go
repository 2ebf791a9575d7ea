package admission

import (
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
)

const (
	// A stored write that arrives later than this after its review is not attributed.
	proposalTime = 15 * time.Second
	// maxProposedVersions bounds the versions that have proposals, and maxProposals the proposals for each.
	maxProposedVersions = 8192
	maxProposals        = 32
)

// candidates holds the real updates reviewed on one version. At most one of them is
// stored: the others lose a race, or are refused by another webhook.
type candidates struct {
	opened    time.Time
	proposals []proposal
}

// proposal is a digest of what one request wanted stored.
type proposal struct {
	by model.Requester
	// apiVersion is hashed, and 0 for a Scale.
	apiVersion, whole, metadata uint64
	replicas                    int64
}

func digest(object string) proposal {
	metadata := rawjson.Find(object, "metadata")
	beforeMetadata, afterMetadata, _ := strings.Cut(object, string(metadata))
	// The hashes leave out the resourceVersion, which only storage assigns.
	beforeVersion, afterVersion, _ := strings.Cut(string(metadata), `"resourceVersion":`+string(metadata.Get("resourceVersion")))
	return proposal{
		apiVersion: hashOf(rawjson.Find(object, "apiVersion").Text()),
		whole:      hashOf(beforeMetadata, beforeVersion, afterVersion, afterMetadata),
		metadata:   hashOf(beforeVersion, afterVersion),
	}
}

func hashOf(parts ...string) uint64 {
	var d xxhash.Digest
	d.Reset()
	for _, part := range parts {
		_, _ = d.WriteString(part)
	}
	return d.Sum64()
}

func (s *Source) propose(r *review) {
	c := s.proposals[r.key()]
	if c == nil && len(s.proposals) < maxProposedVersions {
		c = &candidates{opened: r.at}
		s.proposals[r.key()] = c
	}
	switch {
	case c == nil || len(c.proposals) == maxProposals:
		s.shed(model.ShedAdmissionQueue)
		return
	case !slices.Contains(c.proposals, r.wanted):
		c.proposals = append(c.proposals, r.wanted)
	}
	s.opts.Reviewed(OutcomeChanged)
}

func (s *Source) expireProposals(now time.Time) {
	for key, c := range s.proposals {
		if now.Sub(c.opened) > proposalTime {
			delete(s.proposals, key)
		}
	}
}

// writer returns who asked for exactly what was stored, if that is one party only.
func (s *Source) writer(c *candidates, u *model.Update) *model.Requester {
	if c == nil {
		return nil
	}
	// A discarded review may have been that of the real writer, while another requester asked for the same content and lost the race.
	if s.lastShed.Load() > c.opened.Add(-proposalTime).UnixNano() {
		return nil
	}
	stored := digest(u.JSON)
	var by *model.Requester
	for _, p := range c.proposals {
		var same bool
		switch p.apiVersion {
		case 0:
			same = scaledTo(u, p.replicas)
		case stored.apiVersion:
			same = p.whole == stored.whole
		default:
			// Conversion leaves metadata alone, and its managedFields record what the request changed.
			same = p.metadata == stored.metadata
		}
		if same && by != nil && *by != p.by {
			return nil
		}
		if same {
			by = new(p.by)
		}
	}
	return by
}

// scaledTo reports whether u set spec.replicas to the given number, and through /scale.
func scaledTo(u *model.Update, replicas int64) bool {
	if u.OldUnknown {
		return false
	}
	now := rawjson.Find(u.JSON, "spec", "replicas")
	if !now.Exists() || now.Int() != replicas || now == rawjson.Find(u.OldJSON, "spec", "replicas") {
		return false
	}
	// Had the change come through the main resource, it would have taken the field from these entries.
	for entry := range rawjson.Find(u.JSON, "metadata", "managedFields").Items() {
		if entry.Get("subresource").Text() == "scale" && strings.Contains(string(entry.Get("fieldsV1")), `"f:replicas"`) {
			return true
		}
	}
	return false
}
