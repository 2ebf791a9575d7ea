package proof

import (
	"slices"
	"time"

	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/model"
)

const (
	maxMembers  = 16384
	maxFamilies = 16384
	// maxVacancies is how many ended copies of one content wait for a replacement.
	maxVacancies = 32
)

// member is the latest bearer of a name, among the objects that were seen to be created.
type member struct {
	family, content uint64
	// owners holds its owner, and that of the bearer before.
	owners [2]uint64
	// specChanges is its owner's count when it was created.
	specChanges int
	// lineage is shared by a member and those that replace it, of which it is number replacements.
	lineage      uint64
	replacements int
	createdAt    time.Time
	end          end
	isDeleted    bool
}

// end is how a member ceased to serve.
type end struct {
	outcome outcome
	at      time.Time
	reason  string
	// by is the deleter, where a request showed it.
	by operation.Party
	// status is a hash of its last one, and statusBefore that of the member which it replaced.
	status, statusBefore uint64
}

// family counts objects that belong together: the copies of one content, an owner's dependents, or all of a resource in a namespace.
type family struct {
	// stored counts the members that have not been deleted, and peak is the most that it has been.
	stored, peak int
	// surplus counts the stored members that are copies beyond what was asked for.
	surplus   int
	createdAt time.Time
	// vacancies holds the copies that have ended without success, and have not been replaced.
	vacancies []*member
}

type families struct {
	owners  *owners
	members *bounded.Fair[*member]
	byKey   *bounded.Fair[*family]
	evicted func()
}

func newFamilies(owners *owners, evicted func()) *families {
	return &families{owners: owners, members: bounded.NewFair[*member](maxMembers), byKey: bounded.NewFair[*family](maxFamilies), evicted: evicted}
}

// groupOf keeps a flood of one kind of object, such as the Pods of Jobs, from evicting the others.
func groupOf(op *operation.Operation) uint64 {
	if op.Owner == nil {
		return op.ResourceKey
	}
	return bounded.Mix(op.ResourceKey, bounded.Hash(op.Owner.Kind))
}

func pileKey(op *operation.Operation) uint64 {
	return bounded.Mix(op.ResourceKey, bounded.Hash("pile", op.Object.Namespace))
}

func (m *member) copiesKey() uint64 { return bounded.Mix(m.family, m.content) }

func (all *families) family(group, key uint64) *family {
	f, ok := all.byKey.Get(key)
	if !ok {
		f = &family{}
		all.byKey.Add(group, key, f)
	}
	return f
}

