package export

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	yamlv3 "gopkg.in/yaml.v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"github.com/manifestfuzz/manifestfuzz/corpus"
	"github.com/manifestfuzz/manifestfuzz/envtest"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// HelmUnittest returns a helm-unittest suite for each chart. Each of its tests
// fails until the finding is mended. A finding that helm-unittest cannot see is
// skipped. chart is the entries' chart, on which each test is tried, or nil.
func HelmUnittest(ctx context.Context, entries []corpus.Entry, chart pipelines.Pipeline) (Bundle, error) {
	bundle := newBundle()
	var defaults map[string]any
	if chart != nil {
		description, err := chart.Describe()
		if err != nil {
			return bundle, err
		}
		defaults = model.Defaults(description.Inputs)
	}
	tests := map[string][]any{}
	for _, e := range entries {
		test, err := unitTest(e, defaults)
		if err == nil {
			test["asserts"], err = assertions(ctx, e, chart)
		}
		if err != nil {
			bundle.skip(e, err)
		} else {
			tests[e.Target] = append(tests[e.Target], test)
		}
	}
	for target, list := range tests {
		data, err := yaml.Marshal(map[string]any{
			"suite": "manifestfuzz findings in " + target, "tests": list, "capabilities": capabilities(envtest.DefaultVersion, builtInAPIs()),
		})
		if err != nil {
			return bundle, err
		}
		bundle.Files[fileName("manifestfuzz", target)+"_test.yaml"] = data
	}
	return bundle, ctx.Err()
}

// capabilities describes a cluster. Left alone, helm-unittest has Kubernetes 1.20 with no API at all.
func capabilities(kubeVersion string, apiVersions []string) map[string]any {
	all := map[string]any{}
	if v, err := version.ParseGeneric(kubeVersion); err == nil {
		all["majorVersion"], all["minorVersion"] = v.Major(), v.Minor()
	}
	if len(apiVersions) > 0 {
		all["apiVersions"] = apiVersions
	}
	return all
}

var stableVersion = regexp.MustCompile(`^v\d+$`)

// builtInAPIs lists the stable versions of Kubernetes' own groups, and their kinds.
func builtInAPIs() []string {
	// The client's scheme lacks these two groups.
	all := []string{"apiextensions.k8s.io/v1", "apiextensions.k8s.io/v1/CustomResourceDefinition", "apiregistration.k8s.io/v1", "apiregistration.k8s.io/v1/APIService"}
	for kind := range scheme.Scheme.AllKnownTypes() {
		object, _ := scheme.Scheme.New(kind)
		if _, named := object.(metav1.Object); named && stableVersion.MatchString(kind.Version) {
			all = append(all, kind.GroupVersion().String(), kind.GroupVersion().String()+"/"+kind.Kind)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// unitTest returns a test without its assertions.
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
	if own := capabilities(r.kubeVersion, r.apiVersions); len(own) > 0 {
		test["capabilities"] = own
	}
	return test, nil
}

var embeddedFile = regexp.MustCompile(`\.(?:ya?ml|json)\]$`)

func assertions(ctx context.Context, e corpus.Entry, chart pipelines.Pipeline) ([]any, error) {
	if e.Cause == string(properties.CauseUnquoted) && embeddedFile.MatchString(e.Field) {
		return nil, errors.New("it lies inside a file that a field holds, which helm-unittest reads as text")
	}
	switch properties.Kind(e.Kind) {
	case properties.RenderError, properties.ParseError, properties.DuplicateKey:
		if chart != nil {
			if err := showsFailure(ctx, chart, e); err != nil {
				return nil, err
			}
		}
		return []any{map[string]any{"notFailedTemplate": map[string]any{}}}, nil
	case properties.TypeChanged, properties.ValueChanged, properties.StructureChanged, properties.ValueDropped:
		return comparisons(ctx, e, chart)
	}
	return nil, errors.New("only an API server, or a comparison of objects, shows it")
}

// comparisons demands the right value in some object of the kind, and forbids the
// wrong one in all, since an entry does not say which it is about. The second
// alone would pass wherever helm-unittest finds no such field.
func comparisons(ctx context.Context, e corpus.Entry, chart pipelines.Pipeline) ([]any, error) {
	if err := canCompare(e); err != nil {
		return nil, err
	}
	// The descent also reaches the items of a List.
	path := fmt.Sprintf("$..[?(@.kind==%q)].%s", e.Object, jsonPath(e.Field))
	right := map[string]any{
		"documentSelector": map[string]any{"path": path, "value": e.Want, "matchMany": true},
		"exists":           map[string]any{"path": path},
	}
	both := []any{right, map[string]any{"notEqual": map[string]any{"path": path, "value": e.Got}}}
	if chart == nil {
		return both, nil
	}
	t, err := try(ctx, chart, inputsOf(e))
	hasRight, hasWrong := t.holds(e, e.Want), t.holds(e, e.Got)
	switch {
	case err != nil:
		return nil, err
	case t.broken:
		return nil, errors.New("with its inputs the chart fails for another reason")
	case !hasRight && !hasWrong:
		return nil, errUnreached
	case e.Kind != string(properties.ValueDropped):
		return both, nil
	case hasRight && hasWrong:
		return nil, errors.New("helm-unittest cannot tell its object from another of the kind")
	}
	// What arrives in place of a dropped value is a default, which another object may rightly have.
	return []any{right}, nil
}

var plainField = regexp.MustCompile(`^\w[-\w]*(?:\.[-\w]+|\[[-\w./]+\])*$`)

func canCompare(e corpus.Entry) error {
	if e.Want == nil || e.Got == nil || e.Object == "" || e.Field == "" {
		return errors.New("the entry does not hold the value that arrives")
	}
	if !plainField.MatchString(e.Object + "." + e.Field) {
		return errors.New("its field has a key that helm-unittest's paths cannot name")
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
