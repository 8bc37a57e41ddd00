package helm

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/Masterminds/sprig/v3"
	"github.com/samber/lo"
	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/engine"
	"sigs.k8s.io/yaml"

	"github.com/manifestfuzz/manifestfuzz/internal/files/aliases"
	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
	"github.com/manifestfuzz/manifestfuzz/internal/memo"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/instrument"
)

var sprigFuncs = sprig.GenericFuncMap()

// newFuncs returns the fast path's functions. Helm does not export its own: the
// hot ones call the library that Helm calls, and the rest go through its engine.
// A worker replaces those that keep state.
func newFuncs() map[string]any {
	funcs := maps.Clone(sprigFuncs)
	delete(funcs, "env")
	delete(funcs, "expandenv")
	for _, name := range []string{"toToml", "mustToToml", "fromToml", "mustToYaml", "toYamlPretty", "fromJsonArray"} {
		funcs[name] = throughHelm(name)
	}
	maps.Copy(funcs, instrument.Guard(funcs, userfile.MaxOutput))
	maps.Copy(funcs, cachedFuncs)
	maps.Copy(funcs, fixedFuncs())
	maps.Copy(funcs, map[string]any{
		"toYaml":        toYAML,
		"fromJson":      func(text string) map[string]any { return decodeMap(fromJSON(text)) },
		"fromYamlArray": fromYAMLArray,
		"required":      required,
		"fail":          func(message string) (string, error) { return "", refusal(message) },
		"getHostByName": func(string) string { return "" },
	})
	maps.Copy(funcs, new(worker).funcs())
	return funcs
}

// cachedFuncs compile a pattern or a constraint at each call.
var cachedFuncs = map[string]any{
	"semverCompare":   memo.Func2(sprigFuncs["semverCompare"].(func(string, string) (bool, error))),
	"regexMatch":      memo.Func2(infallible(sprigFuncs["regexMatch"].(func(string, string) bool))),
	"regexFind":       memo.Func2(sprigFuncs["mustRegexFind"].(func(string, string) (string, error))),
	"regexReplaceAll": memo.Func3(sprigFuncs["mustRegexReplaceAll"].(func(string, string, string) (string, error))),
}

func infallible[V any](f func(a, b string) V) func(a, b string) (V, error) {
	return func(a, b string) (V, error) { return f(a, b), nil }
}

func required(message string, value any) (any, error) {
	if text, ok := value.(string); value == nil || ok && text == "" {
		return value, refusal(message)
	}
	return value, nil
}

var yamlTexts = memo.New[uint64, string](4 << 20)

const longList = 8

// standsAlone reports whether an item's YAML would not be the same before another: it has failed, or ends the document.
func standsAlone(text string) bool { return text == "" || strings.HasSuffix(text, "...") }

func toYAML(value any) string {
	key, plain := hashValue(value, 0)
	if text, ok := yamlTexts.Get(key); ok && plain {
		return text
	}
	// A long list, as of variables, mostly has the items that it had last time.
	if items, _ := value.([]any); plain && len(items) >= longList {
		if texts := lo.Map(items, func(_ any, i int) string { return toYAML(items[i : i+1]) }); !slices.ContainsFunc(texts, standsAlone) {
			return strings.Join(texts, "\n")
		}
	}
	data, err := yaml.Marshal(value)
	if err != nil {
		return ""
	}
	text := strings.TrimSuffix(string(data), "\n")
	if plain {
		yamlTexts.Put(key, text, len(text))
	}
	return text
}

// fromYAML has room for a chart that reads its definitions, which take megabytes.
var fromYAML = memo.Func1(func(text string) (map[string]any, error) {
	m := map[string]any{}
	err := unmarshalYAML(text, &m)
	if len(text) >= loanSize {
		model.Compact(m)
	}
	return m, err
})

// unmarshalYAML is for text that a chart or its user wrote.
func unmarshalYAML(text string, into any) error {
	if err := aliases.Check(text); err != nil {
		return err
	}
	return yaml.Unmarshal([]byte(text), into)
}

func fromJSON(text string) (map[string]any, error) {
	m := map[string]any{}
	err := json.Unmarshal([]byte(text), &m)
	return m, err
}

// decodeMap reports an error as Helm does, in the key Error.
func decodeMap(m map[string]any, err error) map[string]any {
	if m == nil {
		return nil
	}
	m = copyMap(m)
	if err != nil {
		m["Error"] = err.Error()
	}
	return m
}

var yamlLists = memo.Func1(func(text string) ([]any, error) {
	list := []any{}
	err := unmarshalYAML(text, &list)
	return list, err
})

func fromYAMLArray(text string) []any {
	list, err := yamlLists(text)
	if err != nil || list == nil {
		return lo.Ternary(err == nil, nil, []any{fmt.Sprint(err)})
	}
	return copyValue(list).([]any)
}

// throughHelm returns a function that has Helm's engine call its own of that name.
func throughHelm(name string) func(args ...any) (any, error) {
	return func(args ...any) (result any, err error) {
		call := name
		for i := range args {
			call += fmt.Sprintf(" (argument %d)", i)
		}
		err = runInHelm("{{ result ("+call+") }}", map[string]any{
			"argument": func(i int) any { return args[i] },
			"result":   func(value any) string { result = value; return "" },
		})
		return result, err
	}
}

func helmHas(name string) bool { return runInHelm("{{ if false }}{{ "+name+" }}{{ end }}", nil) == nil }

func runInHelm(text string, funcs map[string]any) error {
	c := &chart.Chart{
		Metadata:  &chart.Metadata{Name: "helm"},
		Templates: []*common.File{{Name: "function", Data: []byte(text)}},
	}
	_, err := engine.Engine{CustomTemplateFuncs: funcs}.Render(c, common.Values{})
	return err
}
