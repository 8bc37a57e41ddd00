package pipelines

import (
	"maps"

	"k8s.io/apimachinery/pkg/runtime"
)

// An Option changes how [Template], [TemplateDir], [Func] or [Objects] works.
type Option func(*settings)

type settings struct {
	name        string
	funcs       map[string]any
	html, sprig bool
	left, right string
	scheme      *runtime.Scheme
}

func settingsOf(options []Option) settings {
	s := settings{funcs: map[string]any{}}
	for _, option := range options {
		option(&s)
	}
	return s
}

// WithName names the pipeline in reports and in the ids of its findings.
func WithName(name string) Option { return func(s *settings) { s.name = name } }

// WithFuncs gives templates more functions. They replace any of the same name.
// A function turns its input down with an error from [Refuse].
func WithFuncs(funcs map[string]any) Option {
	return func(s *settings) { maps.Copy(s.funcs, funcs) }
}

// WithHTML renders with html/template, which escapes +, < and quotes in values.
func WithHTML() Option { return func(s *settings) { s.html = true } }

// WithSprig gives templates the functions of sprig, without those that read the
// environment or the network, and toYaml, fromYaml, include and required.
// Both fail and required refuse the input.
func WithSprig() Option { return func(s *settings) { s.sprig = true } }

// WithDelims sets the delimiters of a template's actions.
func WithDelims(left, right string) Option {
	return func(s *settings) { s.left, s.right = left, right }
}

// WithScheme tells [Objects] the kinds of typed objects whose TypeMeta is empty.
func WithScheme(scheme *runtime.Scheme) Option { return func(s *settings) { s.scheme = scheme } }
