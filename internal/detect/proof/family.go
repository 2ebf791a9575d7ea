package proof

import (
	"slices"
	"time"

	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/lib/bounded"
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
	// lineage is shared by a member and those that replace it. replacements counts those before it.
	lineage      uint64
	replacements int
	createdAt    time.Time
	end          end
	isDeleted    bool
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

// families follows objects from their creation to their deletion.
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

// family returns the one with a key, which starts empty.
func (all *families) family(group, key uint64) *family {
	f, ok := all.byKey.Get(key)
	if !ok {
		f = &family{}
		all.byKey.Add(group, key, f)
	}
	return f
}

// newcomer is a member that has just been added, with what it found in its families.
type newcomer struct {
	*member
	owner owner
	// relatives is the family that identify gives it, copies those of them with its content, and pile all of its resource in its namespace.
	relatives, copies, pile *family
	// namesake last bore its name, and predecessor is the copy that it replaces. Either may be nil.
	namesake, predecessor *member
	// lastCreatedAt is when the relative before it was, or zero.
	lastCreatedAt time.Time
	// isPeak is true if the pile has never been so large.
	isPeak bool
}

// add counts a new object in its families.
func (all *families) add(op *operation.Operation) newcomer {
	owner := all.owners.of(op)
	m := &member{owners: [2]uint64{op.OwnerKey, op.OwnerKey}, specChanges: owner.specChanges, lineage: op.ObjectKey, createdAt: op.Time}
	m.family, m.content = identify(op)
	n := newcomer{
		member:    m,
		owner:     owner,
		relatives: all.family(groupOf(op), m.family),
		copies:    all.family(groupOf(op), m.copiesKey()),
		pile:      all.family(0, pileKey(op)),
	}
	n.namesake, _ = all.members.Get(op.NameKey)
	n.predecessor = n.copies.fillVacancy(m)
	n.lastCreatedAt = n.relatives.createdAt

	n.relatives.createdAt = op.Time
	n.relatives.stored++
	n.copies.stored++
	n.pile.stored++
	n.isPeak = n.pile.stored > n.pile.peak
	n.pile.peak = max(n.pile.peak, n.pile.stored)
	all.addMember(op, m)
	return n
}

// addMember groups members by how often their lineage has been replaced, so that the many new objects do not evict the few that may loop.
func (all *families) addMember(op *operation.Operation, m *member) {
	const suspicious = 2
	group := bounded.Mix(groupOf(op), uint64(min(m.replacements, suspicious)))
	forgotten, isFull := all.members.Add(group, op.NameKey, m)
	if isFull && forgotten.replacements >= suspicious && forgotten.end.outcome == serving {
		all.evicted()
	}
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
