package helm

import (
	"fmt"
	"maps"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// A section is what a release is given under one top key, such as a subchart's.
// Most requests differ from an earlier one in one section, and the others are
// not copied, merged, validated or compared again.
type section struct {
	top    string
	digest uint64
	// plain and special hold the top key at most. See [target.split].
	plain, special map[string]any
	specialDigest  uint64
	size           int
}

// A laidSection is a section's plain part, laid over one layout.
type laidSection struct {
	values map[string]any
	change changes
	// valid is true once the schemas have taken it.
	valid bool
}

type laidKey struct {
	*layout
	digest uint64
}

const (
	sectionBudget = 2 << 20
	// inputSize is roughly what a section takes for each input that it sets.
	inputSize = 512
)

// sectionDigests sums up the inputs under each top key, in any order.
func sectionDigests(r *release, given map[string]any) (map[string]uint64, error) {
	digests := map[string]uint64{}
	for top := range given {
		digests[top] = 0
	}
	for name, value := range r.inputs {
		if !isValue(name) {
			continue
		}
		top, err := topKey(name)
		if err != nil {
			return nil, err
		}
		digest, plain := hashValue(value, 0)
		if !plain {
			digest = hashText(fmt.Sprintf("%#v", value))
		}
		digests[top] += mix(hashText(name), digest)
	}
	return digests, nil
}

func topKey(name string) (string, error) {
	if end := strings.IndexAny(name, ".["); end > 0 {
		return name[:end], nil
	}
	path, err := keyedPath(name)
	if err != nil {
		return "", err
	}
	return path[:1].LastKey(), nil
}

func keyedPath(name string) (model.Path, error) {
	path, err := model.ParsePath(name)
	if err != nil {
		return nil, err
	}
	if _, ok := path[0].Key(); !ok {
		return nil, pipelines.Refuse("the input %s does not start with a key", name)
	}
	return path, nil
}

func (w *worker) section(r *release, top string, inputsDigest uint64) (*section, error) {
	digest := mix(mix(hashText(top), hashText(r.via)), inputsDigest)
	if s, ok := w.sections.Get(digest); ok {
		return s, nil
	}
	inputs := pipelines.Values{}
	for name, value := range r.inputs {
		if strings.HasPrefix(name, top) || name[0] == '[' {
			if own, _ := topKey(name); own == top {
				inputs[name] = value
			}
		}
	}
	overrides, err := w.overrides(inputs, r.via)
	if err != nil {
		return nil, err
	}
	s := &section{top: top, digest: digest, plain: overrides, size: inputSize * (1 + len(inputs))}
	if given := only(w.given, top); given != nil {
		s.plain = loader.MergeMaps(copyMap(given), overrides)
	}
	if s.special = w.split(s.plain, nil); s.special != nil {
		s.specialDigest = hashPlain(s.special)
	}
	w.sections.Put(digest, s, s.size)
	return s, nil
}

// only returns a map that has one key of another, or nil if that lacks it.
func only(values map[string]any, key string) map[string]any {
	if value, ok := values[key]; ok {
		return map[string]any{key: value}
	}
	return nil
}

func (w *worker) lay(l *layout, s *section) *laidSection {
	key := laidKey{l, s.digest}
	laid, ok := w.laid.Get(key)
	if !ok {
		below := only(l.values, s.top)
		laid = &laidSection{values: loader.MergeMaps(below, s.plain)}
		laid.change = w.changesBetween(below, laid.values)
		w.laid.Put(key, laid, s.size+8*len(w.units))
	}
	return laid
}

// assemble returns the layout and the values of a release, checks them, and starts the keys.
func (w *worker) assemble(r *release) (*layout, map[string]any, error) {
	digests, err := sectionDigests(r, w.given)
	if err != nil {
		return nil, nil, err
	}
	sections := make([]*section, 0, len(digests))
	for top, digest := range digests {
		s, err := w.section(r, top, digest)
		if err != nil {
			return nil, nil, err
		}
		sections = append(sections, s)
	}
	l, err := w.layout(sections)
	if err != nil {
		return nil, nil, err
	}
	w.startKeys(l, r)
	values, unchecked := maps.Clone(l.values), map[string]any{}
	all := make([]*laidSection, len(sections))
	for i, s := range sections {
		all[i] = w.lay(l, s)
		maps.Copy(values, all[i].values)
		w.add(all[i].change)
		if !all[i].valid {
			maps.Copy(unchecked, s.plain)
		}
	}
	if r.loose {
		return l, values, nil
	}
	if err := w.validate(l, unchecked, values); err != nil {
		return nil, nil, err
	}
	for _, laid := range all {
		laid.valid = true
	}
	return l, values, nil
}

func (w *worker) layout(sections []*section) (*layout, error) {
	var key uint64
	for _, s := range sections {
		key += s.specialDigest
	}
	if l, ok := w.layouts.Get(key); ok {
		return l, nil
	}
	special := map[string]any{}
	for _, s := range sections {
		maps.Copy(special, s.special)
	}
	l, err := w.newLayout(special)
	if err != nil {
		return nil, err
	}
	if w.firstLaid == nil {
		w.firstLaid = l.values
	} else {
		share(l.values, w.firstLaid)
	}
	l.change = w.changesBetween(w.defaults, l.values)
	for i := range l.change.keys {
		l.change.keys[i] = mix(l.key+l.change.keys[i], uint64(i))
	}
	w.layouts.Put(key, l, 0)
	return l, nil
}
