package operation

import (
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/lib/timestamp"
)

// StateChange is what an update adds to its object's state: a sum of hashes of all values, each with its place.
// A write that takes an earlier one back adds the opposite, so the state needs no walk over the whole object.
func (op *Operation) StateChange() uint64 {
	var sum uint64
	for i := range op.Fields {
		if f := &op.Fields[i]; f.IsChange() {
			place := f.Key()
			sum += SumOfLeaves(place, f.New) - SumOfLeaves(place, f.Old)
		}
	}
	return sum
}

// SumOfLeaves hashes a value without its timestamps, its observedGeneration and the order of its lists. It is zero for an absent one.
func SumOfLeaves(place uint64, value rawjson.Value) uint64 {
	if value.Kind() <= rawjson.Null {
		return 0
	}
	if !value.First().Exists() {
		text, _ := timestamp.Blank(value.Raw())
		return Scramble(place, bounded.Hash(text))
	}
	var sum uint64
	for child := range value.Children() {
		if key := child.Key(); key != "observedGeneration" {
			sum += SumOfLeaves(bounded.Mix(place, bounded.Hash(key)), child)
		}
	}
	return sum
}

// Scramble makes a hash of two that can be added to others. In a sum of plain mixes, two values could swap places unnoticed.
func Scramble(place, value uint64) uint64 {
	return bounded.Mix(bounded.Mix(bounded.Mix(place, value), 0), 0)
}
