package model

import (
	"cmp"
	"reflect"
	"slices"
)

// A Difference is the highest field at which two documents part.
type Difference struct {
	Field          Path
	Old, New       any
	HasOld, HasNew bool
}

// Reshapes reports whether the difference is more than one scalar for another.
func (d Difference) Reshapes() bool {
	return !d.HasOld || !d.HasNew || !IsScalar(d.Old) || !IsScalar(d.New)
}

// Differences returns where two decoded documents part, in the order of the fields.
// Lists are compared item by item.
func Differences(old, new any) []Difference { return sorted(UnsortedDifferences(old, new)) }

// UnsortedDifferences is [Differences] for a caller that needs no order.
func UnsortedDifferences(old, new any) []Difference {
	var d differ
	d.values(make(Path, 0, roomyPath), old, new)
	return d.found
}

// WholeListDifferences is like [Differences], but a list that changes its length is one difference.
func WholeListDifferences(old, new any) []Difference {
	d := differ{wholeLists: true}
	d.values(make(Path, 0, roomyPath), old, new)
	return sorted(d.found)
}

func sorted(found []Difference) []Difference {
	slices.SortFunc(found, func(a, b Difference) int { return slices.CompareFunc(a.Field, b.Field, compareSteps) })
	return found
}

func compareSteps(a, b Step) int {
	return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.index, b.index))
}

// roomyPath lets a differ use one path as a stack, and copy it only where it finds something.
const roomyPath = 12

type differ struct {
	wholeLists bool
	found      []Difference
}

func (d *differ) values(path Path, old, new any) {
	switch old := old.(type) {
	case map[string]any:
		if new, ok := new.(map[string]any); ok {
			d.maps(path, old, new)
			return
		}
	case []any:
		if new, ok := new.([]any); ok && (!d.wholeLists || len(old) == len(new)) {
			d.lists(path, old, new)
			return
		}
	default:
		if SameScalar(old, new) {
			return
		}
	}
	d.found = append(d.found, Difference{Field: append(Path(nil), path...), Old: old, New: new, HasOld: true, HasNew: true})
}

func (d *differ) maps(path Path, old, new map[string]any) {
	for key, was := range old {
		is, ok := new[key]
		switch {
		case !ok:
			d.found = append(d.found, Difference{Field: path.Key(key), Old: was, HasOld: true})
		case !SameScalar(was, is) && !isShared(was, is):
			d.values(append(path, Step{key: key}), was, is)
		}
	}
	for key, is := range new {
		if _, ok := old[key]; !ok {
			d.found = append(d.found, Difference{Field: path.Key(key), New: is, HasNew: true})
		}
	}
}

func (d *differ) lists(path Path, old, new []any) {
	for i := range max(len(old), len(new)) {
		switch {
		case i >= len(new):
			d.found = append(d.found, Difference{Field: path.Index(i), Old: old[i], HasOld: true})
		case i >= len(old):
			d.found = append(d.found, Difference{Field: path.Index(i), New: new[i], HasNew: true})
		case !SameScalar(old[i], new[i]) && !isShared(old[i], new[i]):
			d.values(append(path, Step{index: i, kind: indexStep}), old[i], new[i])
		}
	}
}

// isShared finds the very same map or list. Renderings share the blocks that did not change, and some are huge.
func isShared(a, b any) bool {
	x, y := reflect.ValueOf(a), reflect.ValueOf(b)
	return (x.Kind() == reflect.Map || x.Kind() == reflect.Slice) && x.Kind() == y.Kind() && x.Len() == y.Len() && x.UnsafePointer() == y.UnsafePointer()
}

// SameScalar reports whether two decoded values are equal scalars. Numbers go by value, whatever their types.
func SameScalar(a, b any) bool {
	if _, ok := a.(float64); ok {
		a, b = b, a
	}
	if whole, ok := a.(int64); ok {
		if float, ok := b.(float64); ok {
			return float64(whole) == float
		}
	}
	return IsScalar(a) && IsScalar(b) && a == b
}
