package finding

import (
	"cmp"
	"math"
	"slices"
	"time"

	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/model"
)

const shownPaths = 4

// Hotspots describes the records: hints first, then the busiest, and heartbeats last.
// Records are not kept by object, so the filter's Name is ignored.
func (s *Store) Hotspots(filter model.Filter, directory model.Directory) []model.Hotspot {
	from := s.records.inAll
	if filter.Namespace != "" {
		from = s.records.byNamespace
	}
	// One program has several records for a resource if only some of its writes showed its account or its API group.
	byProgram := map[recordKey][]*record{}
	for _, key := range from.Keys() {
		if filter.Covers(key.group, key.resource, key.namespace) && filter.CoversWriter(key.writer) {
			r, _ := from.Peek(key)
			s.records.age(r)
			key.writer = directory.Identify(key.writer)
			byProgram[key] = append(byProgram[key], r)
		}
	}
	ranked := []model.Hotspot{}
	for key, parts := range byProgram {
		var u usage
		var samples []sample
		for _, r := range parts {
			part := r.earlier.plus(&r.current)
			u = u.plus(&part)
			samples = append(samples, r.samples[:]...)
		}
		if u.total() > 0 {
			h := s.records.describe(key, samples, &u, s.coverage[[2]string{key.group, key.resource}].Since)
			s.judgeHotspot(&h, &u, filter.Namespace)
			ranked = append(ranked, h)
		}
	}
	slices.SortFunc(ranked, func(a, b model.Hotspot) int {
		return cmp.Or(
			cmp.Compare(tier(&a), tier(&b)), cmp.Compare(b.Load(), a.Load()),
			cmp.Compare(a.Controller, b.Controller), cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Group, b.Group), cmp.Compare(a.Who().ID(), b.Who().ID()),
		)
	})
	for i := range ranked {
		if ranked[i].Untimed {
			dropRates(&ranked[i])
		}
	}
	return ranked
}

// dropRates clears figures that were good enough to rank by, and that rest on no clock. Only a recording lacks one, and it holds no requests.
func dropRates(h *model.Hotspot) {
	h.WritesPerMinute = 0
	h.CreatedPerMinute = 0
	h.DeletedPerMinute = 0
	h.BytesPerMinute = 0
}

func tier(h *model.Hotspot) int {
	switch {
	case h.LooksLike != "":
		return 0
	case h.Heartbeat:
		return 2
	default:
		return 1
	}
}

func (all *records) describe(key recordKey, samples []sample, u *usage, seenSince time.Time) model.Hotspot {
	h := model.Hotspot{
		Controller: key.writer.Controller, Group: key.group, Resource: key.resource, Paths: []string{},
		Objects: u.objects.Count(), Heartbeat: 2*u.heartbeats > u.total()-u.reads, Untimed: 2*u.untimed > u.total(),
	}
	if !key.writer.IsBare() {
		h.Identity = &key.writer
	}
	// A field that is seldom written is not what keeps the writer busy.
	for _, path := range u.paths.top(shownPaths, u.writes/20) {
		h.Paths = append(h.Paths, path.text)
	}
	if versions := u.clientVersions.top(1, 0); len(versions) > 0 {
		h.ClientVersion = versions[0]
	}
	// A place is worth naming if it has a fifth of the operations.
	least := u.total() / 5
	if namespaces := u.namespaces.top(1, least); len(namespaces) > 0 {
		h.Namespace = namespaces[0]
	}
	if owners := u.owners.top(1, least); len(owners) > 0 {
		h.Namespace = owners[0].namespace
		h.Owner = owners[0].Owner
	}

	var rhythms []rhythm
	for _, s := range samples {
		if len(s.buckets) >= minBursts && (all.whole || s.last() >= u.first.UnixNano()) {
			rhythms = append(rhythms, s.rhythmOf(s.prompted))
		}
	}
	sum := sumOf(rhythms)
	h.Drive = sum.drive
	h.PeriodSeconds = model.Round(sum.period.Seconds())
	minutes := all.minutesOf(u, seenSince)
	if sum.drive == model.Timer && u.total() == u.writes {
		// A span seldom holds a whole number of passes. If all objects keep the samples' time, the count shows which number it holds.
		held := float64(u.writes) / (float64(h.Objects) * 60 * sum.perSecond / float64(len(rhythms)))
		if math.Abs(held-minutes) <= 1.1*sum.period.Minutes() {
			minutes = held
		}
	}
	rate := func(n int) float64 { return model.Round(float64(n) / minutes) }
	h.WritesPerMinute = rate(u.writes)
	h.CreatedPerMinute = rate(u.created)
	h.DeletedPerMinute = rate(u.deleted)
	h.RefusedPerMinute = rate(u.refused)
	h.ReadsPerMinute = rate(u.reads)
	h.RequestSecondsPerMinute = model.Round(u.requestTime.Seconds() / minutes)
	h.BytesPerMinute = math.Round(rate(u.bytes))
	return h
}

// minutesOf is the time that a usage's rates are measured over. seenSince is how far back its resource's watch reaches, or zero.
func (all *records) minutesOf(u *usage, seenSince time.Time) float64 {
	span := all.now.Sub(all.start)
	if !seenSince.IsZero() && !u.first.Before(seenSince) {
		span = min(span, all.now.Sub(seenSince))
	}
	switch {
	case span < time.Second:
		// Versions that were saved without their times.
		return 1
	case all.whole:
		// A loop in one part of a long input shows at its own rate, and a burst is spread over as long as a live view would.
		return min(span, max(2*usagePeriod, u.last.Sub(u.first))).Minutes()
	default:
		// A storm that has just begun shows at its own rate, and one write is not taken for a storm.
		return min(span, max(time.Minute, all.now.Sub(u.first))).Minutes()
	}
}

// judgeHotspot gives a hotspot the ids of its findings in a namespace, or in all. If it has none, it says why, and what it looks like.
func (s *Store) judgeHotspot(h *model.Hotspot, u *usage, namespace string) {
	resource := model.Qualified(h.Group, h.Resource)
	var accepted *model.Acceptance
	hasCleared := false
	for _, f := range slices.Concat(s.open, s.cleared) {
		isOwn := f.isOn(resource) && f.writers.Has(bounded.Hash(h.Controller)) && !f.isNamesake(h.Who())
		switch {
		case !isOwn || !f.passes(model.Filter{Namespace: namespace}):
		case !f.Open && !s.options.Whole:
			hasCleared = hasCleared || f.Accepted == nil
		case f.Accepted != nil:
			accepted = f.Accepted
		default:
			h.Findings = append(h.Findings, f.ID)
		}
	}

	reason := append(u.reasons.top(1, 0), noReason)[0]
	switch {
	case h.Findings != nil:
	case accepted != nil:
		h.Accepted = true
		h.NotRaised = "It is accepted by an expected entry."
		if accepted.Reason != "" {
			h.NotRaised += " Reason: " + accepted.Reason
		}
	case hasCleared:
		h.NotRaised = "Its finding has cleared. " + reason
	default:
		h.NotRaised = reason
		if hints := u.hints.top(1, 0); len(hints) > 0 {
			h.Hint = hints[0]
			h.LooksLike = h.Hint.Pattern
		}
	}
}
