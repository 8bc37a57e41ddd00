package check

import (
	"context"
	"reflect"
	"sync"

	"github.com/samber/lo"
	"golang.org/x/sync/errgroup"

	"github.com/manifestfuzz/manifestfuzz/internal/inputs/catalogue"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/choose"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/explore"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/whole"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A Pass is one target, as the checks see it. A replay explores nothing, so Run can
// count only on the fields down to Defaults.
type Pass struct {
	Judge       *judge.Judge
	Description *pipelines.Description
	Inputs      *catalogue.Catalogue
	// Server is nil in a run without one.
	Server properties.Server
	// Seed chooses the random values.
	Seed int64
	// Workers is the number of cores to use.
	Workers int
	// Exhaustive turns the short cuts off.
	Exhaustive bool
	// UpgradeFrom names the version that users have now, or is empty. Open reads such a version.
	UpgradeFrom string
	Open        func(revision string) (pipelines.Pipeline, error)
	// Properties are the user's own.
	Properties []Property
	// Space is set where the inputs are a Go value for compiled code.
	Space *whole.Space
	// AsGiven is true where nothing is searched: only the user's own values are judged.
	AsGiven bool
	// Defaults is the rendering of Base.
	Defaults *judge.Rendering

	// Base is the defaults, with whatever the target requires.
	Base explore.Scene
	// Scenes are small sets of inputs that each reach something, the smallest first.
	Scenes []explore.Scene
	// Stages are the large sets that the scenes merge into.
	Stages []explore.Scene
	// MadeUp holds the fields in which a default shows that the pipeline made up.
	MadeUp []choose.Sink
	// Reached reports whether an input has changed the output so far. A shard sees only its own.
	Reached func(input string) bool

	states sync.Map
}

// State returns the check's own *T for this target, which starts as the zero T.
func State[T any](p *Pass) *T {
	state, _ := p.states.LoadOrStore(reflect.TypeFor[T](), new(T))
	return state.(*T)
}

// Map calls work for each item on all workers, and returns the results in order.
func Map[T, R any](ctx context.Context, p *Pass, items []T, work func(context.Context, T) (R, error)) ([]R, error) {
	results := make([]R, len(items))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(p.Workers + 1)
	for i, item := range items {
		group.Go(func() (err error) {
			results[i], err = work(ctx, item)
			return err
		})
	}
	return results, group.Wait()
}

// Render renders and decodes.
func (p *Pass) Render(ctx context.Context, request pipelines.Request) (*judge.Rendering, error) {
	return p.Judge.Render(ctx, request, p.Defaults)
}

// Own returns the inputs that the target does not require.
func (p *Pass) Own(values pipelines.Values) pipelines.Values {
	return lo.OmitBy(values, func(name string, value any) bool {
		required, ok := p.Base.Values[name]
		return ok && reflect.DeepEqual(required, value)
	})
}

// OnOtherCluster reports whether the inputs pretend to another Kubernetes
// version, of which our server knows nothing.
func (p *Pass) OnOtherCluster(values pipelines.Values) bool {
	for name, value := range values {
		if _, isText := value.(string); isText && p.Inputs.IsAmbient(name) {
			return true
		}
	}
	return false
}
