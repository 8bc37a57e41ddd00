package content

import (
	"regexp"
	"slices"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// placeholder matches what stands in for a value in an example, and prose.
var placeholder = regexp.MustCompile(`<[^>]*>|\.\.\.|…|\{\{|\$\{|^\w+\|\w+`)

func (s subject) firstExample() any {
	if i := slices.IndexFunc(s.Examples, model.IsTruthy); i >= 0 {
		return s.Examples[i]
	}
	return nil
}

// examples returns the author's examples. One taken from a comment may be cut
// short or belong to another input, so it is held against what we made.
func (s subject) examples(made []draft) []draft {
	var drafts []draft
	for _, example := range s.Examples {
		if !model.IsTruthy(example) || !s.admits(example) || len(drafts) == 2 {
			continue
		}
		if len(made) > 0 && made[0].trust > checked && !alike(example, made[0].value) {
			continue
		}
		drafts = append(drafts, draft{value: example, trust: s.trustIn(example), source: "author's example"})
	}
	return drafts
}

func (s subject) trustIn(example any) trust {
	complete := true
	model.Walk(example, func(path model.Path, value any) {
		text, _ := value.(string)
		if value == nil || !model.IsTruthy(value) && model.TypeOf(value) == model.List || placeholder.MatchString(text) || placeholder.MatchString(path.LastKey()) {
			complete = false
		}
	})
	sh, trusted := s.namedShape()
	switch {
	case !complete:
		return guess
	case s.declared() != model.TypeOf(example), !s.covers(example):
		return checked
	case s.declared()&model.Collections == 0:
		return plausible
	case sh != nil && trusted >= plain && s.has(model.Serialized) && sh.describes(example):
		return evident
	case s.item(0).read() && !s.item(0).has(model.Serialized):
		return shown
	case s.passedOn() && !s.looped():
		return plain
	}
	return checked
}

// describes reports whether a value is of the shape's type.
func (sh *shape) describes(value any) bool {
	// An author who shows one kind of security context and prints it as the other is at fault.
	if either := []fieldType{"SecurityContext", "PodSecurityContext"}; slices.Contains(either, sh.Type) {
		return slices.ContainsFunc(either, func(t fieldType) bool { return t.misfits(value) == 0 })
	}
	return sh.Type != "" && sh.Type.misfits(value) == 0
}
