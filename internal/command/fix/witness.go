package fix

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	"github.com/manifestfuzz/manifestfuzz/corpus"
	"github.com/manifestfuzz/manifestfuzz/internal/command/baseline"
	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// witness names a finding without its value, which may hold one of the user's.
func witness(f properties.Finding) string {
	return cmp.Or(f.Input, "the defaults") + " (id " + f.ID + ")"
}

// replay runs the witness of each claim on the user's engine.
func (f *fixer) replay(ctx context.Context, pipeline pipelines.Pipeline, claims []claim) ([]search.Replayed, error) {
	if len(claims) == 0 {
		return nil, nil
	}
	var entries []corpus.Entry
	indexes := make([]int, len(claims))
	for i, c := range claims {
		finding := c.finding
		finding.Needs, finding.Sites = c.needs(), nil
		entry := search.Entry(f.description.Name, f.description.Kind, finding)
		if entry.Domain == "" {
			entry.Object = c.site.Object
		}
		if indexes[i] = slices.IndexFunc(entries, func(e corpus.Entry) bool { return reflect.DeepEqual(e, entry) }); indexes[i] < 0 {
			indexes[i], entries = len(entries), append(entries, entry)
		}
	}
	replayed, err := search.Replay(ctx, pipeline, f.Options, entries)
	if err != nil {
		return nil, err
	}
	outcomes := make([]search.Replayed, len(claims))
	for i, index := range indexes {
		outcomes[i] = replayed[index]
	}
	return outcomes, nil
}

// replayWitnesses rejects the edits whose sites still fail, and takes on the
// sites that the mended ones hid.
func (f *fixer) replayWitnesses(ctx context.Context, d draft) error {
	var claims []claim
	var owners []*mend
	for _, m := range f.active() {
		for _, c := range m.claims {
			claims, owners = append(claims, c), append(owners, m)
		}
	}
	pipeline, err := f.load(d)
	if err != nil {
		return err
	}
	outcomes, err := f.replay(ctx, pipeline, claims)
	r := f.review(d)
	for i, outcome := range outcomes {
		m, finding := owners[i], outcome.Finding
		stays := slices.ContainsFunc(finding.Sites, func(site properties.Site) bool {
			return placeOf(site) == m.place && (site.Field == claims[i].site.Field || site.Field == "")
		})
		switch {
		case r.seen[m]:
		case outcome.Status == search.Stale, finding.Kind == properties.RenderError && claims[i].finding.Kind != properties.RenderError:
			r.seen[m] = true
			f.reject(m, "the edit cannot be seen to work for "+witness(claims[i].finding))
		case stays:
			r.seen[m] = true
			f.reject(m, "the fault remains for "+witness(claims[i].finding))
		}
	}
	for _, outcome := range outcomes {
		for _, c := range f.wanted(outcome.Finding) {
			if d.authors[placeOf(c.site)] == nil {
				r.take(c, nil)
			}
		}
	}
	return err
}

type searched struct {
	draft    draft
	findings []properties.Finding
}

func (f *fixer) search(ctx context.Context, d draft) ([]properties.Finding, error) {
	if i := slices.IndexFunc(f.searches, func(s searched) bool { return s.draft.same(d) }); i >= 0 {
		return f.searches[i].findings, nil
	}
	pipeline, err := f.load(d)
	if err != nil {
		return nil, err
	}
	result, err := search.Check(ctx, pipeline, f.Options)
	if err != nil {
		return nil, err
	}
	f.searches = append(f.searches, searched{d, result.Findings})
	return result.Findings, nil
}

// searchAgain searches a draft. What the edits have caused is mended too, or
// else they are rejected. What they have left or uncovered is taken on.
func (f *fixer) searchAgain(ctx context.Context, d draft) error {
	findings, err := f.search(ctx, d)
	if err != nil {
		return err
	}
	caused, err := f.caused(ctx, d, findings)
	if err != nil {
		return err
	}
	r, revisions := f.review(d), f.revisions
	for _, c := range caused {
		authors := d.authorsOf(c.site)
		if r.take(c, authors) {
			continue
		}
		for _, m := range authors {
			if !r.seen[m] {
				r.seen[m] = true
				f.reject(m, newFinding(c))
			}
		}
	}
	if len(caused) > 0 && f.revisions == revisions {
		return f.narrow(newFinding(caused[0]), func(pipeline pipelines.Pipeline) (string, error) {
			outcomes, err := f.replay(ctx, pipeline, caused[:1])
			if err != nil || outcomes[0].Status != search.Fails {
				return "", err
			}
			return newFinding(caused[0]), nil
		})
	}
	f.takeWanted(r, findings)
	return nil
}

func newFinding(c claim) string {
	return "the edit causes a new finding: " + string(c.finding.Kind) + " with " + witness(c.finding)
}

// authorsOf returns the mends that changed a line on a value's way to a site.
func (d draft) authorsOf(site properties.Site) []*mend {
	authors := slices.Clone(d.authors[placeOf(site)])
	for _, origin := range site.Origins {
		if at := (place{origin.File, origin.Line}); at != placeOf(site) {
			authors = append(authors, d.authors[at]...)
		}
	}
	return authors
}

// caused returns the sites of a draft that the original does not have. The first
// search may have missed one, or a worse fault may have hidden it, so the
// original has the last word.
func (f *fixer) caused(ctx context.Context, d draft, findings []properties.Finding) ([]claim, error) {
	var known baseline.Known
	for _, finding := range f.Found.Findings {
		known = append(known, baseline.Record("", finding))
	}
	var suspects []claim
	for _, finding := range findings {
		for i, site := range finding.Sites {
			// Only the first site is sure to show with the finding's own witness.
			if !known.Has(finding, site) && (i == 0 || len(d.authorsOf(site)) > 0) {
				suspects = append(suspects, claim{finding, site})
			}
		}
	}
	outcomes, err := f.replay(ctx, f.Original, suspects)
	if err != nil {
		return nil, err
	}
	var caused []claim
	for i, c := range suspects {
		old := outcomes[i].Finding
		stopped := old.Kind == properties.ParseError || old.Kind == properties.RenderError
		there := old.Cause == c.finding.Cause && slices.ContainsFunc(old.Sites, func(site properties.Site) bool {
			return site.Object == c.site.Object && site.Field == c.site.Field || placeOf(site) == placeOf(c.site)
		})
		if outcomes[i].Status != search.Fails || !stopped && !there && len(d.authorsOf(c.site)) > 0 {
			caused = append(caused, c)
		}
	}
	return caused, nil
}
