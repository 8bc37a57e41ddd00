package gitops

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/samber/lo"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
	"github.com/manifestfuzz/manifestfuzz/internal/memo"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines/kustomize"
)

// An overlay is a folder, and what a controller changes in its kustomization.
type overlay struct {
	dir string
	// bare is true for a folder without a kustomization, whose resources are then these.
	bare      bool
	resources []string
	edit      func(*types.Kustomization)
	// texts take the place of files.
	texts map[string]string
	// field is where the declaring object has the patches, components and images that edit appends.
	field model.Path
	// plain is true under Flux, which builds no helmCharts.
	plain bool
	// doubtful is true where the controller sees another layout than we do.
	doubtful bool
	// salvaged is true once empty texts stand for the resources that are not there.
	salvaged bool
}

func addComponents(k *types.Kustomization, dir string, components []string, ignoreMissing bool) {
	k.Components = append(k.Components, lo.Filter(components, func(path string, _ int) bool { return !ignoreMissing || exists(filepath.Join(dir, path)) })...)
}

// A build is an overlay, and what kustomize made of it.
type build struct {
	*kustomize.Built
	overlay
	d *Deployment
	// own counts the entries that the folder's kustomization has itself, by their key.
	own     map[string]int
	patches func() []patch
}

// A directive is a patch or the like, and where it is written.
type directive struct {
	kustomize.Directive
	place func() place
}

var errNoCharts = errors.New("kustomize-controller of Flux does not build helmCharts; use a HelmRelease")

// build returns an overlay's objects, or reports why there are none.
func (d *Deployment) build(ctx context.Context, o overlay) (objects []*object, ok bool) {
	b := &build{overlay: o, d: d}
	leaf := kustomize.Leaf{Dir: o.dir, Bare: o.bare, Texts: o.texts, Edit: func(k *types.Kustomization) {
		b.own = map[string]int{"patches": len(k.Patches), "components": len(k.Components), "images": len(k.Images)}
		if k.Resources = append(k.Resources, o.resources...); o.edit != nil {
			o.edit(k)
		}
	}}
	var rendered memo.Once[entryAt, string]
	leaf.Charts = func(chart kustomize.Chart) (string, error) {
		if o.plain {
			return "", errNoCharts
		}
		return rendered.Do(entryAt{chart.File, chart.Index}, func() (string, error) { return d.inflate(ctx, chart), nil })
	}
	name := buildName{d.Name(), d.cluster.relative(o.dir)}
	if twin, ok := d.cluster.builds.Load(name); ok {
		leaf.Twin = twin.(*kustomize.Built)
	}
	var err error
	b.Built, err = leaf.Build()
	d.cluster.builds.Store(name, b.Built)
	d.use(b.Read...)
	for _, step := range b.Steps {
		if exists(step.File) {
			d.use(step.File)
		}
	}
	b.patches = sync.OnceValue(b.readPatches)
	for _, address := range b.Remote {
		// What follows the path may be a token.
		address, _, _ = strings.Cut(address, "?")
		d.leave(normalURL(address), "it is remote, and nothing is ever fetched")
		d.cluster.blind = true
	}
	incomplete := o.salvaged || len(b.Remote) > 0 || slices.ContainsFunc(d.inflated, func(chart *Deployment) bool { return !chart.release.rendered })
	switch {
	case err != nil && o.salvaged:
		d.giveUp("it does not build")
		return nil, false
	case err != nil && incomplete:
		// What is wrong with a file here is wrong whatever the rest holds.
		if !o.doubtful && !errors.Is(err, errors.ErrUnsupported) && !b.blameMissing() {
			b.blameBroken()
		}
		d.giveUp("it does not build without the remote files or charts that are not here: " + b.plainly(err))
		return nil, false
	case err != nil && (o.doubtful || errors.Is(err, errors.ErrUnsupported)):
		d.giveUp(b.plainly(err))
		return nil, false
	case err != nil:
		b.blame(leaf, err)
		if absent := b.absentResources(); len(absent) > 0 && d.declared.Content != nil {
			// One misspelt line should hide neither the other slips, nor the patches that the rest counts on.
			o.salvaged, o.texts, d.cluster.blind, d.cluster.broken = true, lo.Assign(o.texts, absent), true, true
			return d.build(ctx, o)
		}
		d.giveUp("it does not build")
		return nil, false
	}
	if !incomplete {
		b.noteRecipe(leaf.Edit)
	}
	for _, step := range b.Steps {
		for _, one := range step.Directives {
			// A Component's are meant to pick whatever its users have.
			if step.Kind != types.ComponentKind && !incomplete {
				d.directives = append(d.directives, directive{one, sync.OnceValue(func() place { return b.locatorOf(step)(one.Field) })})
			}
		}
	}
	for _, made := range b.Objects {
		for _, plain := range d.cluster.decode(made.Text).Objects("") {
			objects = append(objects, b.trace(made, plain))
		}
	}
	return objects, true
}

// absentResources returns an empty text for each resource that is listed, and is not there.
func (b *build) absentResources() map[string]string {
	absent := map[string]string{}
	for _, step := range b.Steps {
		for _, l := range listedIn(step.Kustomization) {
			if path := filepath.Join(filepath.Dir(step.File), l.path); l.manifests && !exists(path) {
				absent[path] = ""
			}
		}
	}
	return absent
}

// A buildName is the same in another checkout.
type buildName struct{ deployment, dir string }

// entryAt names an entry of a kustomization's helmCharts.
type entryAt struct {
	file  string
	index int
}

func (b *build) isRoot(step kustomize.Step) bool { return filepath.Dir(step.File) == Resolved(b.dir) }

// locatorOf places a kustomization's fields in its file, or in the object that adds them.
func (b *build) locatorOf(step kustomize.Step) locator {
	written := b.d.cluster.fileLocator(step.File)
	if !b.isRoot(step) {
		return written
	}
	return func(field model.Path) place {
		if len(field) > 1 {
			key, _ := field[0].Key()
			if i, _ := field[1].Index(); b.field != nil && lacks(b.own, key, i) {
				if key == "images" {
					return b.imagePlace(step.Images[i].Name)
				}
				return b.d.declared.locate(slices.Concat(b.field.Key(key).Index(i-b.own[key]), field[2:]))
			}
		}
		if b.bare {
			return b.d.declared.locate(b.field)
		}
		return written(field)
	}
}

func lacks(own map[string]int, key string, index int) bool {
	count, added := own[key]
	return added && index >= count
}

// imagePlace returns the declaring object's entry for an image. Some entries only change the folder's own, so numbers do not tell.
func (b *build) imagePlace(name string) place {
	entries, _ := b.d.declared.get(b.field.Key("images")).([]any)
	i := slices.IndexFunc(entries, func(entry any) bool {
		text, _ := entry.(string)
		own, _ := at("name").Get(entry)
		return own == name || text != "" && imageOf(text).Name == name
	})
	return b.d.declared.locate(b.field.Key("images").Index(max(i, 0)))
}

// fileLocator places the fields of a file that holds one document.
func (r *Repository) fileLocator(path string) locator {
	read := sync.OnceValue(func() locator {
		// A file that cannot be read has only its first line.
		text, _ := userfile.ReadText(path)
		return locatorOf(text, wholeFile(r.relative(path)))
	})
	return func(field model.Path) place { return read()(field) }
}
