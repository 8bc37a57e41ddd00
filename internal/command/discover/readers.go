package discover

import (
	"bytes"
	"iter"
	"path/filepath"
	"slices"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/command/reader"
	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
	"github.com/manifestfuzz/manifestfuzz/internal/gitops"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/pipelines/crd"
	"github.com/manifestfuzz/manifestfuzz/pipelines/envsubst"
	"github.com/manifestfuzz/manifestfuzz/pipelines/gosource"
	"github.com/manifestfuzz/manifestfuzz/pipelines/helm"
	"github.com/manifestfuzz/manifestfuzz/pipelines/kustomize"
)

// readers is the one list of pipelines. The first that claims a path gets it.
var readers = []reader.Reader{
	helmReader,
	kustomizeReader,
	templateReader,
	goSourceReader,
	envsubstReader,
	crdReader,
}

// The pipelines that the command has to tell from the others. Command is that of
// --exec, which no path claims.
const (
	Helm      = "helm"
	Template  = "template"
	Envsubst  = "envsubst"
	CRD       = "crd"
	Command   = "command"
	Kustomize = "kustomize"
)

// Pipelines returns the names that --pipeline takes.
func Pipelines() []string {
	return lo.Map(readers, func(r reader.Reader, _ int) string { return r.Name })
}

// Reader returns what is known of the target's pipeline. Where that is not in
// the list, it cannot be opened, and its definitions are in its files.
func (t Target) Reader() reader.Reader {
	return lo.FindOrElse(readers, reader.Reader{Name: t.Pipeline, Defines: reader.InFiles}, func(r reader.Reader) bool { return r.Name == t.Pipeline })
}

var helmReader = reader.Reader{
	Name: Helm,
	Open: func(path string, s reader.Settings) pipelines.Pipeline {
		return helm.Chart(path, helm.KubeVersion(s.KubeVersion), helm.APIVersions(s.APIVersions...), helm.ValuesFiles(s.ValuesFiles...), helm.Set(s.Set...),
			helm.Dependencies(s.Charts), helm.AsGiven(s.AsGiven))
	},
	Folder: func(_ string, files []string) bool { return slices.Contains(files, chartFile) },
	File:   isArchive,
	SelfContained: func(path string) bool {
		return !slices.ContainsFunc([]string{chartFile, "requirements.yaml"}, func(name string) bool {
			// A file that is not there names no dependency.
			data, _ := userfile.Read(filepath.Join(path, name))
			return bytes.Contains(data, []byte("file://"))
		})
	},
	TakesValues: true, Edits: reader.Sprig, Dependencies: "charts",
}

var kustomizeReader = reader.Reader{
	Name: Kustomize,
	Open: func(path string, s reader.Settings) pipelines.Pipeline {
		options := []kustomize.Option{kustomize.Charts(gitops.Inflater(gitops.Options{Charts: s.Charts, KubeVersion: s.KubeVersion, APIVersions: s.APIVersions}))}
		if s.Deployed {
			options = append(options, kustomize.FixedNames())
		}
		return kustomize.Dir(path, options...)
	},
	Deployable: true, Sources: kustomizeSources,
	Folder: func(_ string, files []string) bool {
		return kustomization(files) != "" && !slices.Contains(files, varsFile)
	},
}

var templateReader = reader.Reader{
	Name: Template,
	Open: func(path string, _ reader.Settings) pipelines.Pipeline { return pipelines.TemplateDir(path) },
	Folder: func(dir string, files []string) bool {
		return kustomization(files) == "" && holdsTemplates(dir, hasValues(files))
	},
	Reads: isTemplate, SelfContained: always, Edits: reader.Sprig,
}

var goSourceReader = reader.Reader{
	Name:   "gosource",
	Open:   func(path string, _ reader.Settings) pipelines.Pipeline { return gosource.Dir(path) },
	Folder: holdsGoTemplates, Guest: true, Defines: reader.Nowhere, Edits: reader.GoStrings,
}

var envsubstReader = reader.Reader{
	Name: Envsubst,
	Open: func(path string, _ reader.Settings) pipelines.Pipeline { return envsubst.Dir(path) },
	Folder: func(dir string, files []string) bool {
		return kustomization(files) != "" || slices.ContainsFunc(files, isYAML) && envsubst.Holds(dir)
	},
	File:       func(path string) bool { return isYAML(path) && envsubst.Holds(path) },
	Deployable: true, Sources: func(path string) []string { return append(kustomizeSources(path), path) },
	Reads: isYAML, Defines: reader.InFiles, Edits: reader.Variables,
}

// crdReader claims no folder: the walk gives it the plain YAML that is left over.
var crdReader = reader.Reader{
	Name: CRD,
	Open: func(path string, _ reader.Settings) pipelines.Pipeline { return crd.Dir(path) },
	File: isYAML, Reads: isYAML, Defines: reader.InFiles, SelfContained: always, Deployable: true,
}

// kustomizeSources returns what a build reads, until it fails if it does.
func kustomizeSources(dir string) (paths []string) {
	built, _ := kustomize.Leaf{Dir: dir, Charts: func(chart kustomize.Chart) (string, error) {
		for _, name := range lo.Compact(append([]string{chart.ValuesFile}, chart.AdditionalValuesFiles...)) {
			paths = append(paths, filepath.Join(filepath.Dir(chart.File), name))
		}
		paths = append(paths, chart.Local)
		return "", nil
	}}.Build()
	return append(paths, built.Read...)
}

func always(string) bool { return true }

// claimants returns the pipelines that claim a folder: the guests, or else the others.
func claimants(dir string, files []string, guest bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, r := range readers {
			if r.Guest == guest && r.Folder != nil && r.Folder(dir, files) && !yield(r.Name) {
				return
			}
		}
	}
}

// reads reports whether a pipeline's target reads a file below it.
func reads(pipeline, name string) bool {
	r := Target{Pipeline: pipeline}.Reader()
	return r.Reads != nil && r.Reads(name)
}
