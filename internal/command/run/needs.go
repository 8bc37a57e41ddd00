package run

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"github.com/samber/lo"
	"golang.org/x/sync/errgroup"

	"github.com/manifestfuzz/manifestfuzz/internal/command/discover"
	"github.com/manifestfuzz/manifestfuzz/internal/command/fetch"
	"github.com/manifestfuzz/manifestfuzz/internal/command/report"
	"github.com/manifestfuzz/manifestfuzz/internal/command/schemas"
	"github.com/manifestfuzz/manifestfuzz/internal/files/localchart"
	"github.com/manifestfuzz/manifestfuzz/internal/gitops"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// Fetched is what became of a chart or a schema.
type Fetched struct {
	What string
	// Absent is true for a schema that the catalogue lacks.
	Absent bool
	Err    error
}

// fetchesAtOnce is kind to a repository that serves many charts.
const fetchesAtOnce = 6

// Fetch gets what the targets need into the cache. A chart may lead to more, so it goes on until nothing new is asked for.
func Fetch(ctx context.Context, o Options, f *fetch.Fetcher) (all []Fetched, err error) {
	if CacheDir() == "" {
		return nil, errors.New("there is no folder for the cache; set MANIFESTFUZZ_CACHE")
	}
	o.AsGiven, o.charts = true, nil
	tried := map[localchart.Ref]bool{}
	for {
		refs, kinds, err := o.needs(ctx)
		if err != nil {
			return all, err
		}
		if refs = lo.Reject(refs, func(ref localchart.Ref, _ int) bool { return tried[ref] }); len(refs) == 0 {
			return append(all, each(kinds, func(name string) Fetched {
				found, err := f.Schema(ctx, name, filepath.Join(CacheDir(), schemasFolder))
				return Fetched{What: "the schema " + name, Absent: !found && err == nil, Err: err}
			})...), ctx.Err()
		}
		maps.Copy(tried, lo.SliceToMap(refs, func(ref localchart.Ref) (localchart.Ref, bool) { return ref, true }))
		all = append(all, each(refs, func(ref localchart.Ref) Fetched {
			return Fetched{What: "the chart " + ref.String(), Err: f.Chart(ctx, ref, o.charts.Cached(ref))}
		})...)
	}
}

func each[T any](items []T, get func(T) Fetched) []Fetched {
	all := make([]Fetched, len(items))
	var group errgroup.Group
	group.SetLimit(fetchesAtOnce)
	for i, item := range items {
		group.Go(func() error {
			all[i] = get(item)
			return nil
		})
	}
	_ = group.Wait() // Each error is in its outcome.
	return all
}

// needs returns the charts that are missing or may have a newer version, and the
// schemas of the kinds that neither the targets nor --crds define.
func (o *Options) needs(ctx context.Context) (refs []localchart.Ref, kinds []string, err error) {
	if err := o.follow(ctx); err != nil {
		return nil, nil, err
	}
	targets, err := o.resolve()
	if err != nil {
		return nil, nil, err
	}
	crds, err := o.definitions(ctx, nil)
	if err != nil {
		return nil, nil, err
	}
	var objects []pipelines.Object
	for _, t := range targets {
		if t.err != nil {
			return nil, nil, errors.New(report.About(t.Path, t.err.Error()))
		}
		own, err := crds.named(ctx, t.config.CRDs)
		if err != nil {
			return nil, nil, err
		}
		made, wanted := o.preview(ctx, t)
		refs = append(refs, wanted...)
		objects = append(objects, lo.Reject(made, func(object pipelines.Object, _ int) bool {
			// The cache's schemas are fetched again, since a catalogue follows its operators.
			definition, _ := crds.schemas.Definition(crds.schemaFolders(t.config.CRDs), object.APIVersion(), object.Kind())
			return definition != nil || slices.ContainsFunc(own, func(d map[string]any) bool { return model.DefinedKind(d) == model.GroupKind(object.Content) })
		})...)
	}
	defined := lo.Keyify(lo.Map(append(crds.deployed, lo.Map(objects, func(o pipelines.Object, _ int) map[string]any { return o.Content })...),
		func(definition map[string]any, _ int) string { return model.DefinedKind(definition) }))
	for _, object := range objects {
		if _, isDefined := defined[model.GroupKind(object.Content)]; !isDefined && !gitops.IsBuiltIn(object.APIVersion()) {
			kinds = append(kinds, schemas.Name(object.APIVersion(), object.Kind()))
		}
	}
	return lo.Filter(lo.Uniq(refs), func(ref localchart.Ref, _ int) bool {
		path, err := o.charts.Find(ref)
		return err != nil || path == o.charts.Cached(ref) && !fetch.IsFixed(ref.Version)
	}), slices.Sorted(slices.Values(lo.Compact(lo.Uniq(kinds)))), nil
}

// preview returns a target's objects, and the charts that it asks for. What else is wrong with it is for check to say.
func (o *Options) preview(ctx context.Context, t target) (objects []pipelines.Object, refs []localchart.Ref) {
	if t.deployed != nil {
		return t.deployed.Objects(), t.deployed.Needs()
	}
	if t.Pipeline == discover.Helm {
		refs = localchart.RefsOf(t.Path)
	}
	pipeline, err := o.open(t.Target, "", nil)
	if err != nil {
		return nil, refs
	}
	output, err := pipeline.Render(ctx, pipelines.Request{})
	if missing, ok := errors.AsType[*localchart.MissingError](err); ok {
		return nil, append(refs, missing.Refs...)
	} else if err != nil {
		return nil, refs
	}
	for _, file := range output.Files {
		for _, part := range pipelines.Split(file.Text) {
			objects = append(objects, pipelines.DecodeDocument(part.Text).Objects(file.Name)...)
		}
	}
	return objects, refs
}
