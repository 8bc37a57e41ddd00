package search

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/checks"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/explore"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/rank"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A Result is what a search found in one target, and what it left unchecked.
type Result struct {
	// Name is the pipeline's [pipelines.Description.Name].
	Name string `json:"name"`
	// Pipeline is the pipeline's kind.
	Pipeline string `json:"pipeline"`
	// Server is the API server's version, or empty if none was asked.
	Server string `json:"server"`
	Seed   int64  `json:"seed"`
	// Findings has the worst first.
	Findings []properties.Finding `json:"findings"`
	Stats    Stats                `json:"stats"`
	// Unreached lists the inputs and branches that no rendering reached.
	Unreached []Gap `json:"unreached,omitempty"`
	// Rules counts the findings that each rule has lowered, and the faults that it has dropped.
	Rules []RuleCount `json:"rules,omitempty"`
	// Unchecked lists the objects and releases that were not judged.
	Unchecked []model.Unchecked `json:"unchecked,omitempty"`
	// Notes say what else went unchecked.
	Notes []string `json:"notes,omitempty"`

	// Branches lists every branch, for reports that show coverage.
	Branches []BranchCoverage `json:"-"`
	// Kept holds the inputs that reached something new.
	Kept []pipelines.Values `json:"-"`
}

// NoDefinition is why a kind goes unchecked.
const NoDefinition = "no definition is known, so little but the metadata was judged; manifestfuzz fetch or --crds supplies one"

// Stats measure the work of a search.
type Stats struct {
	Inputs          int `json:"inputs"`
	InputsReached   int `json:"inputsReached"`
	Branches        int `json:"branches"`
	BranchesCovered int `json:"branchesCovered"`
	// Cases counts distinct pairs of an input and a value that reached the
	// output and got a verdict.
	Cases          int     `json:"cases"`
	Renders        int     `json:"renders"`
	ServerRequests int     `json:"serverRequests"`
	Seconds        float64 `json:"seconds"`
	// Objects counts those that the values make as they are given, and ObjectsUnchecked those of them whose kind has no definition.
	Objects          int `json:"objects,omitempty"`
	ObjectsUnchecked int `json:"objectsUnchecked,omitempty"`
}

// A RuleCount says how often a rule has kept something from the report.
type RuleCount struct {
	Rule    string `json:"rule"`
	Lowered int    `json:"lowered,omitempty"`
	Dropped int    `json:"dropped,omitempty"`
	Why     string `json:"why"`
}

// A Gap is an input, or else a branch, that was not reached.
type Gap struct {
	Input string `json:"input,omitempty"`
	File  string `json:"file,omitempty"`
	Line  int    `json:"line,omitempty"`
	Why   string `json:"why"`
}

// BranchCoverage says whether a branch ran.
type BranchCoverage struct {
	File    string
	Line    int
	Keyword string
	Covered bool
}

// Result returns what has been found so far.
func (s *Search) Result() *Result {
	notes := s.notes()
	s.ledger.mu.Lock()
	defer s.ledger.mu.Unlock()
	result := &Result{
		Name: s.Description.Name, Pipeline: s.Description.Kind, Seed: s.options.Seed, Notes: notes,
		Findings: slices.AppendSeq([]properties.Finding{}, maps.Values(s.ledger.findings)),
		Stats: Stats{
			Branches: len(s.Description.Branches), Cases: len(s.ledger.cases), Renders: s.Judge.Renders(),
			ServerRequests: s.Judge.Requests(), Seconds: float64(time.Since(s.started).Milliseconds()) / 1000,
		},
	}
	if s.options.Server != nil {
		result.Server = s.options.Server.Version()
	}
	slices.SortFunc(result.Findings, func(a, b properties.Finding) int {
		return cmp.Or(cmp.Compare(b.Severity.Rank(), a.Severity.Rank()), cmp.Compare(len(a.Needs), len(b.Needs)),
			cmp.Compare(len(b.Sites), len(a.Sites)), cmp.Compare(a.Input, b.Input), cmp.Compare(a.ID, b.ID))
	})
	result.Unchecked = slices.Clone(s.Description.Unchecked)
	for _, kind := range s.Judge.Unserved() {
		result.Unchecked = append(result.Unchecked, model.Unchecked{What: s.Judge.Guard().Text(kind), Why: NoDefinition})
	}
	s.tallyInputs(result)
	s.tallyBranches(result)
	if s.AsGiven {
		// Nothing was sought, so nothing was missed.
		result.Unreached, result.Stats.Inputs, result.Stats.InputsReached = nil, len(s.ledger.cases), len(s.ledger.cases)
		result.Stats.Objects, result.Stats.ObjectsUnchecked = len(s.Defaults.Objects()), lo.CountBy(s.Defaults.Objects(), s.Judge.IsUnserved)
	}
	for _, rule := range rank.Rules() {
		count := RuleCount{
			Rule: rule.Name, Why: rule.Why, Dropped: lo.CountBy(lo.Keys(s.ledger.dropped), func(d drop) bool { return d.rule == rule.Name }),
			Lowered: lo.CountBy(result.Findings, func(f properties.Finding) bool { return f.RankedBy == rule.Name && f.Severity == properties.Low }),
		}
		if count.Lowered+count.Dropped > 0 {
			result.Rules = append(result.Rules, count)
		}
	}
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
	for _, input := range s.Inputs.Listed() {
		if input.Ambient || s.Inputs.IsParent(input.Name) && input.Default == nil && !reached[input.Name] && input.Uses == 0 {
			continue
		}
		result.Stats.Inputs++
		why, block := "it changed no object in any rendering", s.Inputs.BlockOf(input.Name)
		switch {
		case reached[input.Name], block != "" && reached[block]:
			result.Stats.InputsReached++
			continue
		case s.options.Shards > 1:
			continue
		case s.options.SpareBorrowed && input.Borrowed:
			why = explore.Spared
		case s.surplus[input.Name]:
			why = surplusInput
		case s.Inputs.IsUnread(input):
			why = "no template reads it"
		}
		result.Unreached = append(result.Unreached, Gap{Input: input.Name, Why: why})
	}
}

