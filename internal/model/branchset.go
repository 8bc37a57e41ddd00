package model

import (
	"iter"
	"math/bits"
)

// A BranchSet holds indexes of branches, in one bit each: a large chart has thousands of
// scenes, each of which runs thousands. The zero BranchSet is empty.
type BranchSet []uint64

// BranchSetOf returns the set of some branches.
func BranchSetOf(branches ...int) (set BranchSet) {
	for _, branch := range branches {
		for branch/64 >= len(set) {
			set = append(set, 0)
		}
		set[branch/64] |= 1 << (branch % 64)
	}
	return set
}

// Has reports whether the set holds a branch.
func (s BranchSet) Has(branch int) bool {
	return branch/64 < len(s) && s[branch/64]&(1<<(branch%64)) != 0
}

// Join adds another set, and reports whether any of that was new.
func (s *BranchSet) Join(other BranchSet) (grew bool) {
	for i, word := range other {
		if i == len(*s) {
			*s = append(*s, 0)
		}
		grew = grew || word&^(*s)[i] != 0
		(*s)[i] |= word
	}
	return grew
}

// All yields the branches in ascending order.
func (s BranchSet) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(64*i + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}
