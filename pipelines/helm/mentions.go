package helm

import (
	"slices"
	"text/template/parse"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// mentions are the values that a template spells out, and the helpers to which it hands its dot.
type mentions struct {
	values  []model.Path
	helpers []string
}

// add reports false if the node may reach other values too, as by doing more with its dot.
func (m *mentions) add(node parse.Node) bool {
	switch node := node.(type) {
	case *parse.TextNode, *parse.StringNode, *parse.NumberNode, *parse.BoolNode, *parse.NilNode, *parse.IdentifierNode:
		return true
	case *parse.FieldNode:
		return m.addFields(node.Ident)
	case *parse.VariableNode:
		return node.Ident[0] != "$" || m.addFields(node.Ident[1:])
	case *parse.ChainNode:
		return m.add(node.Node)
	case *parse.ListNode:
		return node == nil || lo.EveryBy(node.Nodes, m.add)
	case *parse.ActionNode:
		return m.add(node.Pipe)
	case *parse.IfNode:
		return m.addBranch(node.BranchNode)
	case *parse.WithNode:
		return m.addBranch(node.BranchNode)
	case *parse.RangeNode:
		return m.addBranch(node.BranchNode)
	case *parse.TemplateNode:
		return node.Pipe == nil || m.addCall(node.Name, node.Pipe)
	case *parse.PipeNode:
		return lo.EveryBy(node.Cmds, func(command *parse.CommandNode) bool { return m.add(command) })
	case *parse.CommandNode:
		if len(node.Args) == 3 && node.Args[0].String() == "include" {
			name, isConstant := node.Args[1].(*parse.StringNode)
			return isConstant && m.addCall(name.Text, node.Args[2])
		}
		return lo.EveryBy(node.Args, m.add)
	}
	return false
}

func (m *mentions) addBranch(node parse.BranchNode) bool {
	return m.add(node.Pipe) && m.add(node.List) && m.add(node.ElseList)
}

func (m *mentions) addCall(name string, argument parse.Node) bool {
	if text := argument.String(); text != "." && text != "$" {
		return m.add(argument)
	}
	m.helpers = append(m.helpers, name)
	return true
}

// valuesMethods are those of Helm's type for .Values. Each reads all of it.
var valuesMethods = []string{"AsMap", "Table", "PathValue", "YAML", "Encode"}

func (m *mentions) addFields(fields []string) bool {
	switch {
	case len(fields) == 0, fields[0] == "Subcharts":
		return false
	case fields[0] != "Values":
		return true
	case len(fields) == 1, slices.Contains(valuesMethods, fields[1]):
		return false
	}
	m.values = append(m.values, lo.Reduce(fields[1:], func(path model.Path, key string, _ int) model.Path { return path.Key(key) }, nil))
	return true
}
