package run

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/command/schemas"
	"github.com/manifestfuzz/manifestfuzz/internal/gitops"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/unknown"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A view is the server as the command's targets see it. It serves the kinds that
// have a schema, and does not hold a stand-in against its object.
type view struct {
	properties.Server
	// definition returns that of a kind's schema, or nil.
	definition func(apiVersion, kind string) (map[string]any, error)
	// defined holds the kinds that the server has been given a definition of.
	defined map[string]bool
}

func (v view) Define(ctx context.Context, definitions []map[string]any) (properties.Server, func(), error) {
	next, release, err := v.Server.Define(ctx, definitions)
	defined := lo.SliceToMap(definitions, func(d map[string]any) (string, bool) { return model.DefinedKind(d), true })
	return view{next, v.definition, lo.Assign(v.defined, defined)}, release, err
}

func (v view) Submit(ctx context.Context, object map[string]any, mode properties.Mode) (properties.Verdict, error) {
	verdict, err := v.judge(ctx, object, mode)
	if err != nil || verdict.Accepted() || !unknown.In(object) {
		return verdict, err
	}
	verdict.Complaints = slices.Clone(verdict.Complaints)
	var forgotten []string
	for i, complaint := range verdict.Complaints {
		if isAboutStandIn(complaint, object) {
			verdict.Complaints[i].Reason = properties.ReasonCluster
			forgotten = append(forgotten, itemsAround(complaint.Field, object)...)
		}
	}
	// The server forgets a volume that it refuses, and then misses it wherever it is mounted.
	for i, complaint := range verdict.Complaints {
		if slices.ContainsFunc(forgotten, func(name string) bool { return strings.HasSuffix(complaint.Message, "Not found: "+strconv.Quote(name)) }) {
			verdict.Complaints[i].Reason = properties.ReasonCluster
		}
	}
	return verdict, nil
}

// judge goes by a kind's schema where the server does not serve the kind.
func (v view) judge(ctx context.Context, object map[string]any, mode properties.Mode) (properties.Verdict, error) {
	apiVersion, _ := object["apiVersion"].(string)
	kind, _ := object["kind"].(string)
	if gitops.IsBuiltIn(apiVersion) || v.defined[model.GroupKind(object)] {
		if verdict, err := v.Server.Submit(ctx, object, mode); err != nil || !verdict.Unserved {
			return verdict, err
		}
	}
	switch definition, err := v.definition(apiVersion, kind); {
	case err != nil:
		return properties.Verdict{}, err
	case definition != nil:
		return v.bySchema(ctx, object, mode, definition)
	}
	return v.Server.Submit(ctx, object, mode)
}

func (v view) bySchema(ctx context.Context, object map[string]any, mode properties.Mode, definition map[string]any) (properties.Verdict, error) {
	defined, release, err := v.Server.Define(ctx, []map[string]any{definition})
	if err != nil {
		return properties.Verdict{}, err
	}
	defer release()
	object, newer := schemas.WithoutNewer(object, definition)
	verdict, err := defined.Submit(ctx, object, mode)
	for _, field := range newer {
		verdict.Warnings = append(slices.Clip(verdict.Warnings), field.Field()+": the schema lacks this field, and may be older than the cluster's definition")
	}
	return verdict, err
}

// itemsAround returns the names of the list items that hold a field.
func itemsAround(field string, object map[string]any) (names []string) {
	path, _ := model.ParsePath(field)
	for i, step := range path {
		if _, isItem := step.Index(); isItem {
			name, _ := path[:i+1].Key("name").Get(object)
			names = append(names, fmt.Sprint(name))
		}
	}
	return names
}

var subscript = regexp.MustCompile(`\[[^\]]*\]`)

// isAboutStandIn reports whether the real value might spare an object a complaint.
func isAboutStandIn(complaint properties.Complaint, object map[string]any) (is bool) {
	if complaint.Reason == properties.ReasonUnknownField || complaint.Reason == properties.ReasonUnknownAPI {
		return unknown.In(complaint.Field + complaint.Message)
	}
	// The server may leave out the indexes and keys of a field, or name only one above it.
	named := subscript.ReplaceAllString(complaint.Field, "")
	model.Walk(object, func(field model.Path, value any) {
		if unknown.In(value) && (named == "" || strings.HasPrefix(subscript.ReplaceAllString(field.Field(), "")+".", named+".")) {
			// A message that quotes another value is about that.
			is = is || !strings.Contains(complaint.Message, ` value: "`) || strings.Contains(complaint.Message, ` value: "object"`)
		}
	})
	return is || unknown.In(complaint.Message)
}
