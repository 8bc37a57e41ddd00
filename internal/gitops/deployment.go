package gitops

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/files/localchart"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// The tools, as reports name a deployment's pipeline.
const (
	flux = "flux"
	argo = "argocd"
)

// A Deployment is a Flux Kustomization, a HelmRelease, a ResourceSet, one source of an
// Application, an ApplicationSet, or an entry of helmCharts.
type Deployment struct {
	// Tool is "flux", "argocd" or "kustomize", and File is the one that declares it.
	Tool, File string
	// Chart is the absolute path of a release's chart. It is Foreign if it is not the repository's.
	Chart   string
	Foreign bool
	// Missing says which charts are not here, so that the release cannot be judged. It may be nil.
	Missing *localchart.MissingError

	cluster  *cluster
	declared *object
	title    string
	// maker made the object that declares it, unless that is applied by hand.
	maker *Deployment
	// step does what can be done, and reports whether that was anything. It is nil when all is done.
	step func(context.Context, patience) bool

	source       id
	dependencies []dependency
	// destination is empty for the cluster that the tool runs in. namespace takes the objects that name none.
	destination, namespace string
	suspended, applies     bool
	// dir is the folder that it builds, and reads the files that go into it. Both are absolute.
	dir   string
	reads []string

	release *release
	// inflated are the entries of helmCharts in its build.
	inflated []*Deployment
	recipe   *Recipe
	// pullsTo and entry are set for an entry of helmCharts.
	pullsTo string
	entry   entryAt
	objects []*object
	// given are its variables, and directives its patches and the like.
	given      []model.Given
	directives []directive
	slips      []model.Slip
	unchecked  []model.Unchecked
}

// Name tells the deployment from all others of the repository.
func (d *Deployment) Name() string {
	if cluster := d.cluster.name(); cluster != "" {
		return d.title + " in " + cluster
	}
	return d.title
}

// Home returns the line that declares the deployment.
func (d *Deployment) Home() pipelines.Origin {
	if home := d.declared.locate(at("metadata", "name")); home.file == d.File {
		return home.origin()
	}
	return pipelines.Origin{File: d.File}
}

// FileOf returns the repository's file for one of the pipeline's output, unless that is a third party's.
func (d *Deployment) FileOf(name string) (string, bool) {
	if d.Chart == "" {
		return name, name != ""
	}
	path := filepath.Join(d.Chart, filepath.FromSlash(name))
	return d.cluster.relative(path), name != "" && !d.Foreign && exists(path)
}

// Concerns reports whether the deployment is declared or built below a path, or reads something
// there. What such a deployment declares is meant too, unless it only reads there.
func (d *Deployment) Concerns(path string) bool {
	return d.descendsFrom(path) || slices.ContainsFunc(d.reads, func(file string) bool { return Within(path, file) })
}

func (d *Deployment) descendsFrom(path string) bool {
	return Within(path, d.cluster.Path(d.File)) || d.dir != "" && Within(path, d.dir) ||
		d.maker != nil && d.maker.descendsFrom(path) || d.maker == nil && Within(path, d.cluster.entry.path)
}

// Objects returns what the deployment makes, as far as that is known.
func (d *Deployment) Objects() []pipelines.Object {
	return lo.Map(d.objects, func(o *object, _ int) pipelines.Object { return o.Object })
}

// Needs returns the charts that it takes from repositories, whether they are here or not.
func (d *Deployment) Needs() (refs []localchart.Ref) {
	if d.Missing != nil {
		refs = d.Missing.Refs
	}
	if d.release != nil && d.release.ref.Name != "" {
		refs = append(slices.Clip(refs), d.release.ref)
	}
	if d.Chart != "" && !d.Foreign {
		refs = append(refs, localchart.RefsOf(d.Chart)...)
	}
	return lo.Uniq(refs)
}

// Takes reports whether a line is one of the deployment's values, variables or patches.
func (d *Deployment) Takes(line pipelines.Origin) bool {
	given := func(g model.Given) bool { return g.Origin == line }
	return slices.ContainsFunc(d.given, given) || d.release != nil && slices.ContainsFunc(d.release.values.Given, given) ||
		slices.ContainsFunc(d.directives, func(one directive) bool { return one.place().origin() == line })
}

// read decodes the spec of the declaring object, and reports whether the controller could.
func (d *Deployment) read(spec any) bool {
	wrong, err := decode(d.declared.Content["spec"], spec)
	if err != nil {
		field := slices.Concat(at("spec"), wrong)
		if value := d.declared.get(field); !isUnknown(value) {
			d.slipAt(properties.TypeChanged, properties.CauseWrongType, wrong.LastKey(), d.declared.locate(field),
				"the "+d.declared.Kind()+" is refused: "+field.Field()+" cannot be "+model.TypeName(value), "")
		}
		d.giveUp("its spec cannot be read")
	}
	return err == nil
}

// use notes the files that go into the deployment.
func (d *Deployment) use(paths ...string) {
	for _, path := range paths {
		d.reads = append(d.reads, filepath.Clean(path))
		if d.Tool != "" {
			d.cluster.read[filepath.Clean(path)] = true
		}
	}
}

// deliver hands the cluster what the deployment makes, and goes on with what that declares.
func (d *Deployment) deliver(objects []*object) {
	d.objects, d.step = objects, nil
	for _, o := range objects {
		o.maker = d
		d.cluster.objects[o.id()] = o
		if o.Kind() == model.DefinitionKind {
			d.cluster.definitions = append(d.cluster.definitions, o)
		}
	}
	for _, o := range objects {
		d.cluster.declare(o)
	}
}
