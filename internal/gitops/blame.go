package gitops

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/secret"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/pipelines/kustomize"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// blame reports a failed build at the line that it comes from. Kustomize names none.
func (b *build) blame(leaf kustomize.Leaf, err error) {
	if b.blameMissing() || b.blameBroken() {
		return
	}
	culprit, found := b.unreadable(err)
	if !found {
		culprit, found = b.failingPatch(leaf, err)
	}
	if !found {
		culprit = b.mentioned(err)
	}
	b.d.slipAt(properties.RenderError, unbuilt, "", culprit, "the build fails: "+b.plainly(err), "Change it as kustomize's message says.")
}

// A listed path is one that a kustomization reads.
type listed struct {
	path  string
	field model.Path
	// manifests is true for a file of objects.
	manifests bool
}

func listedIn(k *types.Kustomization) (all []listed) {
	for i, path := range k.Resources {
		all = append(all, listed{path, at("resources").Index(i), true})
	}
	for i, path := range k.Components {
		all = append(all, listed{path: path, field: at("components").Index(i)})
	}
	for i, p := range k.Patches {
		all = append(all, listed{path: p.Path, field: at("patches").Index(i).Key("path")})
	}
	generators := func(field model.Path, g types.GeneratorArgs) {
		for key, paths := range map[string][]string{"files": g.FileSources, "envs": g.EnvSources} {
			for n, path := range paths {
				all = append(all, listed{path: path[strings.Index(path, "=")+1:], field: field.Key(key).Index(n)})
			}
		}
	}
	for i, g := range k.ConfigMapGenerator {
		generators(at("configMapGenerator").Index(i), g.GeneratorArgs)
	}
	for i, g := range k.SecretGenerator {
		generators(at("secretGenerator").Index(i), g.GeneratorArgs)
	}
	return slices.DeleteFunc(all, func(l listed) bool { return l.path == "" || kustomize.IsMadeUp(l.path) })
}

func (b *build) blameMissing() (found bool) {
	for _, step := range b.Steps {
		for _, l := range listedIn(step.Kustomization) {
			path := filepath.Join(filepath.Dir(step.File), l.path)
			message := "the build fails, because " + l.path + " is not there"
			if info, err := os.Stat(path); err == nil && info.IsDir() && kustomizationIn(path) == "" {
				message = "the build fails, because " + l.path + " has no kustomization.yaml"
			} else if err == nil {
				continue
			}
			found = true
			b.d.slipAt(properties.DanglingReference, namesNothing, l.path, b.locatorOf(step)(l.field), message, suggestPath(path, filepath.Dir(step.File)))
		}
	}
	return found
}

func (b *build) blameBroken() (found bool) {
	for _, step := range b.Steps {
		for _, l := range listedIn(step.Kustomization) {
			if l.manifests || l.field.HasPrefix(at("patches")) {
				for _, d := range b.d.cluster.documents(filepath.Join(filepath.Dir(step.File), l.path)) {
					found = b.d.refuse(d, l.manifests, true) || found
				}
			}
		}
	}
	return found
}

// refuse reports a document that is no YAML, or no object where it must be one. strict refuses a doubled key.
func (d *Deployment) refuse(written document, isObject, strict bool) bool {
	switch err := written.Err; {
	case err != nil && err.Stage == pipelines.StageYAML:
		message := "the file is not YAML: " + yamlLine.ReplaceAllString(secret.OfYAML(err.Err).Error(), "")
		d.slipAt(properties.ParseError, properties.CauseLayout, "", written.start.down(err.Line), message, "")
	case err != nil && isObject:
		d.slipAt(properties.ParseError, properties.CauseLayout, "", written.start.down(written.node().Line), "this is not a Kubernetes object: "+err.Err.Error(), "")
	case len(written.Duplicates) > 0 && strict:
		key := written.Duplicates[0]
		d.slipAt(properties.RenderError, unbuilt, key.Field.LastKey(), written.start.down(key.Line),
			"the build fails, because the key "+key.Field.LastKey()+" is written twice", "Write it once.")
	default:
		return false
	}
	return true
}

var (
	yamlLine     = regexp.MustCompile(`^line (\d+): `)
	anyLine      = regexp.MustCompile(`line (\d+):`)
	unknownField = regexp.MustCompile(`unknown field "([^"]+)"`)
)

