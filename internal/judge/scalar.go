package judge

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/manifestfuzz/manifestfuzz/internal/memo"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

var (
	wordLike = regexp.MustCompile(`^[A-Za-z0-9/][A-Za-z0-9._/-]*$`)
	checksum = regexp.MustCompile(`^[0-9a-f]{32,}$`)
	// badVerb is what Go's fmt prints for a verb that does not suit its operand.
	badVerb = regexp.MustCompile(`%![a-z]\((?:[a-z0-9]+=([^)]*)|<nil>)\)`)
)

// Printed returns a scalar as a person would write it.
func Printed(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	return fmt.Sprint(value)
}

// shown returns a value for a message, so that "1" and 1 look different.
func shown(value any) string {
	text, err := model.JSON(value)
	if err != nil {
		return fmt.Sprint(value)
	}
	const limit = 100
	runes := []rune(text)
	if len(runes) > limit {
		return string(runes[:limit]) + "..."
	}
	return string(runes)
}

// readYAML decodes text as Kubernetes does.
func readYAML(text string) (value any, ok bool) {
	data, err := yaml.YAMLToJSON([]byte(text))
	ok = err == nil && kjson.Unmarshal(data, &value) == nil
	return value, ok
}

// readsAs reports whether YAML reads a scalar that is spelled so as value.
func readsAs(spelling string, value any) bool {
	fields, _ := readAsValue(spelling)
	return fields != nil && model.SameScalar(fields["key"], value)
}

// readAsValue returns the mapping in which a spelling follows "key:", or nil. The same few come again for every input.
var readAsValue = memo.Func1(func(spelling string) (map[string]any, error) {
	document, _ := readYAML("key: " + spelling)
	fields, _ := document.(map[string]any)
	return fields, nil
})

// spells reports whether a text is what a YAML writer makes of another: in quotes, or as a block scalar.
func spells(written, text string) bool {
	return strings.IndexAny(written, `"'|`) == 0 && readsAs(written+"\n", text)
}

// Harmless reports whether YAML leaves a value alone, however it is written.
// If such a value comes out changed, the pipeline changed it on purpose.
func Harmless(value any) bool {
	text, ok := value.(string)
	// A number starts with a digit, and none of YAML's own words is longer than false.
	return !ok || wordLike.MatchString(text) && (len(text) > len("false") && text[0] > '9' || readsAs(text, text))
}

// misread reports whether got is what YAML makes of want, when want is pasted
// bare or between quotes. Any other change is one that the pipeline meant.
func misread(want, got string) bool {
	folded := strings.Contains(want, "\n") && strings.Join(strings.Fields(want), " ") == strings.TrimSpace(got)
	return folded || readsAs(want, got) || readsAs(`"`+want+`"`, got) || readsAs("'"+want+"'", got)
}

// exponentForm returns how Go prints a number once it is a float64, if that has
// an exponent. A small fraction does not count, for whatever reads one takes 1e-05 too.
func exponentForm(value any) (string, bool) {
	if whole, ok := value.(int64); ok {
		value = float64(whole)
	}
	float, ok := value.(float64)
	text := fmt.Sprint(float)
	return text, ok && strings.Contains(text, "e+")
}

// IsZero reports whether a value is false or 0.
func IsZero(value any) bool {
	return value == false || model.IsNumber(value) && model.SameScalar(value, int64(0))
}
