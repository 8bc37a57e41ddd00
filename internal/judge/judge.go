// Package judge decides whether a value survives its trip to the API server.
//
// Nobody writes down the expected object, so the judge learns it: it renders
// with a harmless marker in an input, sees where the marker shows, and predicts
// that any other value will show in the same places. It looks at one case at a
// time, and leaves the choice of cases to its caller.
package judge

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/manifestfuzz/manifestfuzz/internal/inputs/choose"
	"github.com/manifestfuzz/manifestfuzz/internal/memo"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/secret"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Options configure a [Judge].
type Options struct {
	// Server has the last word. Without one, Typed stands in for it.
	Server properties.Server
	// Typed runs the typed stage. It may be nil.
	Typed  *pipelines.Typed
	Expect []properties.Expectation
	// References are followed besides the built-in ones.
	References []properties.Reference
	// AskAlways sends every case to the server, also where no answer could
	// make a finding of it.
	AskAlways bool
	// Definers holds, for each [model.GroupKind] that Server was given, a shell
	// command that prints its definition.
	Definers map[string]string
}

// A Judge examines the cases of one pipeline. It is safe for concurrent use
// once [Judge.Define] has returned.
type Judge struct {
	pipeline    pipelines.Pipeline
	description *pipelines.Description
	options     Options
	server      properties.Server
	cached      func(string) *pipelines.Document
	// customKinds holds the kinds whose definitions the target brings.
	customKinds map[string]bool
	// dependencies maps a file's name to its [pipelines.File.Dependency].
	dependencies sync.Map

	// ambient is true if the pipeline reads facts about the cluster.
	ambient bool
	cluster atomic.Pointer[pipelines.Cluster]

	guard atomic.Pointer[secret.Guard]
	// learned is done once the defaults have shown their secrets.
	learned sync.Once

	dumps map[Place]bool

	// first is the first rendering that had an output.
	first atomic.Pointer[Rendering]

	dryRuns  *memo.Cache[sending, properties.Verdict]
	renders  atomic.Int64
	requests requestLog
}

// New returns a judge for a pipeline.
func New(pipeline pipelines.Pipeline, description *pipelines.Description, options Options) *Judge {
	j := &Judge{pipeline: pipeline, description: description, options: options, server: options.Server, cached: pipelines.CachedDecoder()}
	j.dryRuns = memo.New[sending, properties.Verdict](dryRunBudget)
	j.ambient = slices.ContainsFunc(description.Inputs, func(input pipelines.Input) bool { return input.Ambient })
	j.guard.Store(GuardOf(description))
	if j.server == nil {
		j.server = typedServer{options.Typed}
	}
	return j
}

// Define makes the server serve the CustomResourceDefinitions among the
// objects, until release is called. Of two with one name, the first counts.
func (j *Judge) Define(ctx context.Context, objects []pipelines.Object) (release func(), err error) {
	var definitions []map[string]any
	seen := map[string]bool{}
	j.customKinds = map[string]bool{}
	for _, object := range objects {
		if !IsDefinition(object) || seen[object.Name()] {
			continue
		}
		seen[object.Name()] = true
		definitions = append(definitions, object.Content)
		if kind, ok := (pipelines.Path{}).Key("spec").Key("names").Key("kind").Get(object.Content); ok {
			j.customKinds[fmt.Sprint(kind)] = true
		}
	}
	if len(definitions) == 0 {
		return func() {}, nil
	}
	view, release, err := j.server.Define(ctx, definitions)
	if err != nil {
		return nil, fmt.Errorf("installing the target's definitions: %w", j.Guard().Error(err))
	}
	j.server = view
	return release, nil
}

// IsDefinition reports whether an object is a CustomResourceDefinition.
func IsDefinition(object pipelines.Object) bool { return object.Kind() == model.DefinitionKind }

// clusterFor returns what a pipeline may know of the server, or nil if it has no use for that.
func (j *Judge) clusterFor(ctx context.Context) (*pipelines.Cluster, error) {
	if known := j.cluster.Load(); known != nil || j.options.Server == nil || !j.ambient {
		return known, nil
	}
	apiVersions, err := j.options.Server.APIVersions(ctx)
	if err != nil {
		return nil, err
	}
	j.cluster.Store(&pipelines.Cluster{Version: j.options.Server.Version(), APIVersions: apiVersions})
	return j.cluster.Load(), nil
}

// Renders returns the number of renderings so far.
func (j *Judge) Renders() int { return int(j.renders.Load()) }

// A Case is one value of one input, among other inputs that stay as they are.
type Case struct {
	Needs pipelines.Values
	Input pipelines.Input
	Value any
	Via   string
	// Domain holds Value, and Certainty says how well it is known to be the input's.
	Domain    properties.Domain
	Certainty choose.Certainty
	// Exact renders the value on the user's unmodified engine.
	Exact bool
	// Skip spares the server the faults that the caller knows already. It may be nil.
	Skip func(Fault) bool
}

// Request returns the rendering that the case asks for. A case without an input is a scene: its needs alone.
func (c Case) Request() pipelines.Request {
	if c.Via == pipelines.AsGiven {
		return pipelines.Request{Values: c.Needs, Exact: c.Exact}
	}
	if c.Input.Name == "" {
		return pipelines.Request{Values: c.Needs, Via: c.Via, Exact: c.Exact}
	}
	return pipelines.Request{Values: c.Needs.With(c.Input.Name, c.Value), Via: c.Via, Exact: c.Exact}
}

// known reports whether the value is legal whatever the pipeline builds from it.
func (c Case) known() bool { return c.Certainty >= choose.FromName }
