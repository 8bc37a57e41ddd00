package helm

import (
	"bytes"
	"fmt"
	"iter"
	"maps"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/samber/lo"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/instrument"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/survey"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// repeats is as many renderings by Helm's own engine as a chart can afford.
const repeats = 24

func (t *target) describe() error {
	t.description = &pipelines.Description{Kind: "helm", Name: t.chart.Name(), Deliveries: []string{viaFile, viaSet}, Installer: t.installer()}
	t.description.Given, t.description.Public = t.secrets, t.publicText()
	t.description.OwnText = t.description.Public
	if t.olderVersion != "" {
		t.description.Installer.Leeway |= pipelines.ForOlderClusters
		t.notef("the chart needs Kubernetes %s, so it is told of %s, and an API that the server lacks ranks low; --kube-version picks a server that fits",
			t.chart.Metadata.KubeVersion, t.olderVersion)
	}
	winners := t.definitions(func(*part) bool { return true })
	source := survey.Source{Trees: map[string]*parse.Tree{}, Defaults: asInput(t.defaults).(map[string]any)}
	for name, f := range winners {
		source.Trees[name] = f.trees[name]
	}
	for _, f := range slices.Backward(t.files) {
		if f.runs && !t.putsOffStudy() {
			roots := map[string]string{"Values": f.part.values.String(), "Release": "Release", "Capabilities": "Capabilities"}
			source.Entries = append(source.Entries, survey.Entry{Name: f.id, Roots: roots})
		}
	}
	undo := t.inlineFiles()
	surveyed := lo.Ternary(t.asGiven, survey.Skim, survey.Run)(source)
	undo()
	t.listUnits(surveyed)
	if t.deployed == nil && slices.ContainsFunc(t.files, func(f *file) bool { return f.trees != nil && survey.WalksMaps(f.text) }) {
		t.description.Repeats = repeats
	}
	t.perFile = perFileTemplates(source.Trees)
	t.description.Inputs = t.listInputs(source.Defaults, surveyed)
	if t.putsOffStudy() {
		t.description.Study = t.study
	} else {
		t.description.MayUse = t.mayUse(surveyed)
	}
	t.addProbes(winners)
	t.listBranches(surveyed)
	t.markBorrowed(surveyed)
	t.markUnderstudies()
	if !t.asGiven {
		t.listStarts()
	}
	for _, p := range t.parts {
		if p.schema == nil {
			continue
		}
		for _, url := range p.schema.remote {
			t.notef("%svalues.schema.json refers to %s, which is not fetched; any value is allowed there", p.dir, url)
		}
	}
	return nil
}

func (t *target) notef(format string, args ...any) {
	t.description.Notes = append(t.description.Notes, fmt.Sprintf(format, args...))
}

// perFileTemplates returns the templates that mention .Template, or call one that does.
func perFileTemplates(trees map[string]*parse.Tree) map[string]bool {
	texts := map[string]string{}
	for name, tree := range trees {
		// The base path is the same for all files of a chart.
		texts[name] = strings.ReplaceAll(tree.Root.String(), ".Template.BasePath", "")
	}
	found := map[string]bool{}
	var add func(mention string)
	add = func(mention string) {
		for name, text := range texts {
			if !found[name] && strings.Contains(text, mention) {
				found[name] = true
				add(fmt.Sprintf("{{template %q", name))
			}
		}
	}
	add(".Template")
	add(`"Template"`)
	return found
}

func (t *target) addProbes(winners map[string]*file) {
	var sources []instrument.Source
	for _, f := range t.files {
		for _, name := range slices.Sorted(maps.Keys(f.trees)) {
			if winners[name] == f {
				sources = append(sources, instrument.Source{Tree: f.trees[name], File: f.name, Text: f.text})
			} else {
				instrument.Bound(f.trees[name])
			}
		}
	}
	t.program = instrument.New(sources)
}

func (t *target) listBranches(surveyed *survey.Result) {
	// Two aliases of a subchart share their files' names, so go by the trees.
	owners := map[*parse.ListNode]*part{}
	for _, f := range t.files {
		if len(f.part.switches) > 0 && f.part.chart.Metadata.Type != "library" {
			for _, tree := range f.trees {
				eachBody(tree.Root, func(body *parse.ListNode) { owners[body] = f.part })
			}
		}
	}
	waysInto := func(body *parse.ListNode) [][]model.Condition {
		ways := surveyed.Ways(body)
		if p := owners[body]; p != nil {
			switches := lo.Map(p.switches, func(s model.Path, _ int) model.Condition {
				return model.Condition{Input: s.String(), Test: model.Truthy}
			})
			ways = slices.Clone(ways)
			for i, way := range ways {
				ways[i] = slices.Concat(switches, way)
			}
		}
		return ways
	}
	t.description.Branches = slices.Clone(t.program.Branches)
	for i, body := range t.program.Bodies {
		branch := &t.description.Branches[i]
		if branch.Prints = surveyed.Prints(body); !t.asGiven {
			branch.Ways = waysInto(body)
		}
	}
	t.description.WaysTo = func(input model.Path) iter.Seq[[]model.Condition] { return t.waysTo(input, surveyed, waysInto) }
}

// waysTo yields the ways to an input and to the blocks that hold it, and then those of the branches that test it.
func (t *target) waysTo(input model.Path, surveyed *survey.Result, waysInto func(*parse.ListNode) [][]model.Condition) iter.Seq[[]model.Condition] {
	return func(yield func([]model.Condition) bool) {
		for n := len(input); n > 0; n-- {
			if !lo.EveryBy(surveyed.WaysTo(input[:n]), yield) {
				return
			}
		}
		name := input.String()
		tests, mayTest := func(c model.Condition) bool { return c.Input == name }, surveyed.MayTest(name)
		for _, body := range t.program.Bodies {
			if mayTest(body) && !lo.EveryBy(waysInto(body), func(way []model.Condition) bool { return !slices.ContainsFunc(way, tests) || yield(way) }) {
				return
			}
		}
	}
}

func eachBody(list *parse.ListNode, visit func(*parse.ListNode)) {
	if list == nil {
		return
	}
	visit(list)
	for _, node := range list.Nodes {
		var branch parse.BranchNode
		switch node := node.(type) {
		case *parse.IfNode:
			branch = node.BranchNode
		case *parse.WithNode:
			branch = node.BranchNode
		case *parse.RangeNode:
			branch = node.BranchNode
		}
		eachBody(branch.List, visit)
		eachBody(branch.ElseList, visit)
	}
}

// listStarts offers the values files that the chart's own tests use.
func (t *target) listStarts() {
	files := t.ciFiles()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		values, err := loader.LoadValues(bytes.NewReader(files[name]))
		if err != nil {
			t.notef("%s is not used as a starting point: %v", name, err)
			continue
		}
		start := pipelines.Values{}
		t.flatten(start, nil, values)
		if len(start) > 0 {
			t.description.Starts = append(t.description.Starts, start)
		}
	}
}

