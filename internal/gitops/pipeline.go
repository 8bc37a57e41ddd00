package gitops

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// Pipeline returns what the deployment makes, for a cluster with these versions, or nil if there is
// nothing to judge. The files in its output are relative to Chart if that is set. All others are relative to the root.
func (d *Deployment) Pipeline(kubeVersion string, apiVersions []string) pipelines.Pipeline {
	switch {
	case d.Chart != "":
		return d.releasePipeline(kubeVersion, lo.Union(apiVersions, d.cluster.apis()))
	case len(d.objects)+len(d.slips) == 0:
		return nil
	}
	return &built{d, sync.OnceValue(d.describe)}
}

// Unchecked lists what cannot be judged of the deployment.
func (d *Deployment) Unchecked() []model.Unchecked { return d.unchecked }

// built is the pipeline of objects that have no inputs left.
type built struct {
	*Deployment
	description func() *pipelines.Description
}

func (d *Deployment) describe() *pipelines.Description {
	return &pipelines.Description{
		Kind: d.Tool, Name: d.Name(), Slips: d.slips, Unchecked: d.unchecked, Public: d.publicText(),
		Installer: pipelines.Installer{Name: lo.Ternary(d.Tool == flux, "Flux", "Argo CD"), Applies: d.applies},
		// They are secrets here, and no inputs.
		Given: lo.Map(d.given, func(g model.Given, _ int) model.Given { return model.Given{Value: g.Value, Place: g.Place} }),
		Unmatched: sync.OnceValues(func() ([]pipelines.Unmatched, error) {
			return lo.FilterMap(d.directives, func(one directive, _ int) (pipelines.Unmatched, bool) {
				one.Origin = one.place().origin()
				return one.Unmatched, !one.Matches()
			}), nil
		}),
	}
}

func (b *built) Describe() (*pipelines.Description, error) { return b.description(), nil }

func (b *built) Render(ctx context.Context, req pipelines.Request) (*pipelines.Output, error) {
	if len(req.Values) > 0 {
		return nil, pipelines.Refuse("what is deployed has no input %s", req.Values.Names()[0])
	}
	output := &pipelines.Output{Namespace: b.namespace}
	for _, o := range b.objects {
		file := pipelines.File{Name: o.File, Text: o.Document.Text, Dependency: o.chart}
		file.Locate = func(line int, _ string) []pipelines.Origin {
			return []pipelines.Origin{b.cluster.quote(o.locate(fieldOn(file.Text, line)))}
		}
		output.Files = append(output.Files, file)
	}
	return output, ctx.Err()
}

// quote returns a place with the text of its line, if that is a manifest's. The
// secrets of a file of values, and those that a patch holds, are not known for such.
func (r *Repository) quote(p place) pipelines.Origin {
	origin, path := p.origin(), r.Path(p.file)
	if isKustomization(path) || !slices.ContainsFunc(r.documents(path), func(d document) bool { return len(d.Objects("")) > 0 }) {
		return origin
	}
	// The file has been read once.
	text, _ := userfile.ReadText(path)
	if lines := strings.Split(text, "\n"); p.line >= 1 && p.line <= len(lines) {
		origin.Text = strings.TrimRight(lines[p.line-1], "\r")
	}
	return origin
}
