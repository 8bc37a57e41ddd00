// Package drive is the body of the packages fuzz and offline, which document it.
// It links no server: the caller says where one comes from.
package drive

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

const (
	seedVariable   = "MANIFESTFUZZ_SEED"
	corpusVariable = "MANIFESTFUZZ_CORPUS"
	// collectVariable names a folder for a long run's findings.
	collectVariable = "MANIFESTFUZZ_COLLECT"
)

// An Option is one of either package's own option types.
type Option interface{ ~func(*Settings) }

// A ServerSource gives the server of a run whose options name none. It is nil in an offline run.
type ServerSource func(context.Context) (properties.Server, error)

// Settings are what the options change.
type Settings struct {
	search  search.Options
	cases   *int
	corpus  string
	failOn  properties.Severity
	ignored []string
}

func settingsOf[O Option](ctx context.Context, source ServerSource, options []O) (Settings, error) {
	s := Settings{
		search: search.Options{Seed: 1, Domains: map[string]properties.Domain{}},
		corpus: filepath.Join("testdata", "manifestfuzz"), failOn: properties.Medium,
	}
	if dir := os.Getenv(corpusVariable); dir != "" {
		s.corpus = dir
	}
	for _, option := range options {
		option(&s)
	}
	if text := os.Getenv(seedVariable); text != "" {
		var err error
		if s.search.Seed, err = strconv.ParseInt(text, 10, 64); err != nil {
			return s, fmt.Errorf("%s must be a whole number, not %q", seedVariable, text)
		}
	}
	if s.cases != nil && *s.cases < 0 {
		return s, fmt.Errorf("the number of Cases is %d, and cannot be negative", *s.cases)
	}
	if s.failOn.Rank() == 0 {
		return s, fmt.Errorf("the option FailOn takes high, medium or low, not %q", s.failOn)
	}
	for i, p := range s.search.Properties {
		if p.Name == "" || slices.ContainsFunc(s.search.Properties[:i], func(other check.Property) bool { return other.Name == p.Name }) {
			return s, fmt.Errorf("each property needs a name of its own, and one has %q", p.Name)
		}
	}
	var err error
	if s.search.Server == nil && source != nil {
		s.search.Server, err = source(ctx)
	}
	return s, err
}

// casesFor returns how many random values each input gets. A reconciler's cases are slow.
func (s Settings) casesFor(description *pipelines.Description) int {
	switch {
	case s.cases != nil:
		return *s.cases
	case description.Controller != nil:
		return 2
	}
	return 20
}

func (s Settings) fails(finding properties.Finding) bool {
	return finding.Severity.Rank() >= s.failOn.Rank() && !slices.Contains(s.ignored, finding.ID)
}

// Against names the server.
func Against(server properties.Server) func(*Settings) {
	return func(s *Settings) { s.search.Server = server }
}

// Typed adds the typed stage.
func Typed(typed *pipelines.Typed) func(*Settings) {
	return func(s *Settings) { s.search.Typed = typed }
}

// Domain declares an input's legal values.
func Domain(input string, domain properties.Domain) func(*Settings) {
	return func(s *Settings) { s.search.Domains[input] = domain }
}

// Expect adds expectations.
func Expect(expectations ...properties.Expectation) func(*Settings) {
	return func(s *Settings) { s.search.Expect = append(s.search.Expect, expectations...) }
}

// Seed sets the seed.
func Seed(seed int64) func(*Settings) { return func(s *Settings) { s.search.Seed = seed } }

// Cases sets the number of random values.
func Cases(n int) func(*Settings) { return func(s *Settings) { s.cases = &n } }

// Corpus sets the folder of saved failures.
func Corpus(dir string) func(*Settings) { return func(s *Settings) { s.corpus = dir } }

// FailOn sets the lowest severity that fails.
func FailOn(severity properties.Severity) func(*Settings) {
	return func(s *Settings) { s.failOn = severity }
}

// Ignore lets findings pass.
func Ignore(ids ...string) func(*Settings) {
	return func(s *Settings) { s.ignored = append(s.ignored, ids...) }
}
