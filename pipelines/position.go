package pipelines

import (
	"slices"

	yamlv3 "gopkg.in/yaml.v3"
)

// A Spelling says where and how a field is written in its document.
type Spelling struct {
	// Line counts from the start of the document's text.
	Line int
	// Text is a scalar as written, without its quotes.
	Text string
	// Block is true for a scalar that starts with | or >.
	Block bool
}

// Spelling returns how a field is written. For a field that is not there, it
// gives the line of the nearest one above it, and false.
func (o Object) Spelling(field Path) (Spelling, bool) {
	if o.Document == nil || o.Document.tree() == nil {
		return Spelling{}, false
	}
	node := o.Document.tree()
	line := node.Line
	for _, step := range slices.Concat(o.Item, field) {
		var at *yamlv3.Node
		if at, node = child(node, step); node == nil {
			return Spelling{Line: line}, false
		}
		line = at.Line
	}
	block := node.Style&(yamlv3.LiteralStyle|yamlv3.FoldedStyle) != 0
	return Spelling{Line: line, Text: node.Value, Block: block}, true
}

// child returns the node at a step, and the one that starts its entry.
func child(node *yamlv3.Node, step Step) (start, value *yamlv3.Node) {
	if node.Kind == yamlv3.AliasNode {
		node = node.Alias
	}
	if i, ok := step.Index(); ok && node.Kind == yamlv3.SequenceNode && i < len(node.Content) {
		return node.Content[i], node.Content[i]
	}
	if key, ok := step.Key(); ok && node.Kind == yamlv3.MappingNode {
		// Of two equal keys, the last counts.
		for i := len(node.Content) - 2; i >= 0; i -= 2 {
			if node.Content[i].Value == key {
				return node.Content[i], node.Content[i+1]
			}
		}
	}
	return nil, nil
}

func parseTree(text string) *yamlv3.Node {
	var document yamlv3.Node
	if yamlv3.Unmarshal([]byte(text), &document) != nil || len(document.Content) == 0 {
		return nil
	}
	return document.Content[0]
}

func duplicates(path Path, node *yamlv3.Node) []Duplicate {
	if node == nil {
		return nil
	}
	var found []Duplicate
	switch node.Kind {
	case yamlv3.SequenceNode:
		for i, item := range node.Content {
			found = append(found, duplicates(path.Index(i), item)...)
		}
	case yamlv3.MappingNode:
		seen := map[string]bool{}
		for entry := range slices.Chunk(node.Content, 2) {
			key := entry[0]
			if seen[key.Value] && key.Tag != "!!merge" {
				found = append(found, Duplicate{Field: path.Key(key.Value), Line: key.Line})
			}
			seen[key.Value] = true
			found = append(found, duplicates(path.Key(key.Value), entry[1])...)
		}
	default:
	}
	return found
}