func (t *target) ciFiles() map[string][]byte {
	files := map[string][]byte{}
	for _, f := range t.chart.Files {
		if isCIFile(f.Name) {
			files[f.Name] = f.Data
		}
	}
	// Many charts keep ci/ out of their archive with .helmignore. An archive has no folder to list.
	entries, _ := os.ReadDir(filepath.Join(t.path, "ci"))
	for _, entry := range entries {
		if name := "ci/" + entry.Name(); isCIFile(name) && files[name] == nil {
			data, err := userfile.Read(filepath.Join(t.path, name))
			if err != nil {
				t.notef("%s is not used as a starting point: %v", name, err)
				continue
			}
			files[name] = data
		}
	}
	return files
}

func isCIFile(name string) bool {
	ext := path.Ext(name)
	return path.Dir(name) == "ci" && (ext == ".yaml" || ext == ".yml") && strings.Contains(name, "values")
}

// flatten adds the values that differ from the defaults. Lists stay whole.
func (t *target) flatten(start pipelines.Values, at model.Path, values map[string]any) {
	for key, value := range values {
		at := at.Key(key)
		if inner, _ := value.(map[string]any); len(inner) > 0 {
			t.flatten(start, at, inner)
		} else if old, _ := at.Get(t.defaults); !reflect.DeepEqual(old, value) {
			start[at.String()] = asInput(value)
		}
	}
}
