package survey

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// maxHints bounds the inputs that are blamed for a test of derived text.
const maxHints = 4

// anyName is the name that a release and a chart share where a branch needs them to.
const anyName = "demo"

// kinds maps the names that kindIs and typeIs take to types.
var kinds = map[string]model.Type{
	"string": model.String, "bool": model.Boolean, "map": model.Map, "slice": model.List,
	"int": model.Integer, "int64": model.Integer, "float64": model.Integer | model.Float,
	"map[string]interface {}": model.Map, "[]interface {}": model.List,
}

// predicate applies the functions that yield a boolean.
func (w *walker) predicate(name string, args []value) (value, bool) {
	var f *formula
	switch n := len(args); {
	case (name == "not" || name == "empty") && n == 1:
		f = not(w.truthy(args[0]))
	case name == "all" && n > 0, name == "any" && n > 0:
		f = w.first(args, name == "any").truth
	case (name == "kindOf" || name == "typeOf") && n == 1:
		w.derive("", args...)
		return single(term{kind: derived, reason: "kindOf", truth: always, inner: &args[0]}), true
	case name == "eq" && n > 2:
		f = never
		for _, arg := range args[1:] {
			f = or(f, w.equal(args[0], arg))
		}
	case n == 2:
		f = w.relation(name, args[0], args[1])
	}
	if f == nil {
		return value{}, false
	}
	return booleanOf(f), true
}

func (w *walker) relation(name string, a, b value) *formula {
	switch name {
	case "eq", "deepEqual":
		return w.equal(a, b)
	case "ne":
		return not(w.equal(a, b))
	case "gt":
		return w.above(a, b)
	case "lt":
		return w.above(b, a)
	case "le":
		return not(w.above(a, b))
	case "ge":
		return not(w.above(b, a))
	case "has", "contains", "hasPrefix", "hasSuffix":
		if name == "has" {
			w.noteUse(b, model.Ranged)
		}
		return w.contains(b, a)
	case "hasKey":
		return w.present(w.index(a, b))
	case "kindIs", "typeIs", "typeIsLike":
		w.derive("", a, b)
		kind, _ := a.text()
		return w.isKind(b, kind)
	case "semverCompare":
		return w.inRange(b, a)
	}
	return nil
}

// decide returns when a value is true, and notes that its inputs pick a branch.
func (w *walker) decide(v value) *formula {
	f := w.truthy(v)
	w.noteTested(f)
	return f
}

func (w *walker) truthy(v value) *formula {
	if v.truth != nil {
		return v.truth
	}
	return some(v, func(t term) *formula {
		switch r := t.record; {
		case t.truth != nil:
			return t.truth
		case t.kind == constant:
			return truthOf(model.IsTruthy(t.constant))
		case t.kind == input:
			w.readTruth(t.path)
			return w.test(t.path, model.Truthy, nil)
		case t.kind == length:
			return w.truthy(*t.inner)
		case r != nil && w.testing.enter(r):
			defer w.testing.leave(r)
			parts := []*formula{truthOf(len(r.items) > 0), exists(r.rest), w.truthy(r.bases)}
			for _, key := range slices.Sorted(maps.Keys(r.fields)) {
				parts = append(parts, exists(r.fields[key]))
			}
			return or(parts...)
		}
		return w.guess(t, model.Truthy, nil)
	})
}

func (w *walker) test(path model.Path, test model.Test, operand any) *formula {
	if len(path) == 0 {
		return always
	}
	w.fact(path)
	return w.logic.test(path, test, operand)
}

