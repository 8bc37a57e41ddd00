// Package fuzz drives the checks from go test and go test -fuzz.
//
//	var store = pipelines.Template(text, Params{Name: "db", Namespace: "shop", Replicas: 1})
//
//	func TestStore(t *testing.T) { fuzz.Check(t, store, fuzz.Against(envtest.Shared(t))) }
//	func FuzzStore(f *testing.F) { fuzz.Run(f, store, fuzz.Against(envtest.Shared(f))) }
//
// Both run what the corpus holds first, and save each new failure to it.
package fuzz

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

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

// An Option changes how a pipeline is checked.
type Option func(*settings)

type settings struct {
	search  search.Options
	cases   int
	corpus  string
	failOn  properties.Severity
	ignored []string
}

func settingsOf(options []Option) (settings, error) {
	s := settings{
		search: search.Options{Seed: 1, Domains: map[string]properties.Domain{}},
		cases:  20, corpus: filepath.Join("testdata", "manifestfuzz"), failOn: properties.Medium,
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
	if s.cases < 0 {
		return s, fmt.Errorf("the number of Cases is %d, and cannot be negative", s.cases)
	}
	if s.failOn.Rank() == 0 {
		return s, fmt.Errorf("the option FailOn takes high, medium or low, not %q", s.failOn)
	}
	return s, nil
}

func (s settings) fails(finding properties.Finding) bool {
	return finding.Severity.Rank() >= s.failOn.Rank() && !slices.Contains(s.ignored, finding.ID)
}

// Against gives an API server the last word. Without one, the check ends at the
// typed stage, and misses pruned fields and invalid names.
func Against(server properties.Server) Option { return func(s *settings) { s.search.Server = server } }

// Typed adds the typed stage, with your scheme and, if you like, your own
// decoder and converter.
func Typed(typed *pipelines.Typed) Option { return func(s *settings) { s.search.Typed = typed } }

// Domain declares the legal values of an input, which may be a pattern such as
// "Ports[*].Name". Without it, the input's name and sinks choose a domain.
func Domain(input string, domain properties.Domain) Option {
	return func(s *settings) { s.search.Domains[input] = domain }
}

// Expect states names and namespaces that must hold for every input.
func Expect(expectations ...properties.Expectation) Option {
	return func(s *settings) { s.search.Expect = append(s.search.Expect, expectations...) }
}

// Seed chooses the random values. The default is 1, and MANIFESTFUZZ_SEED overrides it.
func Seed(seed int64) Option { return func(s *settings) { s.search.Seed = seed } }

// Cases sets how many random values each input gets after its listed ones. The default is 20.
func Cases(n int) Option { return func(s *settings) { s.cases = n } }

// Corpus sets the folder of saved failures. The default is MANIFESTFUZZ_CORPUS,
// or else testdata/manifestfuzz.
func Corpus(dir string) Option { return func(s *settings) { s.corpus = dir } }

// FailOn sets the lowest severity that fails the test. The default is medium.
func FailOn(severity properties.Severity) Option { return func(s *settings) { s.failOn = severity } }

// Ignore lets the findings with these ids pass.
func Ignore(ids ...string) Option { return func(s *settings) { s.ignored = append(s.ignored, ids...) } }
