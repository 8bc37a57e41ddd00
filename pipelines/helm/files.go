package helm

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"text/template/parse"
	"unicode"
	"unsafe"

	"github.com/samber/lo"
	"helm.sh/helm/v4/pkg/chart/common"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// A file is a template, or a file of crds/.
type file struct {
	part *part
	// id is Helm's name for the file, and name its path in the target.
	id, name string
	text     string
	// trees holds the file's own tree and those that it defines. It is nil for crds/.
	trees map[string]*parse.Tree
	// runs is false for a file of helpers.
	runs bool
	// open is true if it may run code that the survey has not seen.
	open bool
	// slot is the index in the output, or -1.
	slot int
	// getsCopies is set once the file has tried to change a map while it had a loan.
	getsCopies atomic.Bool
}

func (t *target) parse() error {
	t.functions, t.byName, t.crdFiles = newFuncs(), map[string]*file{}, map[string]bool{}
	for _, p := range t.parts {
		for _, crd := range p.chart.CRDObjects() {
			if slices.Contains(p.chart.Files, crd.File) {
				t.outputs = append(t.outputs, &file{part: p, name: p.dir + crd.Name, text: viewOf(crd.File)})
				t.crdFiles[p.dir+crd.Name] = true
			}
		}
		for _, source := range p.chart.Templates {
			f := &file{part: p, id: path.Join(p.id, source.Name), name: p.dir + source.Name, text: viewOf(source), slot: -1}
			if f.runs = !strings.HasPrefix(path.Base(f.id), "_"); !f.runs || p.chart.Metadata.Type != "library" {
				t.byName[f.id] = f
			}
		}
	}
	// Helm's order decides which of two defines wins, and which error comes first.
	t.files = slices.SortedFunc(maps.Values(t.byName), func(a, b *file) int {
		return cmp.Or(cmp.Compare(strings.Count(b.id, "/"), strings.Count(a.id, "/")), cmp.Compare(b.id, a.id))
	})
	for _, f := range slices.Backward(t.files) {
		if err := t.parseFile(f); err != nil {
			return err
		}
		if f.runs && !strings.HasSuffix(f.id, "NOTES.txt") {
			t.outputs = append(t.outputs, f)
		}
	}
	for i, f := range t.outputs {
		f.slot = i
	}
	return nil
}

// viewOf makes no copy: definitions take megabytes, and nothing changes a chart's bytes.
func viewOf(f *common.File) string { return unsafe.String(unsafe.SliceData(f.Data), len(f.Data)) }

var undefinedFunction = regexp.MustCompile(`function "(\w+)" not defined$`)

// builtins names the functions of text/template, for its parser.
var builtins = lo.SliceToMap(strings.Fields("and call eq ge gt html index js le len lt ne not or print printf println slice urlquery"),
	func(name string) (string, any) { return name, true })

func (t *target) parseFile(f *file) error {
	// A template would check and copy all the functions for each file.
	f.trees = map[string]*parse.Tree{}
	_, err := parse.New(f.id).Parse(f.text, "", "", f.trees, t.functions, builtins)
	if err != nil {
		// A newer Helm may have functions that this package does not know.
		if match := undefinedFunction.FindStringSubmatch(err.Error()); match != nil && helmHas(match[1]) {
			t.functions[match[1]] = throughHelm(match[1])
			return t.parseFile(f)
		}
		return fmt.Errorf("%s%s", f.name, strings.TrimPrefix(err.Error(), "template: "+f.id))
	}
	return nil
}

// definitions returns the file whose tree wins for each name, among the enabled parts.
func (t *target) definitions(enabled func(*part) bool) map[string]*file {
	winners := map[string]*file{}
	for _, f := range t.files {
		for name, tree := range f.trees {
			if enabled(f.part) && (winners[name] == nil || !parse.IsEmptyTree(tree.Root)) {
				winners[name] = f
			}
		}
	}
	return winners
}

// newOutput returns a rendering that holds the crds/ of the enabled parts, and
// an empty file for each template.
func (t *target) newOutput(r *release, enabled func(*part) bool) *pipelines.Output {
	output := &pipelines.Output{Namespace: r.namespace, Files: make([]pipelines.File, len(t.outputs))}
	for i, f := range t.outputs {
		output.Files[i].Name = f.name
		if f.part != t.parts[0] {
			output.Files[i].Dependency = f.part.chart.Name()
		}
		if f.trees == nil && enabled(f.part) {
			output.Files[i].Text = f.text
		}
	}
	return output
}

// manifest does to a template's output what Helm does as it splits and joins
// documents, but keeps each line in its place: a document loses its leading
// white space, and ends in a line feed.
func manifest(text string) string { return string(appendManifest(nil, text)) }

func appendManifest(out []byte, text string) []byte {
	if strings.TrimSpace(text) == "" {
		return out
	}
	for first := true; text != ""; first = false {
		if !first {
			out = append(out, "---"...)
			if text = text[len("---"):]; strings.HasPrefix(text, " ") {
				out = append(out, ' ')
			}
		}
		body := strings.TrimLeftFunc(text, unicode.IsSpace)
		space := text[:len(text)-len(body)]
		out = append(out, strings.Repeat("\n", strings.Count(space, "\n"))...)
		end := strings.Index(body, "\n---") + 1
		switch {
		case strings.HasPrefix(body, "---") && (first || strings.HasSuffix(space, "\n")):
			end = 0
		case end == 0:
			end = len(body)
		}
		out, text = append(out, body[:end]...), body[end:]
	}
	if !bytes.HasSuffix(out, []byte("\n")) {
		out = append(out, '\n')
	}
	return out
}