// join adds a new object to its families, and appends what its creation shows.
func (all *families) join(op *operation.Operation, occurrences []Occurrence) []Occurrence {
	asks := all.owners.of(op)
	m := &member{owners: [2]uint64{op.OwnerKey, op.OwnerKey}, specChanges: asks.specChanges, lineage: op.ObjectKey, createdAt: op.Time}
	m.family, m.content = identify(op)
	relatives := all.family(groupOf(op), m.family)
	copies := all.family(groupOf(op), m.copiesKey())
	pile := all.family(0, pileKey(op))
	namesake, hasNamesake := all.members.Get(op.NameKey)
	// A run that started late brings the next one closer.
	isScheduled := asks.every > 0 && op.Time.Sub(relatives.createdAt) >= asks.every/3
	isFirstOfFamily := relatives.createdAt.IsZero()

	relatives.createdAt = op.Time
	relatives.stored++
	copies.stored++
	pile.stored++
	isPeak := pile.stored > pile.peak
	pile.peak = max(pile.peak, pile.stored)

	o := Occurrence{Pattern: model.RecreateLoop, Topic: m.family, Certain: true, Recreation: model.Pile, Clues: creationClues(op, asks)}
	predecessor := copies.fillVacancy(m)
	all.addMember(op, m)
	// Kubernetes creates what an owner asks for. Only an owner that has been seen can show that it asked for less.
	isAskedFor := relatives.stored <= asks.replicas || op.By.IsControlPlane() && (!asks.isKnown || op.Object.IsPod())
	switch {
	case isScheduled:
		return occurrences
	case hasNamesake:
		m.owners[1] = namesake.owners[0]
		hasNewOwner := !slices.Contains(namesake.owners[:], op.OwnerKey)
		if hasNewOwner || namesake.specChanges != m.specChanges || followsAnotherObject(op, namesake) {
			return occurrences
		}
		o.Kind = SameName
		o.Subject = op.NameKey
		occurrences = append(occurrences, o.inPlaceOf(op, namesake, model.SameName))
		// A futile replacement proves a loop at any steady pace. An object that did its work may be a check that runs on a timer.
		if predecessor != nil && isFutile(op, predecessor, copies, asks) {
			o.Kind = Replacement
			occurrences = append(occurrences, o.inPlaceOf(op, namesake, model.SameName))
		}
		return occurrences
	case predecessor != nil && isFutile(op, predecessor, copies, asks):
		o.Kind = Replacement
		o.Subject = m.lineage
		// Without an owner, equal objects that come and go may each serve another client.
		o.Certain = op.Owner != nil
		return append(occurrences, o.inPlaceOf(op, predecessor, model.Replacement))
	case predecessor != nil && !op.By.IsControlPlane():
		o.Kind = NewObject
		o.Subject = m.family
		o.Recreation = model.Replacement
		return append(occurrences, o)
	case op.Owner != nil && isAskedFor:
		return occurrences
	case m.content != 0 && copies.stored > 2 && !isAskedFor:
		copies.surplus++
		relatives.surplus++
		o.Kind = Copy
		o.Subject = m.family
		o.Standing = relatives.surplus
		if op.Object.IsEvent() {
			o.Recreation = model.RepeatedEvent
		}
		return append(occurrences, o)
	}

	// Events expire, and take an hour to begin to.
	if isPeak && pile.stored > 1 && !op.Object.IsEvent() {
		piled := o
		piled.Kind = Pile
		piled.Subject = bounded.Mix(pileKey(op), bounded.Hash(op.By.Controller()))
		piled.Standing = pile.stored
		piled.Certain = !op.By.IsControlPlane()
		occurrences = append(occurrences, piled)
	}
	if !isFirstOfFamily && !op.By.IsControlPlane() && !op.Object.IsEvent() {
		o.Kind = NewObject
		o.Subject = m.family
		o.Recreation = model.Revision
		o.Certain = false
		occurrences = append(occurrences, o)
	}
	return occurrences
}

// addMember keeps the replacements apart from the rest, which are many more, and apart again those that may be a loop.
func (all *families) addMember(op *operation.Operation, m *member) {
	const suspicious = 2
	group := bounded.Mix(groupOf(op), uint64(min(m.replacements, suspicious)))
	forgotten, isFull := all.members.Add(group, op.NameKey, m)
	if isFull && forgotten.replacements >= suspicious && forgotten.end.outcome == serving {
		all.evicted()
	}
}

// followsAnotherObject holds for what Kubernetes makes for each new Service or namespace, though no owner says so.
// What someone has merely deleted, it puts back at once.
func followsAnotherObject(op *operation.Operation, namesake *member) bool {
	const atOnce = 2 * time.Second
	isPutBack := within(atOnce, op.Time, namesake.end.at) && !isEndpoints(op.Object) && !isAPIServer(op.By)
	return op.By.IsControlPlane() && op.Owner == nil && !isPutBack
}

func isRemade(occurrences []Occurrence) bool {
	return len(occurrences) > 0 && occurrences[0].Kind <= Copy
}

// fillVacancy makes a new member the successor of the last of its copies to have ended, and returns that one, or nil.
// A change of the owner's spec ends the vacancies before it: a scale-up after a scale-down replaces nothing.
func (f *family) fillVacancy(m *member) *member {
	f.vacancies = slices.DeleteFunc(f.vacancies, func(v *member) bool { return v.specChanges != m.specChanges })
	if len(f.vacancies) == 0 {
		return nil
	}
	predecessor := f.vacancies[len(f.vacancies)-1]
	f.vacancies = f.vacancies[:len(f.vacancies)-1]
	m.lineage = predecessor.lineage
	m.replacements = predecessor.replacements + 1
	m.end.statusBefore = predecessor.end.status
	return predecessor
}

