// Package gosource checks the manifest templates that a Go package keeps in
// strings. It reads the source, and compiles and runs none of it.
package gosource

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/manifestfuzz/manifestfuzz/internal/templates/advice"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/goscan"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// Dir returns the pipeline of the templates in a folder of Go source. Each runs
// under the engine that the code uses, text/template or html/template.
//
// The inputs are the fields that the templates read. Where the code fills a
// field differently for one template, that input is named Template.Field.
func Dir(path string) pipelines.Pipeline {
	return pipeline(sync.OnceValues(func() (*source, error) { return load(path) }))
}

type pipeline func() (*source, error)

type source struct {
	description *pipelines.Description
	parts       []*part
}

func (load pipeline) Describe() (*pipelines.Description, error) {
	s, err := load()
	if err != nil {
		return nil, err
	}
	return s.description, nil
}

func (load pipeline) Render(ctx context.Context, req pipelines.Request) (*pipelines.Output, error) {
	s, err := load()
	if err != nil {
		return nil, err
	}
	req.Values = s.withTwins(req.Values)
	output := &pipelines.Output{}
	branches := 0
	for _, p := range s.parts {
		printed := &pipelines.Output{Files: []pipelines.File{{Name: p.origin(0).File}}}
		picked := s.picks(p, req.Values)
		if p.replaces != nil {
			if picked {
				output.Covered = append(output.Covered, branches)
			}
			branches++
		}
		if picked {
			if printed, err = p.render(ctx, req); err != nil {
				return nil, err
			}
		}
		output.Files = append(output.Files, printed.Files...)
		for _, branch := range printed.Covered {
			output.Covered = append(output.Covered, branches+branch)
		}
		branches += len(p.description.Branches)
	}
	return output, nil
}

// withTwins keeps an alternative's own inputs equal to the shared ones that they stand for.
func (s *source) withTwins(values pipelines.Values) pipelines.Values {
	all := pipelines.Values{}
	maps.Copy(all, values)
	for _, p := range s.parts {
		if len(p.twins) == 0 || !s.picks(p, values) {
			continue
		}
		for _, name := range values.Names() {
			shared := strings.TrimPrefix(name, p.Name+".")
			if _, hasOwn := values[p.inputName(shared)]; slices.Contains(p.twins, topField(shared)) && (name != shared || !hasOwn) {
				all[shared], all[p.inputName(shared)] = values[name], values[name]
			}
		}
	}
	return all
}

// picks reports whether a template is rendered. Of its alternatives, the last that is switched on is.
func (s *source) picks(p *part, values pipelines.Values) bool {
	first := cmp.Or(p.replaces, p)
	picked := first
	for _, other := range s.parts {
		if other.replaces == first && values[other.switchName()] == true {
			picked = other
		}
	}
	return picked == p
}

func load(dir string) (*source, error) {
	scanned, err := goscan.Dir(dir)
	if err != nil {
		return nil, err
	}
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if len(scanned.Templates) == 0 {
		return nil, fmt.Errorf("%s: no Go string holds a manifest template", dir)
	}
	s := &source{description: &pipelines.Description{Kind: "gosource", Name: scanned.Name, Installer: pipelines.Installer{Leeway: pipelines.Completed}}}
	for _, template := range scanned.Templates {
		p := &part{Template: template, dir: absolute}
		if err := p.open(nil); err != nil {
			s.leaveOut(p, err)
			continue
		}
		s.parts = append(s.parts, p)
	}
	nameInputs(s.parts)
	s.settle()
	if len(s.parts) == 0 {
		return nil, errors.New(dir + ": no template can be checked: " + strings.Join(s.description.Notes, "; "))
	}
	s.describe()
	return s, nil
}

func (s *source) leaveOut(p *part, cause error) {
	s.note(p, "is not checked: "+cause.Error())
}

func (s *source) note(p *part, text string) {
	at := p.origin(0)
	s.description.Notes = append(s.description.Notes, fmt.Sprintf("%s:%d: %s %s", at.File, at.Line, p.Name, text))
}

// Advise says how a fault is usually mended here.
func (pipeline) Advise(cause, source string) string { return advice.Go(cause, source) }
