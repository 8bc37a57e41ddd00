package install

import (
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/catalogue"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

var (
	nullParent = regexp.MustCompile(`<([$\w.]+)\.(\w+)>: nil pointer evaluating`)
	nullBlock  = regexp.MustCompile(`\.(\w+)>: wrong type for value; expected map\S+ \{\}; got interface \{\}`)
)

// isChosen reports whether one of the values is the word for a block's key.
func isChosen(own pipelines.Values, key string) bool {
	return lo.SomeBy(lo.Values(own), func(value any) bool { word, _ := value.(string); return strings.EqualFold(word, key) })
}

// lacksBlock reports whether a template looks into a block that the user is to give: the author shows
// it in a comment, a chosen word names it, a choice needs a value from it, or it belongs inside our content.
func lacksBlock(p *check.Pass, own pipelines.Values, message string) bool {
	if whole := nullBlock.FindStringSubmatch(message); whole != nil {
		return isChosen(own, whole[1])
	}
	match := nullParent.FindStringSubmatch(message)
	if match == nil || model.FailsForAnyValue(message) {
		return false
	}
	for _, field := range lookedAt(p.Inputs, match[1]+"."+match[2]) {
		path, _ := pipelines.ParsePath(field.Name)
		block := path[:len(path)-1]
		if len(p.Inputs.Input(block.String()).Examples)+len(field.Examples) > 0 {
			return true
		}
		isLeft := func(other string) bool {
			return field.Uses&model.Tested == 0 && isLeftTo(p, block[:len(block)-1].String(), other)
		}
		if len(block) > 1 && (isChosen(own, block.LastKey()) || slices.ContainsFunc(own.Names(), isLeft)) {
			return true
		}
	}
	return slices.ContainsFunc(p.Content(own).Names(), func(name string) bool {
		path, _ := pipelines.ParsePath(name)
		return strings.Contains(match[1], "."+path.LastKey()+".") && len(p.Inputs.Input(name).Examples) == 0
	})
}

// lookedAt returns the inputs that an expression may stand for. It may start at a variable, or inside a with.
func lookedAt(inputs *catalogue.Catalogue, expression string) []pipelines.Input {
	if _, name, isWhole := strings.Cut(expression, ".Values."); isWhole {
		return lo.Ternary(strings.Contains(name, "."), []pipelines.Input{inputs.Input(name)}, nil)
	}
	ending := expression[strings.IndexByte(expression, '.'):]
	return lo.Filter(inputs.Listed(), func(input pipelines.Input, _ int) bool {
		return strings.Count(ending, ".") > 1 && strings.HasSuffix(input.Name, ending)
	})
}

// isLeftTo reports whether whoever sets an input is to fill a map: it holds that input, or is offered empty.
func isLeftTo(p *check.Pass, parent, input string) bool {
	offered := p.Inputs.Input(parent)
	return catalogue.Below(input, parent) || offered.Origin.File != "" && model.TypeOf(offered.Default) == model.Map && !model.IsTruthy(offered.Default)
}
