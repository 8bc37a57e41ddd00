package content

import (
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

const (
	head = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: app\n"
	// pod ends inside its container.
	pod    = head + "spec:\n  containers:\n    - name: app\n      image: app\n"
	custom = "apiVersion: example.com/v1\nkind: Widget\nmetadata:\n  name: app\nspec:\n"
)

// A fixture is a template with a Maker for it.
type fixture struct {
	*Maker
	probes atomic.Int64
}

// newFixture gives the examples to the inputs of their names.
func newFixture(t *testing.T, template, defaults string, examples map[string]string) *fixture {
	t.Helper()
	p := pipelines.Template(template, parseShape(defaults), pipelines.WithSprig())
	described, err := p.Describe()
	if err != nil {
		t.Fatal(err)
	}
	d := pipelines.Description{Kind: "helm", Inputs: slices.Clone(described.Inputs)}
	for i, input := range d.Inputs {
		if text, ok := examples[input.Name]; ok {
			d.Inputs[i].Examples = []any{parseShape(text)}
		}
	}
	f := &fixture{}
	f.Maker = New(&d, func(values pipelines.Values) []pipelines.Object {
		f.probes.Add(1)
		output, err := p.Render(t.Context(), pipelines.Request{Values: values})
		if err != nil {
			return nil
		}
		objects, _ := pipelines.Decode(output)
		return objects
	})
	return f
}

// blamed reports whether a sure candidate shows a fault.
func (f *fixture) blamed(name string) bool {
	return slices.ContainsFunc(f.Fill(name, nil), func(c Candidate) bool {
		objects := f.probe(pipelines.Values{name: c.Value})
		return c.Sure && (objects == nil || total(objects, func(o pipelines.Object) int { return typeOfObject(o).misfits(o.Content) })+total(objects, duplicates) > 0)
	})
}

func TestFirstCandidate(t *testing.T) {
	for _, test := range []struct {
		about, template, defaults, name, want string
		sure                                  bool
	}{
		{"the field decides, not the name", pod + "      env: {{ toJson .extra }}", "{extra: []}", "extra", "[{name: EXTRA_A, value: extra-a-value}]", true},
		{"a well-known name in another field", pod + "      args: {{ toJson .resources }}", "{resources: []}", "resources", "[--resources-a]", true},
		{"a map written for a list", pod + "      env: {{ toJson .env }}", "{env: {}}", "env", "[{name: ENV_A, value: env-a-value}]", true},
		{"a map that fills one item of a list", pod + "  volumes:\n  - name: data\n{{- with .backend }}\n    {{ toYaml . | nindent 4 }}{{ end }}", "{backend: {}}", "backend", "{emptyDir: {}}", true},
		{"variables as a map", pod + "      env:\n{{- range $k, $v := .env }}\n      - name: {{ $k }}\n        value: {{ quote $v }}\n{{- end }}", "{env: {}}", "env", "{ENV_A: env-a}", true},
		{"secrets as names", pod + "  imagePullSecrets:\n{{- range .pullSecrets }}\n  - name: {{ . }}\n{{- end }}", "{pullSecrets: []}", "pullSecrets", "[pull-secrets-a]", true},
		{"secrets as objects", pod + "  imagePullSecrets: {{ toJson .pullSecrets }}", "{pullSecrets: []}", "pullSecrets", "[{name: pull-secrets-a}]", true},
		{"items have the fields that are read", pod + "      volumeMounts:\n{{- range .files }}\n      - name: {{ .id }}\n        mountPath: {{ .at }}\n{{- end }}", "{files: []}", "files", "[{id: files-id-a, at: /files-at-a}]", true},
		{"a list of numbers grows by a number", custom + "  a: '{{ range .buckets }}{{ . }},{{ end }}'", "{buckets: [0.25, 0.5]}", "buckets", "[0.25, 0.5, 1.5]", true},
		{"a list of words grows by a word", custom + "  a: '{{ range .buckets }}{{ . }},{{ end }}'", "{buckets: [1, b]}", "buckets", "[1, b, buckets-a]", true},
		{"a number written as empty text", pod + "  activeDeadlineSeconds: {{ .deadline }}", "{deadline: ''}", "deadline", "20", true},
		{"a word from a fixed set", pod + "      imagePullPolicy: {{ .pull }}", "{pull: ''}", "pull", "Always", true},
		{"a word where lines are rewritten as YAML", head + "  labels:\n    a: b\n{{- with .conf }}{{ regexReplaceAll `=` . `: ` | nindent 4 }}{{ end }}", "{conf: ''}", "conf", "", false},
		{"a word that is cleaned", head + "  labels:\n    a: b{{ regexReplaceAll `_` .team `-` }}", "{team: ''}", "team", "team-a", true},
		{"a name that also goes into a checksum", pod + "      args:\n      - --as={{ .account }}\n# {{ toYaml .account | sha256sum }}{{ fail `no` }}\n  serviceAccountName: {{ .account }}", "{account: null}", "account", "account-a", false},
		{"a switch", pod + "{{- if .debug }}\n      tty: true\n{{- end }}", "{}", "debug", "true", true},
		{"a block as text", pod + "      resources:\n{{- .sizing | nindent 8 }}", "{sizing: ''}", "sizing", `"limits:\n  cpu: 900m\n  memory: 900Mi\n"`, true},
		{"a list grows", pod + "      args: {{ toJson .args }}", "{args: [run]}", "args", "[run, --args-a]", true},
		{"a named entry gets a sibling", head + "  labels:\n{{- range $k, $v := .route }}{{ if $v.enabled }}\n    {{ $k }}: x\n{{- end }}{{ end }}", "{route: {main: {enabled: false}}}", "route", "{main: {enabled: true}, route-a: {enabled: true}}", true},
		{"an unknown field of a custom kind", custom + "  tuning: {{ toJson .tuning }}", "{tuning: {}}", "tuning", "{tuning-a: tuning-a-value}", false},
		{"a vague name in a custom kind", custom + "  rules: {{ toJson .rules }}", "{rules: []}", "rules", "", false},
	} {
		t.Run(test.about, func(t *testing.T) {
			f := newFixture(t, test.template, test.defaults, nil)
			got := f.Fill(test.name, nil)
			if len(got) == 0 || len(got) > maxCandidates {
				t.Fatalf("got %d candidates", len(got))
			}
			if diff := cmp.Diff(parseShape(test.want), got[0].Value); test.want != "" && diff != "" {
				t.Errorf("the value differs (-want +got):\n%s", diff)
			}
			if got[0].Sure != test.sure {
				t.Errorf("%v: Sure is %v", got[0].Value, got[0].Sure)
			}
			if f.blamed(test.name) {
				t.Errorf("a sound template fails with a sure candidate of %v", got)
			}
		})
	}
}

func TestSureCandidatesShowFaults(t *testing.T) {
	for _, test := range []struct {
		about, broken, sound, defaults, name, example string
	}{
		{
			about: "a block lands beside its key", defaults: "{resources: {}}", name: "resources",
			broken: pod + "{{- with .resources }}\n      resources:\n{{- toYaml . | nindent 6 }}{{ end }}",
			sound:  pod + "{{- with .resources }}\n      resources:\n{{- toYaml . | nindent 8 }}{{ end }}",
		},
		{
			about: "an item is indented less than its siblings", defaults: "{sidecars: []}", name: "sidecars",
			broken: pod + "{{- with .sidecars }}{{ toYaml . | nindent 2 }}{{ end }}",
			sound:  pod + "{{- with .sidecars }}{{ toYaml . | nindent 4 }}{{ end }}",
		},
		{
			about: "only the first line is indented", defaults: "{notes: {}}", name: "notes",
			broken: head + "  annotations:\n    {{ toYaml .notes | indent 4 }}",
			sound:  head + "  annotations:\n{{ toYaml .notes | indent 4 }}",
		},
		{
			about: "labels are printed twice", defaults: "{tags: {}}", name: "tags",
			broken: head + "  labels:\n{{- with .tags }}{{ toYaml . | nindent 4 }}{{ toYaml . | nindent 4 }}{{ end }}",
			sound:  head + "  labels:\n{{- with .tags }}{{ toYaml . | nindent 4 }}{{ end }}",
		},
		{
			about: "a loop loses the root", defaults: "{files: {}, Chart: {Name: a}}", name: "files",
			broken: head + "  labels:\n{{- range $k, $v := .files }}\n    {{ $k }}: {{ upper .Chart.Name }}-{{ $v.text }}\n{{- end }}",
			sound:  head + "  labels:\n{{- range $k, $v := .files }}\n    {{ $k }}: {{ upper $.Chart.Name }}-{{ $v.text }}\n{{- end }}",
		},
		{
			about: "a list that the author writes as {}", defaults: "{volumeMounts: {}}", name: "volumeMounts",
			broken: pod + "{{- with .volumeMounts }}\n      volumeMounts:\n{{- toYaml . | nindent 4 }}{{ end }}\n      tty: true",
			sound:  pod + "{{- with .volumeMounts }}\n      volumeMounts:\n{{- toYaml . | nindent 8 }}{{ end }}\n      tty: true",
		},
		{
			about: "the author's example is for a container", defaults: "{securityContext: {}}", name: "securityContext", example: "{readOnlyRootFilesystem: true}",
			broken: pod + "  securityContext: {{ toJson .securityContext }}",
			sound:  pod + "      securityContext: {{ toJson .securityContext }}",
		},
	} {
		t.Run(test.about, func(t *testing.T) {
			examples := map[string]string{test.name: test.example}
			if f := newFixture(t, test.broken, test.defaults, examples); !f.blamed(test.name) {
				t.Errorf("no sure candidate shows the fault: %v", f.Fill(test.name, nil))
			}
			if f := newFixture(t, test.sound, test.defaults, examples); f.blamed(test.name) {
				t.Errorf("the sound template is blamed: %v", f.Fill(test.name, nil))
			}
		})
	}
}

func TestDoubtfulExamplesAreNotSure(t *testing.T) {
	for _, example := range []string{"[{name: <name>}]", "[{name: a, valueFrom: ~}]", "[{Note: see the manual}]", "{name: a}"} {
		f := newFixture(t, pod+"      env: {{ toJson .env }}", "{env: []}", map[string]string{"env": example})
		for _, c := range f.Fill("env", nil) {
			if c.Sure && cmp.Equal(c.Value, parseShape(example)) {
				t.Errorf("%s is sure", example)
			}
		}
	}
}

func TestFieldOfAnItemThatIsNotThereYet(t *testing.T) {
	f := newFixture(t, pod+"{{- range .extra }}\n    - name: {{ .name }}\n      {{- with .vars }}\n      env: {{ toJson . }}\n      {{- end }}\n{{- end }}", "{extra: []}", nil)
	want := Candidate{Value: parseShape("[{name: EXTRA_VARS_A, value: extra-vars-a-value}]"), Sure: true, Source: "well-known field"}
	if diff := cmp.Diff(want, f.Fill("extra[*].vars", nil)[0]); diff != "" {
		t.Errorf("the candidate differs (-want +got):\n%s", diff)
	}
}

func TestConcurrentCallsShareTheirProbes(t *testing.T) {
	template, defaults := custom+"  tuning: {{ toJson .tuning }}", "{tuning: {}}"
	alone, f := newFixture(t, template, defaults, nil), newFixture(t, template, defaults, nil)
	want := alone.Fill("tuning", nil)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if diff := cmp.Diff(want, f.Fill("tuning", nil)); diff != "" {
				t.Errorf("the candidates differ (-want +got):\n%s", diff)
			}
		})
	}
	group.Wait()
	if f.probes.Load() != alone.probes.Load() {
		t.Errorf("eight calls took %d probes, and one took %d", f.probes.Load(), alone.probes.Load())
	}
}
