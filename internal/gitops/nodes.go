package gitops

import (
	"reflect"
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// This file finds a built field among the nodes of a written document.

// A match is as much of a field as a document has.
type match struct {
	place
	// depth counts the steps that were found, and node is where they lead.
	depth int
	node  *yaml.Node
}

// find follows a field of a built value through a node. A list's items are told by their
// names, since patches move them. byIndex allows an item's number where that finds none.
func (d document) find(node *yaml.Node, built any, field model.Path, byIndex bool) match {
	m := match{place: d.start.down(node.Line), node: node}
	for i, step := range field {
		built, _ = field[i : i+1].Get(built)
		start, value := child(m.node, step, built, byIndex)
		if value == nil {
			m.inner, m.spelling = 0, ""
			break
		}
		m = match{place: d.start.down(start.Line), depth: i + 1, node: unaliased(value)}
	}
	if m.inner = 0; m.depth == len(field) && m.node.Style&yaml.LiteralStyle != 0 && d.start.inner > 0 {
		m.inner = d.start.down(m.node.Line + 1).line
	}
	if m.depth == len(field) && m.node.Kind == yaml.ScalarNode && m.node.Style == 0 {
		m.spelling = m.node.Value
	}
	return m
}

func unaliased(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// itemKeys tell the items of Kubernetes' lists apart.
var itemKeys = []string{"mountPath", "name", "containerPort", "port"}

// child returns the node at a step, and the one that starts its entry.
func child(node *yaml.Node, step model.Step, built any, byIndex bool) (start, value *yaml.Node) {
	if key, ok := step.Key(); ok {
		return entryOf(node, key)
	}
	if node.Kind != yaml.SequenceNode {
		return nil, nil
	}
	i, _ := step.Index()
	if i >= len(node.Content) || !resembles(node.Content[i], built) {
		if found := slices.IndexFunc(node.Content, func(item *yaml.Node) bool { return resembles(item, built) }); found >= 0 {
			i = found
		} else if fields, _ := built.(map[string]any); i >= len(node.Content) || !byIndex && (fields == nil || nameOf(fields) != "") {
			return nil, nil
		}
	}
	return node.Content[i], node.Content[i]
}

func entryOf(node *yaml.Node, key string) (start, value *yaml.Node) {
	if node = unaliased(node); node.Kind != yaml.MappingNode {
		return nil, nil
	}
	var merged []*yaml.Node
	for i := len(node.Content) - 2; i >= 0; i -= 2 {
		switch name, value := node.Content[i], node.Content[i+1]; {
		case name.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = value.Content
		case name.Tag == "!!merge":
			merged = []*yaml.Node{value}
		case name.Value == key:
			return name, value
		}
	}
	for _, other := range merged {
		if start, value := entryOf(other, key); value != nil {
			return start, value
		}
	}
	return nil, nil
}

// nameOf returns the key that tells an item from the others, or "".
func nameOf(item map[string]any) string {
	for _, key := range itemKeys {
		if item[key] != nil {
			return key
		}
	}
	return ""
}

// resembles reports whether a written item of a list is the built one.
func resembles(node *yaml.Node, built any) bool {
	if fields, _ := built.(map[string]any); nameOf(fields) != "" {
		_, name := entryOf(node, nameOf(fields))
		return name != nil && says(name, fields[nameOf(fields)])
	}
	return built != nil && says(node, built)
}

// says reports whether a node has a value.
func says(node *yaml.Node, value any) bool {
	if node = unaliased(node); node.Kind == yaml.ScalarNode && node.Value == value {
		return true
	}
	var decoded any
	if node.Decode(&decoded) != nil {
		return false
	}
	ours, err := model.JSON(decoded)
	theirs, _ := model.JSON(value)
	return err == nil && ours == theirs || reflect.DeepEqual(decoded, value)
}

// fieldOn returns the last field of a text that starts on a line or above it.
func fieldOn(text string, line int) (found model.Path) {
	var visit func(*yaml.Node, model.Path)
	visit = func(node *yaml.Node, field model.Path) {
		for i, item := range node.Content {
			switch {
			case item.Line > line:
				return
			case node.Kind == yaml.SequenceNode:
				found = field.Index(i)
				visit(item, found)
			case i%2 == 0:
				found = field.Key(item.Value)
				visit(node.Content[i+1], found)
			}
		}
	}
	visit(parse(text), nil)
	return found
}
