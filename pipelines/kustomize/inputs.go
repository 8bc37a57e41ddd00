package kustomize

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/distribution/reference"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// A knob is an input, with the edit that sets it. Only one of text and count is set.
type knob struct {
	pipelines.Input
	text  func(*types.Kustomization, string)
	count func(*types.Kustomization, int64)
	// setting is the word after "kustomize edit set" that makes the same edit, if there is one.
	setting string
}

// The keys that stand in for a user's own label and annotation.
const (
	newLabel      = "example.com/team"
	newAnnotation = "example.com/note"
)

const secretGenerator = "secretGenerator"

// workloads are the kinds whose replicas kustomize sets.
var workloads = map[string]bool{"Deployment": true, "StatefulSet": true, "ReplicaSet": true, "ReplicationController": true}

func (k knob) apply(to *types.Kustomization, value any) error {
	text, isText := value.(string)
	count, isCount := value.(int64)
	switch {
	case k.text != nil && (isText || value == nil):
		k.text(to, text)
	case k.count != nil && isCount:
		k.count(to, count)
	default:
		return pipelines.Refuse("a kustomization does not take a %T as %s", value, k.Name)
	}
	return nil
}

func nameOf(keys ...string) string {
	var path pipelines.Path
	for _, key := range keys {
		path = path.Key(key)
	}
	return path.String()
}

func textKnob(name, domain, value string, edit func(*types.Kustomization, string)) knob {
	return knob{Input: pipelines.Input{Name: name, Default: value, Domain: domain, Types: pipelines.String}, text: edit}
}

