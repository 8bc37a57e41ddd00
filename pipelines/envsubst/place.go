package envsubst

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// A place says where in an object an expression stands. It is zero for one in
// a comment, or in a document that cannot be read.
type place struct {
	kind  string
	field pipelines.Path
	// scalar is the field's text, with the expressions as they are written.
	scalar string
	// whole is true if the expression is all of the scalar, and bare if that has no quotes either.
	whole, bare bool
	// fragment is true for an expression that stands for whole lines of YAML.
	fragment bool
	// declared is true if the object gives a container a variable of this name.
	declared bool
}

var token = regexp.MustCompile(`xsubst(\d+)x`)

// survey puts a word in place of each expression, and sees where the words land.
func (s *source) survey() {
	marked := s.replace(func(i int, _ *use) string { return fmt.Sprintf("xsubst%dx", i) })
	for _, part := range pipelines.Split(marked) {
		if len(s.uses) == 0 || !token.MatchString(part.Text) {
			continue
		}
		document := pipelines.DecodeDocument(part.Text)
		if document.Err != nil {
			document = pipelines.DecodeDocument(s.withoutFragments(part.Text))
		}
		for _, object := range document.Objects(s.name) {
			s.defines = append(s.defines, s.unmark(object.Kind()+"/"+object.Namespace()+"/"+object.Name()))
			s.surveyObject(object)
		}
	}
}

// useOf returns the use that a token stands for. The text may hold such a word by chance.
func (s *source) useOf(word string) *use {
	if i, err := strconv.Atoi(strings.Trim(word, "xsubt")); err == nil && i >= 0 && i < len(s.uses) {
		return s.uses[i]
	}
	return &use{FuncNode: s.uses[0].FuncNode, expression: word}
}

func (s *source) unmark(text string) string {
	return token.ReplaceAllStringFunc(text, func(word string) string { return s.useOf(word).expression })
}

func (s *source) withoutFragments(text string) string {
	var rest strings.Builder
	for line := range strings.Lines(text) {
		if word := strings.TrimSpace(line); word != "" && token.FindString(word) == word {
			s.useOf(word).fragment = true
			continue
		}
		rest.WriteString(line)
	}
	return rest.String()
}

func (s *source) surveyObject(object pipelines.Object) {
	var found []*use
	var declared []string
	model.Walk(object.Content, func(field pipelines.Path, value any) {
		text, _ := value.(string)
		if field.LastKey() == "name" && field[:len(field)-1].LastKey() == "env" {
			declared = append(declared, text)
		}
		for _, word := range token.FindAllString(field.LastKey()+" "+text, -1) {
			u := s.useOf(word)
			u.place = place{kind: object.Kind(), field: slices.Clone(field), scalar: s.unmark(text), whole: text == word}
			spelling, _ := object.Spelling(field)
			u.bare = u.whole && !spelling.Block && !strings.HasSuffix(s.text[:u.start], `"`) && !strings.HasSuffix(s.text[:u.start], `'`)
			found = append(found, u)
		}
	})
	for _, u := range found {
		u.declared = slices.Contains(declared, u.Param)
	}
}

// scripted reports whether the expression is in something that a container runs.
func (p place) scripted() bool {
	key := p.field.LastKey()
	return key == "command" || key == "args" || key == "script" || strings.HasSuffix(key, ".sh") || strings.HasSuffix(key, ".bash") ||
		strings.HasPrefix(p.scalar, "#!")
}

// assigned reports whether the script gives the variable a value of its own.
func (u *use) assigned() bool {
	name := regexp.QuoteMeta(u.Param)
	setter := regexp.MustCompile(`(?m)(?:^|[\s;(])(?:` + name + `=(\S*)|for +` + name + ` +in\b|read +(?:-\w+ +)*` + name + `\b)`)
	return slices.ContainsFunc(setter.FindAllStringSubmatch(u.scalar, -1), func(match []string) bool {
		return !strings.Contains(match[1], "${"+u.Param)
	})
}

// telling reports whether the expression shows that the file is a template. In
// scripts, configuration and environment values, ${...} is often the program's
// own, and an OpenShift Template has parameters of the same look.
func (u *use) telling() bool {
	if u.field == nil || u.scripted() || u.kind == "Template" || u.kind == model.DefinitionKind {
		return false
	}
	switch u.field.Field() {
	case "metadata.name", "metadata.namespace":
		return true
	}
	top, _ := u.field[0].Key()
	return u.field.LastKey() == "image" ||
		u.Param == strings.ToUpper(u.Param) && u.whole && top != "data" && top != "stringData" && u.field.LastKey() != "value"
}
