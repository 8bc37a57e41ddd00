package check

import (
	"context"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/inputs/catalogue"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// victimTries bounds the renderings for one site. Hundreds of inputs may hold a 1.
const victimTries = 8

// Victim returns the input whose default a scene mangles at a site, or "". The scene's own inputs only
// let such a fault show. The value is that default, or else the template's fallback, or else a plain one.
func (p *Pass) Victim(ctx context.Context, scene pipelines.Values, fault judge.Fault, site properties.Site) (name string, value any, err error) {
	if fault.Kind == properties.RenderError {
		name = p.operand(scene, fault)
		return name, p.DefaultOf(name), nil
	}
	// What the server finds invalid has arrived as it was written, unless it is a number in quotes.
	isInvalid := fault.Kind == properties.ServerRejected && fault.Reason != properties.ReasonDuplicate
	if fault.Kind != properties.ParseError && len(fault.Field) == 0 || isInvalid && !fault.RefusesQuotes() {
		return "", nil, nil
	}
	r, err := p.Render(ctx, pipelines.Request{Values: scene})
	if err != nil || r.Err != nil {
		return "", nil, err
	}
	mentioned := namesIn(site)
	suspects := slices.DeleteFunc(p.suspects(scene, fault, mentioned), func(input pipelines.Input) bool { return isInvalid && !model.IsNumber(input.Default) })
	if fault.Kind == properties.ParseError {
		name, err = p.breaker(ctx, r, fault, suspects, mentioned)
	} else if name = p.asJSON(scene, fault, site); name == "" {
		name, err = p.filler(ctx, r, fault, suspects)
	}
	if name == "" || err != nil {
		return "", nil, err
	}
	domain, _ := p.Inputs.Domain(p.Inputs.Input(name), nil)
	value, _ = lo.Find(append([]any{p.DefaultOf(name), fault.Got}, domain.Harmless()...), func(value any) bool { return !model.IsEmpty(value) })
	return lo.Ternary(value == nil, "", name), value, nil
}

var (
	failingCall = regexp.MustCompile(`at <([^>]*)>: `)
	callsHelper = regexp.MustCompile(`\b(include|template) "`)
	valuesPath  = regexp.MustCompile(`\.Values\.([\w.]+)`)
)

// operand returns the one input that a failing call is given, by name or through a pipe. Where
// the call looks into a block that is not there, it returns the block.
func (p *Pass) operand(scene pipelines.Values, fault judge.Fault) string {
	call := failingCall.FindStringSubmatch(fault.Message)
	// A value that the user has yet to give is not mangled.
	if call == nil || model.LacksValue(fault.Message) {
		return ""
	}
	source := call[1]
	// The engine names a function, or the last constant that it has read, for what comes through a pipe.
	if action := fault.Nearby(); !valuesPath.MatchString(source) && (!strings.ContainsAny(source, " .") || strings.Contains(action, "| "+source)) {
		source = action
	}
	read := lo.UniqMap(valuesPath.FindAllStringSubmatch(source, -1), func(match []string, _ int) string { return match[1] })
	if len(read) != 1 || callsHelper.MatchString(source) || catalogue.Touches(scene, read[0]) {
		return ""
	}
	// A call that fails for any value has only met an unset input on its way.
	if p.DefaultOf(read[0]) == nil && model.FailsForAnyValue(fault.Message) {
		return ""
	}
	path, _ := pipelines.ParsePath(read[0])
	for len(path) > 1 && p.DefaultOf(path[:len(path)-1].String()) == nil {
		path = path[:len(path)-1]
	}
	return path.String()
}

// DefaultOf returns what the defaults hold under a name, be that a scalar or a block.
func (p *Pass) DefaultOf(name string) any {
	path, _ := pipelines.ParsePath(name)
	value, _ := path.Get(p.Inputs.Defaults())
	return value
}

var fieldName = regexp.MustCompile(`\.(\w+)`)

// namesIn returns the keys that the source of a site reads.
func namesIn(site properties.Site) map[string]bool {
	mentioned := map[string]bool{}
	for _, origin := range site.Origins {
		for _, match := range fieldName.FindAllStringSubmatch(origin.Text, -1) {
			mentioned[match[1]] = true
		}
	}
	return mentioned
}

// suspects returns the inputs that a scene leaves alone, and that are mentioned or
// whose defaults show at a fault. Those of which both is true come first.
func (p *Pass) suspects(scene pipelines.Values, fault judge.Fault, mentioned map[string]bool) []pipelines.Input {
	nearby := fault.Nearby()
	var both, named, shown []pipelines.Input
	for _, input := range p.Inputs.Listed() {
		if input.Ambient || input.Domain != "" || input.MadeUp || p.Inputs.IsParent(input.Name) && model.IsTruthy(input.Default) || catalogue.Touches(scene, input.Name) {
			continue
		}
		path, _ := pipelines.ParsePath(p.holder(input.Name))
		text, _ := model.JSON(input.Default)
		if model.IsScalar(input.Default) {
			text = judge.Printed(input.Default)
		}
		switch isNamed, shows := mentioned[path.LastKey()], !model.IsEmpty(input.Default) && strings.Contains(nearby, text); {
		case isNamed && shows:
			both = append(both, input)
		case isNamed && model.IsScalar(input.Default):
			named = append(named, input)
		case shows && model.IsScalar(input.Default):
			shown = append(shown, input)
		}
	}
	return lo.Slice(slices.Concat(both, named, shown), 0, victimTries)
}

// asJSON returns the list or the map that toJson prints where text is wanted. YAML reads JSON, unless it is in quotes.
func (p *Pass) asJSON(scene pipelines.Values, fault judge.Fault, site properties.Site) string {
	read := valuesPath.FindAllStringSubmatch(site.Source, -1)
	if len(read) != 1 || catalogue.Touches(scene, read[0][1]) || !strings.Contains(site.Source, "Json") || fault.Reason != properties.ReasonWrongType ||
		model.TypeOf(fault.Got)&model.Collections == 0 || !reflect.DeepEqual(fault.Got, p.DefaultOf(read[0][1])) {
		return ""
	}
	return read[0][1]
}

// showsAsChoice reports whether a refused value is the default of an input that takes no marker, but only the target's own words.
func showsAsChoice(input pipelines.Input, trace *judge.Trace, fault judge.Fault) bool {
	return !trace.HasSinks() && input.Uses&model.Printed != 0 && input.Default == judge.Printed(fault.Got) && slices.Contains(input.Compared, input.Default)
}

// filler returns the input that shows in the field of a fault, or the block that holds all which do
// and little else. A name and a port that meet in one field do not make their whole component a victim.
func (p *Pass) filler(ctx context.Context, r *judge.Rendering, fault judge.Fault, suspects []pipelines.Input) (string, error) {
	var parent pipelines.Path
	holders := map[string]bool{}
	for _, input := range suspects {
		// A default of the wrong type, printed whole, is no fault of the template.
		if !model.IsScalar(input.Default) || fault.Kind == properties.TypeChanged && model.IsScalar(fault.Got) && p.Inputs.PassedThrough(input.Name) {
			continue
		}
		trace, err := p.Judge.Trace(ctx, r, input)
		if err != nil {
			return "", err
		}
		if !trace.ShowsAt(fault) && !showsAsChoice(input, trace, fault) || model.IsEmpty(input.Default) && !model.IsScalar(fault.Got) {
			continue
		}
		path, _ := pipelines.ParsePath(p.holder(input.Name))
		if holders[path.String()] = true; parent == nil {
			parent = path
		}
		for !path.HasPrefix(parent) {
			parent = parent[:len(parent)-1]
		}
	}
	if name := parent.String(); len(holders) < 2 || name != "" && len(catalogue.Leaves(pipelines.Values{name: p.DefaultOf(name)})) <= 2*len(holders) {
		return name, nil
	}
	return "", nil
}

// breaker returns the block that the broken line prints, the scalar of a line that is no YAML even by itself, or
// else the input without which the document parses: with a plain word for a scalar, and with nothing for a block.
func (p *Pass) breaker(ctx context.Context, r *judge.Rendering, fault judge.Fault, suspects []pipelines.Input, mentioned map[string]bool) (string, error) {
	const word = "quokka"
	// Content of ours may have run into a line that is sound.
	isBare := len(p.Content(p.Own(r.Request.Values))) == 0
	for _, name := range lo.Uniq(lo.Map(suspects, func(input pipelines.Input, _ int) string { return p.holder(input.Name) })) {
		preset := p.DefaultOf(name)
		if path, _ := pipelines.ParsePath(name); !model.IsScalar(preset) && mentioned[path.LastKey()] {
			return name, nil
		}
		plain := lo.Ternary[any](model.IsScalar(preset), word, nil)
		mended, err := p.Render(ctx, pipelines.Request{Values: r.Request.Values.With(name, plain), Loose: true})
		if err != nil || mended.Err == nil && mended.Broken() < r.Broken() || isBare && fault.Garbles(mended, word) {
			return name, err
		}
	}
	return "", nil
}

// holder returns the list that an input lies in, or the block with which it is printed whole, or else the input.
func (p *Pass) holder(name string) string {
	if block := p.Inputs.BlockOf(name); block != "" {
		name = block
	}
	path, _ := pipelines.ParsePath(name)
	if at := slices.IndexFunc(path, func(step pipelines.Step) bool { _, isKey := step.Key(); return !isKey }); at >= 0 {
		return path[:at].String()
	}
	return name
}
