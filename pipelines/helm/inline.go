package helm

import (
	"slices"
	"strconv"
	"strings"
	"text/template/parse"

	"helm.sh/helm/v4/pkg/chart/common"
)

// inlineFiles rewrites each tpl (.Files.Get "name") to hold the file's text, so
// that the survey sees the inputs that the text reads. undo restores the trees.
func (t *target) inlineFiles() (undo func()) {
	originals := map[*parse.CommandNode]parse.Node{}
	for _, f := range t.files {
		var inline func(node parse.Node)
		inline = func(node parse.Node) {
			pipe, ok := node.(*parse.PipeNode)
			if !ok {
				return
			}
			for _, command := range pipe.Cmds {
				for _, arg := range command.Args {
					inline(arg)
				}
				if name, ok := command.Args[0].(*parse.IdentifierNode); !ok || name.Ident != "tpl" || len(command.Args) != 3 {
					continue
				}
				if text, ok := f.part.fileIn(command.Args[1]); ok {
					originals[command] = command.Args[1]
					command.Args[1] = &parse.StringNode{NodeType: parse.NodeString, Text: text, Quoted: strconv.Quote(text)}
				}
			}
		}
		// A helper may be given another chart's files, so only the file's own tree counts.
		eachBody(f.trees[f.id].Root, func(body *parse.ListNode) {
			for _, node := range body.Nodes {
				if action, ok := node.(*parse.ActionNode); ok {
					inline(action.Pipe)
				}
			}
		})
	}
	return func() {
		for command, original := range originals {
			command.Args[1] = original
		}
	}
}

// fileIn returns the text that node gives, if node is (.Files.Get "name").
func (p *part) fileIn(node parse.Node) (string, bool) {
	quoted, isGet := strings.CutPrefix(strings.TrimPrefix(node.String(), "$"), ".Files.Get ")
	name, err := strconv.Unquote(quoted)
	i := slices.IndexFunc(p.chart.Files, func(f *common.File) bool { return f.Name == name })
	if !isGet || err != nil || i < 0 {
		return "", false
	}
	return string(p.chart.Files[i].Data), true
}
