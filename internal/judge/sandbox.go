package judge

import (
	"context"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// This file serves the checks that install a rendering by themselves.

// Sandbox returns an empty sandbox that serves the target's own kinds too.
func (j *Judge) Sandbox(ctx context.Context) (properties.Sandbox, error) {
	return j.server.Sandbox(ctx)
}

// DryRun sends an object as its installer would, and leaves nothing stored.
func (j *Judge) DryRun(ctx context.Context, r *Rendering, object Object) (properties.Verdict, error) {
	key := sending{object.Document, object.Item.String(), r.Output.Namespace}
	if verdict, ok := j.dryRuns.Get(key); ok {
		return verdict, nil
	}
	verdict, err := j.submit(ctx, r, object.Content, j.mode())
	if err == nil {
		j.dryRuns.Put(key, verdict, len(object.Document.Text))
	}
	return verdict, err
}

// A sending names an object without reading it. Most renderings share most of their documents.
type sending struct {
	document        *pipelines.Document
	item, namespace string
}

const dryRunBudget = 2 << 20

// Addressed returns an object's content, in the rendering's namespace if it names none.
func (r *Rendering) Addressed(object Object) map[string]any { return r.addressed(object.Content) }

// InstallCommand returns a shell command that really installs a request, or upgrades
// to one with a history. It is empty if the pipeline has no tool.
func (j *Judge) InstallCommand(ctx context.Context, request pipelines.Request) (string, error) {
	r, err := j.Render(ctx, request, nil)
	if err != nil {
		return "", err
	}
	if command := j.description.Installer.Command; command != nil {
		return command(r.Request), nil
	}
	reproducer, ok := j.pipeline.(pipelines.Reproducer)
	if !ok || reproducer.Reproduce(r.Request) == "" {
		return "", nil
	}
	// The braces keep a command of several parts whole beside another.
	return "{ " + strings.Join(append(namespaceSteps(r), reproducer.Reproduce(r.Request)+" | kubectl apply --server-side -f -"), "; ") + "; }", nil
}
