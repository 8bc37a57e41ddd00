package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"reflect"
	"slices"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/pipelines/helm"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// An outcome says how the objects after the edits compare with those before.
type outcome string

const (
	equal outcome = "equal"
	// storedAlike objects differ as text, as null does from "", and not once the server has them.
	storedAlike outcome = "stored-alike"
	// uninstalled is for old output that Helm or the server refused.
	uninstalled outcome = "did-not-install"
	// mended objects differ only where the value now arrives as it was given.
	mended  outcome = "mended"
	changed outcome = "CHANGED"
)

type comparison struct {
	server        properties.Server
	before, after pipelines.Reproducer
}

func newComparison(server properties.Server, before, after string) comparison {
	return comparison{server, helm.Chart(before).(pipelines.Reproducer), helm.Chart(after).(pipelines.Reproducer)}
}

// template runs helm. It reports false if that fails, or prints what is no object.
func template(ctx context.Context, chart pipelines.Reproducer, req pipelines.Request) ([]pipelines.Object, bool) {
	text, err := exec.CommandContext(ctx, "sh", "-c", chart.Reproduce(req)).Output()
	objects, decodeErr := pipelines.Decode(&pipelines.Output{Files: []pipelines.File{{Text: string(text)}}})
	return objects, errors.Join(err, decodeErr) == nil && len(objects) > 0
}

// compare also says where the objects differ.
func (c comparison) compare(ctx context.Context, req pipelines.Request, value any) (outcome, string, error) {
	old, ok := template(ctx, c.before, req)
	if !ok {
		return uninstalled, "", nil
	}
	edited, ok := template(ctx, c.after, req)
	paired := ok && len(old) == len(edited)
	if paired && len(differences(contents(old), contents(edited))) == 0 {
		return equal, "", nil
	}
	var random []string
	if again, ok := template(ctx, c.before, req); ok {
		for _, d := range differences(contents(old), contents(again)) {
			random = append(random, d.String())
		}
	}
	steady := func(a, b []any) []model.Path {
		return slices.DeleteFunc(differences(a, b), func(d model.Path) bool { return slices.Contains(random, d.String()) })
	}
	if paired && len(steady(contents(old), contents(edited))) == 0 {
		return equal, "", nil
	}
	before, err := c.stored(ctx, old)
	if before == nil {
		return uninstalled, "", err
	}
	if !paired {
		return changed, "helm fails, or makes other objects", nil
	}
	after, err := c.stored(ctx, edited)
	if after == nil {
		return changed, "the server refuses the new objects", err
	}
	result, where := storedAlike, ""
	for _, d := range steady(before, after) {
		was, _ := d.Get(before)
		is, _ := d.Get(after)
		index, _ := d[0].Index()
		if result, where = mended, fmt.Sprintf("%s %s was %#v and is %#v", old[index].Kind(), d[1:].Field(), was, is); !reflect.DeepEqual(is, given(req, value)) {
			return changed, where, nil
		}
	}
	return result, where, nil
}

// given returns a value as Helm gets it: a release's name and namespace are always text.
func given(req pipelines.Request, value any) any {
	if value != nil && (req.Values["Release.Name"] == value || req.Values["Release.Namespace"] == value) {
		return fmt.Sprint(value)
	}
	return value
}

// stored returns the objects as the server keeps them, or nil if it refuses one.
// An object of a kind that it lacks stays as it is.
func (c comparison) stored(ctx context.Context, objects []pipelines.Object) ([]any, error) {
	all := contents(objects)
	for i, object := range objects {
		verdict, err := c.server.Submit(ctx, object.Content, properties.Warn)
		if err != nil || slices.ContainsFunc(verdict.Complaints, func(c properties.Complaint) bool { return c.Reason != properties.ReasonCluster }) {
			return nil, err
		}
		if verdict.Accepted() && !verdict.Unserved {
			all[i] = verdict.Stored
		}
	}
	return all, nil
}

func contents(objects []pipelines.Object) []any {
	var all []any
	for _, object := range objects {
		all = append(all, object.Content)
	}
	return all
}

// differences returns the leaves that only one side has, or that differ.
func differences(a, b []any) []model.Path {
	var found []model.Path
	for _, sides := range [][2][]any{{a, b}, {b, a}} {
		model.Walk(sides[0], func(path model.Path, value any) {
			if other, ok := path.Get(sides[1]); !ok || !reflect.DeepEqual(value, other) {
				found = append(found, slices.Clone(path))
			}
		})
	}
	return found
}