func knobsOf(k *types.Kustomization, resources []resource) []knob {
	knobs := []knob{
		textKnob("namespace", "namespace", k.Namespace, func(k *types.Kustomization, v string) { k.Namespace = v }),
		textKnob("namePrefix", "name-prefix", k.NamePrefix, func(k *types.Kustomization, v string) { k.NamePrefix = v }),
		textKnob("nameSuffix", "name-suffix", k.NameSuffix, func(k *types.Kustomization, v string) { k.NameSuffix = v }),
	}
	for i := range knobs {
		knobs[i].setting = strings.ToLower(knobs[i].Name)
	}
	knobs = slices.Concat(knobs, labelKnobs(k), annotationKnobs(k), literalKnobs(k))
	for _, r := range resources {
		if r.id.Kind == model.DefinitionKind {
			continue
		}
		for _, object := range r.objects() {
			knobs = slices.Concat(knobs, imageKnobs(k, object), replicaKnobs(k, object))
		}
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(knobs, func(k knob) bool {
		repeated := seen[k.Name]
		seen[k.Name] = true
		return repeated
	})
}

func labelKnobs(k *types.Kustomization) []knob {
	var knobs []knob
	for _, key := range slices.Sorted(maps.Keys(k.CommonLabels)) {
		knobs = append(knobs, textKnob(nameOf("commonLabels", key), "label-value", k.CommonLabels[key],
			func(k *types.Kustomization, v string) { k.CommonLabels[key] = v }))
	}
	for i, label := range k.Labels {
		for _, key := range slices.Sorted(maps.Keys(label.Pairs)) {
			knobs = append(knobs, textKnob(nameOf("labels", key), "label-value", label.Pairs[key],
				func(k *types.Kustomization, v string) { k.Labels[i].Pairs[key] = v }))
		}
	}
	if len(knobs) > 0 {
		return knobs
	}
	return []knob{textKnob(nameOf("labels", newLabel), "label-value", "", func(k *types.Kustomization, v string) {
		if v != "" {
			k.Labels = append(k.Labels, types.Label{Pairs: map[string]string{newLabel: v}, IncludeSelectors: true})
		}
	})}
}

func annotationKnobs(k *types.Kustomization) []knob {
	if len(k.CommonAnnotations) == 0 {
		return []knob{textKnob(nameOf("commonAnnotations", newAnnotation), "annotation", "", func(k *types.Kustomization, v string) {
			if v != "" {
				k.CommonAnnotations = map[string]string{newAnnotation: v}
			}
		})}
	}
	var knobs []knob
	for _, key := range slices.Sorted(maps.Keys(k.CommonAnnotations)) {
		knobs = append(knobs, textKnob(nameOf("commonAnnotations", key), "annotation", k.CommonAnnotations[key],
			func(k *types.Kustomization, v string) { k.CommonAnnotations[key] = v }))
	}
	return knobs
}

// generatorsOf returns the generators of ConfigMaps, then those of Secrets.
func generatorsOf(k *types.Kustomization) []*types.GeneratorArgs {
	var generators []*types.GeneratorArgs
	for i := range k.ConfigMapGenerator {
		generators = append(generators, &k.ConfigMapGenerator[i].GeneratorArgs)
	}
	for i := range k.SecretGenerator {
		generators = append(generators, &k.SecretGenerator[i].GeneratorArgs)
	}
	return generators
}

func literalKnobs(k *types.Kustomization) []knob {
	var knobs []knob
	for i, g := range generatorsOf(k) {
		field := "configMapGenerator"
		if i >= len(k.ConfigMapGenerator) {
			field = secretGenerator
		}
		for j, literal := range g.LiteralSources {
			key, value, _ := strings.Cut(literal, "=")
			if quoted(value) {
				value = value[1 : len(value)-1]
			}
			domain := "env-value"
			if len(k.Replacements)+len(k.Vars) > 0 {
				domain = "" // The literal may be copied anywhere; its sinks say what is legal.
			}
			knobs = append(knobs, textKnob(nameOf(field, g.Name, key), domain, value, func(k *types.Kustomization, v string) {
				if quoted(v) {
					v = `"` + v + `"`
				}
				generatorsOf(k)[i].LiteralSources[j] = key + "=" + v
			}))
		}
	}
	return knobs
}

// quoted reports whether kustomize would take a pair of quotes off a literal.
func quoted(value string) bool {
	return len(value) >= 2 && value[0] == value[len(value)-1] && (value[0] == '"' || value[0] == '\'')
}

func imageKnobs(k *types.Kustomization, object pipelines.Object) []knob {
	var knobs []knob
	model.Walk(object.Content, func(field pipelines.Path, value any) {
		if field.LastKey() != "image" || !slices.Contains([]string{"containers", "initContainers"}, field[:len(field)-1].LastKey()) {
			return
		}
		parsed, _ := reference.Parse(fmt.Sprint(value))
		image, ok := parsed.(reference.Named)
		if !ok {
			return
		}
		name, tag := image.Name(), ""
		if tagged, ok := image.(reference.Tagged); ok {
			tag = tagged.Tag()
		}
		// An image that the target renames is known by the name in its entry.
		if i := slices.IndexFunc(k.Images, func(entry types.Image) bool { return cmp.Or(entry.NewName, entry.Name) == name }); i >= 0 {
			name = k.Images[i].Name
		}
		knobs = append(knobs,
			textKnob(nameOf("images", name, "newName"), "repository", image.Name(), func(k *types.Kustomization, v string) { imageEntry(k, name).NewName = v }),
			textKnob(nameOf("images", name, "newTag"), "image-tag", tag, func(k *types.Kustomization, v string) { imageEntry(k, name).NewTag = v }))
	})
	return knobs
}

func imageEntry(k *types.Kustomization, name string) *types.Image {
	i := slices.IndexFunc(k.Images, func(entry types.Image) bool { return entry.Name == name })
	if i < 0 {
		i, k.Images = len(k.Images), append(k.Images, types.Image{Name: name})
	}
	return &k.Images[i]
}

func replicaKnobs(k *types.Kustomization, object pipelines.Object) []knob {
	if !workloads[object.Kind()] {
		return nil
	}
	// The name from before the target's own prefix and suffix holds when those change.
	name := strings.TrimSuffix(strings.TrimPrefix(object.Name(), k.NamePrefix), k.NameSuffix)
	input := pipelines.Input{Name: nameOf("replicas", name), Domain: "count", Types: pipelines.Integer}
	replicas, _ := pipelines.Path{}.Key("spec").Key("replicas").Get(object.Content)
	if count, ok := replicas.(int64); ok {
		input.Default = count
	}
	return []knob{{Input: input, count: func(k *types.Kustomization, count int64) {
		k.Replicas = slices.DeleteFunc(k.Replicas, func(entry types.Replica) bool { return entry.Name == name })
		k.Replicas = append(k.Replicas, types.Replica{Name: name, Count: count})
	}}}
}