// unreadable finds the kustomization that kustomize cannot read, or that has helmCharts under Flux.
func (b *build) unreadable(err error) (place, bool) {
	for _, file := range lo.Filter(b.Read, func(path string, _ int) bool { return isKustomization(path) }) {
		// It has been read once.
		text, _ := userfile.ReadText(file)
		var k types.Kustomization
		start := wholeFile(b.d.cluster.relative(file))
		own := k.Unmarshal([]byte(text))
		if own == nil && len(k.HelmCharts) > 0 && errors.Is(err, errNoCharts) {
			return start.down(lineWith(text, "helmCharts:")), true
		} else if own == nil {
			continue
		}
		if key := unknownField.FindStringSubmatch(own.Error()); key != nil {
			return start.down(lineWith(text, key[1]+":")), true
		}
		line := 1
		if number := anyLine.FindStringSubmatch(own.Error()); number != nil {
			line, _ = strconv.Atoi(number[1])
		}
		return start.down(line), true
	}
	return place{}, false
}

// failingPatch finds the first patch without which the build fails otherwise, or not at all.
func (b *build) failingPatch(leaf kustomize.Leaf, err error) (place, bool) {
	for _, step := range b.Steps {
		// A later patch may be the failing one, and need an earlier one.
		for i := range slices.Backward(step.Patches) {
			without, k := leaf, *step.Kustomization
			k.Patches = slices.Delete(slices.Clone(k.Patches), i, i+1)
			if b.isRoot(step) {
				without.Edit = func(root *types.Kustomization) {
					leaf.Edit(root)
					root.Patches = k.Patches
				}
			} else if text, jsonErr := json.Marshal(k); jsonErr == nil && !slices.ContainsFunc(k.Resources, kustomize.IsMadeUp) {
				without.Texts = lo.Assign(leaf.Texts, map[string]string{step.File: string(text)})
			}
			if _, other := without.Build(); other == nil || other.Error() != err.Error() {
				if path := step.Patches[i].Path; path != "" {
					return wholeFile(b.d.cluster.relative(filepath.Join(filepath.Dir(step.File), path))), true
				}
				return b.locatorOf(step)(at("patches").Index(i)), true
			}
		}
	}
	return place{}, false
}

// mentioned returns the innermost entry that an error speaks of, or else the folder's own place.
func (b *build) mentioned(err error) place {
	for _, step := range b.Steps {
		for _, l := range slices.Backward(listedIn(step.Kustomization)) {
			if !strings.Contains(err.Error(), "'"+l.path+"'") {
				continue
			}
			if path := filepath.Join(filepath.Dir(step.File), l.path); b.bare && b.isRoot(step) {
				return wholeFile(b.d.cluster.relative(cmp.Or(kustomizationIn(path), path)))
			} else if inner := kustomizationIn(path); inner != "" && !strings.Contains(err.Error(), "already registered id") {
				return wholeFile(b.d.cluster.relative(inner))
			}
			return b.locatorOf(step)(l.field)
		}
	}
	return b.locatorOf(kustomize.Step{File: cmp.Or(kustomizationIn(Resolved(b.dir)), filepath.Join(Resolved(b.dir), "."+"none"))})(nil)
}

var (
	// wrapping matches what kustomize says on its way out of each folder.
	wrapping = regexp.MustCompile(`(?s)^.*(?:accumulating (?:resources|components)(?: from '[^']*')?|recursed accumulation of path '[^']*'|accumulateDirectory|with config: .*\x60): "?`)
	// quotation matches where kustomize goes on to quote a whole patch or object.
	quotation = regexp.MustCompile(`(?s)(\[patch: |map\[|\{\\*"|\n|\\n).*`)
)

// plainly returns the reason of a failed build, without the user's secrets and the path of the checkout.
func (b *build) plainly(err error) string {
	text := strings.ReplaceAll(err.Error(), b.d.cluster.Root+string(filepath.Separator), "")
	text, _, _ = strings.Cut(text, ": must build at directory")
	return b.d.guard().Text(reasonOf(text))
}

func reasonOf(failure string) string {
	return strings.TrimSuffix(strings.TrimRight(quotation.ReplaceAllString(wrapping.ReplaceAllString(failure, ""), ""), `"': `), " from")
}
