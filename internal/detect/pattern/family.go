package pattern

import (
	"math/bits"
	"slices"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/lib/bounded"
)

// The least recently used give way. Most names and families are seen once, so that sheds nothing worth counting.
const (
	maxMembers  = 8192
	maxFamilies = 4096
	maxOwners   = 16384
	// maxAlike is how many contents, and how many vacancies, a family remembers.
	maxAlike = 32
)

// FamilyPast is what the earlier members of its family say about a new object.
type FamilyPast struct {
	// SameName is true when the name has been used before, and NewOwner when that was under another owner.
	SameName, NewOwner bool
	// Copy is true when a recent member had the same content.
	Copy bool
	// Replaces is the end of the member whose place the object takes, by name or as its copy. It is zero if there is none.
	Replaces End
	// Piles is true when the family has never been so large, and few of its members go away.
	Piles bool
	// Alive counts the members that were seen to come and not to end, this one included.
	Alive int
	// Since is the time since the member before.
	Since time.Duration
	// Succeeds is true when most members that ended did so in success.
	Succeeds bool
	// Reaches is the furthest that a member has come short of its end.
	Reaches operation.Outcome
	// Demand is the owner's, as far as it is known.
	Demand operation.Demand
}

// End is how a member ceased to serve.
type End struct {
	Outcome operation.Outcome
	At      time.Time
	// By is the deleter, where a request showed it.
	By operation.Party
	// Again is true when the member had itself taken another's place.
	Again bool
}

// member is the latest bearer of a name.
type member struct {
	family, content uint64
	// owners holds its owner, and that of the bearer before.
	owners              [2]uint64
	end                 End
	gone, isReplacement bool
}

type family struct {
	last     time.Time
	contents []uint64
	// vacant holds the members that have ended and have not been replaced.
	vacant []*member
	alive  int
	// stored counts the members that have not been deleted, and peak is the most that it has been.
	stored, peak int
	// created and deleted are halved now and then, so that they tell of recent times.
	created, deleted int
	// successes has a bit for each of the latest ends, of which there have been ends.
	successes, ends uint8
	reaches         operation.Outcome
}

type families struct {
	members *simplelru.LRU[uint64, *member]
	byKey   *simplelru.LRU[uint64, *family]
	owners  *simplelru.LRU[uint64, operation.Demand]
}

func newFamilies() *families {
	return &families{
		members: bounded.NewLRU[uint64, *member](maxMembers, nil), byKey: bounded.NewLRU[uint64, *family](maxFamilies, nil),
		owners: bounded.NewLRU[uint64, operation.Demand](maxOwners, nil),
	}
}

func (all *families) ask(owner uint64, demand operation.Demand) {
	if demand != (operation.Demand{}) {
		all.owners.Add(owner, demand)
	}
}

func (all *families) demandOf(owner uint64) operation.Demand {
	demand, _ := all.owners.Get(owner)
	return demand
}

// follow notes what an object asks for, and what becomes of one that was seen to be created.
func (all *families) follow(op *operation.Operation) {
	outcome, isDeletion := op.Outcome, op.Verb == operation.Delete
	if isDeletion {
		all.owners.Remove(op.ObjectKey)
		if outcome < operation.Succeeded {
			outcome = operation.Deleted
		}
	} else {
		all.ask(op.ObjectKey, op.Demand)
	}
	if outcome == operation.Pending || op.Verb == operation.Create {
		return
	}
	m, ok := all.members.Peek(op.NameKey)
	if !ok || m.gone {
		return
	}
	f, ok := all.byKey.Peek(m.family)
	if !ok {
		f = &family{}
	}
	switch {
	case outcome < operation.Succeeded:
		f.reaches = max(f.reaches, outcome)
	case m.end.At.IsZero():
		m.end = End{Outcome: outcome, At: op.Time, Again: m.isReplacement}
		f.lose(m)
	}
	if isDeletion {
		m.gone, m.end.By = true, op.By
		f.remove()
	}
}

func (f *family) lose(m *member) {
	f.alive--
	f.vacant = bounded.Append(f.vacant, m, maxAlike)
	f.successes, f.ends = push(f.successes, m.end.Outcome == operation.Succeeded), min(f.ends+1, 8)
}

func (f *family) remove() {
	f.deleted++
	// A batch that has been cleared away must not hide the next pile.
	if f.stored--; f.stored <= f.peak/2 {
		f.peak = f.stored + 1
	}
}

// join adds a new object to its family. A name that comes back is a subject of its own.
func (all *families) join(s Subject) Subject {
	f, ok := all.byKey.Get(s.Member.Family)
	if !ok {
		f = &family{}
		all.byKey.Add(s.Member.Family, f)
	}
	m := &member{family: s.Member.Family, content: s.Member.Content, owners: [2]uint64{s.OwnerKey, s.OwnerKey}}
	s.Family = f.add(m, s.Time)
	s.Family.Demand = all.demandOf(s.OwnerKey)
	s.Key, s.EndsWith = bounded.Mix(s.Member.Family, bounded.Hash(s.By.Controller())), 0
	if before, ok := all.members.Get(s.NameKey); ok {
		m.owners[1], s.Key = before.owners[0], bounded.Mix(s.NameKey, uint64(s.Verb))
		s.Family.SameName, s.Family.NewOwner = true, !slices.Contains(before.owners[:], s.OwnerKey)
		s.Family.Copy, s.Family.Replaces = m.isCopyOf(before), before.end
	}
	all.members.Add(s.NameKey, m)
	return s
}

func (m *member) isCopyOf(other *member) bool { return m.content != 0 && m.content == other.content }

func (f *family) add(m *member, now time.Time) *FamilyPast {
	const recent = 256
	if f.created++; f.created > recent {
		f.created, f.deleted = f.created/2, f.deleted/2
	}
	f.alive, f.stored = f.alive+1, f.stored+1
	past := &FamilyPast{
		Copy: m.content != 0 && slices.Contains(f.contents, m.content), Piles: f.stored > max(f.peak, 1) && 2*f.deleted < f.created,
		Alive: f.alive, Since: now.Sub(f.last), Succeeds: f.ends > 0 && 2*bits.OnesCount8(f.successes) >= int(f.ends), Reaches: f.reaches,
	}
	for i, vacant := range slices.Backward(f.vacant) {
		if m.isCopyOf(vacant) {
			past.Copy, past.Replaces, m.isReplacement = true, vacant.end, true
			f.vacant = slices.Delete(f.vacant, i, i+1)
			break
		}
	}
	f.last, f.peak, f.contents = now, max(f.peak, f.stored), bounded.Append(f.contents, m.content, maxAlike)
	return past
}
