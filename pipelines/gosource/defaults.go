package gosource

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/inputs/content"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// settle gives the inputs their defaults, and leaves out the templates that
// cannot be rendered with them.
func (s *source) settle() {
	chosen := pipelines.Values{}
	owners := map[string]*part{}
	s.parts = slices.DeleteFunc(s.parts, func(p *part) bool {
		err := p.settle(chosen, owners)
		if err != nil {
			s.leaveOut(p, err)
		}
		return err != nil
	})
}

// settle adds to the chosen defaults, and to the owners of the objects' names.
func (p *part) settle(chosen pipelines.Values, owners map[string]*part) error {
	for {
		if err := p.open(p.defaults(chosen)); err != nil {
			return err
		}
		output, err := p.pipeline.Render(context.Background(), pipelines.Request{})
		if err != nil {
			return fmt.Errorf("it does not render with made-up data: %w", err)
		}
		// Output that does not decode is a finding, and not ours to report.
		objects, _ := pipelines.Decode(output)
		taken := slices.IndexFunc(objects, func(o pipelines.Object) bool { return o.Name() != "" && owners[identity(o)] != nil })
		if taken < 0 {
			for _, object := range objects {
				owners[identity(object)] = p
			}
			return nil
		}
		if !p.separate() {
			p.replaces = owners[identity(objects[taken])]
			// A shared input would be tried on only one of two objects that look the same.
			for top, private := range p.private {
				if !private {
					p.private[top], p.twins = true, append(p.twins, top)
				}
			}
			return nil
		}
	}
}

func identity(o pipelines.Object) string { return o.Kind() + "/" + o.Namespace() + "/" + o.Name() }

// separate makes the inputs that name objects the template's own. It reports whether any was shared.
func (p *part) separate() (changed bool) {
	for _, input := range p.inputs() {
		if top := topField(input.Name); slices.Contains(input.Keys, "metadata.name") && !p.private[top] {
			p.private[top], changed = true, true
		}
	}
	return changed
}

// defaults returns the constants that the code gives, and harmless values for the rest.
func (p *part) defaults(chosen pipelines.Values) pipelines.Values {
	values := pipelines.Values{}
	var open []pipelines.Input
	inputs := p.inputs()
	for _, input := range inputs {
		field := p.field(input.Name)
		isParent := slices.ContainsFunc(inputs, func(other pipelines.Input) bool { return strings.HasPrefix(other.Name, input.Name+".") })
		switch value, shared := chosen[p.inputName(input.Name)]; {
		case strings.Contains(input.Name, "[*]") || isParent:
		case shared:
			values[input.Name] = value
		case field.Value != nil && input.Types.Allows(field.Value):
			values[input.Name] = field.Value
		case input.Types == model.Boolean:
			values[input.Name] = false
		case field.Own && field.Source == "" && input.Uses&model.Tested != 0:
		case input.Uses&(model.Printed|model.Ranged|model.Serialized) != 0:
			open = append(open, input)
		}
	}
	for _, input := range open {
		// A stand-in keeps the output whole while the other inputs are looked at.
		if input.Uses&model.Printed != 0 && input.Types.Allows("") {
			values[input.Name] = "x"
		}
	}
	maker := content.New(p.emptied(), p.objects)
	for _, input := range open {
		delete(values, input.Name)
		if candidates := maker.Fill(input.Name, values); len(candidates) > 0 {
			values[input.Name] = distinct(candidates[0].Value, input, chosen)
			chosen[p.inputName(input.Name)] = values[input.Name]
		}
	}
	p.fit(values, open, formOf)
	p.fit(values, open, composedName)
	for name, value := range values {
		chosen[p.inputName(name)] = value
	}
	return values
}

// emptied describes the template without defaults, which the maker would keep.
func (p *part) emptied() *pipelines.Description {
	d := *p.description
	d.Inputs = p.inputs()
	for i := range d.Inputs {
		d.Inputs[i].Default = nil
	}
	return &d
}

func (p *part) objects(values pipelines.Values) []pipelines.Object {
	output, err := p.pipeline.Render(context.Background(), pipelines.Request{Values: values})
	if err != nil {
		return nil
	}
	objects, _ := pipelines.Decode(output)
	return objects
}

// distinct keeps two inputs from naming the same thing by chance, which would
// pass for a reference that one of them then breaks.
func distinct(value any, input pipelines.Input, chosen pipelines.Values) any {
	text, ok := value.(string)
	if !ok || !slices.ContainsFunc(input.Keys, func(key string) bool {
		key = strings.ToLower(key)
		return strings.HasSuffix(key, "name") || strings.HasSuffix(key, "namespace") || strings.Contains(key, "labels") || strings.Contains(key, "selector")
	}) {
		return value
	}
	taken := slices.Collect(maps.Values(chosen))
	for n := 2; slices.Contains(taken, value); n++ {
		value = fmt.Sprintf("%s-%d", text, n)
	}
	return value
}
