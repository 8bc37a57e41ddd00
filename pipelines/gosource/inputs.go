package gosource

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/goscan"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// inputs returns those that the template uses, without the fields that only its type has.
func (p *part) inputs() []pipelines.Input {
	return slices.DeleteFunc(slices.Clone(p.description.Inputs), func(input pipelines.Input) bool {
		return input.Uses == 0 && len(input.Ways) == 0
	})
}

func (p *part) field(name string) goscan.Field {
	// The name comes from a description, and so it parses.
	path, _ := pipelines.ParsePath(name)
	return p.Field(path)
}

// nameInputs decides which templates share an input. Those do that fill a field
// from the same expression; the most usual expression keeps the plain name.
func nameInputs(parts []*part) {
	type filling struct {
		source string
		types  pipelines.Type
	}
	fillings := map[string]map[*part]filling{}
	for _, p := range parts {
		p.private = map[string]bool{}
		for _, input := range p.inputs() {
			top := topField(input.Name)
			if fillings[top] == nil {
				fillings[top] = map[*part]filling{}
			}
			f := filling{source: p.field(top).Source}
			if top == input.Name {
				f.types = input.Types
			}
			fillings[top][p] = f
		}
	}
	for top, byPart := range fillings {
		var usual filling
		counts := map[filling]int{}
		for _, p := range parts {
			if f, ok := byPart[p]; ok {
				if counts[f]++; counts[f] > counts[usual] {
					usual = f
				}
			}
		}
		for p, f := range byPart {
			p.private[top] = f != usual
		}
	}
}

// describe lists the inputs and branches of all the templates as those of one pipeline.
func (s *source) describe() {
	d := s.description
	for _, p := range s.parts {
		if !p.Seen {
			engine := "text/template"
			if p.HTML {
				engine = "html/template"
			}
			s.note(p, "is taken to run under "+engine+", since the call that parses it was not found")
		}
		if p.replaces != nil {
			d.Inputs = append(d.Inputs, pipelines.Input{Name: p.switchName(), Default: false, Types: pipelines.Boolean, Uses: model.Tested})
			// As a branch it is explored, although its default output may equal the other's.
			at := p.origin(0)
			d.Branches = append(d.Branches, pipelines.Branch{File: at.File, Line: at.Line, Keyword: "if", Ways: [][]model.Condition{{{Input: p.switchName()}}}})
		}
		d.Repeats = max(d.Repeats, p.description.Repeats)
		for _, branch := range p.description.Branches {
			at := p.origin(p.lineStart(branch.Line))
			branch.File, branch.Line, branch.Ways = at.File, at.Line, p.renamed(branch.Ways)
			branch.Prints = lo.Map(branch.Prints, func(own string, _ int) string { return p.inputName(own) })
			d.Branches = append(d.Branches, branch)
		}
		for _, input := range p.inputs() {
			input.Constant = p.isOwn(input.Name)
			// A number or a boolean is so by its Go type, which may well be the fault.
			input.MadeUp = model.TypeOf(input.Default) == model.String && p.field(input.Name).Value == nil
			input.Name, input.Ways = p.inputName(input.Name), p.renamed(input.Ways)
			if input.Types == 0 && input.Uses&model.Printed != 0 {
				// A Go value has one type, and nobody can give it another.
				input.Types = model.TypeOf(input.Default)
			}
			d.Inputs = merged(d.Inputs, input)
		}
	}
}

// switchName names the input that picks an alternative. The bare name is the parent of its own inputs.
func (p *part) switchName() string { return "use-" + p.Name }

func (p *part) isOwn(name string) bool {
	list, _, inList := strings.Cut(name, "[")
	if field := p.field(list); inList {
		return field.Own && field.Source == ""
	}
	return p.field(name).Own
}

func merged(inputs []pipelines.Input, next pipelines.Input) []pipelines.Input {
	i := slices.IndexFunc(inputs, func(input pipelines.Input) bool { return input.Name == next.Name })
	if i < 0 {
		return append(inputs, next)
	}
	input := &inputs[i]
	input.Constant = input.Constant && next.Constant
	input.Uses |= next.Uses
	input.Keys, input.Compared = union(input.Keys, next.Keys), union(input.Compared, next.Compared)
	input.Fragments = union(input.Fragments, next.Fragments)
	input.Demands, input.Ways = union(input.Demands, next.Demands), slices.Concat(input.Ways, next.Ways)
	return inputs
}

func union[T comparable](a, b []T) []T {
	return slices.Concat(a, slices.DeleteFunc(slices.Clone(b), func(item T) bool { return slices.Contains(a, item) }))
}

func (p *part) renamed(ways [][]model.Condition) [][]model.Condition {
	ways = slices.Clone(ways)
	for i := range ways {
		ways[i] = slices.Clone(ways[i])
		for j, condition := range ways[i] {
			ways[i][j].Input = p.inputName(condition.Input)
		}
		if p.replaces != nil {
			ways[i] = append(ways[i], model.Condition{Input: p.switchName(), Test: model.Truthy})
		}
	}
	return ways
}
