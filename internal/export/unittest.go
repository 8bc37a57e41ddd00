package export

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	yamlv3 "gopkg.in/yaml.v3"
	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/yaml"

	"github.com/manifestfuzz/manifestfuzz/corpus"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// HelmUnittest returns a helm-unittest suite for each chart. Each of its tests
// fails until the finding is mended. A finding that helm-unittest cannot see is
// skipped, since its test would pass on the broken chart.
func HelmUnittest(entries []corpus.Entry, defaults map[string]any) (Bundle, error) {
	bundle := newBundle()
	tests := map[string][]any{}
	for _, e := range entries {
		if test, err := unitTest(e, defaults); err != nil {
			bundle.skip(e, err)
		} else {
			tests[e.Target] = append(tests[e.Target], test)
		}
	}
	for target, list := range tests {
		data, err := yaml.Marshal(map[string]any{"suite": "manifestfuzz findings in " + target, "tests": list})
		if err != nil {
			return bundle, err
		}
		bundle.Files[fileName("manifestfuzz", target)+"_test.yaml"] = data
	}
	return bundle, nil
}

func unitTest(e corpus.Entry, defaults map[string]any) (map[string]any, error) {
	r, err := releaseOf(e, defaults)
	if err != nil {
		return nil, err
	}
	set := map[string]any{}
	for key, value := range r.values {
		if strings.Contains(key, ".") {
			// Without the brackets, set reads a dot in one of its own keys as a step.
			key = "[" + key + "]"
		}
		set[key] = value
	}
	test := map[string]any{
		"it":      "has no " + title(e),
		"release": map[string]any{"name": r.name, "namespace": r.namespace, "upgrade": r.upgrade},
		"set":     set,
	}
	capabilities := map[string]any{}
	if v, err := version.ParseGeneric(r.kubeVersion); err == nil {
		capabilities["majorVersion"], capabilities["minorVersion"] = v.Major(), v.Minor()
	}
	if len(r.apiVersions) > 0 {
		capabilities["apiVersions"] = r.apiVersions
	}
	if len(capabilities) > 0 {
		test["capabilities"] = capabilities
	}

	switch properties.Kind(e.Kind) {
	case properties.RenderError, properties.ParseError, properties.DuplicateKey:
		test["asserts"] = []any{map[string]any{"notFailedTemplate": map[string]any{}}}
		return test, nil
	case properties.TypeChanged, properties.ValueChanged, properties.StructureChanged, properties.ValueDropped:
		if err := canCompare(e); err != nil {
			return nil, err
		}
		// An entry does not say which object of the kind it is about. So the test
		// forbids the wrong value in all of them, rather than demand the right one.
		test["documentSelector"] = map[string]any{"path": "kind", "value": e.Object, "matchMany": true, "skipEmptyTemplates": true}
		test["asserts"] = []any{map[string]any{"notEqual": map[string]any{"path": jsonPath(e.Field), "value": e.Got}}}
		return test, nil
	}
	return nil, errors.New("only an API server, or a comparison of objects, shows it")
}

func canCompare(e corpus.Entry) error {
	if e.Want == nil || e.Got == nil || e.Object == "" || e.Field == "" {
		return errors.New("the entry does not hold the value that arrives")
	}
	// helm-unittest reads YAML 1.2, and tells 1 from 1.0.
	var read any
	if text, isText := e.Value.(string); isText && e.Kind == string(properties.TypeChanged) {
		if yamlv3.Unmarshal([]byte(text), &read) != nil || !sameScalar(read, e.Got) {
			return fmt.Errorf("helm-unittest does not read %q as Kubernetes does", text)
		}
	}
	return nil
}

func sameScalar(read, got any) bool {
	if n, ok := read.(int); ok {
		read = int64(n)
	}
	return isScalar(got) && read == got
}

var bracketedKey = regexp.MustCompile(`\[[^\]]*[^\]\d][^\]]*\]`)

// jsonPath puts quotes into labels[example.com/team].
func jsonPath(field string) string {
	return bracketedKey.ReplaceAllStringFunc(field, func(key string) string {
		return "[" + strconv.Quote(key[1:len(key)-1]) + "]"
	})
}
