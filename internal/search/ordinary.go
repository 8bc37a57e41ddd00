package search

import (
	"regexp"
	"slices"

	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

var shortName = regexp.MustCompile(`^[a-z][a-z0-9-]{0,19}$`)

// isOrdinary reports whether anybody might give a value without a second thought: a
// boolean, a short plain name, or a small number where numbers are the rule.
func isOrdinary(domain properties.Domain, value any) bool {
	switch value := value.(type) {
	case bool:
		return true
	case string:
		return shortName.MatchString(value) && judge.Harmless(value)
	case int64:
		return value < 100_000 && !slices.ContainsFunc(domain.Harmless(), func(plain any) bool { return !model.IsNumber(plain) })
	}
	return false
}
