// Package check says what a check is: one thing that must hold, as a value. A check
// proposes cases and returns faults. The search schedules, shrinks, ranks, saves and
// replays them, so a check knows nothing of that, nor of the other checks.
package check

import (
	"context"

	"github.com/manifestfuzz/manifestfuzz/corpus"
	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A Check needs a Name, a Doc, its Kinds, and one of Inspect, Vary and Cases. Its
// functions may be called from several goroutines at once. An error from one means
// that the harness broke.
type Check struct {
	// Name is what --only and --skip take, and what a saved entry records.
	Name string
	// Doc says in one sentence what must hold.
	Doc   string
	Kinds []Kind

	// Inspect returns the faults of a scene. It sees each one that the search renders.
	Inspect func(context.Context, *Pass, Scene) ([]judge.Fault, error)
	// Mangles is true if the faults of a scene befall what stands in their fields. See [Pass.Victim].
	Mangles bool
	// Vary proposes values for an input, each time that the search has traced it.
	Vary func(*Pass, Traced) []Case
	// AnyValue is true if Run can judge any legal value of a traced input. The drivers
	// then draw values for it, and the search shrinks them.
	AnyValue bool
	// Cases proposes cases of the check's own, once all inputs have been traced.
	Cases func(context.Context, *Pass) ([]Case, error)

	// Run judges one case from the start. The search calls it again to shrink a fault,
	// to confirm it, and to replay it. If Run is nil, the case is rendered and inspected.
	Run func(context.Context, *Pass, Case) (judge.Verdict, error)

	// Weigh returns what the check knows of a fault in a case, beyond the fault's own
	// evidence. For the zero fault it returns what holds of the case alone. It may be nil.
	Weigh func(*Pass, Case, judge.Fault) evidence.Set
	// Settle is like Weigh for what takes work to learn. It is called once, for the
	// first site of a finding that is shrunk and confirmed. It may be nil.
	Settle func(context.Context, *Pass, Case, judge.Fault, properties.Site) (evidence.Set, error)
	// Reproduce returns a shell command that shows the fault of a case, where one rendering and a dry run do not. It may be nil.
	Reproduce func(context.Context, *Pass, Case) (string, error)
	// Conclude returns notes on what went unchecked. It may be nil.
	Conclude func(*Pass) []string

	// Owns recognises an entry from before entries named their check. It may be nil.
	Owns func(corpus.Entry) bool
}

// A Scene is a rendering in which no input has an awkward value. It may have failed:
// see [judge.Rendering.Failure].
type Scene struct {
	*judge.Rendering
	// Base is the rendering of the defaults, or nil if this is it, or if they fail.
	// The search takes the base's faults out of those of any other scene.
	Base *judge.Rendering
	// Faults are those that the judge has seen in it.
	Faults []judge.Fault
}

// A Case is what a check runs. All but its last three fields are written to the corpus.
type Case struct {
	judge.Case
	// Before holds the steps that come before the case's own.
	Before []properties.Step

	// Trace spares Run the tracing of the input. It may be nil.
	Trace *judge.Trace
	// Likely is true if the value is expected to arrive as Trace predicts. The search may
	// then render it along with others, and calls Run only if it does not.
	Likely bool
	// About is the fault that the caller wants to see again. Run may spare itself the
	// others. It is nil where all are wanted.
	About *judge.Fault
}

// Judge runs a case of the check.
func (c *Check) Judge(ctx context.Context, p *Pass, one Case) (judge.Verdict, error) {
	if c.Run != nil {
		return c.Run(ctx, p, one)
	}
	r, err := p.Render(ctx, one.Request())
	if err != nil || r.Err != nil {
		return judge.Verdict{}, err
	}
	faults, err := c.Inspect(ctx, p, Scene{Rendering: r})
	return judge.Verdict{Faults: faults}, err
}
