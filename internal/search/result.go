package search

import (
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
	// Notes say what else went unchecked.
	Notes []string `json:"notes,omitempty"`

	// Branches lists every branch, for reports that show coverage.
	Branches []BranchCoverage `json:"-"`
	// Kept holds the inputs that reached something new.
	Kept []pipelines.Values `json:"-"`
}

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
