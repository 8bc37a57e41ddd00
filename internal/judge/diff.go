package judge

import (
	"cmp"
	"encoding/base64"
	"reflect"
	"slices"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// A difference is the highest field at which two documents part.
type difference struct {
	field          pipelines.Path
	old, new       any
	hasOld, hasNew bool
}

// reshapes reports whether the difference is more than one scalar for another.
func (d difference) reshapes() bool {
	return !d.hasOld || !d.hasNew || !model.IsScalar(d.old) || !model.IsScalar(d.new)
}

func differences(old, new any) []difference {
	found := unsortedDifferences(old, new)
	slices.SortFunc(found, func(a, b difference) int { return slices.CompareFunc(a.field, b.field, compareSteps) })
	return found
}

func compareSteps(a, b pipelines.Step) int {
	aKey, _ := a.Key()
	bKey, _ := b.Key()
	aIndex, _ := a.Index()
	bIndex, _ := b.Index()
	return cmp.Or(cmp.Compare(aKey, bKey), cmp.Compare(aIndex, bIndex))
}

func unsortedDifferences(old, new any) (found []difference) {
	diff(make(pipelines.Path, 0, 16), old, new, &found)
	return found
}

func diff(path pipelines.Path, old, new any, found *[]difference) {
	switch old := old.(type) {
	case map[string]any:
		if new, ok := new.(map[string]any); ok {
			diffMaps(path, old, new, found)
			return
		}
	case []any:
		if new, ok := new.([]any); ok {
			diffLists(path, old, new, found)
			return
		}
	default:
		if model.IsScalar(new) && sameScalar(old, new) {
			return
		}
	}
	*found = append(*found, difference{field: slices.Clone(path), old: old, new: new, hasOld: true, hasNew: true})
}

func diffMaps(path pipelines.Path, old, new map[string]any, found *[]difference) {
	// Renderings share the blocks that did not change, and some are huge.
	if reflect.ValueOf(old).UnsafePointer() == reflect.ValueOf(new).UnsafePointer() {
		return
	}
	for key, was := range old {
		is, ok := new[key]
		switch {
		case !ok:
			*found = append(*found, difference{field: path.Key(key), old: was, hasOld: true})
		case !equalScalars(was, is):
			diff(path.Key(key), was, is, found)
		}
	}
	for key, is := range new {
		if _, ok := old[key]; !ok {
			*found = append(*found, difference{field: path.Key(key), new: is, hasNew: true})
		}
	}
}

func diffLists(path pipelines.Path, old, new []any, found *[]difference) {
	for i := range max(len(old), len(new)) {
		switch {
		case i >= len(new):
			*found = append(*found, difference{field: path.Index(i), old: old[i], hasOld: true})
		case i >= len(old):
			*found = append(*found, difference{field: path.Index(i), new: new[i], hasNew: true})
		case !equalScalars(old[i], new[i]):
			diff(path.Index(i), old[i], new[i], found)
		}
	}
}

func equalScalars(a, b any) bool { return model.IsScalar(a) && model.IsScalar(b) && sameScalar(a, b) }

// sameScalar compares numbers by value.
func sameScalar(a, b any) bool {
	if whole, ok := a.(int64); ok {
		if float, ok := b.(float64); ok {
			return float64(whole) == float
		}
	}
	if float, ok := a.(float64); ok {
		if whole, ok := b.(int64); ok {
			return float64(whole) == float
		}
	}
	return a == b
}

// A Leaf is a scalar that a rendering has and its base has not.
type Leaf struct {
	Place Place
	Value string
}

// Added returns the scalars of the objects that differ from base, wherever base
// has no such scalar in that place. Places have no list indexes, so an item
// that only moved is not added.
func (r *Rendering) Added(base *Rendering) map[Leaf]bool { return r.AddedIn(base, nil) }

// ChangedFiles returns the names of the files whose text is not the same in other.
func (r *Rendering) ChangedFiles(other *Rendering) map[string]bool {
	names := map[string]bool{}
	for _, object := range slices.Concat(r.ChangedFrom(other), other.ChangedFrom(r)) {
		names[object.File] = true
	}
	return names
}

// AddedIn is [Rendering.Added] for the named files. Nil names all.
func (r *Rendering) AddedIn(base *Rendering, files map[string]bool) map[Leaf]bool {
	added := map[Leaf]bool{}
	for _, object := range r.ChangedFrom(base) {
		if files != nil && !files[object.File] {
			continue
		}
		old, _ := base.object(object.id)
		changes := unsortedDifferences(old.Content, object.Content)
		had := map[Leaf]bool{}
		for _, change := range changes {
			if change.hasOld {
				walkLeaves(object, change.field, change.old, func(leaf Leaf) { had[leaf] = true })
			}
		}
		for _, change := range changes {
			if change.hasNew {
				walkLeaves(object, change.field, change.new, func(leaf Leaf) {
					if !had[leaf] {
						added[leaf] = true
					}
				})
			}
		}
	}
	return added
}

// Places returns the places of all the rendering's scalars.
func (r *Rendering) Places() map[Place]bool {
	places := map[Place]bool{}
	for _, object := range r.Objects() {
		walkLeaves(object, nil, object.Content, func(leaf Leaf) { places[leaf.Place] = true })
	}
	return places
}

func walkLeaves(object Object, field pipelines.Path, node any, visit func(Leaf)) {
	switch node := node.(type) {
	case map[string]any:
		for key, child := range node {
			// A definition's schema is huge, and takes no inputs.
			if key != "openAPIV3Schema" {
				walkLeaves(object, field.Key(key), child, visit)
			}
		}
	case []any:
		for _, child := range node {
			walkLeaves(object, field, child, visit)
		}
	default:
		leaf := Leaf{Place: placeOf(object.id, field), Value: Printed(node)}
		if object.id.kind == "Secret" {
			if decoded, err := base64.StdEncoding.DecodeString(leaf.Value); err == nil {
				leaf.Value = string(decoded)
			}
		}
		// A checksum follows every input, and so tells of none.
		if checksum.MatchString(leaf.Value) {
			leaf.Value = ""
		}
		visit(leaf)
	}
}