// isFutile reports whether replacing a member gets nowhere.
func isFutile(op *operation.Operation, predecessor *member, copies *family, asks owner) bool {
	end := &predecessor.end
	if end.outcome == failed {
		return predecessor.replacements >= asks.retries
	}
	// Only for its own kinds does the API say what success is. Any other object may have done its work, unless it ended just as the one before it did.
	if model.IsCustomGroup(op.Object.Group) && predecessor.replacements > 0 && end.status != end.statusBefore {
		return false
	}
	// An object that lived for a while, and then was not missed for a while, has served its purpose.
	lifetime := end.at.Sub(predecessor.createdAt)
	overlaps := op.Owner != nil && copies.stored > 1
	return lifetime <= answerTime || overlaps || isPutBack(op.Time.Sub(end.at), lifetime)
}

// inPlaceOf completes an occurrence with how the object before it ended.
func (o Occurrence) inPlaceOf(op *operation.Operation, before *member, otherwise model.Recreation) Occurrence {
	o.Recreation = otherwise
	switch before.end.outcome {
	case evicted:
		o.Recreation = model.AfterEviction
		o.Clues.EndReason = before.end.reason
	case failed:
		o.Recreation = model.AfterFailure
		o.Clues.EndReason = before.end.reason
		return o
	}
	deleter := before.end.by
	switch isUntraced := deleter.Controller() == "" || deleter.IsUnknown() || deleter.IsControlPlane(); {
	case isUntraced && op.By.IsControlPlane() && (op.Object.IsPod() || op.Owner == nil):
		// Kubernetes deletes these on behalf of others, and only puts back what someone took away.
		o.Remover = model.Unknown
	case !isUntraced && !deleter.SharesUser(op.By) && deleter.Controller() != op.By.Controller():
		o.Remover = deleter.Controller()
	}
	return o
}

// noteEnd follows what becomes of an object that was seen to be created.
func (all *families) noteEnd(op *operation.Operation) {
	if op.Verb == operation.Delete {
		if pile, ok := all.byKey.Get(pileKey(op)); ok {
			pile.remove()
		}
	}
	m, ok := all.members.Get(op.NameKey)
	if !ok || m.isDeleted {
		return
	}
	if m.end.outcome == serving {
		all.judgeEnd(op, m)
	}
	if op.Verb == operation.Delete {
		all.remove(op, m)
	}
}

func (all *families) judgeEnd(op *operation.Operation, m *member) {
	m.end.outcome = outcomeOf(op)
	if m.end.outcome == serving || m.end.outcome == succeeded || m.content == 0 {
		return
	}
	status := op.After.Object.Get("status")
	m.end.at = op.Time
	m.end.reason = shownReason(reasonOf(status))
	m.end.status = newContentHasher(op).value("status", status)
	copies := all.family(groupOf(op), m.copiesKey())
	copies.vacancies = bounded.Append(copies.vacancies, m, maxVacancies)
}

func (all *families) remove(op *operation.Operation, m *member) {
	m.isDeleted = true
	m.end.by = op.By
	if op.After.Metadata("generateName").Exists() {
		// Its name will not come back.
		all.members.Remove(op.NameKey)
	}
	relatives := all.family(groupOf(op), m.family)
	relatives.remove()
	copies := all.family(groupOf(op), m.copiesKey())
	copies.remove()
	if copies.surplus > 0 {
		copies.surplus--
		relatives.surplus = max(0, relatives.surplus-1)
	}
	if copies.stored == 0 && len(copies.vacancies) == 0 {
		all.byKey.Remove(m.copiesKey())
	}
}

func (f *family) remove() {
	f.stored = max(0, f.stored-1)
	// A batch that has been cleared away must not hide the next pile.
	if f.stored <= f.peak/2 {
		f.peak = f.stored + 1
	}
}
