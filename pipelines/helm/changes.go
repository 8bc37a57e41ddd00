package helm

import (
	"reflect"
	"slices"
	"strings"

	"github.com/samber/lo"
	"helm.sh/helm/v4/pkg/chart/common"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/survey"
)

var namePath, namespacePath = model.Path{}.Key("Release").Key("Name"), model.Path{}.Key("Release").Key("Namespace")

// A unit is a file, a helper or a whole part, whose output is kept for as long as no change reaches it.
type unit struct {
	// reads holds the inputs that can change the output.
	reads []model.Path
}

// A helper is a template that is called with a part's whole scope, or with a dict that has that under a key.
type helper struct {
	name  string
	part  *part
	under string
}

func (t *target) listUnits(surveyed *survey.Result) {
	t.units, t.helpers = make([]unit, len(t.files)), map[helper]int{}
	for i, f := range t.files {
		if f.runs {
			reads, all := surveyed.Reads(f.id)
			t.units[i], f.open = unit{lo.Ternary(all, t.inReachOf(f.part), reads)}, surveyed.IsOpen(f.id)
		}
	}
	for _, p := range t.parts {
		p.unit, t.units = len(t.units), append(t.units, unit{t.inReachOf(p)})
	}
	t.pureUnit, t.units = len(t.units), append(t.units, unit{})
	parts := lo.KeyBy(t.parts, func(p *part) string { return p.values.String() })
	for _, h := range surveyed.Helpers {
		t.helpers[helper{h.Name, parts[h.Values], h.Under}], t.units = len(t.units), append(t.units, unit{reads: h.Reads})
	}
}

// inReachOf returns all that a part's templates can see. Helm shares the maps inside globals between the parts.
func (t *target) inReachOf(p *part) []model.Path {
	globals := lo.Map(t.parts, func(other *part, _ int) model.Path { return other.values.Key(common.GlobalKey) })
	return append(globals, p.values, namePath, namespacePath)
}

// changes says how some values differ from others.
type changes struct {
	// keys holds, for each unit, a digest of the changes that can reach it.
	keys []uint64
	// newCode is set if a changed value holds template code, which the survey has not seen.
	newCode bool
}

func (c *changes) add(more changes) {
	for i, key := range more.keys {
		c.keys[i] += key
	}
	c.newCode = c.newCode || more.newCode
}

// startKeys begins the keys, which are the same for two renders only if they
// agree in all that the unit can read.
func (w *worker) startKeys(l *layout, r *release) {
	w.changes = changes{slices.Clone(l.change.keys), l.change.newCode}
	// Facts about the cluster seldom change, so they count for every file.
	ambient := hashPlain([]any{r.upgrade, int64(r.history.Installs), r.chartVersion, r.appVersion, r.kubeVersion, r.asTemplate, r.reordered, strings.Join(r.apiVersions, "\n")})
	for _, served := range r.served {
		ambient += hashText(served)
	}
	for i := range w.keys {
		w.keys[i] += ambient
	}
	w.change(namePath, hashText(r.name))
	w.change(namespacePath, hashText(r.namespace))
}

func (w *worker) changesBetween(before, after map[string]any) changes {
	outer := w.changes
	defer func() { w.changes = outer }()
	w.changes = changes{keys: make([]uint64, len(w.units))}
	w.compare(nil, before, after)
	return w.changes
}

// absent is the digest of a key that is not there.
const absent = 0

func (w *worker) compare(path model.Path, before, after map[string]any) {
	if identity(before) == identity(after) {
		return
	}
	shared := 0
	for key, value := range after {
		old, ok := before[key]
		if ok {
			shared++
		}
		oldMap, wasMap := old.(map[string]any)
		if newMap, isMap := value.(map[string]any); wasMap && isMap {
			if identity(oldMap) != identity(newMap) {
				w.compare(path.Key(key), oldMap, newMap)
			}
		} else if !ok || !same(old, value) {
			w.newCode = w.newCode || holdsCode(key) || holdsCode(value)
			w.change(path.Key(key), hashPlain(value))
		}
	}
	if shared == len(before) {
		return
	}
	for key := range before {
		if _, ok := after[key]; !ok {
			w.change(path.Key(key), absent)
		}
	}
}

func holdsCode(value any) bool {
	switch value := value.(type) {
	case string:
		return strings.Contains(value, "{{")
	case []any:
		return slices.ContainsFunc(value, holdsCode)
	case map[string]any:
		for key, item := range value {
			if holdsCode(key) || holdsCode(item) {
				return true
			}
		}
	}
	return false
}

func same(a, b any) bool {
	switch a.(type) {
	case nil, string, bool, float64, int64:
		return a == b
	}
	return reflect.DeepEqual(a, b)
}

// change adds a changed value to the keys of the units that can read it. The
// order of the calls does not matter.
func (w *worker) change(path model.Path, digest uint64) {
	name := path.String()
	readers, ok := w.readers.Get(name)
	if !ok {
		for i, u := range w.units {
			if overlaps(u.reads, path) {
				readers = append(readers, i)
			}
		}
		w.readers.Put(name, readers, len(name)+8*len(readers))
	}
	digest = mix(hashText(name), digest)
	for _, i := range readers {
		w.keys[i] += digest
	}
}

func overlaps(prefixes []model.Path, path model.Path) bool {
	return slices.ContainsFunc(prefixes, func(prefix model.Path) bool { return path.HasPrefix(prefix) || prefix.HasPrefix(path) })
}