func (s *Search) tallyBranches(result *Result) {
	for i, branch := range s.Description.Branches {
		covered := s.explored.Covered[i]
		result.Branches = append(result.Branches, BranchCoverage{File: branch.File, Line: branch.Line, Keyword: branch.Keyword, Covered: covered})
		if covered {
			result.Stats.BranchesCovered++
		} else {
			result.Unreached = append(result.Unreached, Gap{File: branch.File, Line: branch.Line, Why: s.Judge.Guard().Text(s.explored.Why[i])})
		}
	}
}

func (s *Search) notes() []string {
	notes := slices.Clone(s.Description.Notes)
	if s.sparedLow {
		notes = append(notes, fmt.Sprintf("with over %d inputs, values that could only give low findings were left out; --show low tries them", manyInputs))
	}
	if s.options.SpareBorrowed {
		notes = append(notes, fmt.Sprintf("with over %d inputs, the %d that only dependencies have kept their defaults; --fail-on-dependencies tries them",
			hugeTarget, lo.CountBy(s.Description.Inputs, func(input pipelines.Input) bool { return input.Borrowed })))
	}
	if len(s.surplus) > 0 {
		notes = append(notes, fmt.Sprintf("with over %d inputs, %d that repeat another component's key in the same helper were not filled; --exhaustive tries them", hugeTarget, len(s.surplus)))
	}
	if s.explored.Untried > 0 {
		notes = append(notes, fmt.Sprintf("the input has many fields, and the %d innermost of its other shapes were left out", s.explored.Untried))
	}
	if len(s.Base.Values) > 0 {
		notes = append(notes, "the defaults are refused, so every rendering also sets "+strings.Join(s.Base.Values.Names(), ", "))
	}
	if s.Defaults.Failure() != nil {
		notes = append(notes, "the defaults fail, which hides other faults: check again once they are mended")
	}
	if kinds := s.Judge.Unserved(); len(kinds) > 0 {
		notes = append(notes, "the server has no definition of "+strings.Join(kinds, ", ")+
			", so their specs were checked only in part (--crds supplies definitions)")
	}
	if s.options.Server == nil {
		notes = append(notes, "no API server was asked, so pruning and invalid names went unchecked")
	}
	for _, name := range s.Inputs.Misdeclared() {
		notes = append(notes, "a domain is declared for "+name+", which is not an input")
	}
	for _, c := range s.options.Checks {
		if c.Conclude != nil {
			notes = append(notes, c.Conclude(s.Pass)...)
		}
	}
	if left, _ := lo.Difference(checks.All, s.options.Checks); len(left) > 0 {
		notes = append(notes, "these checks were left out: "+strings.Join(lo.Map(left, func(c *check.Check, _ int) string { return c.Name }), ", "))
	}
	return lo.Map(notes, func(note string, _ int) string { return s.Judge.Guard().Text(note) })
}
