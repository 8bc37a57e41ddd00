package helm

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/instrument"
)

// A write is what one key of a map held before a template changed it.
type write struct {
	dict map[string]any
	key  string
	old  any
	had  bool
}

// A patch is a change that a file made to the values, for later files to see.
type patch struct {
	path    model.Path
	value   any
	deleted bool
}

// writingFuncs are sprig's functions that change a map in place, made to keep a log.
func (w *worker) writingFuncs() map[string]any {
	funcs := map[string]any{
		"dict": func(pairs ...any) map[string]any {
			return w.local(sprigFuncs["dict"].(func(...any) map[string]any)(pairs...))
		},
		"pick": func(dict map[string]any, keys ...string) map[string]any {
			return w.local(sprigFuncs["pick"].(func(map[string]any, ...string) map[string]any)(dict, keys...))
		},
		"omit": func(dict map[string]any, keys ...string) map[string]any {
			return w.local(sprigFuncs["omit"].(func(map[string]any, ...string) map[string]any)(dict, keys...))
		},
		"set": func(dict map[string]any, key string, value any) (map[string]any, error) {
			if err := w.admit(dict, value); err != nil {
				return nil, err
			}
			w.log(dict, key)
			dict[key] = value
			return dict, nil
		},
		"unset": func(dict map[string]any, key string) (map[string]any, error) {
			if err := w.admit(dict, nil); err != nil {
				return nil, err
			}
			w.log(dict, key)
			delete(dict, key)
			return dict, nil
		},
	}
	for _, name := range []string{"merge", "mergeOverwrite", "mustMerge", "mustMergeOverwrite"} {
		funcs[name] = func(dict map[string]any, sources ...map[string]any) (merged any, err error) {
			// One source at a time, since the next may change what the last brought in.
			merged = dict
			for _, source := range sources {
				if err := w.logMerge(dict, source, 0); err != nil {
					return nil, err
				}
				switch merge := sprigFuncs[name].(type) {
				case func(map[string]any, ...map[string]any) any:
					merged = merge(dict, source)
				case func(map[string]any, ...map[string]any) (any, error):
					merged, err = merge(dict, source)
				}
				var ok bool
				if dict, ok = merged.(map[string]any); !ok {
					break
				}
			}
			return merged, err
		}
	}
	return funcs
}

// local notes a new map, whose changes need no log.
func (w *worker) local(dict map[string]any) map[string]any {
	if w.locals == nil {
		w.locals = map[unsafe.Pointer]bool{}
	}
	if dict != nil && len(w.locals) < maxWrites {
		w.locals[identity(dict)] = true
	}
	return dict
}

// allLocal is like local, for a document whose inner maps are new too.
func (w *worker) allLocal(document map[string]any) map[string]any {
	eachMap(document, make([]step, 0, 16), func(_ []step, dict map[string]any) bool { return w.local(dict) != nil })
	return document
}

// maxWrites bounds the log of one render.
const maxWrites = 1 << 18

// admit refuses a write that would take all memory, or end the process: printing
// a map that holds itself overflows the stack.
func (w *worker) admit(dict map[string]any, value any) error {
	if w.lent && !w.locals[identity(dict)] {
		return errLent
	}
	if w.writes >= maxWrites {
		return fmt.Errorf("%w: it changes maps more than %d times", instrument.ErrLimit, maxWrites)
	}
	loop, budget := false, maxWrites
	eachMap(value, make([]step, 0, 16), func(_ []step, inner map[string]any) bool {
		// Charts do keep their scope inside itself, to pass it on and not to print it.
		if _, isScope := inner["Capabilities"]; isScope {
			return false
		}
		loop, budget = loop || dict != nil && identity(inner) == identity(dict), budget-1
		return !loop && budget > 0
	})
	if loop {
		return fmt.Errorf("%w: it puts a map inside itself", instrument.ErrLimit)
	}
	return nil
}

func (w *worker) log(dict map[string]any, key string) {
	if w.writes++; w.locals[identity(dict)] {
		return
	}
	// The write may put a local where others see it.
	if w.locals = nil; dict != nil {
		old, had := dict[key]
		w.undo = append(w.undo, write{dict, key, old, had})
	}
	w.effects++
	clear(w.included)
}

