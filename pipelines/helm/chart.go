// Package helm renders a Helm chart in process, as helm template does.
//
// An exact request runs Helm's own engine. Any other runs a fast path that
// parses once, counts branches, and renders only the files that a change can
// reach. Nothing is fetched: no dependency, no schema, no DNS name.
package helm

import (
	"context"
	"errors"
	"sync"

	"github.com/manifestfuzz/manifestfuzz/internal/files/localchart"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/advice"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/instrument"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// An Option changes how a chart is rendered.
type Option func(*settings)

type settings struct {
	valuesFiles, sets, apiVersions []string
	kubeVersion, name, namespace   string
	store                          *localchart.Store
	deployed                       *model.DeployedValues
	preview, asGiven, studied      bool
}

// ValuesFiles adds values files, as helm's -f does. They become the defaults.
func ValuesFiles(paths ...string) Option {
	return func(s *settings) { s.valuesFiles = append(s.valuesFiles, paths...) }
}

// Set adds assignments such as "image.tag=2", as helm's --set does. They become the defaults.
func Set(assignments ...string) Option {
	return func(s *settings) { s.sets = append(s.sets, assignments...) }
}

// KubeVersion sets .Capabilities.KubeVersion. Empty leaves it at the server's, or 1.34.3 without one.
func KubeVersion(version string) Option { return func(s *settings) { s.kubeVersion = version } }

// APIVersions adds to .Capabilities.APIVersions, which lists what the server serves.
func APIVersions(versions ...string) Option {
	return func(s *settings) { s.apiVersions = append(s.apiVersions, versions...) }
}

// ReleaseName sets the default of the input Release.Name. Empty leaves it at "rel".
func ReleaseName(name string) Option { return func(s *settings) { s.name = name } }

// Namespace sets the default of the input Release.Namespace. Empty leaves it at "apps".
func Namespace(namespace string) Option { return func(s *settings) { s.namespace = namespace } }

// Chart returns the pipeline of the chart in a folder or an archive. It is also
// a [pipelines.Reproducer]. The chart is read once, when it is first used.
//
// A request's values are overrides, as a values file gives them: maps merge with
// the defaults, lists replace them, and nil deletes a key. A whole number
// arrives as a float64 by the delivery "file", and as an int64 by "set".
func Chart(path string, options ...Option) pipelines.Pipeline {
	var s settings
	for _, option := range options {
		option(&s)
	}
	return &pipeline{load: sync.OnceValues(func() (*target, error) { return load(path, s) })}
}

type pipeline struct{ load func() (*target, error) }

func (p *pipeline) Describe() (*pipelines.Description, error) {
	t, err := p.load()
	if err != nil {
		return nil, err
	}
	return t.description, nil
}

func (p *pipeline) Render(ctx context.Context, req pipelines.Request) (*pipelines.Output, error) {
	t, err := p.load()
	if err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	r, err := t.release(req)
	if err != nil {
		return nil, err
	}
	// Helm's engine cannot be stopped, so the fast path goes first even for an exact request.
	output, results, err := t.renderFast(ctx, r)
	var failed *pipelines.Error
	if req.Exact && !errors.Is(err, instrument.ErrLimit) && (err == nil || errors.As(err, &failed)) {
		rewrites := err == nil && output.Rewrites
		if output, err = t.renderExact(ctx, r, err); err == nil {
			output.Rewrites = rewrites
		}
	}
	if err != nil {
		return nil, err
	}
	// An exact rendering may succeed where the fast one has failed.
	if req.Trace && results != nil {
		t.addLocators(output, r, results)
	}
	return output, nil
}

func (p *pipeline) Reproduce(req pipelines.Request) string {
	t, err := p.load()
	if err != nil {
		return ""
	}
	return t.reproduce(req)
}

// Advise says how a fault is usually mended here.
func (*pipeline) Advise(cause, source string) string {
	if cause == "unknown-api" {
		return "Use the apiVersion and kind that the server has, or choose by .Capabilities.APIVersions.Has."
	}
	return advice.Sprig(cause, source)
}
