package gitops

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/files/localchart"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/secret"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// The tools, as reports name a deployment's pipeline.
const (
	flux = "flux"
	argo = "argocd"
)

// The causes of slips.
const (
	namesNothing = properties.CauseNamesNothing
	twoOwners    = properties.CauseTwoOwners
	unbuilt      = properties.CauseUnbuilt
	unset        = properties.CauseUnset
)

// A Deployment is a Flux Kustomization, a HelmRelease, one source of an Application, an
// ApplicationSet, or an entry of helmCharts.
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
	return d.descendsFrom(path) || slices.ContainsFunc(d.reads, func(file string) bool { return within(path, file) })
}

func (d *Deployment) descendsFrom(path string) bool {
	return within(path, d.cluster.Path(d.File)) || d.dir != "" && within(path, d.dir) ||
		d.maker != nil && d.maker.descendsFrom(path) || d.maker == nil && within(path, d.cluster.entry.path)
}

// Definitions returns those of its cluster, after those of the repository's other clusters.
func (d *Deployment) Definitions() []map[string]any {
	return slices.Concat(d.cluster.Definitions(), d.cluster.definitions())
}

// Definitions returns the CustomResourceDefinitions that any cluster gets.
func (r *Repository) Definitions() []map[string]any {
	return lo.FlatMap(r.clusters, func(c *cluster, _ int) []map[string]any { return c.definitions() })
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

// Digest is the same for two deployments that must get the same verdict.
func (d *Deployment) Digest() [sha256.Size]byte {
	kinds := lo.Map(d.objects, func(o *object, _ int) string { return o.kind() })
	parts := []any{
		d.Name(), d.namespace, d.applies, d.unchecked, d.Needs(), d.Missing != nil,
		lo.Map(d.slips, func(s model.Slip, _ int) string { return s.Subject + s.Message }),
		lo.Map(d.directives, func(one directive, _ int) string { return one.What }),
		lo.Map(d.objects, func(o *object, _ int) string { return o.Document.Text }),
		lo.Filter(d.Definitions(), func(definition map[string]any, _ int) bool {
			return slices.Contains(kinds, model.DefinedKind(definition))
		}),
	}
	if d.release != nil {
		parts = append(parts, d.release.digest(d.Chart, d.Foreign))
	}
	// Decoded content can be encoded.
	data, _ := json.Marshal(parts)
	return sha256.Sum256(data)
}

// slip reports a fault at a field of the object that declares the deployment.
func (d *Deployment) slip(kind properties.Kind, cause properties.Cause, field model.Path, message, advice string) {
	subject, _ := model.JSON(d.declared.get(field))
	if strings.Contains(field.String(), "ubstitute.") || !model.IsScalar(d.declared.get(field)) {
		subject = ""
	}
	d.slipAt(kind, cause, strings.TrimSpace(field.LastKey()+" "+subject), d.declared.locate(field), message, advice)
}

func (d *Deployment) slipAt(kind properties.Kind, cause properties.Cause, subject string, p place, message, advice string) {
	d.slips = append(d.slips, model.Slip{
		Kind: string(kind), Cause: string(cause), Subject: subject, Message: message, Advice: advice, Origins: []pipelines.Origin{p.origin()},
	})
}

// leave notes something that goes unchecked.
func (d *Deployment) leave(what, why string) {
	d.unchecked = lo.Uniq(append(d.unchecked, model.Unchecked{What: what, Why: why}))
}

// giveUp leaves the whole deployment unchecked.
func (d *Deployment) giveUp(why string) {
	d.leave(d.title, why)
	d.step = nil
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
		d.cluster.blind = d.cluster.blind || o.kind() == resourceSetKind
		if o.kind() == resourceSetKind {
			d.leave("what the "+o.id().String()+" makes", "a ResourceSet is not rendered")
		}
	}
	for _, o := range objects {
		d.cluster.declare(o)
	}
}

// guard knows the secrets among what the deployment has read.
func (d *Deployment) guard() *secret.Guard {
	given := slices.Clone(d.given)
	if d.release != nil {
		given = append(given, d.release.values.Given...)
	}
	for _, path := range d.reads {
		for _, document := range d.cluster.documents(path) {
			for _, o := range document.Objects("") {
				given = append(given, secret.InObject(o.Content)...)
			}
			if document.Err != nil || len(document.Duplicates) > 0 {
				given = append(given, secret.InBrokenObject(document.Text)...)
			}
		}
	}
	return secret.New(given, d.publicText())
}

// publicText holds the names that a report shows anyway.
func (d *Deployment) publicText() string {
	words := lo.Map(d.reads, func(path string, _ int) string { return d.cluster.relative(path) })
	for _, s := range d.slips {
		if s.Cause == string(unset) || s.Cause == string(properties.CauseUnusedVariable) {
			words = append(words, s.Subject)
		}
	}
	if d.release != nil {
		words = append(words, lo.Map(d.release.values.Given, func(g model.Given, _ int) string { return g.Input })...)
	}
	return strings.Join(append(words, d.Name(), d.File, d.namespace), "\n") + "\n"
}
