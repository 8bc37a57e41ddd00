package envtest

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Define returns a view that also serves the given CustomResourceDefinitions. A
// later one replaces an earlier one of the same name, and one that the server
// refuses serves nothing. Each is installed when its kind is first submitted,
// and without its conversion webhook. Callers must not change them afterwards.
func (s *Server) Define(ctx context.Context, definitions []map[string]any) (view properties.Server, release func(), err error) {
	next := *s
	next.definitions = make(map[string]*definition, len(s.definitions)+len(definitions))
	maps.Copy(next.definitions, s.definitions)
	for _, object := range definitions {
		if isDefinition(object) {
			next.definitions[at[string](object, "metadata", "name")] = &definition{object: object}
		}
	}
	// A view holds nothing on the server: idle definitions go when others need the room.
	return &next, func() {}, ctx.Err()
}

func isDefinition(object map[string]any) bool {
	return at[string](object, "apiVersion") == "apiextensions.k8s.io/v1" && at[string](object, "kind") == "CustomResourceDefinition"
}

type definition struct {
	object map[string]any
	kinds  sync.Map // apiVersion to *customKind, which is nil where it is not served
}

// customKind returns nil unless one of the view's definitions serves the object.
func (s *Server) customKind(ctx context.Context, object map[string]any) (*customKind, error) {
	var names []string
	for name, d := range s.definitions {
		if at[string](d.object, "spec", "names", "kind") == at[string](object, "kind") {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	for _, name := range names {
		if kind, err := s.servedBy(ctx, s.definitions[name], at[string](object, "apiVersion")); kind != nil || err != nil {
			return kind, err
		}
	}
	return nil, nil
}

func (s *Server) servedBy(ctx context.Context, d *definition, apiVersion string) (kind *customKind, err error) {
	if known, ok := d.kinds.Load(apiVersion); ok {
		return known.(*customKind), nil
	}
	for _, entry := range at[[]any](d.object, "spec", "versions") {
		version, _ := entry.(map[string]any)
		if !at[bool](version, "served") || at[string](d.object, "spec", "group")+"/"+at[string](version, "name") != apiVersion {
			continue
		}
		// The judge has most likely asked this already. Unknown fields alone do not stop an install.
		verdict, err := s.submitDefinition(ctx, d.object, properties.Strict)
		if err == nil && !verdict.Accepted() {
			verdict, err = s.submitDefinition(ctx, d.object, properties.Warn)
		}
		if err == nil && verdict.Accepted() {
			kind, err = newCustomKind(d.object, version)
		}
		if err != nil {
			return nil, err
		}
		break
	}
	d.kinds.Store(apiVersion, kind)
	return kind, nil
}

// submitDefinition asks about the versions and the rest apart. The schemas are
// slow to validate and seldom depend on an input, so their answer is remembered
// while names and labels vary.
func (s *Server) submitDefinition(ctx context.Context, object map[string]any, mode properties.Mode) (properties.Verdict, error) {
	versions := at[[]any](object, "spec", "versions")
	shell := definitionOf("schemas.manifestfuzz.test", "Thing", "things", "Namespaced", withoutProse(versions))
	// The versions are one atom to an apply, which has nothing more to say of them.
	schemasMode := mode
	if mode == properties.Apply {
		schemasMode = properties.Strict
	}
	schemas, err := s.ask(ctx, submission{object: shell, mode: schemasMode}, nil)
	if err != nil {
		return properties.Verdict{}, err
	}
	rest, err := s.ask(ctx, submission{object: with(object, []any{blankVersion("v1")}, "spec", "versions"), mode: mode}, nil)
	if err != nil {
		return properties.Verdict{}, err
	}
	verdict := properties.Verdict{
		Complaints: sorted(slices.Concat(rest.Complaints, schemas.Complaints)),
		Warnings:   slices.Concat(rest.Warnings, schemas.Warnings),
	}
	if verdict.Accepted() {
		verdict.Stored = with(rest.Stored, withProse(at[[]any](schemas.Stored, "spec", "versions"), versions), "spec", "versions")
		verdict.Stored = with(verdict.Stored, schemas.Stored["status"], "status")
	}
	return verdict, nil
}

func definitionOf(group, kind, plural, scope string, versions []any) map[string]any {
	return map[string]any{
		"apiVersion": "apiextensions.k8s.io/v1",
		"kind":       "CustomResourceDefinition",
		"metadata":   map[string]any{"name": plural + "." + group},
		"spec": map[string]any{
			"group":    group,
			"scope":    scope,
			"names":    map[string]any{"kind": kind, "plural": plural, "singular": "thing", "listKind": "ListOfThings"},
			"versions": versions,
		},
	}
}

// blankVersion is the least that a definition can have. It is not served.
func blankVersion(name string) map[string]any {
	return map[string]any{
		"name": name, "served": false, "storage": true,
		"schema": map[string]any{"openAPIV3Schema": map[string]any{"type": "object"}},
	}
}
