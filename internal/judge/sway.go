package judge

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// Sway returns those of the inputs that may have a say in some [Rendering.AddedLines] of a scene. It marks
// many at once, and halves them while any of the leaves changes. Each Default is the scene's value.
func (j *Judge) Sway(ctx context.Context, scene *Rendering, leaves map[Leaf]bool, inputs []pipelines.Input) ([]pipelines.Input, error) {
	// To trace so few is no more work than to rule them out.
	const few = 2
	if len(inputs) <= few {
		return inputs, nil
	}
	values := pipelines.Values{}
	maps.Copy(values, scene.Request.Values)
	for _, input := range inputs {
		values[input.Name] = markers(input)[0]
	}
	marked, err := j.renderVaried(ctx, pipelines.Request{Values: values, Loose: true}, scene)
	if err != nil {
		return nil, err
	}
	if marked.Failure() == nil && !loses(scene, marked, leaves) {
		return nil, nil
	}
	var all []pipelines.Input
	for half := range slices.Chunk(inputs, (len(inputs)+1)/2) {
		some, err := j.Sway(ctx, scene, leaves, half)
		if err != nil {
			return nil, err
		}
		all = append(all, some...)
	}
	return all, nil
}

func loses(scene, marked *Rendering, leaves map[Leaf]bool) bool {
	for leaf := range scene.AddedLines(marked) {
		if leaves[leaf] {
			return true
		}
	}
	return false
}

// AddedLines is like [Rendering.Added], with a leaf for each new line of a text.
func (r *Rendering) AddedLines(base *Rendering) map[Leaf]bool {
	added := Lines(r.Added(base))
	for line := range Lines(base.Added(r)) {
		delete(added, line)
	}
	return added
}

// Lines returns a leaf for each line of the leaves.
func Lines(leaves map[Leaf]bool) map[Leaf]bool {
	lines := make(map[Leaf]bool, len(leaves))
	for leaf := range leaves {
		for line := range strings.SplitSeq(leaf.Value, "\n") {
			lines[Leaf{leaf.Place, line}] = true
		}
	}
	return lines
}
