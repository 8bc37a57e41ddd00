package model

import (
	"hash/maphash"
	"reflect"
)

// Compact changes a decoded document so that its equal maps, lists and texts are one, and returns it.
// A definition spells out the same types many times. Nobody may change the document afterwards.
func Compact(document any) any {
	compacted, _ := compactor{maphash.MakeSeed(), map[uint64]any{}}.visit(document)
	return compacted
}

type compactor struct {
	seed  maphash.Seed
	known map[uint64]any
}

func (c compactor) visit(node any) (_ any, digest uint64) {
	switch node := node.(type) {
	case map[string]any:
		for key, child := range node {
			child, inner := c.visit(child)
			node[key] = child
			digest += maphash.Comparable(c.seed, [2]uint64{maphash.String(c.seed, key), inner})
		}
	case []any:
		digest = 1
		for i, child := range node {
			child, inner := c.visit(child)
			node[i], digest = child, maphash.Comparable(c.seed, [2]uint64{digest, inner})
		}
	default:
		digest = maphash.Comparable(c.seed, node)
	}
	if twin, ok := c.known[digest]; ok && reflect.DeepEqual(twin, node) {
		return twin, digest
	}
	c.known[digest] = node
	return node, digest
}
