package nesting

import (
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/samber/lo"
	"sigs.k8s.io/yaml"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A file is YAML or JSON that a ConfigMap or a Secret carries. The server stores any text there.
type file struct {
	field pipelines.Path
	text  string
}

func filesOf(object judge.Object) (files []file) {
	for _, holder := range []string{"data", "stringData"} {
		entries, _ := object.Content[holder].(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(entries)) {
			text, _ := entries[name].(string)
			field := pipelines.Path{}.Key(holder).Key(name)
			if !judge.HoldsFile(field) {
				continue
			}
			if object.Kind() == "Secret" && holder == "data" {
				decoded, _ := base64.StdEncoding.DecodeString(text)
				text = string(decoded)
			}
			files = append(files, file{field, text})
		}
	}
	return files
}

func (f file) read() (content any, err error) {
	err = yaml.Unmarshal([]byte(f.text), &content)
	return content, err
}

// brokenFiles finds the files that parse with the defaults, and no longer with some switches and plain values.
// A block or a snippet is left to its own case, which knows more of it.
func brokenFiles(p *check.Pass, r *judge.Rendering) (faults []judge.Fault) {
	own := p.Own(r.Request.Values)
	isPasted := func(name string) bool {
		return !model.IsScalar(own[name]) || p.Inputs.Input(name).Uses&(model.Indented|model.Templated|model.Serialized) != 0
	}
	if r.Err != nil || p.Defaults.Err != nil || slices.ContainsFunc(own.Names(), isPasted) {
		return nil
	}
	for _, object := range r.ChangedFrom(p.Defaults) {
		for _, f := range filesOf(object) {
			// Most scenes change only the labels around a file.
			if check.State[presets](p).has(p, f) {
				continue
			}
			_, err := f.read()
			if err == nil {
				continue
			}
			if sound, parses := f.soundIn(p.Defaults); parses && f.placeholders() <= sound.placeholders() {
				isOurs := lo.SomeBy(lo.Values(p.Content(own)), func(value any) bool { return check.StandsForYAML(f.text, judge.Printed(value)) })
				faults = append(faults, judge.Fault{
					Kind: properties.StructureChanged, Stage: pipelines.StageYAML, Cause: properties.CauseLayout, Evidence: evidence.Set{evidence.Silent}.If(!isOurs, evidence.Regardless),
					Message: fmt.Sprintf("the embedded %s no longer parses: %s", f.field.LastKey(), yamlPrefix.ReplaceAllString(err.Error(), "")),
					Advice:  "Indent each branch as far as its place in the file needs.",
				}.In(r, object, f.field))
			}
		}
	}
	return faults
}

var (
	// placeholder matches what a program fills in before it reads the file.
	placeholder = regexp.MustCompile(`\{\{|\{%|<%|: +[%@]`)
	yamlPrefix  = regexp.MustCompile(`^.*yaml: `)
)

// presets holds the files of the defaults.
type presets struct {
	once  sync.Once
	texts map[string]bool
}

func (all *presets) has(p *check.Pass, f file) bool {
	all.once.Do(func() {
		all.texts = map[string]bool{}
		for _, object := range p.Defaults.Objects() {
			for _, preset := range filesOf(object) {
				all.texts[preset.text] = true
			}
		}
	})
	return all.texts[f.text]
}

func (f file) placeholders() int { return len(placeholder.FindAllString(f.text, -1)) }

// soundIn returns the file as another rendering has it, if it is YAML there. One that is no YAML anyway is a template, which the program fills first.
func (f file) soundIn(r *judge.Rendering) (file, bool) {
	for _, object := range r.Objects() {
		for _, other := range filesOf(object) {
			if slices.Equal(other.field, f.field) {
				if _, err := other.read(); err == nil {
					return other, true
				}
			}
		}
	}
	return file{}, false
}

// mishap says what has become of a block in a file, if that is not what the author meant.
// bare is the rendering without the block.
func (f file) mishap(b block, bare func() *judge.Rendering) string {
	if !strings.Contains(f.text, b.telltale()+":") {
		return ""
	}
	content, err := f.read()
	if err == nil {
		if key, landed := b.beside(content); landed != nil {
			return fmt.Sprintf("inside %s, %s stays empty, and the content of %s lands beside it", f.field.LastKey(), key.Field(), b.input)
		}
		return ""
	}
	if b.looped {
		return ""
	}
	if _, parses := f.soundIn(bare()); !parses {
		return ""
	}
	return fmt.Sprintf("with %s, the embedded %s no longer parses", b.input, f.field.LastKey())
}
