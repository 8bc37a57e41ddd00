package survey

import (
	"maps"
	"slices"
	"text/template/parse"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// pipeline evaluates a pipeline, which may be nil, and binds its variables.
func (w *walker) pipeline(dot value, pipe *parse.PipeNode) value {
	if pipe == nil {
		return value{}
	}
	v := w.commands(dot, pipe)
	w.noteOverruled(v, pipe)
	for _, name := range pipe.Decl {
		w.bind(name.Ident[0], v, pipe.IsAssign)
	}
	return v
}

func (w *walker) commands(dot value, pipe *parse.PipeNode) value {
	var result value
	for i, command := range pipe.Cmds {
		args := make([]value, 0, len(command.Args))
		for _, arg := range command.Args[1:] {
			args = append(args, w.operand(dot, arg, nil))
		}
		if i > 0 {
			args = append(args, result)
		}
		result = w.operand(dot, command.Args[0], args)
		w.updateVariable(command, result)
	}
	return result
}

// updateVariable lets a variable show what merge or set did to its map.
func (w *walker) updateVariable(command *parse.CommandNode, result value) {
	name, ok := command.Args[0].(*parse.IdentifierNode)
	if !ok || len(command.Args) < 2 || !slices.Contains([]string{"merge", "mergeOverwrite"}, plainName(name.Ident)) {
		return
	}
	if target, ok := command.Args[1].(*parse.VariableNode); ok && len(target.Ident) == 1 {
		w.variable(target.Ident[0]).value = result
	}
}

// operand evaluates a node. The arguments go to a function or a method.
func (w *walker) operand(dot value, node parse.Node, args []value) value {
	switch node := node.(type) {
	case *parse.IdentifierNode:
		return w.function(plainName(node.Ident), args)
	case *parse.DotNode:
		return dot
	case *parse.FieldNode:
		return w.chain(dot, node.Ident, args)
	case *parse.VariableNode:
		return w.chain(w.variable(node.Ident[0]).value, node.Ident[1:], args)
	case *parse.ChainNode:
		return w.chain(w.operand(dot, node.Node, nil), node.Field, args)
	case *parse.PipeNode:
		return w.pipeline(dot, node)
	case *parse.StringNode:
		return constantOf(node.Text)
	case *parse.BoolNode:
		return constantOf(node.True)
	case *parse.NumberNode:
		if node.IsInt {
			return constantOf(node.Int64)
		}
		return constantOf(node.Float64)
	}
	return constantOf(nil)
}

func (w *walker) chain(v value, keys []string, args []value) value {
	for i, key := range keys {
		if i == len(keys)-1 && len(args) > 0 {
			if key == "Has" && len(args) == 1 {
				return booleanOf(w.contains(v, args[0]))
			}
			return single(w.derive(Unknown(key), append(args, v)...))
		}
		v = w.field(v, key)
	}
	w.touch(v)
	return v
}

// touch notes that the way to an input was taken, which can fail.
func (w *walker) touch(v value) {
	for _, t := range v.terms {
		if t.kind == input && len(t.path) > 0 {
			w.read(shallow(t.path))
			f := w.fact(t.path)
			f.mentions = w.visit(f.mentions, nil, t.when)
		}
	}
}

// field returns the entry of a map under a constant key.
func (w *walker) field(v value, key string) value {
	return w.each(v, func(t term) value {
		switch t.kind {
		case input:
			if special, ok := w.chartField(t, key); ok {
				return special
			}
			return single(t.below(t.path.Key(key)))
		case dict:
			r := t.record
			if !w.selecting.enter(r) {
				return value{}
			}
			defer w.selecting.leave(r)
			own, ok := r.fields[key]
			if ok && len(r.rest.terms)+len(r.bases.terms) == 0 {
				return own
			}
			return w.union(own, r.rest, w.field(r.bases, key))
		case derived:
			return single(t.part(key))
		}
		return value{}
	})
}

func (t term) below(path model.Path) term {
	return term{kind: input, path: path, use: t.use & model.Templated}
}

// part returns what is known of a part of a derived term. If the term was parsed
// from YAML, that is the inputs which were printed under the key.
func (t term) part(key string) term {
	part := term{kind: derived, sources: t.sources, foreign: t.foreign, reason: t.reason}
	if t.truth == always && len(t.sources) == 0 && t.reason == "Chart.yaml" {
		part.truth = always
	}
	if key == "" {
		return part
	}
	part.sources = nil
	for _, s := range t.sources {
		if len(s.keys) > 0 {
			if first, _ := s.keys[0].Key(); first == key {
				s.keys = s.keys[1:]
			}
		}
		part.sources = append(part.sources, s)
	}
	return part
}

// index returns the entry of a map or a list under any key.
func (w *walker) index(v, key value) value {
	w.derive("", key)
	if len(key.terms) == 0 {
		return w.anyItem(v)
	}
	result := w.each(key, func(k term) value {
		switch c := k.constant.(type) {
		case string:
			return w.field(v, c)
		case int64:
			return w.item(v, int(c))
		}
		w.noteUse(v, model.Keyed)
		return w.anyItem(v).given(w.logic.unknown(whichItem))
	})
	w.touch(result)
	return result
}

func (w *walker) item(v value, i int) value {
	return w.each(v, func(t term) value {
		switch {
		case t.kind == input && i >= 0:
			w.read(t.path)
			w.fact(t.path).uses |= model.Ranged
			return single(t.below(t.path.Index(i)))
		case t.kind == list && i >= 0 && i < len(t.record.ordered):
			return t.record.ordered[i]
		}
		return w.anyItem(single(t))
	})
}

// anyItem returns the value that may be any entry of a map or a list.
func (w *walker) anyItem(v value) value {
	return w.each(v, func(t term) value {
		switch r := t.record; {
		case t.kind == input:
			w.read(t.path)
			return single(t.below(t.path.Every()))
		case t.kind == derived:
			return single(t.part(""))
		case r != nil && w.listing.enter(r):
			defer w.listing.leave(r)
			all := append([]value{r.rest, w.anyItem(r.bases)}, r.items...)
			for _, key := range slices.Sorted(maps.Keys(r.fields)) {
				all = append(all, r.fields[key])
			}
			return w.union(all...)
		}
		return value{}
	})
}

// read notes that the running template depends on all that lies at a path.
func (w *walker) read(path model.Path) {
	name := w.depend(path)
	w.used[name] = w.frame.reads[name]
}

// depend is like read, for a value that is only looked at in passing. It returns the name that it noted.
func (w *walker) depend(path model.Path) string {
	if at := slices.IndexFunc(path, func(s model.Step) bool { _, ok := s.Key(); return !ok }); at >= 0 {
		path = path[:at]
	}
	name := path.String()
	w.frame.reads[name] = path
	return name
}

// readTruth notes that the running template depends on whether an input is
// empty. A map is not while it keeps one of a few of its defaults.
func (w *walker) readTruth(path model.Path) {
	const witnesses = 3
	preset, _ := path.Get(w.Defaults)
	entries, _ := preset.(map[string]any)
	var scalars []string
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		if entries[key] != nil && model.TypeOf(entries[key]) != model.Map {
			scalars = append(scalars, key)
		}
	}
	switch {
	case len(entries) == 0:
		w.read(path)
	case len(scalars) <= witnesses:
		w.depend(path)
	default:
		for _, key := range scalars[:witnesses] {
			w.depend(path.Key(key))
		}
	}
}