// guess supposes that a test of derived text is a test of an input in it.
func (w *walker) guess(t term, test model.Test, operand any) *formula {
	if t.reason == Lookup {
		return w.logic.unknown(Lookup)
	}
	var hints []*formula
	for _, s := range t.sources {
		if len(t.sources) <= maxHints && s.use&model.Keyed == 0 && !strings.HasPrefix(s.name, "Release.") {
			hints = append(hints, w.test(s.path, test, operand))
		}
	}
	unknown := w.logic.unknown(t.reason)
	if len(hints) == 0 {
		return unknown
	}
	// Either answer stays possible whatever the hints say, at a higher cost.
	return or(and(or(hints...), not(w.logic.unknown(t.reason))), and(unknown, w.logic.unknown(t.reason)))
}

func (w *walker) present(v value) *formula {
	return some(v, func(t term) *formula {
		switch t.kind {
		case input:
			w.readTruth(t.path)
			return w.test(t.path, model.Present, nil)
		case derived:
			return w.truthy(single(t))
		}
		return truthOf(t.kind != constant || t.constant != nil)
	})
}

// pairs returns the condition that two values are terms for which f holds.
func (w *walker) pairs(a, b value, f func(x, y term) *formula) *formula {
	w.derive("", a, b)
	return some(a, func(x term) *formula {
		return some(b, func(y term) *formula { return f(x, y) })
	})
}

func (w *walker) equal(a, b value) *formula {
	return w.pairs(a, b, func(x, y term) *formula {
		if x.kind == constant || x.kind == input && y.kind == keyOf {
			x, y = y, x
		}
		if y.kind == constant {
			return w.equals(x, y.constant)
		}
		if preset, ok := w.preset(y); ok && x.kind == input {
			return and(w.test(x.path, model.Equals, preset), w.test(y.path, model.Equals, preset))
		}
		return w.logic.unknown("a comparison of two inputs")
	})
}

// preset returns an input's default, if that is a scalar.
func (w *walker) preset(t term) (any, bool) {
	preset, _ := t.path.Get(w.Defaults)
	return preset, t.kind == input && model.TypeOf(preset)&^model.Collections != 0
}

func (w *walker) equals(t term, c any) *formula {
	switch {
	case t.kind == constant:
		return truthOf(same(t.constant, c))
	case t.kind == input:
		return w.inputEquals(t, c)
	case t.kind == boolean && same(c, true):
		return t.truth
	case t.kind == boolean:
		return and(truthOf(same(c, false)), not(t.truth))
	case t.kind == keyOf:
		if key, ok := c.(string); ok {
			w.fact(t.path).uses |= model.Keyed
			return and(w.test(t.path.Key(key), model.Present, nil), w.logic.unknown(whichItem))
		}
		return w.logic.unknown("an item's place")
	case t.reason == "kindOf" && t.inner != nil:
		return w.isKind(*t.inner, fmt.Sprint(c))
	case c == "" || t.kind == length && c == int64(0):
		return not(w.truthy(single(t)))
	case t.kind == length:
		return and(w.truthy(single(t)), w.logic.unknown("a length"))
	case t.reason == "substr":
		return w.guess(t, model.Contains, c)
	case t.inner != nil:
		return some(*t.inner, func(inner term) *formula { return w.equals(inner, c) })
	}
	return w.guess(t, model.Equals, c)
}

func (w *walker) inputEquals(t term, c any) *formula {
	if c == nil || t.stringified && (c == "<nil>" || c == "null") {
		return not(w.test(t.path, model.Present, nil))
	}
	if c == "" {
		return not(w.test(t.path, model.Truthy, nil))
	}
	preset, _ := w.preset(t)
	if text, ok := c.(string); ok && t.stringified && model.TypeOf(preset) != model.String {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			c = n
		} else if text == "true" || text == "false" {
			c = text == "true"
		}
	}
	if len(t.path) > 0 {
		f := w.fact(t.path)
		f.compared = appendNew(f.compared, c)
		if model.IsNumber(c) {
			f.uses |= model.Counted
		}
	}
	return w.test(t.path, model.Equals, c)
}

