// Package fix edits a target's templates so that its findings go away, and
// proves each edit on a copy before it offers it.
//
// The proof has three parts: the inputs that worked give the same objects, the
// witness passes, and a second search finds nothing new. Edits are proved
// together, and told apart only when a part fails.
package fix

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/manifestfuzz/manifestfuzz/internal/command/discover"
	"github.com/manifestfuzz/manifestfuzz/internal/command/reader"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/internal/secret"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A Target is something that was searched, and the means to search it again.
type Target struct {
	discover.Target
	// Original is its pipeline, and Found is what a search with Options found in that.
	Original pipelines.Pipeline
	Options  search.Options
	Found    *search.Result
	// Open returns the pipeline of a copy.
	Open func(discover.Target) (pipelines.Pipeline, error)
	// OpenShipped is Open without the values that the user gave, or nil if there are none.
	OpenShipped func(discover.Target) (pipelines.Pipeline, error)
	// Wanted picks the sites to mend.
	Wanted func(properties.Finding, properties.Site) bool
}

var dialects = map[reader.Language]dialect{reader.Sprig: sprig, reader.GoStrings: html, reader.Variables: envsubst}

// Supports returns nil if the target has templates that can be edited, and otherwise says why not.
func Supports(t discover.Target) error {
	if _, ok := dialects[t.Reader().Edits]; !ok {
		return fmt.Errorf("the %s pipeline has no templates to edit", t.Pipeline)
	}
	if info, err := os.Stat(t.Dir()); err == nil && !info.IsDir() {
		return errors.New("an archive cannot be edited; unpack it first")
	}
	return nil
}

// Mends returns a test for the findings of a target for which there is a sort of edit.
func Mends(t discover.Target) func(properties.Finding) bool {
	return func(f properties.Finding) bool {
		return Supports(t) == nil && f.Dependency == "" && slices.ContainsFunc(f.Sites, func(site properties.Site) bool {
			_, ok := cureFor(f, site)
			return ok
		})
	}
}

// A fixer works on one target.
type fixer struct {
	guard *secret.Guard
	Target
	description *pipelines.Description
	dialect     dialect
	goDialects  map[place]dialect
	sources     map[string]source
	scratch     *scratch
	comparer    *comparer
	// shipped and shippedComparer are for the target without the user's values.
	shipped         *pipelines.Description
	shippedComparer *comparer

	mends []*mend
	// revisions counts the times that a mend was added or rejected.
	revisions int
	// searches holds what the search found in each draft that it saw.
	searches []searched
	// compared is the index of the sample that differed last.
	compared int
	// loaded and loadedShipped are the pipelines of the draft that the scratch holds.
	loaded, loadedShipped pipelines.Pipeline
}

// Prove returns the edits that mend the wanted sites. It changes none of the target's files.
func Prove(ctx context.Context, t Target) (result *Result, err error) {
	if err := Supports(t.Target); err != nil {
		return nil, err
	}
	f := &fixer{Target: t, dialect: dialects[t.Reader().Edits], sources: map[string]source{}, comparer: &comparer{original: t.Original}}
	if f.description, err = t.Original.Describe(); err != nil {
		return nil, err
	}
	f.guard = judge.GuardOf(f.description)
	defer func() { err = f.guard.Error(err) }()
	if t.Reader().Edits == reader.GoStrings {
		if f.goDialects, err = goDialects(t.Dir()); err != nil {
			return nil, err
		}
	}
	untouched := f.draft(nil)
	f.searches = []searched{{untouched, t.Found.Findings}}
	f.takeWanted(f.review(untouched), t.Found.Findings)
	if len(f.active()) == 0 {
		return f.result(untouched, t.Found.Findings), nil
	}
	if f.shipped = f.description; t.OpenShipped != nil {
		f.shippedComparer = &comparer{}
		if f.shippedComparer.original, err = t.OpenShipped(t.Target); err != nil {
			return nil, err
		}
		if f.shipped, err = f.shippedComparer.original.Describe(); err != nil {
			return nil, err
		}
	}
	if f.scratch, err = newScratch(t); err != nil {
		return nil, fmt.Errorf("copying the target: %w", err)
	}
	defer func() { err = errors.Join(err, f.scratch.remove()) }()
	return f.settle(ctx)
}

