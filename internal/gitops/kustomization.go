package gitops

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/samber/lo"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/unknown"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// kustomizationSpec is what the chain needs of a Flux Kustomization.
type kustomizationSpec struct {
	edits
	Path                    string         `json:"path"`
	SourceRef               reference      `json:"sourceRef"`
	DependsOn               []reference    `json:"dependsOn"`
	TargetNamespace         string         `json:"targetNamespace"`
	NamePrefix              string         `json:"namePrefix"`
	NameSuffix              string         `json:"nameSuffix"`
	Components              []string       `json:"components"`
	IgnoreMissingComponents bool           `json:"ignoreMissingComponents"`
	Suspend                 bool           `json:"suspend"`
	Decryption              *struct{}      `json:"decryption"`
	KubeConfig              *kubeConfig    `json:"kubeConfig"`
	PostBuild               *postBuild     `json:"postBuild"`
	CommonMetadata          commonMetadata `json:"commonMetadata"`
}

// edits are what a Kustomization or a post-renderer asks of kustomize.
type edits struct {
	Patches []types.Patch `json:"patches"`
	Images  []types.Image `json:"images"`
	// The beta versions have these two, whose patches are no text.
	Merges     []map[string]any `json:"patchesStrategicMerge"`
	Operations []struct {
		Target *types.Selector `json:"target"`
		Patch  []any           `json:"patch"`
	} `json:"patchesJson6902"`
}

func (e edits) patches() []types.Patch {
	all := slices.Clone(e.Patches)
	add := func(patch any, target *types.Selector) {
		// Decoded content can be encoded.
		text, _ := json.Marshal(patch)
		all = append(all, types.Patch{Patch: string(text), Target: target})
	}
	for _, merge := range e.Merges {
		add(merge, nil)
	}
	for _, operations := range e.Operations {
		add(operations.Patch, operations.Target)
	}
	return all
}

type kubeConfig struct {
	SecretRef    reference `json:"secretRef"`
	ConfigMapRef reference `json:"configMapRef"`
}

func (d *Deployment) aimAt(k *kubeConfig) {
	if d.destination = ""; k != nil {
		d.destination = d.declared.id().namespace + "/" + k.SecretRef.Name + k.ConfigMapRef.Name
	}
}

// kustomization takes the steps of kustomize-controller: build, decrypt, substitute.
func (d *Deployment) kustomization() {
	var spec kustomizationSpec
	if !d.read(&spec) {
		return
	}
	d.applies, d.suspended, d.source = true, spec.Suspend, d.idOf(spec.SourceRef, sourceGroup)
	d.aimAt(spec.KubeConfig)
	d.dependOn(spec.DependsOn)
	d.step = func(ctx context.Context, p patience) bool {
		if p == waitsForAll && !d.cluster.hasSource(d.source) {
			return false
		}
		objects, ok := d.buildFlux(ctx, spec)
		if !ok {
			d.step, d.cluster.blind, d.cluster.broken = nil, d.cluster.blind || len(d.slips) == 0, true
			return true
		}
		// Others may take variables from these while this one waits for its own.
		for _, o := range objects {
			d.cluster.objects[o.id()] = o
		}
		d.step = func(_ context.Context, p patience) bool {
			if p < withoutData && spec.PostBuild.waits(d) {
				return false
			}
			d.deliver(lo.Map(d.substitute(spec.PostBuild, objects), func(o *object, _ int) *object { return spec.CommonMetadata.applied(o) }))
			return true
		}
		return true
	}
}

func (d *Deployment) buildFlux(ctx context.Context, spec kustomizationSpec) ([]*object, bool) {
	folder, ok := d.folderIn(d.source, at("spec", "sourceRef"), spec.Path, at("spec", "path"))
	if !ok {
		return nil, false
	}
	d.dir = folder.path
	o := overlay{dir: d.dir, field: at("spec"), plain: true, doubtful: folder.rearranged, bare: kustomizationIn(d.dir) == ""}
	if o.bare {
		o.resources = d.cluster.scan(d.dir, folder.ignore)
	} else {
		o.texts = d.readLeniently(kustomizationIn(d.dir))
	}
	o.edit = func(k *types.Kustomization) { spec.edit(k, d.dir) }
	objects, ok := d.build(ctx, o)
	objects = lo.Reject(objects, func(o *object, _ int) bool { return o.isKustomizes() })
	for i, o := range objects {
		if unknown.IsEncrypted(o.Content) && spec.Decryption == nil && o.Kind() == "Secret" && !o.is("kustomize.toolkit.fluxcd.io/decrypt", "disabled") {
			d.slipAt(properties.RenderError, unbuilt, "decryption", d.declared.locate(at("spec")),
				"Flux refuses the Secret of "+o.File+", which SOPS has encrypted, because the Kustomization has no decryption", "Add decryption with the provider sops.")
		}
		objects[i] = o.decrypted()
	}
	return objects, ok
}

// edit does as the generator of github.com/fluxcd/pkg/kustomize: it changes the folder's own kustomization, and does not wrap it.
func (spec kustomizationSpec) edit(k *types.Kustomization, dir string) {
	k.Namespace, k.NamePrefix, k.NameSuffix = cmp.Or(spec.TargetNamespace, k.Namespace), cmp.Or(spec.NamePrefix, k.NamePrefix), cmp.Or(spec.NameSuffix, k.NameSuffix)
	k.Patches = append(k.Patches, spec.patches()...)
	addComponents(k, dir, spec.Components, spec.IgnoreMissingComponents)
	for _, image := range spec.Images {
		i := slices.IndexFunc(k.Images, func(own types.Image) bool { return own.Name == image.Name })
		if i < 0 {
			k.Images = append(k.Images, image)
			continue
		}
		if k.Images[i].NewName = cmp.Or(image.NewName, k.Images[i].NewName); image.NewTag+image.Digest != "" {
			k.Images[i].NewTag, k.Images[i].Digest = image.NewTag, image.Digest
		}
	}
}

type commonMetadata struct {
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
}

// applied returns an object as Flux sends it: with the common metadata, and without a status.
func (m commonMetadata) applied(o *object) *object {
	_, hasStatus := o.Content["status"]
	if hasStatus = hasStatus && o.Kind() != model.DefinitionKind; !hasStatus && len(m.Labels)+len(m.Annotations) == 0 {
		return o
	}
	var content any = lo.OmitByKeys(o.Content, lo.Ternary(hasStatus, []string{"status"}, nil))
	for block, entries := range map[string]map[string]string{"labels": m.Labels, "annotations": m.Annotations} {
		for key, value := range entries {
			content = at("metadata", block, key).With(content, value)
		}
	}
	return o.with(content.(map[string]any))
}
