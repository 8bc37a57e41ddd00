package gitops

import (
	"cmp"
	"slices"
	"strings"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/kustomize/api/types"
)

type argoKustomize struct {
	NamePrefix              string            `json:"namePrefix"`
	NameSuffix              string            `json:"nameSuffix"`
	Namespace               string            `json:"namespace"`
	Images                  []string          `json:"images"`
	CommonLabels            map[string]string `json:"commonLabels"`
	CommonAnnotations       map[string]string `json:"commonAnnotations"`
	LabelWithoutSelector    bool              `json:"labelWithoutSelector"`
	LabelIncludeTemplates   bool              `json:"labelIncludeTemplates"`
	Patches                 []types.Patch     `json:"patches"`
	Components              []string          `json:"components"`
	IgnoreMissingComponents bool              `json:"ignoreMissingComponents"`
	Replicas                []struct {
		Name  string             `json:"name"`
		Count intstr.IntOrString `json:"count"`
	} `json:"replicas"`
}

// apply does what Argo CD has kustomize edit do.
func (e *argoKustomize) apply(k *types.Kustomization, a *application) {
	k.NamePrefix, k.NameSuffix, k.Namespace = cmp.Or(e.NamePrefix, k.NamePrefix), cmp.Or(e.NameSuffix, k.NameSuffix), cmp.Or(e.Namespace, k.Namespace)
	k.Patches = append(k.Patches, e.Patches...)
	addComponents(k, a.dir, e.Components, e.IgnoreMissingComponents)
	for _, text := range e.Images {
		image := imageOf(a.expand(text))
		if i := slices.IndexFunc(k.Images, func(own types.Image) bool { return own.Name == image.Name }); i >= 0 {
			k.Images[i] = image
		} else {
			k.Images = append(k.Images, image)
		}
	}
	for _, replicas := range e.Replicas {
		k.Replicas = append(k.Replicas, types.Replica{Name: replicas.Name, Count: int64(replicas.Count.IntValue())})
	}
	if len(e.CommonLabels) > 0 {
		pairs := lo.MapValues(e.CommonLabels, func(value, _ string) string { return a.expand(value) })
		k.Labels = append(k.Labels, types.Label{Pairs: pairs, IncludeSelectors: !e.LabelWithoutSelector, IncludeTemplates: e.LabelIncludeTemplates})
	}
	k.CommonAnnotations = lo.Assign(k.CommonAnnotations, e.CommonAnnotations)
}

// imageOf reads [name=]image[:tag][@digest].
func imageOf(text string) (image types.Image) {
	name, replacement, renamed := strings.Cut(text, "=")
	if !renamed {
		replacement = text
	}
	replacement, image.Digest, _ = strings.Cut(replacement, "@")
	if i := strings.LastIndex(replacement, ":"); i > strings.LastIndex(replacement, "/") {
		replacement, image.NewTag = replacement[:i], replacement[i+1:]
	}
	if image.Name = replacement; renamed {
		image.Name, image.NewName = name, replacement
	}
	return image
}
