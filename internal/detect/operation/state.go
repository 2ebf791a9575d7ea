package operation

import (
	"strconv"
	"strings"

	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/lib/timestamp"
	"churn-exporter/internal/lib/words"
)

// StateChange is what an update adds to its object's state: a sum of hashes of all values, each with its place.
// A write that takes an earlier one back adds the opposite, so the state needs no walk over the whole object.
func (op *Operation) StateChange() uint64 {
	var sum uint64
	for i := range op.Fields {
		if f := &op.Fields[i]; f.IsChange() {
			place := f.Key()
			sum += f.sumOfLeaves(place, f.New) - f.sumOfLeaves(place, f.Old)
		}
	}
	return sum
}

// sumOfLeaves hashes a value without its timestamps, its observedGeneration and the order of its lists. It is zero for an absent one.
func (f *Field) sumOfLeaves(place uint64, value rawjson.Value) uint64 {
	if value.Kind() <= rawjson.Null {
		return 0
	}
	if !value.First().Exists() {
		text, _ := timestamp.Blank(value.Raw())
		if f.isRecentUnixTime(strings.Trim(text, `"`)) {
			text = ""
		}
		return Scramble(place, bounded.Hash(text))
	}
	var sum uint64
	for child := range value.Children() {
		if key := child.Key(); key != "observedGeneration" {
			sum += f.sumOfLeaves(bounded.Mix(place, bounded.Hash(key)), child)
		}
	}
	return sum
}

// isRecentUnixTime knows a time in seconds, milliseconds or nanoseconds by its being within a day of the write.
func (f *Field) isRecentUnixTime(text string) bool {
	const digitsOfSeconds, day = 10, 24 * 60 * 60
	if len(text) < digitsOfSeconds || (len(text)-digitsOfSeconds)%3 != 0 || !words.AllDigits(text) {
		return false
	}
	seconds, _ := strconv.ParseInt(text[:digitsOfSeconds], 10, 64)
	return max(seconds-f.writtenAt, f.writtenAt-seconds) <= day
}

// Scramble makes a hash of two that can be added to others. In a sum of plain mixes, two values could swap places unnoticed.
func Scramble(place, value uint64) uint64 {
	return bounded.Mix(bounded.Mix(bounded.Mix(place, value), 0), 0)
}
