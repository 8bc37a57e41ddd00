package survey

import (
	"fmt"
	"slices"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// plainName maps sprig's mustMerge to merge, and so on.
func plainName(name string) string {
	if rest, ok := strings.CutPrefix(name, "must"); ok && rest != "" {
		return strings.ToLower(rest[:1]) + rest[1:]
	}
	return name
}

// function applies a function of text/template, sprig or Helm. Of any other it
// assumes only that the result depends on the arguments.
func (w *walker) function(name string, args []value) value {
	w.noteFragment(name, args)
	for _, family := range []func(string, []value) (value, bool){w.control, w.predicate, w.collection, w.conversion} {
		if result, ok := family(name, args); ok {
			return result
		}
	}
	return single(w.derive(Unknown(name), args...))
}

// control applies the functions that choose between values or run templates.
func (w *walker) control(name string, args []value) (value, bool) {
	switch n := len(args); {
	case name == "include" && n == 2:
		return w.include(args[0], args[1]), true
	case name == "tpl" && n == 2:
		return w.tpl(args[0], args[1]), true
	case name == "default" && n == 2:
		return w.first([]value{args[1], args[0]}, true), true
	case (name == "or" || name == "coalesce") && n > 0:
		return w.first(args, true), true
	case name == "and" && n > 0:
		return w.first(args, false), true
	case name == "ternary" && n == 3:
		holds := w.decide(args[2])
		return w.union(args[0].given(holds), args[1].given(not(holds))), true
	case name == "fail" && n == 1:
		w.refuse(Refusal(w.message(args[0])))
		return value{}, true
	case name == "required" && n == 2:
		message := w.message(args[0])
		if c, ok := args[1].only(); ok && !model.IsTruthy(c) || len(args[1].terms) == 0 {
			w.refuse(Refusal(message))
		}
		for _, s := range w.derive("", args[1]).sources {
			f := w.fact(s.path)
			f.uses |= model.Required
			f.demands = appendNew(f.demands, message)
		}
		return args[1], true
	case name == "lookup":
		w.derive("", args...)
		return single(term{kind: derived, reason: Lookup, truth: w.logic.unknown(Lookup)}), true
	}
	return value{}, false
}

func (w *walker) message(v value) string {
	w.derive("", v)
	if text, ok := v.text(); ok || len(v.terms) != 1 {
		return text
	}
	return v.terms[0].prefix
}

// first returns the first argument whose truth is the wanted one, or the last.
func (w *walker) first(args []value, want bool) value {
	options := make([]value, len(args))
	stops := make([]*formula, len(args))
	reached := always
	for i, arg := range args {
		if stops[i] = w.truthy(arg); !want {
			stops[i] = not(stops[i])
		}
		if i == len(args)-1 {
			options[i] = arg.given(reached)
		} else {
			options[i] = arg.given(and(reached, stops[i]))
		}
		reached = and(reached, not(stops[i]))
	}
	result := w.union(options...)
	if result.truth = or(stops...); !want {
		result.truth = not(result.truth)
	}
	return result
}

// conversion applies the functions that make text or numbers.
func (w *walker) conversion(name string, args []value) (value, bool) {
	if len(args) == 0 {
		return value{}, false
	}
	last := args[len(args)-1]
	switch name {
	case "toYaml", "toYamlPretty", "toJson", "toPrettyJson", "toRawJson", "toToml":
		return w.each(last, func(t term) value {
			text := w.derive(Unknown(name), single(t))
			for i := range text.sources {
				if s := &text.sources[i]; s.use&model.Keyed == 0 && !s.printed {
					s.use |= model.Serialized
				}
			}
			text.truth, text.inner = w.truthy(single(t)), new(single(t))
			return single(text)
		}), true
	case "fromYaml", "fromJson", "fromYamlArray", "fromJsonArray":
		return w.each(last, w.parseBack), true
	case "print", "printf":
		return w.format(name, args), true
	case "int", "int64", "float64", "atoi":
		w.noteUse(last, model.Counted)
		return w.convert(name, args), true
	case "add", "add1", "sub", "mul", "div", "mod", "max", "min", "mulf", "divf", "addf", "subf", "until":
		for _, arg := range args {
			w.noteUse(arg, model.Counted)
		}
	case "regexReplaceAll", "regexReplaceAllLiteral", "regexFind", "regexFindAll", "regexSplit":
		w.noteUse(args[min(1, len(args)-1)], model.Rewritten)
	case "semver":
		w.noteUse(last, model.Versioned)
	case "toString", "lower", "upper", "title", "trim", "trimAll", "trimPrefix", "trimSuffix", "trunc",
		"quote", "squote", "indent", "nindent", "replace", "nospace", "b64enc":
		return w.convert(name, args), true
	}
	return value{}, false
}

// parseBack returns the document that a text holds.
func (w *walker) parseBack(t term) value {
	parsed := w.derive("parsed text", single(t))
	parsed.truth = t.truth
	if t.inner == nil || t.kind != derived {
		return single(parsed)
	}
	unwrapped := w.each(*t.inner, func(inner term) value {
		switch {
		case inner.kind == derived:
			return w.parseBack(inner)
		case inner.stringified || inner.kind == constant && t.reason == "text":
			return single(parsed)
		}
		return w.copyOf(single(inner))
	})
	if t.reason == "tpl" {
		return w.union(unwrapped, single(parsed).given(never))
	}
	return unwrapped
}

// convert applies a function whose result mostly stands for its last argument.
func (w *walker) convert(name string, args []value) value {
	others := w.derive(Unknown(name), args[:len(args)-1]...)
	indents := name == "indent" || name == "nindent"
	return w.each(args[len(args)-1], func(t term) value {
		switch {
		case t.kind == constant && name == "toString":
			return constantOf(fmt.Sprint(t.constant))
		case t.kind == constant && name == "lower":
			return constantOf(strings.ToLower(fmt.Sprint(t.constant)))
		case t.kind == constant && name == "trim":
			return constantOf(strings.TrimSpace(fmt.Sprint(t.constant)))
		case t.kind == boolean || t.kind == length:
			return single(t)
		case t.kind == input && len(others.sources) == 0 && !others.foreign:
			w.read(t.path)
			t.converted = true
			t.stringified = t.stringified || name == "toString" || name == "quote"
			if indents {
				t.use |= model.Indented
			}
			return single(t)
		}
		// What is known of the text still serves as a hint, but not as a key or a name.
		text := w.derive(Unknown(name), single(t), single(others))
		text.truth, text.inner = w.truthy(single(t)), t.inner
		if t.kind == derived && text.reason != Lookup {
			text.reason = t.reason
		} else if t.kind == constant {
			text.inner = new(single(t))
		}
		return single(text)
	})
}

// format applies print and printf.
func (w *walker) format(name string, args []value) value {
	constants := make([]any, 0, len(args))
	for _, arg := range args {
		if c, ok := arg.only(); ok {
			constants = append(constants, c)
		}
	}
	head, hasHead := args[0].text()
	switch {
	case len(constants) == len(args) && name == "print":
		return constantOf(fmt.Sprint(constants...))
	case len(constants) == len(args) && hasHead:
		return constantOf(fmt.Sprintf(head, constants[1:]...))
	case len(args) == 2 && name == "printf" && head == "%T":
		kind, _ := w.predicate("typeOf", args[1:])
		return kind
	case len(args) == 1, len(args) == 2 && name == "printf" && slices.Contains([]string{"%s", "%v"}, head):
		return w.convert("toString", args[len(args)-1:])
	}
	text := w.derive(Unknown(name), args...)
	text.truth = always
	if name == "print" {
		text.prefix = head
		text.suffix, _ = args[len(args)-1].text()
	} else if at := strings.LastIndexByte(head, '%'); at >= 0 {
		text.prefix, _, _ = strings.Cut(head, "%")
		if verb := strings.IndexAny(head[at:], "sdvq"); verb == 1 && !strings.Contains(head, "%%") {
			text.suffix = head[at+2:]
		}
	}
	return single(text)
}
