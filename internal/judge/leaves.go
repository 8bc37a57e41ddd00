package judge

import (
	"encoding/base64"
	"slices"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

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
	for object := range r.changedFrom(base) {
		if files != nil && !files[object.File] {
			continue
		}
		old, _ := base.object(object.id)
		changes := model.UnsortedDifferences(old.Content, object.Content)
		had := map[Leaf]bool{}
		for _, change := range changes {
			if change.HasOld {
				walkLeaves(object, change.Field, change.Old, func(leaf Leaf) { had[leaf] = true })
			}
		}
		for _, change := range changes {
			if change.HasNew {
				walkLeaves(object, change.Field, change.New, func(leaf Leaf) {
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
	walkBelow(object, append(make([]byte, 0, 256), unindexed(field)...), node, visit)
}

// walkBelow builds the places in one buffer.
func walkBelow(object Object, field []byte, node any, visit func(Leaf)) {
	switch node := node.(type) {
	case map[string]any:
		if len(field) > 0 {
			field = append(field, '.')
		}
		for key, child := range node {
			// A definition's schema is huge, and takes no inputs.
			if key != "openAPIV3Schema" {
				walkBelow(object, append(field, key...), child, visit)
			}
		}
	case []any:
		for _, child := range node {
			walkBelow(object, field, child, visit)
		}
	default:
		leaf := Leaf{Place: Place{File: object.id.file, Object: object.id.kind, Field: string(field)}, Value: Printed(node)}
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
