package choose

import (
	"os"
	"strings"
	"testing"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

func TestEveryRuleDecidesSomeInputAndIsInTheManual(t *testing.T) {
	in := func(fields ...string) []Sink {
		var path pipelines.Path
		for _, key := range fields {
			path = path.Key(key)
		}
		return []Sink{{Field: path, Whole: true}}
	}
	examples := map[string]struct {
		input pipelines.Input
		sinks []Sink
	}{
		"declared":    {input: pipelines.Input{Name: "port", Domain: "word"}},
		"enum":        {input: pipelines.Input{Name: "port", Enum: []any{"a"}}},
		"collection":  {input: pipelines.Input{Name: "port", Types: pipelines.List}},
		"switch":      {input: pipelines.Input{Name: "port", Default: true}},
		"namespace":   {input: pipelines.Input{Name: "namespace"}},
		"number":      {input: pipelines.Input{Name: "port"}},
		"answer":      {input: pipelines.Input{Name: "mode", Default: "Auto", Doc: "Auto, Initial or Off"}},
		"author":      {input: pipelines.Input{Name: "config", Default: "info", Doc: "debug, info or error"}},
		"field":       {pipelines.Input{Name: "x"}, in("secretName")},
		"item":        {input: pipelines.Input{Name: "args[0]"}},
		"look":        {input: pipelines.Input{Name: "x", Default: "https://example.com"}},
		"image-part":  {input: pipelines.Input{Name: "image.tag"}},
		"credential":  {input: pipelines.Input{Name: "password"}},
		"object-name": {input: pipelines.Input{Name: "existingSecret"}},
		"location":    {input: pipelines.Input{Name: "url"}},
		"prose":       {input: pipelines.Input{Name: "description"}},
		"shown":       {pipelines.Input{Name: "x", Examples: []any{"*"}}, in("env", "value")},
		"place":       {pipelines.Input{Name: "x"}, in("labels", "a")},
		"guess":       {input: pipelines.Input{Name: "x"}},
	}
	manual, err := os.ReadFile("../../../docs/domains.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range rules {
		if by, _ := decide(newEvidence(examples[r.name].input, examples[r.name].sinks)); by.name != r.name {
			t.Errorf("the example of %s is decided by %s", r.name, by.name)
		}
		if r.why == "" || !strings.Contains(string(manual), "`"+r.name+"`") {
			t.Errorf("%s lacks a reason, or is not in the manual", r.name)
		}
	}
}
