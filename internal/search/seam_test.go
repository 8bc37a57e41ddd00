package search_test

import (
	"context"
	"errors"
	"testing"

	"github.com/manifestfuzz/manifestfuzz/corpus"
	"github.com/manifestfuzz/manifestfuzz/envtest"
	seam "github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// retagging is a check that the search has never heard of: it stores the objects, and then changes them.
var retagging = &seam.Check{
	Name: "retagging", Doc: "A new tag is taken.", Kinds: []seam.Kind{{Name: "frozen"}},
	Cases: func(_ context.Context, p *seam.Pass) ([]seam.Case, error) {
		return []seam.Case{{
			Case:   judge.Case{Needs: pipelines.Values{"extra": true}, Input: p.Inputs.Input("tag"), Value: "v2"},
			Before: []properties.Step{{Values: pipelines.Values{"tag": "v0"}}},
		}}, nil
	},
	Run: func(ctx context.Context, p *seam.Pass, c seam.Case) (verdict judge.Verdict, err error) {
		sandbox, err := p.Server.Sandbox(ctx)
		if err != nil {
			return verdict, err
		}
		defer func() { err = errors.Join(err, sandbox.Close(ctx)) }()
		for _, request := range []pipelines.Request{{Values: c.Needs.With("tag", c.Before[0].Values["tag"])}, c.Request()} {
			r, err := p.Render(ctx, request)
			if err != nil {
				return verdict, err
			}
			for _, object := range r.Objects() {
				if answer, err := sandbox.Store(ctx, object.Content, properties.Apply); err != nil {
					return verdict, err
				} else if !answer.Accepted() {
					fault := judge.Fault{Kind: "frozen", Cause: "immutable", Subject: object.Kind(), Message: answer.Complaints[0].Message}
					verdict.Faults = append(verdict.Faults, fault.In(r, object, pipelines.Path{}.Key("data")))
				}
			}
		}
		return judge.Verdict{Judged: true, Faults: verdict.Faults}, nil
	},
}

func TestACheckOfTwoStepsIsShrunkSavedAndReplayed(t *testing.T) {
	const values, text = "tag: v1\nextra: false", configMap + "data: {tag: {{ quote .Values.tag }}}\n"
	options := search.Options{Checks: []*seam.Check{retagging}, Server: envtest.Shared(t)}
	broken, mended := chart(t, values, text+"immutable: true\n"), chart(t, values, text)
	findings := check(t, broken, options)
	if len(findings) != 1 || len(findings[0].Needs) != 0 || findings[0].RankedBy == "" || findings[0].Sites[0].Line != 6 {
		t.Fatalf("got %+v", findings)
	}
	if alarms := check(t, mended, options); len(alarms) > 0 {
		t.Errorf("the mended chart gives %+v", alarms)
	}
	store := corpus.Open(t.TempDir())
	_, err := store.Save(search.Entry("shop", "helm", findings[0]))
	stored, loadErr := store.Load()
	if err := errors.Join(err, loadErr); err != nil {
		t.Fatal(err)
	}
	for want, pipeline := range map[search.Status]pipelines.Pipeline{search.Fails: broken, search.Passes: mended} {
		replayed, err := search.Replay(t.Context(), pipeline, options, []corpus.Entry{stored[0].Entry})
		if err != nil || replayed[0].Status != want || want == search.Fails && replayed[0].Finding.ID != findings[0].ID {
			t.Errorf("got %+v, %v; want %s", replayed, err, want)
		}
	}
	replayed, err := search.Replay(t.Context(), broken, search.Options{Server: options.Server}, []corpus.Entry{stored[0].Entry})
	if err != nil || replayed[0].Doubt == "" {
		t.Errorf("without its check, the entry gives %+v, %v", replayed, err)
	}
}
