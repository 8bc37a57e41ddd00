package roundtrip

import (
	"slices"
	"strings"
	"sync"

	"github.com/manifestfuzz/manifestfuzz/corpus"
	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// withFragments returns legal values that hold the texts which the templates look for in an input.
func withFragments(traced check.Traced) (values []any) {
	for _, fragment := range traced.Input.Fragments {
		for _, plain := range traced.Domain.Harmless() {
			text, isText := plain.(string)
			if !isText {
				continue
			}
			for _, value := range []any{text + fragment, fragment + text, text + fragment + "a"} {
				if traced.Domain.Legal(value) && !slices.Contains(values, value) {
					values = append(values, value)
				}
			}
			break
		}
	}
	return values
}

// isForeseen reports whether a value holds a word that the templates look for. The
// author knows that people give it. A single character is only being replaced.
func isForeseen(input pipelines.Input, value any) bool {
	text, _ := value.(string)
	return slices.ContainsFunc(input.Fragments, func(fragment string) bool { return len(fragment) > 1 && strings.Contains(text, fragment) })
}

// bareValues returns those of other types for an entry in a map of variables or flags. People write PORT: 8080
// without quotes, which a function of text fails on, and verbose: false, which a test for a value takes for none.
func bareValues(p *check.Pass, input pipelines.Input, domain properties.Domain) []any {
	isFree := domain.Name() == properties.EnvValues.Name() || domain.Name() == properties.Arguments.Name()
	if !isFree || input.Uses&model.Printed == 0 || p.Inputs.Lists(input.Name) || strings.Contains(input.Name, "[") || !strings.HasSuffix(p.Inputs.Family(input.Name), "[*]") {
		return nil
	}
	if domain.Name() == properties.Arguments.Name() && input.Uses&model.Tested != 0 {
		return []any{int64(8080), false}
	}
	return []any{int64(8080)}
}

// shippedValues holds, by domain, the texts of the shipped corpus that need quotes.
var shippedValues = sync.OnceValue(func() map[string][]any {
	values := map[string][]any{}
	for _, cause := range corpus.Shipped().Causes {
		for _, v := range cause.Values {
			if _, isText := v.Value.(string); isText && cause.Pattern == "bare" {
				values[v.Domain] = append(values[v.Domain], v.Value)
			}
		}
	}
	return values
})

// forEmitters returns the shipped values, for a program that writes YAML. A template
// quotes all values or none, but an emitter has its own list of those that need it.
func forEmitters(p *check.Pass, traced check.Traced) []any {
	if !p.Description.Emits {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(shippedValues()[traced.Domain.Name()]), func(value any) bool { return !traced.Domain.Legal(value) })
}
