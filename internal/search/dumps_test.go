package search_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/manifestfuzz/manifestfuzz/envtest"
	"github.com/manifestfuzz/manifestfuzz/internal/search"
)

func TestADumpOfAllValuesCostsLittleAndHidesNothing(t *testing.T) {
	var values, features strings.Builder
	values.WriteString("intro: " + strings.Repeat("a", 1100) + "\nlimitBytes: 2048\n")
	for i := range 60 {
		fmt.Fprintf(&values, "feature%d: {enabled: false, level: info}\n", i)
		fmt.Fprintf(&features, "{{- if .Values.feature%d.enabled }}\n  feature%[1]d: {{ .Values.feature%[1]d.level | quote }}\n{{- end }}\n", i)
	}
	// A long line that few inputs change is no dump, though it stands beside one.
	template := configMap + "data:\n  long: {{ print .Values.intro \" \" .Values.limitBytes | quote }}\n" + features.String()
	var renders []int
	for _, dump := range []string{"", "  all: {{ toJson .Values | b64enc }}\n"} {
		result, err := search.Check(t.Context(), chart(t, values.String(), template+dump), search.Options{Server: envtest.Shared(t), Checks: ofOneInstall, SpareLow: true})
		if err != nil {
			t.Fatal(err)
		}
		if len(result.Findings) == 0 || result.Findings[0].Input != "limitBytes" {
			t.Errorf("with %q: got %+v", dump, result.Findings)
		}
		renders = append(renders, result.Stats.Renders)
	}
	if renders[1] > 2*renders[0] {
		t.Errorf("the dump multiplies the renderings: %v", renders)
	}
}
