package gitops

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
	"github.com/samber/lo"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
	"github.com/manifestfuzz/manifestfuzz/internal/unknown"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// kustomizationSpec is what the chain needs of a Flux Kustomization.
type kustomizationSpec struct {
	Path                    string        `json:"path"`
	SourceRef               reference     `json:"sourceRef"`
	DependsOn               []reference   `json:"dependsOn"`
	TargetNamespace         string        `json:"targetNamespace"`
	NamePrefix              string        `json:"namePrefix"`
	NameSuffix              string        `json:"nameSuffix"`
	Patches                 []types.Patch `json:"patches"`
	Images                  []types.Image `json:"images"`
	Components              []string      `json:"components"`
	IgnoreMissingComponents bool          `json:"ignoreMissingComponents"`
	Suspend                 bool          `json:"suspend"`
	Decryption              *struct{}     `json:"decryption"`
	KubeConfig              *kubeConfig   `json:"kubeConfig"`
	PostBuild               *postBuild    `json:"postBuild"`
	CommonMetadata          struct {
		Labels      map[string]string `json:"labels"`
		Annotations map[string]string `json:"annotations"`
	} `json:"commonMetadata"`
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
			d.deliver(lo.Map(d.substitute(spec.PostBuild, objects), func(o *object, _ int) *object { return spec.withCommonMetadata(o) }))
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
	}
	o.edit = func(k *types.Kustomization) { spec.edit(k, d.dir) }
	objects, ok := d.build(ctx, o)
	for i, o := range objects {
		if unknown.IsEncrypted(o.Content) && spec.Decryption == nil && o.Kind() == "Secret" {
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
	k.Patches = append(k.Patches, spec.Patches...)
	for _, component := range spec.Components {
		if !spec.IgnoreMissingComponents || exists(filepath.Join(dir, component)) {
			k.Components = append(k.Components, component)
		}
	}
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

func (spec kustomizationSpec) withCommonMetadata(o *object) *object {
	common := map[string]map[string]string{"labels": spec.CommonMetadata.Labels, "annotations": spec.CommonMetadata.Annotations}
	var content any = o.Content
	for block, entries := range common {
		for key := range maps.Keys(entries) {
			content = at("metadata", block, key).With(content, entries[key])
		}
	}
	if len(common["labels"])+len(common["annotations"]) == 0 {
		return o
	}
	return o.with(content.(map[string]any))
}

// neverInSource are the patterns of the YAML that source-controller leaves out of an artifact by default.
const neverInSource = ".git/\n.github/\n.circleci/\n.travis.yml\n.gitlab-ci.yml\nappveyor.yml\n.drone.yml\ncloudbuild.yaml\n" +
	"codeship-services.yml\ncodeship-steps.yml\n.goreleaser.yml\n.sops.yaml\n.flux.yaml"

// scan lists the resources of a folder that has no kustomization. A subfolder that has one is taken whole.
func (r *Repository) scan(dir, ignore string) (resources []string) {
	patterns := patternsIn(cmp.Or(ignore, neverInSource), nil)
	steps := func(path string) []string { return lo.Without(strings.Split(r.relative(path), "/"), ".") }
	read := func(dir string) {
		// Most folders have no such file.
		text, _ := userfile.ReadText(filepath.Join(dir, ".sourceignore"))
		patterns = append(patterns, patternsIn(text, steps(dir))...)
	}
	for n := range steps(dir) {
		read(filepath.Join(r.Root, filepath.Join(steps(dir)[:n]...)))
	}
	// What cannot be read is not in the artifact either.
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch path := filepath.Join(dir, name); {
		case err != nil:
		case name != "." && (entry.Name() == ".git" || gitignore.NewMatcher(patterns).Match(steps(path), entry.IsDir())):
			return lo.Ternary(entry.IsDir(), fs.SkipDir, nil)
		case entry.IsDir() && kustomizationIn(path) != "":
			resources = append(resources, "./"+name)
			return fs.SkipDir
		case entry.IsDir():
			read(path)
		case filepath.Ext(name) == ".yaml" || filepath.Ext(name) == ".yml":
			resources = append(resources, "./"+name)
		}
		return nil
	})
	return resources
}

func patternsIn(text string, domain []string) (patterns []gitignore.Pattern) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			patterns = append(patterns, gitignore.ParsePattern(line, domain))
		}
	}
	return patterns
}
