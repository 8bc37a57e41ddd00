package kustomize

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

const (
	mark = "manifestfuzz-matched"
	// markPatch changes whatever it is aimed at, and nothing else of it.
	markPatch = `{"apiVersion": "any/v1", "kind": "Any", "metadata": {"name": "any", "annotations": {"` + mark + `": "yes"}}}`
)

// A directive is an entry of the kustomization that picks objects.
type directive struct {
	pipelines.Unmatched
	field pipelines.Path
	// selector is that of a patch.
	selector *types.Selector
	// marking makes it leave a mark wherever it applies.
	marking func(*types.Kustomization)
}

// unmatched returns the patches, images and replacements that pick no object. Kustomize
// decides that: each is built again in a form that leaves a mark. A Component's are
// meant to pick whatever its users have.
func (t *target) unmatched() ([]pipelines.Unmatched, error) {
	k, err := t.edited(nil)
	if err != nil || k.Kind == types.ComponentKind {
		return nil, err
	}
	written := pipelines.Object{Document: pipelines.DecodeDocument(string(t.written))}
	var all []pipelines.Unmatched
	for _, d := range directivesOf(k) {
		if t.matches(d) {
			continue
		}
		spelling, _ := written.Spelling(d.field)
		d.Origin = pipelines.Origin{File: filepath.Base(t.file), Line: spelling.Line}
		all = append(all, d.Unmatched)
	}
	return all, nil
}

// matches takes a mark that keeps the build from working for one that has found its object.
func (t *target) matches(d directive) bool {
	marked, err := t.edited(nil)
	if err != nil {
		return true
	}
	d.marking(marked)
	built, err := t.buildAs(marked, false)
	return err != nil || slices.ContainsFunc(built, func(r resource) bool { return strings.Contains(r.text, mark) })
}

// plainlyPicks spares the build for a patch that asks for no more than the type of a resource, and for its name if the patch has seen that.
func (d directive) plainlyPicks(r resource, seesNames bool) bool {
	s := d.selector
	return s != nil && s.Namespace+s.LabelSelector+s.AnnotationSelector == "" && r.id.IsSelected(&s.Gvk) &&
		(s.Name == "" || seesNames && s.Name == r.id.Name)
}

// keepsNames reports whether the objects leave a kustomization under the names that its patches have seen.
func keepsNames(k *types.Kustomization) bool {
	return k.NamePrefix+k.NameSuffix == "" && len(k.Transformers)+len(k.Replacements) == 0
}

func directivesOf(k *types.Kustomization) []directive {
	var all []directive
	for i, patch := range k.Patches {
		// Kustomize itself fails on a patch that names its object, and finds none.
		if patch.Target != nil {
			byLabel := patch.Target.Name == "" && patch.Target.LabelSelector+patch.Target.AnnotationSelector != ""
			all = append(all, directive{
				Unmatched: pipelines.Unmatched{What: "the patch for " + selected(patch.Target), Object: patch.Target.Kind, ByLabel: byLabel},
				field:     pipelines.Path{}.Key("patches").Index(i).Key("target"),
				selector:  patch.Target,
				marking: func(k *types.Kustomization) {
					k.Patches = append(k.Patches[:i], types.Patch{Patch: markPatch, Target: patch.Target})
					k.Replacements = nil
				},
			})
		}
	}
	for i, image := range k.Images {
		all = append(all, directive{
			Unmatched: pipelines.Unmatched{What: "the entry for the image " + image.Name},
			field:     pipelines.Path{}.Key("images").Index(i),
			marking: func(k *types.Kustomization) {
				k.Images, k.Replacements = append(k.Images[:i], types.Image{Name: image.Name, NewName: mark}), nil
			},
		})
	}
	for i, replacement := range k.Replacements {
		for n, target := range replacement.Targets {
			if target == nil || target.Select == nil || replacement.Source == nil {
				continue
			}
			all = append(all, directive{
				Unmatched: pipelines.Unmatched{What: "the replacement in " + selected(target.Select), Object: target.Select.Kind},
				field:     pipelines.Path{}.Key("replacements").Index(i).Key("targets").Index(n),
				marking: func(k *types.Kustomization) {
					k.Replacements = append(k.Replacements[:i], types.ReplacementField{Replacement: types.Replacement{
						SourceValue: new("yes"),
						Targets: []*types.TargetSelector{{
							Select: target.Select, Reject: target.Reject,
							FieldPaths: []string{"metadata.annotations." + mark}, Options: &types.FieldOptions{Create: true},
						}},
					}})
				},
			})
		}
	}
	return all
}

func selected(s *types.Selector) string {
	words := []string{strings.Trim(s.Group+"/"+s.Version, "/"), cmp.Or(s.Kind, "objects"), s.Name, s.LabelSelector, s.AnnotationSelector}
	if s.Namespace != "" {
		words = append(words, fmt.Sprint("in ", s.Namespace))
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}
