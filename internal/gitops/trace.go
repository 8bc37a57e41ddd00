package gitops

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/samber/lo"
	"gopkg.in/yaml.v3"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/pipelines/kustomize"
)

// This file finds the line that a built field comes from: that of the last patch
// which gives it its value, or else of the object's own file.

// A patch is one document of a kustomization's patch.
type patch struct {
	document
	// target is nil where the patch names its object itself.
	target *types.Selector
}

// readPatches returns the patches of a build, the last one first.
func (b *build) readPatches() (all []patch) {
	for _, step := range b.Steps {
		add := func(field model.Path, text, file string, target *types.Selector) {
			documents := documentsIn(text, b.locatorOf(step)(field))
			if file != "" {
				documents = b.d.cluster.documents(filepath.Join(filepath.Dir(step.File), file))
			}
			for _, d := range documents {
				all = append(all, patch{d, target})
			}
		}
		for i, p := range step.PatchesStrategicMerge { //nolint:staticcheck // Repositories still use it.
			add(at("patchesStrategicMerge").Index(i), string(p), lo.Ternary(strings.Contains(string(p), "\n"), "", string(p)), nil)
		}
		for i, p := range step.Patches {
			add(at("patches").Index(i).Key("patch"), p.Patch, p.Path, p.Target)
		}
		for i, p := range step.PatchesJson6902 { //nolint:staticcheck // Repositories still use it.
			add(at("patchesJson6902").Index(i).Key("patch"), p.Patch, p.Path, p.Target)
		}
	}
	slices.Reverse(all)
	return all
}

// mayPick reports whether a patch may be aimed at an object. Prefixes and suffixes keep the name inside.
func (p patch) mayPick(o pipelines.Object) bool {
	if p.target == nil {
		return slices.ContainsFunc(p.Objects(""), func(own pipelines.Object) bool {
			return own.Kind() == o.Kind() && strings.Contains(o.Name(), own.Name())
		})
	}
	kind, kindErr := regexp.MatchString("^(?:"+cmp.Or(p.target.Kind, ".*")+")$", o.Kind())
	name, nameErr := regexp.MatchString(p.target.Name, o.Name())
	return kind && name && kindErr == nil && nameErr == nil
}

// find returns as much of a built field as the patch has.
func (p patch) find(built map[string]any, field model.Path) (best match) {
	if p.node().Kind != yaml.SequenceNode {
		return p.document.find(p.node(), built, field, false)
	}
	for _, operation := range p.node().Content {
		_, pointer := entryOf(operation, "path")
		start, value := entryOf(operation, "value")
		if pointer == nil || value == nil {
			continue
		}
		tokens := strings.Split(pointer.Value, "/")[1:]
		if len(tokens) == 0 || !leadsTo(tokens[:min(len(tokens), len(field))], field) {
			continue
		}
		if len(tokens) > len(field) {
			// The operation made the field on its way.
			best = cmp.Or(best, match{place: p.start.down(pointer.Line), depth: len(field), node: operation})
			continue
		}
		item, _ := field[:len(tokens)].Get(built)
		if _, isItem := field[len(tokens)-1].Index(); isItem && !resembles(value, item) {
			continue
		}
		m := p.document.find(unaliased(value), item, field[len(tokens):], true)
		if m.depth == 0 {
			m.line = p.start.down(start.Line).line
		}
		if m.depth += len(tokens); m.depth >= best.depth {
			best = m
		}
	}
	return best
}

// leadsTo reports whether the tokens of a JSON pointer start a field. Other patches move items, so any index will do.
func leadsTo(tokens []string, field model.Path) bool {
	for i, token := range tokens {
		_, err := strconv.Atoi(token)
		if key, isKey := field[i].Key(); isKey && key != strings.NewReplacer("~1", "/", "~0", "~").Replace(token) || !isKey && err != nil && token != "-" {
			return false
		}
	}
	return true
}

