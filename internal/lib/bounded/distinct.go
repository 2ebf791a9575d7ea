package bounded

import (
	"math"
	"slices"
)

const exactUpTo = 1024

// Distinct counts different hashes. It is exact up to 1,024. Past that it keeps the
// smallest, and estimates the count from their density, typically within 3%.
type Distinct struct {
	smallest []uint64
}

// Add counts a hash, and reports whether it is known to be new.
func (d *Distinct) Add(hash uint64) bool {
	at, found := slices.BinarySearch(d.smallest, hash)
	if found || at > exactUpTo {
		return false
	}
	d.smallest = slices.Insert(d.smallest[:min(len(d.smallest), exactUpTo)], at, hash)
	return true
}

// Has reports whether a hash is known to have been added.
func (d *Distinct) Has(hash uint64) bool {
	_, found := slices.BinarySearch(d.smallest, hash)
	return found
}

// Count returns the number of different hashes.
func (d *Distinct) Count() int {
	if len(d.smallest) <= exactUpTo {
		return len(d.smallest)
	}
	return max(exactUpTo+1, int(exactUpTo*math.MaxUint64/float64(d.smallest[exactUpTo])))
}

// Union returns a count of what either has seen.
func (d *Distinct) Union(other *Distinct) Distinct {
	all := slices.Concat(d.smallest, other.smallest)
	slices.Sort(all)
	all = slices.Compact(all)
	return Distinct{all[:min(len(all), exactUpTo+1)]}
}