// settle runs the parts of the proof, the cheapest first, until a draft passes them all.
// It ends because a mend has only so many rewrites.
func (f *fixer) settle(ctx context.Context) (*Result, error) {
	parts := []func(context.Context, draft) error{f.keepReadable, f.compareFast, f.replayWitnesses, f.searchAgain, f.compareExact}
	for {
		d, revisions := f.draft(f.active()), f.revisions
		for _, part := range parts {
			if err := part(ctx, d); err != nil {
				return nil, err
			}
			if f.revisions != revisions {
				break
			}
		}
		if f.revisions == revisions {
			findings, err := f.search(ctx, d)
			return f.result(d, findings), err
		}
	}
}

func (f *fixer) wanted(finding properties.Finding) []claim {
	var claims []claim
	for _, site := range finding.Sites {
		if f.Wanted(finding, site) {
			claims = append(claims, claim{finding, site})
		}
	}
	return claims
}

func (f *fixer) takeWanted(r review, findings []properties.Finding) {
	for _, finding := range findings {
		for _, c := range f.wanted(finding) {
			r.take(c, nil)
		}
	}
}

// errUnreadable marks a draft that the engine cannot load.
var errUnreadable = errors.New("the engine does not take the edit")

// load returns the pipeline of a draft.
func (f *fixer) load(d draft) (pipelines.Pipeline, error) {
	if f.loaded != nil && d.same(draft{texts: f.scratch.written}) {
		return f.loaded, nil
	}
	f.loaded, f.loadedShipped = nil, nil
	if err := f.scratch.write(d.texts, f.source); err != nil {
		return nil, err
	}
	pipeline, err := f.Open(f.copied())
	if err != nil {
		return nil, err
	}
	if _, err := pipeline.Describe(); err != nil {
		return nil, errors.Join(errUnreadable, err)
	}
	f.loaded = pipeline
	return pipeline, nil
}

// loadShipped returns the draft that was loaded last, without the user's values. It is nil if there are none.
func (f *fixer) loadShipped() (pipeline pipelines.Pipeline, err error) {
	if f.loadedShipped == nil && f.OpenShipped != nil {
		f.loadedShipped, err = f.OpenShipped(f.copied())
	}
	return f.loadedShipped, err
}

func (f *fixer) copied() discover.Target {
	copied := f.Target.Target
	if copied.Path = f.scratch.dir; f.Path != f.Dir() {
		copied.Path = filepath.Join(f.scratch.dir, filepath.Base(f.Path))
	}
	return copied
}

// A test returns why a pipeline fails it, or "".
type test func(pipelines.Pipeline) (string, error)

func (f *fixer) try(mends []*mend, t test) (string, error) {
	pipeline, err := f.load(f.draft(mends))
	if errors.Is(err, errUnreadable) && len(mends) > 0 {
		return errUnreadable.Error(), nil
	}
	if err != nil {
		return "", fmt.Errorf("loading a copy of the target: %w", err)
	}
	return t(pipeline)
}

// narrow finds the edits for which a test fails, by halving, and rejects them.
// With all edits made, it is known to fail for this reason.
func (f *fixer) narrow(reason string, t test) error {
	if baseless, err := f.try(nil, t); err != nil || baseless != "" {
		return errors.Join(err, unlikeOriginal(baseless))
	}
	var passed []*mend
	var split func(group []*mend, reason string) error
	split = func(group []*mend, reason string) (err error) {
		group = slices.DeleteFunc(slices.Clone(group), func(m *mend) bool { return !slices.Contains(f.active(), m) })
		if reason == "" && len(group) > 0 {
			reason, err = f.try(slices.Concat(passed, group), t)
		}
		switch {
		case err != nil || len(group) == 0:
			return err
		case reason == "":
			passed = append(passed, group...)
			return nil
		case len(group) == 1:
			f.reject(group[0], reason)
			return split(group, "")
		}
		if err := split(group[:len(group)/2], ""); err != nil {
			return err
		}
		return split(group[len(group)/2:], "")
	}
	revisions := f.revisions
	if err := split(f.active(), reason); err != nil || f.revisions != revisions {
		return err
	}
	return fmt.Errorf("no edit can be proved, because the target renders differently each time: %s", reason)
}

func unlikeOriginal(reason string) error {
	if reason == "" {
		return nil
	}
	return fmt.Errorf("no edit can be proved, because even an untouched copy fails the proof: %s", reason)
}
