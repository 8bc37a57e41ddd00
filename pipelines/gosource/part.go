package gosource

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/templates/godata"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/goscan"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// A part is one template, as a pipeline of its own.
type part struct {
	*goscan.Template
	dir         string
	pipeline    pipelines.Pipeline
	description *pipelines.Description
	// private holds the top fields that are this template's alone.
	private map[string]bool
	// replaces is an earlier template that makes an object of the same name. The two
	// are for different clusters or cases, so a switch picks this one.
	replaces *part
	// twins are the private fields that the code fills as it does for the other templates.
	twins []string
}

// standardFuncs are the functions that behave here as they do in the user's program.
var standardFuncs = map[string]any{
	"fmt.Sprintf": fmt.Sprintf, "strconv.Quote": strconv.Quote, "strconv.Itoa": strconv.Itoa,
	"strings.Join": strings.Join, "strings.Split": strings.Split, "strings.TrimSpace": strings.TrimSpace,
	"strings.ToLower": strings.ToLower, "strings.ToUpper": strings.ToUpper, "strings.Contains": strings.Contains,
	"strings.HasPrefix": strings.HasPrefix, "strings.HasSuffix": strings.HasSuffix,
	"strings.TrimPrefix": strings.TrimPrefix, "strings.TrimSuffix": strings.TrimSuffix,
}

var undefinedFunc = regexp.MustCompile(`function "(\w+)" not defined`)

// open parses the template, with data that holds these defaults.
func (p *part) open(defaults pipelines.Values) error {
	data := reflect.New(p.DataType()).Elem()
	for _, name := range defaults.Names() {
		path, err := pipelines.ParsePath(name)
		if err == nil {
			err = godata.Set(data, path, defaults[name])
		}
		if err != nil {
			return err
		}
	}
	funcs := map[string]any{}
	for name, function := range p.Funcs {
		if standard, ok := standardFuncs[function]; ok {
			funcs[name] = standard
		} else if p.Sprig && p.calls(name) {
			return unknownFunc(name)
		}
	}
	options := []pipelines.Option{pipelines.WithName(p.Name), pipelines.WithFuncs(funcs), pipelines.WithDelims(p.Left, p.Right)}
	if p.HTML {
		options = append(options, pipelines.WithHTML())
	}
	if p.Sprig {
		options = append(options, pipelines.WithSprig())
	}
	p.pipeline = pipelines.Template(p.Text.Value, data.Interface(), options...)
	var err error
	if p.description, err = p.pipeline.Describe(); err != nil {
		if match := undefinedFunc.FindStringSubmatch(err.Error()); match != nil {
			return unknownFunc(match[1])
		}
	}
	return err
}

func (p *part) calls(function string) bool {
	return regexp.MustCompile(`(` + regexp.QuoteMeta(cmp.Or(p.Left, "{{")) + `-?|[|(]|:=)\s*` + regexp.QuoteMeta(function) + `\b`).MatchString(p.Text.Value)
}

func unknownFunc(name string) error {
	return fmt.Errorf("it calls the program's own function %s; check it from a Go test, with pipelines.Template", name)
}

// inputName returns the name by which users know one of the template's inputs.
func (p *part) inputName(own string) string {
	if p.private[topField(own)] {
		return p.Name + "." + own
	}
	return own
}

func topField(name string) string {
	if end := strings.IndexAny(name, ".["); end > 0 {
		return name[:end]
	}
	return name
}

// own picks the template's inputs from those of the whole package.
func (p *part) own(values pipelines.Values) pipelines.Values {
	own := pipelines.Values{}
	for name, value := range values {
		short := strings.TrimPrefix(name, p.Name+".")
		reads := func(input pipelines.Input) bool { return topField(input.Name) == topField(short) }
		if p.inputName(short) == name && slices.ContainsFunc(p.description.Inputs, reads) {
			own[short] = value
		}
	}
	return own
}

func (p *part) render(ctx context.Context, req pipelines.Request) (*pipelines.Output, error) {
	req.Values = p.own(req.Values)
	output, err := p.pipeline.Render(ctx, req)
	if failure, ok := errors.AsType[*pipelines.Error](err); ok {
		at := p.origin(p.lineStart(failure.Line))
		return nil, &pipelines.Error{Stage: failure.Stage, File: at.File, Line: at.Line, Err: failure.Err}
	}
	if err != nil {
		return nil, err
	}
	printed := output.Files[0]
	file := pipelines.File{Name: p.origin(0).File, Text: printed.Text}
	if printed.Locate != nil {
		file.Locate = func(line int, part string) []pipelines.Origin {
			origins := printed.Locate(line, part)
			for i, origin := range origins {
				origins[i] = p.inGoFile(origin)
			}
			return origins
		}
	}
	return &pipelines.Output{Files: []pipelines.File{file}, Covered: output.Covered}, nil
}

// inGoFile turns a place in the template's text into one in the Go source.
func (p *part) inGoFile(in pipelines.Origin) pipelines.Origin {
	if in.End == 0 {
		return p.origin(p.lineStart(in.Line))
	}
	origin := p.origin(in.Start)
	origin.Lead = in.Lead
	// An action that is glued from two literals cannot be edited as one.
	if first, last := p.Text.Places[in.Start], p.Text.Places[in.End-1]; first.File == last.File && first.Literal == last.Literal {
		origin.Start, origin.End = first.Start, last.End
	}
	return origin
}

func (p *part) origin(offset int) pipelines.Origin {
	at := p.Text.Places[min(offset, len(p.Text.Places)-1)]
	file, err := filepath.Rel(p.dir, at.File.Path)
	if err != nil {
		file = at.File.Path
	}
	return pipelines.Origin{File: filepath.ToSlash(file), Line: at.Line(), Text: at.Source()}
}

func (p *part) lineStart(line int) (offset int) {
	for ; line > 1; line-- {
		offset += strings.IndexByte(p.Text.Value[offset:], '\n') + 1
	}
	return offset
}
