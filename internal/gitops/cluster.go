package gitops

import (
	"cmp"
	"context"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/samber/lo"
	"golang.org/x/sync/errgroup"
)

// A cluster is all that one entry leads to.
type cluster struct {
	*Repository
	entry       entry
	deployments []*Deployment
	// objects holds what is known to be there, and read the files that deployments have read.
	objects map[id]*object
	read    map[string]bool
	// definitions are the CustomResourceDefinitions among them.
	definitions []*object
	// blind is true if it also gets objects from a source that we cannot see, and broken if a build of ours has failed.
	blind, broken bool
	// switchedOff is true for a chain that starts at something which a real cluster passes over.
	switchedOff bool
	// rewritten is true if its admission changes Kustomizations.
	rewritten bool

	declared map[id]bool
	pending  []*Deployment
	// later holds the questions that only the whole cluster answers.
	later []func()
}

// Patience says what a deployment does without, once nothing else can go on.
type patience uint8

const (
	waitsForAll patience = iota
	withoutSource
	withoutData
	// lastOfAll is the turn of releases, whose values and APIs the others bring.
	lastOfAll
)

// mostDeployments ends a chain that makes itself anew under other names.
const mostDeployments = 10_000

func (r *Repository) newCluster(e entry) *cluster {
	return &cluster{Repository: r, entry: e, objects: map[id]*object{}, read: map[string]bool{}, declared: map[id]bool{}}
}

func (r *Repository) follow(ctx context.Context, e entry) *cluster {
	c := r.newCluster(e)
	// A rewriter mostly comes with a release, and those are rendered last.
	if c.run(ctx); c.hasRewriter() {
		c = r.newCluster(e)
		c.rewritten = true
		c.run(ctx)
	}
	return c
}

// run deploys the entry, and all that follows from it.
func (c *cluster) run(ctx context.Context) {
	e := c.entry
	seeds := c.seeds(ctx)
	for _, o := range seeds {
		c.objects[o.id()] = o
	}
	// What a deployment makes of a file counts, and not the file as it stands.
	own := func(o *object) bool {
		return o.kind() == kustomizationKind && inside(c.Root, o.text("spec", "path")) == e.own
	}
	for _, wave := range []func(*object) bool{own, deploysFolders, declares} {
		for _, o := range seeds {
			if wave(o) && !c.read[c.Path(o.File)] {
				c.declare(o)
			}
		}
		c.settle(ctx)
	}
	if e.form == charted && !slices.ContainsFunc(c.deployments, func(d *Deployment) bool { return d.dir != "" }) {
		// The chart is for other people's repositories.
		c.deployments, c.definitions, c.later = nil, nil, nil
	}
	for _, ask := range c.later {
		ask()
	}
	c.findRivals()
	c.findCycles()
	c.findUnserved()
}

// name tells the cluster from the repository's others. It is empty for what is applied by itself.
func (c *cluster) name() string {
	if !c.entry.deploys && c.entry.form == plainFiles {
		return ""
	}
	return c.relative(cmp.Or(c.entry.own, c.entry.path))
}

// isWhole reports whether the cluster has nothing from this repository but what the chain shows.
func (c *cluster) isWhole() bool {
	return c.entry.own != "" || c.entry.deploys && !c.entry.covered && slices.ContainsFunc(c.deployments, func(d *Deployment) bool {
		return d.declared.kind() == kustomizationKind
	})
}

// seeds returns the objects of the entry. It is a target of its own, which tells what is wrong with it.
func (c *cluster) seeds(ctx context.Context) (all []*object) {
	byHand := c.byHand()
	switch c.entry.form {
	case kustomized:
		all, _ = byHand.build(ctx, overlay{dir: c.entry.path})
	case scanned:
		all, _ = byHand.build(ctx, overlay{dir: c.entry.path, bare: true, resources: c.scan(c.entry.path, "")})
	case charted:
		all = byHand.renderByHand(ctx, c.entry.path)
	case plainFiles:
		for _, file := range c.index.files {
			beside := filepath.Dir(file) == filepath.Dir(c.entry.files[0]) || file == c.entry.path
			if slices.Contains(c.entry.files, file) || Within(c.entry.path, file) && (beside || len(c.index.objects[file]) > 0) && len(c.index.users[file]) == 0 {
				all = append(all, c.objectsOf(file)...)
			}
		}
	}
	c.adoptCharts(byHand)
	return lo.Map(all, func(o *object, _ int) *object {
		if o = o.decrypted(); o.kind() == helmReleaseKind || o.kind() == resourceSetKind || o.Kind() == "ConfigMap" {
			// Whoever applies it may substitute in it.
			return withStandIns(o)
		}
		return o
	})
}

// declare adds the deployments that an object asks for.
func (c *cluster) declare(o *object) {
	if !declares(o) || c.declared[o.id()] || len(c.deployments) >= mostDeployments {
		return
	}
	c.declared[o.id()] = true
	switch o.kind() {
	case kustomizationKind:
		c.add(o, flux, "").kustomization()
	case helmReleaseKind:
		c.add(o, flux, "").helmRelease()
	case resourceSetKind:
		c.add(o, flux, "").resourceSet()
	case applicationKind:
		c.application(o)
	case applicationSetKind:
		c.add(o, argo, "").applicationSet()
	}
}

func (c *cluster) add(declared *object, tool, part string) *Deployment {
	d := &Deployment{cluster: c, declared: declared, maker: declared.maker, Tool: tool, title: declared.id().String() + part, File: declared.File}
	if d.maker != nil && (d.maker.Foreign || !exists(c.Path(d.File))) {
		d.File = d.maker.File
	}
	if d.maker != nil {
		d.destination = d.maker.destination
	}
	c.deployments, c.pending = append(c.deployments, d), append(c.pending, d)
	return d
}

// settle runs the pending deployments, each when what it needs is there.
func (c *cluster) settle(ctx context.Context) {
	for len(c.pending) > 0 && ctx.Err() == nil {
		if !c.advance(ctx, waitsForAll) && !c.advance(ctx, withoutSource) && !c.advance(ctx, withoutData) && !c.advance(ctx, lastOfAll) {
			c.renderReleases(ctx)
		}
	}
}

// advance takes one step of the first deployment that can take one.
func (c *cluster) advance(ctx context.Context, p patience) bool {
	for _, d := range slices.Clone(c.pending) {
		if d.step == nil && d.release == nil || d.step != nil && d.step(ctx, p) {
			if d.step == nil && d.release == nil {
				c.pending = lo.Without(c.pending, d)
			}
			return true
		}
	}
	return false
}

// renderReleases comes when all else is done, since charts ask what the cluster serves.
func (c *cluster) renderReleases(ctx context.Context) {
	batch, apis := c.pending, c.apis()
	c.pending = nil
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	made := make([][]*object, len(batch))
	for i, d := range batch {
		group.Go(func() error {
			made[i] = d.preview(ctx, apis)
			d.notePostRenderers(ctx, apis)
			return nil
		})
	}
	_ = group.Wait() // No job returns an error.
	for i, d := range batch {
		d.deliver(made[i])
	}
}