// trace gives a built object its locator.
func (b *build) trace(made kustomize.Object, plain pipelines.Object) *object {
	o := &object{Object: plain}
	source := sync.OnceValue(func() func(model.Path) match { return b.sourceOf(made, plain) })
	patches := sync.OnceValue(func() []patch { return lo.Filter(b.patches(), func(p patch, _ int) bool { return p.mayPick(plain) }) })
	o.locate = func(field model.Path) place {
		best := source()(field)
		value, there := field.Get(plain.Content)
		for _, p := range patches() {
			m := p.find(plain.Content, field)
			switch whole := m.depth == len(field) && there && model.IsScalar(value); {
			case m.node == nil || isIdentity(field):
			case whole && says(m.node, value):
				return m.place
			case !whole && m.depth > best.depth:
				best = m
			}
		}
		return best.place
	}
	if o.File = b.d.cluster.relative(made.File); made.File == "" {
		o.File = source()(nil).file
	}
	if chart := b.d.inflatedAt(made); chart != nil && chart.Foreign {
		o.chart = chart.release.ref.Name
	}
	return o
}

// isIdentity reports whether a field is one by which a patch only names its object.
func isIdentity(field model.Path) bool {
	return slices.Contains([]string{"", "apiVersion", "kind", "metadata", "metadata.name", "metadata.namespace"}, field.String())
}

// sourceOf returns the way to find a field in what an object is made from.
func (b *build) sourceOf(made kustomize.Object, plain pipelines.Object) func(model.Path) match {
	if chart := b.d.inflatedAt(made); chart != nil {
		return func(field model.Path) match { return match{place: chart.placeOf(plain, field)} }
	}
	if isKustomization(made.File) {
		return func(field model.Path) match { return match{place: b.generated(made.File, plain, field)} }
	}
	var source document
	var item model.Path
	best := -1
	for _, file := range lo.Ternary(made.File != "", []string{made.File}, b.Read) {
		for _, d := range b.d.cluster.documents(file) {
			for _, written := range d.Objects("") {
				score := lo.Ternary(strings.Contains(plain.Name(), written.Name()), 2*len(written.Name()), 0) + lo.Ternary(written.Namespace() == plain.Namespace(), 1, 0)
				if written.Kind() == plain.Kind() && score > best {
					source, item, best = d, written.Item, score
				}
			}
		}
	}
	return func(field model.Path) match {
		if best < 0 {
			return match{place: lo.Ternary(made.File != "", wholeFile(b.d.cluster.relative(made.File)), b.d.declared.locate(b.field)).down(1)}
		}
		return source.find(source.find(source.node(), nil, item, true).node, plain.Content, field, true)
	}
}

// generated returns the file or the literal that gives a generated object an entry, or else its generator.
func (b *build) generated(file string, plain pipelines.Object, field model.Path) place {
	found := wholeFile(b.d.cluster.relative(file)).down(1)
	key := lo.Ternary(len(field) == 2 && field.HasPrefix(at("data")), field.LastKey(), "")
	for _, step := range slices.Backward(b.Steps) {
		name, generators := "configMapGenerator", lo.Map(step.ConfigMapGenerator, func(g types.ConfigMapArgs, _ int) types.GeneratorArgs { return g.GeneratorArgs })
		if plain.Kind() == "Secret" {
			name, generators = "secretGenerator", lo.Map(step.SecretGenerator, func(g types.SecretArgs, _ int) types.GeneratorArgs { return g.GeneratorArgs })
		}
		for i, g := range generators {
			if !strings.Contains(plain.Name(), g.Name) {
				continue
			}
			found = b.locatorOf(step)(at(name).Index(i))
			for _, source := range g.FileSources {
				named, path, renamed := strings.Cut(source, "=")
				if !renamed {
					named, path = filepath.Base(source), source
				}
				if named == key {
					return wholeFile(b.d.cluster.relative(filepath.Join(filepath.Dir(step.File), path)))
				}
			}
			if n := slices.IndexFunc(g.LiteralSources, func(literal string) bool { return strings.HasPrefix(literal, key+"=") }); n >= 0 {
				return b.locatorOf(step)(at(name).Index(i).Key("literals").Index(n)).down(0)
			}
		}
	}
	return found
}
