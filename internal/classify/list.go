package classify

import (
	"slices"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/lib/timestamp"
)

const unpaired = -1

// pairing matches the items of two lists. It only proposes partners: every pair
// is compared in full afterwards, so a poor guess can make a write look graver
// than it is, and never lighter.
type pairing struct {
	old, new []rawjson.Value
	// partner holds, for each new item, the index of its old one.
	partner []int
	taken   []bool
	left    int // pairs that could still be made
}

func (d *differ) lists(a, b rawjson.Value) {
	p := pairing{old: a.List(), new: b.List()}
	if len(p.old)+len(p.new) == 0 {
		return
	}
	p.partner = slices.Repeat([]int{unpaired}, len(p.new))
	p.taken = make([]bool, len(p.old))
	p.left = min(len(p.old), len(p.new))
	keys := d.pairByKey(&p)
	if keys == nil {
		p.byContent()
	}

	at := func(item rawjson.Value, index int, visit func()) {
		d.path = append(d.path, fieldpath.Step{Item: item, Index: index, Keys: keys})
		visit()
		d.path = d.path[:len(d.path)-1]
	}
	for i, item := range p.old {
		if !p.taken[i] {
			at(item, i, func() { d.emit(Change{Classification: changed, Old: item, OldList: a, NewList: b}) })
		}
	}
	for j, item := range p.new {
		if i := p.partner[j]; i == unpaired {
			at(item, j, func() { d.emit(Change{Classification: changed, New: item, OldList: a, NewList: b}) })
		} else {
			at(item, j, func() { d.compare(p.old[i], item) })
		}
	}
	if len(p.old) == len(p.new) && p.left == 0 && !slices.IsSorted(p.partner) {
		d.emit(Change{Classification: d.reorderOf(b), Old: a, New: b, Keys: keys, ListOrder: true})
	}
}

// pairByKey pairs by the first key that tells all items apart, and returns it.
func (d *differ) pairByKey(p *pairing) []string {
	if slices.ContainsFunc(p.old, isNotObject) || slices.ContainsFunc(p.new, isNotObject) {
		return nil
	}
	var managed []string
	if d.embedded == 0 {
		managed = fieldpath.ListKeys(d.after.Entries, d.path)
		if managed == nil {
			managed = fieldpath.ListKeys(d.before.Entries, d.path)
		}
	}
	for _, keys := range [][]string{managed, {"name"}, {"type"}} {
		oldIndex := make(map[string]int, len(p.old))
		newIndex := make(map[string]int, len(p.new))
		if !indexBy(p.old, keys, oldIndex) || !indexBy(p.new, keys, newIndex) {
			continue
		}
		for key, j := range newIndex {
			if i, found := oldIndex[key]; found {
				p.pair(i, j)
			}
		}
		return keys
	}
	return nil
}

func isNotObject(v rawjson.Value) bool { return v.Kind() != rawjson.Object }

// indexBy fills index, and reports whether the keys tell all items apart.
func indexBy(items []rawjson.Value, keys []string, index map[string]int) bool {
	if keys == nil {
		return false
	}
	for i, item := range items {
		id := ""
		for _, key := range keys {
			if value := item.Get(key); value.IsScalar() {
				id += value.Text() + "\x00"
			}
		}
		if _, repeated := index[id]; repeated || id == "" {
			return false
		}
		index[id] = i
	}
	return true
}

func (p *pairing) pair(i, j int) {
	p.partner[j] = i
	p.taken[i] = true
	p.left--
}

func (p *pairing) byContent() {
	sameLength := len(p.old) == len(p.new)
	if sameLength {
		for i := range p.old {
			if p.old[i].Raw() == p.new[i].Raw() {
				p.pair(i, i)
			}
		}
	}
	if !sameLength || p.left > 1 {
		p.byHash(func(v rawjson.Value) uint64 { return xxhash.Sum64String(v.Raw()) })
		if p.hasSlid() {
			// An entry that joins a history is not the one that left it, with a new time.
			p.byHash(func(v rawjson.Value) uint64 { return looseHash(v, true) })
			return
		}
		p.byHash(func(v rawjson.Value) uint64 { return looseHash(v, false) })
	}
	if !sameLength {
		return
	}
	i := 0
	for j, item := range p.new {
		if p.partner[j] != unpaired {
			continue
		}
		for p.taken[i] {
			i++
		}
		// Two scalars in different places have nothing to do with each other.
		if i == j || !item.IsScalar() {
			p.pair(i, j)
		}
		i++
	}
}

// hasSlid reports whether one end of the old list has become the other end of the new one.
func (p *pairing) hasSlid() bool {
	if len(p.old) != len(p.new) || p.left == 0 || p.left == len(p.old) {
		return false
	}
	kept := len(p.old) - p.left
	same := func(a, b rawjson.Value) bool { return a.Raw() == b.Raw() }
	return slices.EqualFunc(p.old[p.left:], p.new[:kept], same) || slices.EqualFunc(p.old[:kept], p.new[p.left:], same)
}

func (p *pairing) byHash(hash func(rawjson.Value) uint64) {
	if p.left == 0 {
		return
	}
	waiting := map[uint64][]int{}
	for i, item := range p.old {
		if !p.taken[i] {
			h := hash(item)
			waiting[h] = append(waiting[h], i)
		}
	}
	for j, item := range p.new {
		if p.partner[j] != unpaired {
			continue
		}
		if h := hash(item); len(waiting[h]) > 0 {
			p.pair(waiting[h][0], j)
			waiting[h] = waiting[h][1:]
		}
	}
}

// looseHash is equal for values that differ only in order, empty members, the format
// of durations and, unless they are to count, timestamps.
func looseHash(v rawjson.Value, withTimestamps bool) uint64 {
	if v.IsScalar() {
		text := v.Text()
		if !withTimestamps {
			text, _ = timestamp.Blank(text)
		}
		if length, ok := parseDuration(text); ok {
			text = strconv.FormatInt(int64(length), 10)
		}
		return xxhash.Sum64String(text)
	}
	var sum uint64
	for child := range v.Children() {
		if h := looseHash(child, withTimestamps); h != 0 {
			// Mixing before the sum keeps a value tied to its own key and item.
			h = (h ^ xxhash.Sum64String(child.Key())) * 0x9e3779b97f4a7c15
			sum += h ^ h>>32
		}
	}
	return sum
}
