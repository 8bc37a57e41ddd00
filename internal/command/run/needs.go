package run

import (
	"context"
	"errors"
	"slices"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/command/discover"
	"github.com/manifestfuzz/manifestfuzz/internal/command/fetch"
	"github.com/manifestfuzz/manifestfuzz/internal/command/report"
	"github.com/manifestfuzz/manifestfuzz/internal/command/schemas"
	"github.com/manifestfuzz/manifestfuzz/internal/files/localchart"
	"github.com/manifestfuzz/manifestfuzz/internal/gitops"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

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
	return lo.FlatMap(output.Files, func(file pipelines.File, _ int) []pipelines.Object { return gitops.ObjectsIn(file.Text, file.Name) }), refs
}
