package secret

import (
	"errors"
	"regexp"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// Text returns a text in which each secret gives way to its place: <hidden prod.yaml:4>.
func (g *Guard) Text(text string) string {
	return g.Replace(text, func(given model.Given) string { return "<hidden " + given.Place + ">" })
}

// Replace returns a text in which each secret gives way to what with returns for it.
// To return "" is to leave the secret.
func (g *Guard) Replace(text string, with func(model.Given) string) string {
	var out strings.Builder
	done := 0
	for _, s := range g.find(text, 0) {
		if replacement := with(s.secret.Given); replacement != "" {
			out.WriteString(text[done:s.start] + replacement)
			done = s.end
		}
	}
	return out.String() + text[done:]
}

// In returns the secrets that a decoded value holds, once for each time.
func (g *Guard) In(value any) (found []model.Given) {
	if g == nil {
		return nil
	}
	model.Walk(value, func(_ model.Path, leaf any) {
		if model.TypeOf(leaf)&(model.String|model.Numbers) != 0 {
			for _, s := range g.find(printed(leaf), 0) {
				found = append(found, s.secret.Given)
			}
		}
	})
	return found
}

// Value is [Guard.Text] for each key and scalar of a decoded value.
func (g *Guard) Value(value any) any {
	if g == nil {
		return value
	}
	switch value := value.(type) {
	case map[string]any:
		hidden := make(map[string]any, len(value))
		for key, item := range value {
			hidden[g.Text(key)] = g.Value(item)
		}
		return hidden
	case []any:
		hidden := make([]any, len(value))
		for i, item := range value {
			hidden[i] = g.Value(item)
		}
		return hidden
	}
	if len(g.In(value)) == 0 {
		return value
	}
	return g.Text(printed(value))
}

// Error is [Guard.Text] for an error's message. What it wraps is as it was.
func (g *Guard) Error(err error) error {
	if err == nil || g == nil {
		return err
	}
	return hiddenError{err, g}
}

type hiddenError struct {
	error
	guard *Guard
}

func (e hiddenError) Error() string { return e.guard.Text(e.error.Error()) }
func (e hiddenError) Unwrap() error { return e.error }

// The parser's own errors quote nothing. Its others quote an alias, a key or a value.
var syntaxError = regexp.MustCompile(`line \d+: (did not find|found|could not find|mapping (values|keys) are not allowed|block sequence entries)[^"\n]*$`)

// OfYAML returns what may be said of a file of secrets that does not parse.
func OfYAML(err error) error {
	if cause := syntaxError.FindString(err.Error()); cause != "" {
		return errors.New(cause)
	}
	return errors.New("it is not a YAML mapping of values; text that starts with *, &, !, { or [ needs quotes")
}
