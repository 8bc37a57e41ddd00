package search

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A ledger holds what a search has found and done so far.
type ledger struct {
	mu       sync.Mutex
	findings map[string]properties.Finding
	reached  map[string]bool
	cases    map[uint64]struct{}
	// faults holds those that some finding explains.
	faults map[judge.Key]bool
}

func (l *ledger) explain(faults []judge.Fault) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, fault := range faults {
		l.faults[fault.Key()] = true
	}
}

func (l *ledger) hasFault(key judge.Key) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.faults[key]
}

func (l *ledger) reach(input string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.reached[input] = true
}

// count notes a case. A long run has millions, so only their hashes are kept.
func (l *ledger) count(input string, value any) {
	key := hashOf(fmt.Sprintf("%s\x00%#v", input, value))
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cases[key] = struct{}{}
}

// has reports whether a finding is known, at this severity or a worse one.
func (l *ledger) has(id string, severity properties.Severity) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.findings[id].Severity.Rank() >= severity.Rank()
}

// add files a finding, and reports whether it is new or worse than the one that it joins.
func (l *ledger) add(finding properties.Finding) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	old := l.findings[finding.ID]
	worse := finding.Severity.Rank() > old.Severity.Rank()
	kept, joined := old, finding
	if worse {
		kept, joined = finding, old
	}
	if joined.Severity != properties.Low || kept.Severity == properties.Low {
		for _, site := range joined.Sites {
			if site.Needs == nil && !contains(kept.Needs, joined.Needs) {
				site.Needs = joined.Needs
			}
			if !slices.ContainsFunc(kept.Sites, func(s properties.Site) bool { return sameSite(s, site) }) {
				kept.Sites = append(slices.Clip(kept.Sites), site)
			}
		}
	}
	l.findings[finding.ID] = kept
	return worse
}

func sameSite(a, b properties.Site) bool {
	return a.File == b.File && a.Line == b.Line && a.Object == b.Object && a.Field == b.Field
}

// Record files a finding, so that it is part of the result and is not searched for again.
func (s *Search) Record(finding properties.Finding) {
	if s.ledger.add(finding) && s.options.Found != nil {
		s.callback.Lock()
		defer s.callback.Unlock()
		s.options.Found(finding)
	}
}

// Result returns what has been found so far.
func (s *Search) Result() *Result {
	s.ledger.mu.Lock()
	defer s.ledger.mu.Unlock()
	result := &Result{
		Name: s.Name(), Pipeline: s.Kind(), Seed: s.options.Seed, Notes: s.notes(),
		Findings: slices.AppendSeq([]properties.Finding{}, maps.Values(s.ledger.findings)),
		Stats: Stats{
			Branches: len(s.description.Branches), Cases: len(s.ledger.cases), Renders: s.judge.Renders(),
			ServerRequests: s.judge.Requests(), Seconds: float64(time.Since(s.started).Milliseconds()) / 1000,
		},
	}
	if s.options.Server != nil {
		result.Server = s.options.Server.Version()
	}
	slices.SortFunc(result.Findings, func(a, b properties.Finding) int {
		return cmp.Or(cmp.Compare(b.Severity.Rank(), a.Severity.Rank()), cmp.Compare(len(a.Needs), len(b.Needs)),
			cmp.Compare(len(b.Sites), len(a.Sites)), cmp.Compare(a.Input, b.Input), cmp.Compare(a.ID, b.ID))
	})
	s.tallyInputs(result)
	s.tallyBranches(result)
	for _, sc := range s.scenes {
		result.Kept = append(result.Kept, sc.Values)
	}
	return result
}

func (s *Search) tallyInputs(result *Result) {
	// A change to a map or a list reaches what lies above it too.
	reached := map[string]bool{}
	for name := range s.ledger.reached {
		path, _ := pipelines.ParsePath(name)
		for n := range path {
			reached[path[:n+1].String()] = true
		}
	}
	for _, input := range s.inputs.listed {
		if input.Ambient || s.inputs.parents[input.Name] && input.Default == nil && !reached[input.Name] && input.Uses == 0 {
			continue
		}
		result.Stats.Inputs++
		why := "it changed no object in any rendering"
		switch {
		case reached[input.Name]:
			result.Stats.InputsReached++
			continue
		case s.options.Shards > 1:
			continue
		case s.inputs.surveyed && input.Uses == 0 && !s.inputs.passedThrough(input.Name):
			why = "no template reads it"
		}
		result.Unreached = append(result.Unreached, Gap{Input: input.Name, Why: why})
	}
}

func (s *Search) tallyBranches(result *Result) {
	for i, branch := range s.description.Branches {
		covered := s.explored.Covered[i]
		result.Branches = append(result.Branches, BranchCoverage{File: branch.File, Line: branch.Line, Keyword: branch.Keyword, Covered: covered})
		if covered {
			result.Stats.BranchesCovered++
		} else {
			result.Unreached = append(result.Unreached, Gap{File: branch.File, Line: branch.Line, Why: s.judge.Guard().Text(s.explored.Why[i])})
		}
	}
}

func (s *Search) notes() []string {
	notes := slices.Clone(s.description.Notes)
	if s.sparedLow {
		notes = append(notes, fmt.Sprintf("with over %d inputs, values that could only give low findings were left out; --show low tries them", manyInputs))
	}
	if len(s.base.Values) > 0 {
		notes = append(notes, "the defaults are refused, so every rendering also sets "+strings.Join(s.base.Values.Names(), ", "))
	}
	if s.base.rendering.Failure() != nil {
		notes = append(notes, "the defaults fail, which hides other faults: check again once they are mended")
	}
	if kinds := s.judge.Unserved(); len(kinds) > 0 {
		notes = append(notes, "the server has no definition of "+strings.Join(kinds, ", ")+
			", so only their metadata and the offline stages were checked (--crds supplies definitions)")
	}
	if s.options.Server == nil {
		notes = append(notes, "no API server was asked, so pruning and invalid names went unchecked")
	}
	for _, d := range s.inputs.declared {
		if !s.inputs.exists(d.path.String()) {
			notes = append(notes, "a domain is declared for "+d.path.String()+", which is not an input")
		}
	}
	return lo.Map(notes, func(note string, _ int) string { return s.judge.Guard().Text(note) })
}