func (w *worker) logMerge(dict, source map[string]any, depth int) error {
	if depth > maxDepth {
		return fmt.Errorf("%w: it merges maps that are nested more than %d deep", instrument.ErrLimit, maxDepth)
	}
	for key, value := range source {
		if err := w.admit(dict, value); err != nil {
			return err
		}
		w.log(dict, key)
		inner, _ := asMap(dict[key])
		if innerSource, _ := asMap(value); inner != nil && identity(inner) != identity(innerSource) {
			if err := w.logMerge(inner, innerSource, depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *worker) rollBack() { undo(w.undo) }

func undo(writes []write) {
	for _, entry := range slices.Backward(writes) {
		if entry.had {
			entry.dict[entry.key] = entry.old
		} else {
			delete(entry.dict, entry.key)
		}
	}
}

// patchesSince returns what the logged writes did to the values, and adds that
// to the keys. It reports false if the patches cannot stand for running the file.
func (w *worker) patchesSince(first int) (patches []patch, ok bool) {
	if len(w.undo) == first || w.unsure {
		return nil, true
	}
	written := map[unsafe.Pointer]map[string]write{}
	for _, entry := range slices.Backward(w.undo[first:]) {
		id := identity(entry.dict)
		if written[id] == nil {
			written[id] = map[string]write{}
		}
		written[id][entry.key] = entry
	}
	for _, scope := range w.scopes {
		for _, outside := range []any{scope, scope["Release"], scope["Chart"], scope["Subcharts"]} {
			if dict, _ := asMap(outside); written[identity(dict)] != nil {
				w.unsure = true
				return nil, false
			}
		}
	}
	// A file reaches only its own chart's values. Helm shares the maps inside globals,
	// but whoever reads one of those counts as reading each chart's.
	start := w.file.part.values
	if w.aliased {
		start = nil
	}
	values, _ := start.Get(w.rootValues())
	ok = true
	eachMap(values, make([]step, 0, 16), func(steps []step, dict map[string]any) bool {
		for key, entry := range written[identity(dict)] {
			value, has := dict[key]
			if _, plain := hashValue(value, 0); !plain {
				w.unsure = true
			} else if has != entry.had || !same(entry.old, value) {
				// A copy of a map would not follow later writes to the original.
				ok = ok && model.IsScalar(value)
				patches = append(patches, patch{slices.Concat(start, pathOf(steps)).Key(key), value, !has})
			}
		}
		return !w.unsure
	})
	if w.unsure {
		return nil, false
	}
	w.aliased = w.aliased || !ok
	for _, p := range patches {
		w.note(p)
	}
	return patches, ok
}

func (w *worker) rootValues() map[string]any {
	values, _ := asMap(w.scopes[w.parts[0].id]["Values"])
	return values
}

func (w *worker) replay(patches []patch) {
	for _, p := range patches {
		last := len(p.path) - 1
		key, _ := p.path[last].Key()
		parent, _ := p.path[:last].Get(w.rootValues())
		if dict, _ := parent.(map[string]any); dict != nil {
			w.log(dict, key)
			if dict[key] = p.value; p.deleted {
				delete(dict, key)
			}
		}
		w.note(p)
	}
}

// note adds a patch to the keys. The file's name stands for the order of the writes.
func (w *worker) note(p patch) {
	w.newCode = w.newCode || holdsCode(p.value)
	digest := uint64(absent)
	if !p.deleted {
		digest = hashPlain(p.value)
	}
	w.change(p.path, mix(hashText(w.file.id), digest))
}

// A step is a map key, or else a list index. Unlike a [model.Path], a stack of them allocates nothing.
type step struct {
	key   string
	index int
}

// eachMap visits the maps of a document, and enters those for which visit says so.
func eachMap(node any, steps []step, visit func([]step, map[string]any) bool) {
	switch node := node.(type) {
	case []any:
		for i, item := range node {
			eachMap(item, append(steps, step{index: i}), visit)
		}
	case map[string]any:
		if visit(steps, node) {
			for key, item := range node {
				eachMap(item, append(steps, step{key, -1}), visit)
			}
		}
	}
}

func pathOf(steps []step) (path model.Path) {
	for _, s := range steps {
		if s.index < 0 {
			path = path.Key(s.key)
		} else {
			path = path.Index(s.index)
		}
	}
	return path
}
