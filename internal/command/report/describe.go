package report

import "github.com/manifestfuzz/manifestfuzz/internal/search"

// Describe returns the text of one finding, with no summary around it.
func Describe(pipeline string, finding Finding) string {
	r := &Report{Targets: []Target{{Result: search.Result{Pipeline: pipeline}, Findings: []Finding{finding}}}}
	p := &printer{Options: Options{Low: true}}
	for _, f := range shown(r, p.Options) {
		p.finding(f)
	}
	return p.out.String()
}