// above returns the condition that a is greater than b.
func (w *walker) above(a, b value) *formula {
	w.noteUse(a, model.Counted)
	w.noteUse(b, model.Counted)
	return w.pairs(a, b, func(x, y term) *formula {
		if limit, ok := Number(y.constant); ok {
			return w.exceeds(x, limit)
		}
		if limit, ok := Number(x.constant); ok {
			return not(w.exceeds(y, math.Ceil(limit)-1))
		}
		preset, isInput := w.preset(y)
		if limit, ok := Number(preset); ok && isInput {
			return and(w.exceeds(x, limit), w.test(y.path, model.Equals, preset))
		}
		return w.logic.unknown("a comparison of two inputs")
	})
}

func (w *walker) exceeds(t term, limit float64) *formula {
	var operand any = limit
	if limit == math.Trunc(limit) {
		operand = int64(limit)
	}
	switch {
	case t.kind == constant:
		n, _ := Number(t.constant)
		return truthOf(n > limit)
	case t.kind == input && t.path.String() == KubeVersion:
		return w.test(t.path, model.InRange, fmt.Sprintf(">=1.%d.0-0", int(limit)+1))
	case t.kind == input:
		return w.test(t.path, model.Above, operand)
	case t.kind == length && limit < 1:
		return or(truthOf(limit < 0), w.truthy(*t.inner))
	case t.kind == length:
		return and(w.truthy(*t.inner), w.logic.unknown("a length"))
	case t.inner != nil:
		return some(*t.inner, func(inner term) *formula { return w.exceeds(inner, limit) })
	}
	return w.guess(t, model.Above, operand)
}

// contains returns the condition that a text or a list has a part in it.
func (w *walker) contains(whole, part value) *formula {
	return w.pairs(whole, part, func(x, y term) *formula {
		switch {
		case x.kind == list:
			var parts []*formula
			for _, e := range w.entries(single(x)) {
				parts = append(parts, and(e.when, w.equal(single(y), e.item)))
			}
			return or(parts...)
		case y.kind == input && x.kind == input && x.path.String() == "Release.Name":
			return and(w.test(y.path, model.Equals, anyName), w.test(x.path, model.Equals, anyName))
		case y.kind != constant && x.kind == input && x.path.String() != "Release.Name":
			return and(w.test(x.path, model.Truthy, nil), w.logic.unknown("a comparison of two inputs"))
		case y.kind != constant:
			return w.logic.unknown("a comparison of two inputs")
		case x.kind == constant:
			return truthOf(passes(model.Condition{Test: model.Contains, Value: y.constant}, x.constant))
		case x.kind == input:
			return w.test(x.path, model.Contains, y.constant)
		}
		return w.guess(x, model.Contains, y.constant)
	})
}

func (w *walker) isKind(v value, kind string) *formula {
	if kind == "invalid" || kind == "<nil>" {
		return not(w.present(v))
	}
	types := kinds[kind]
	return some(v, func(t term) *formula {
		switch t.kind {
		case input:
			return w.test(t.path, model.IsType, types)
		case constant:
			return truthOf(types&model.TypeOf(t.constant) != 0)
		case dict:
			return truthOf(types == model.Map)
		case list:
			return truthOf(types == model.List)
		}
		return w.logic.unknown("the type of a computed value")
	})
}

func (w *walker) inRange(version, constraint value) *formula {
	return w.pairs(version, constraint, func(x, y term) *formula {
		switch {
		case y.kind != constant:
			return w.logic.unknown("a computed version range")
		case x.kind == constant:
			return truthOf(passes(model.Condition{Test: model.InRange, Value: y.constant}, x.constant))
		case x.kind == derived && x.inner != nil:
			return w.inRange(*x.inner, single(y))
		}
		x = w.derive(x.reason, single(x))
		for _, s := range x.sources {
			w.fact(s.path).uses |= model.Versioned
		}
		if len(x.sources) == 1 {
			return w.test(x.sources[0].path, model.InRange, y.constant)
		}
		return w.guess(x, model.InRange, y.constant)
	})
}
