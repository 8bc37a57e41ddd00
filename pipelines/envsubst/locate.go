package envsubst

import (
	"fmt"
	"strings"

	flux "github.com/fluxcd/pkg/envsubst"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// execute turns a panic into an error: ${VAR:2:-9} slices out of range.
func execute(template *flux.Template, env environment) (text string, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the substitution panics: %v", cause)
		}
	}()
	return template.Execute(env.lookup)
}

// locator serves a rendering that succeeded, so each expression evaluates.
func (s *source) locator(env environment) func(int, string) []pipelines.Origin {
	return func(line int, part string) []pipelines.Origin {
		var onLine, matching []pipelines.Origin
		// shift is how many lines the values so far have added, and lead the output's last line.
		shift, at, lead := 0, 0, ""
		for _, u := range s.uses {
			first := u.origin.Line + shift
			if first > line {
				break
			}
			value, _ := flux.Eval(tight(u.expression), env.lookup)
			lead = lastLine(lead + strings.ReplaceAll(s.text[at:u.start], "$$", "$"))
			breaks := strings.Count(value, "\n")
			if line <= first+breaks {
				origin := s.literal(u.origin.Line)
				if u.written != nil {
					origin = u.written.origin
					origin.Lead = lead
				}
				onLine = append(onLine, origin)
				if strings.Contains(value, part) || value != "" && strings.Contains(part, value) {
					matching = append(matching, origin)
				}
			}
			shift, at, lead = shift+breaks-strings.Count(u.expression, "\n"), u.end, lead+value
		}
		switch {
		case len(matching) > 0:
			return matching[:1]
		case len(onLine) > 0:
			return onLine[:1]
		}
		return []pipelines.Origin{s.literal(line - shift)}
	}
}

func lastLine(text string) string { return text[strings.LastIndexByte(text, '\n')+1:] }

// literal returns the origin of a line of the source's text.
func (s *source) literal(line int) pipelines.Origin {
	lines := strings.Split(s.text, "\n")
	if line < 1 || line > len(lines) {
		return pipelines.Origin{File: s.name}
	}
	if s.rebuilt != nil {
		if origins := s.rebuilt(line, ""); len(origins) > 0 {
			return origins[0]
		}
	}
	return pipelines.Origin{File: s.name, Line: line, Text: strings.TrimRight(lines[line-1], "\r")}
}
