package install

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/catalogue"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/explore"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// settleAwaited tries whether a fault goes away with the values that the defaults, or the scene's switches, wait for.
func settleAwaited(ctx context.Context, p *check.Pass, c check.Case, fault judge.Fault, site properties.Site) (evidence.Set, error) {
	given := c.Request().Values
	own, filled := p.Own(given), given
	// An empty value of the wrong type only lacks its quotes.
	if len(own) == 0 && (hasUsersValues(p) || fault.Reason == properties.ReasonWrongType) {
		return nil, nil
	}
	for _, input := range p.Inputs.Listed() {
		if !isAwaited(input, own, site) && !mayFillGap(input, own, fault) || len(own) == 0 && isMisspelt(p.Inputs, input) {
			continue
		}
		if value := plainValue(p, input); value != nil {
			filled = filled.With(input.Name, value)
		}
	}
	if len(filled) == len(given) {
		return nil, nil
	}
	verdict, err := run(ctx, p, check.Case{Case: judge.Case{Needs: filled}, About: &fault})
	remains := slices.ContainsFunc(verdict.Faults, func(f judge.Fault) bool { return f.Key() == fault.Key() || f.Hides() })
	return evidence.Set{}.If(!remains, evidence.Awaited), err
}

// hasUsersValues reports whether the user has had their turn to bring what the defaults lack.
func hasUsersValues(p *check.Pass) bool { return p.AsGiven || len(p.Description.Given) > 0 }

// mayFillGap reports whether an empty input may bring what the server misses, however the templates use it. It has
// the missing field's name, or stands beside the switch. An existing object would only be a way around the fault.
func mayFillGap(input pipelines.Input, own pipelines.Values, fault judge.Fault) bool {
	_, isSet := own[input.Name]
	if isSet || model.IsTruthy(input.Default) || input.Default == false || input.Uses&^model.Tested == 0 || strings.Contains(strings.ToLower(input.Name), "existing") {
		return false
	}
	path, _ := pipelines.ParsePath(input.Name)
	if len(own) == 0 {
		return fault.Reason == properties.ReasonMissing && input.Origin.File != "" && path.LastKey() == fault.Field.LastKey()
	}
	return strings.Contains(fault.Server, "Not found") && model.IsEmpty(input.Default) && len(path) > 1 && own[path[:len(path)-1].Key("enabled").String()] == true
}

// plainValue returns a harmless scalar for an input, or for a block the content that a scene has given it.
func plainValue(p *check.Pass, input pipelines.Input) any {
	if input.Uses&(model.Serialized|model.Ranged) != 0 {
		scene, _ := lo.Find(p.Scenes, func(scene explore.Scene) bool { return model.IsTruthy(scene.Values[input.Name]) })
		return scene.Values[input.Name]
	}
	domain, _ := p.Inputs.Domain(input, nil)
	return lo.FirstOrEmpty(domain.Harmless())
}

var bareValue = regexp.MustCompile(`\{\{-? *\$?\.Values\.([\w.]+) *-?\}\}`)

// isAwaited reports whether the user must give an input along with some others, or in any case:
// they lead to a place that prints it, it is empty, and nothing stands in for it there.
func isAwaited(input pipelines.Input, others pipelines.Values, site properties.Site) bool {
	if !model.IsEmpty(input.Default) || catalogue.Touches(others, input.Name) {
		return false
	}
	if len(others) > 0 && slices.ContainsFunc(bareValue.FindAllStringSubmatch(site.Source, -1), func(match []string) bool { return match[1] == input.Name }) {
		return true
	}
	uses, conditions := input.Uses&^model.Templated, slices.Concat(input.Ways...)
	switch {
	case slices.ContainsFunc(conditions, func(c model.Condition) bool { return c.Input == input.Name }):
		return false
	case len(others) == 0:
		return uses == model.Printed
	}
	// An empty block that the author offers has to render as it stands.
	return (uses == model.Printed || uses&^model.Indented == model.Serialized && input.Origin.File == "") &&
		slices.ContainsFunc(conditions, func(c model.Condition) bool { _, isSet := others[c.Input]; return isSet })
}

// isMisspelt reports whether the author does not offer an input, but offers a like one that nothing reads.
func isMisspelt(inputs *catalogue.Catalogue, input pipelines.Input) bool {
	if input.Origin.File != "" {
		return false
	}
	unread := lo.Filter(inputs.Listed(), func(other pipelines.Input, _ int) bool { return other.Origin.File != "" && inputs.IsUnread(other) })
	_, found := catalogue.NamesOf(unread).Nearest(input.Name)
	return found
}
