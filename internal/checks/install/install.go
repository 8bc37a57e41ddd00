// Package install checks that the defaults, and each set of harmless inputs, install as they are written.
package install

import (
	"context"

	"github.com/manifestfuzz/manifestfuzz/corpus"
	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Check reports what the judge sees in a rendering by itself.
var Check = &check.Check{
	Name: "install",
	Doc:  "The defaults and each feature render, decode, and are taken by the installer and the server.",
	Kinds: check.Kinds(
		properties.RenderError, properties.ParseError, properties.TypeChanged, properties.ValueChanged, properties.ValueDropped,
		properties.DuplicateKey, properties.FieldPruned, properties.ServerRejected, properties.NameCollision, properties.NameDrift,
		properties.DecoderMismatch,
	),
	Inspect: func(_ context.Context, p *check.Pass, scene check.Scene) ([]judge.Fault, error) {
		check.State[retyped](p).note(p, scene)
		return scene.Faults, nil
	},
	Mangles: true,
	Cases:   retypedCases,
	Run:     run,
	Weigh:   weigh,
	Settle:  settle,
	Owns:    func(entry corpus.Entry) bool { return entry.Domain == "" },
}

func run(ctx context.Context, p *check.Pass, c check.Case) (judge.Verdict, error) {
	r, err := p.Render(ctx, c.Request())
	if err != nil {
		return judge.Verdict{}, err
	}
	var refused []judge.Fault
	switch {
	case c.About == nil && !p.OnOtherCluster(r.Request.Values):
		refused, err = p.Judge.Submit(ctx, r, nil)
	case c.About != nil && (c.About.Stage == pipelines.StageServer || c.About.Stage == pipelines.StageTyped):
		refused, err = p.Judge.SubmitAbout(ctx, r, *c.About)
	}
	return judge.Verdict{Faults: append(p.Judge.Inspect(r, nil), refused...)}, err
}
