package report

import (
	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/advice"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// Describe returns the text of one finding, with no summary around it.
func Describe(pipeline pipelines.Pipeline, kind string, finding Finding) string {
	adviser, _ := pipeline.(advice.Adviser)
	r := &Report{Targets: []Target{{Result: search.Result{Pipeline: kind}, Adviser: adviser, Findings: []Finding{finding}}}}
	p := &printer{Options: Options{Low: true}}
	for _, f := range shown(r, p.Options) {
		p.finding(f)
	}
	return p.out.String()
}
