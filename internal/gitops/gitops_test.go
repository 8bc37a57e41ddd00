package gitops

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/samber/lo"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/tools/txtar"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/unknown"
)

// An edit replaces text in a file of the library, or with no old text writes the file.
type edit struct{ file, old, new string }

func webhookFor(resource string) edit {
	return edit{"settings/webhook.yaml", "", "apiVersion: admissionregistration.k8s.io/v1\nkind: MutatingWebhookConfiguration\n" +
		"metadata: {name: filler}\nwebhooks: [{name: filler.example.org, rules: [{resources: [" + resource + "]}]}]\n"}
}

func library(t *testing.T, edits ...edit) *Repository {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/library.txtar")
	if err != nil {
		t.Fatal(err)
	}
	files := lo.SliceToMap(archive.Files, func(f txtar.File) (string, string) { return f.Name, string(f.Data) })
	for _, e := range edits {
		if !strings.Contains(files[e.file], e.old) {
			t.Fatalf("%s does not hold %q", e.file, e.old)
		}
		files[e.file] = lo.Ternary(e.old == "", e.new, strings.Replace(files[e.file], e.old, e.new, 1))
	}
	root := t.TempDir()
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(root, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	r, err := Follow(t.Context(), root, root, Options{Files: func(dir string) (all []string) {
		_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
			all = append(all, lo.Ternary(strings.HasSuffix(path, ".yaml"), []string{path}, nil)...)
			return nil
		})
		return all
	}})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func (r *Repository) named(t *testing.T, title string) *Deployment {
	t.Helper()
	d, ok := lo.Find(r.Deployments, func(d *Deployment) bool { return strings.HasPrefix(d.Name(), title) })
	if !ok {
		t.Fatalf("there is no %s", title)
	}
	return d
}

func (d *Deployment) made(t *testing.T, kind string) *object {
	t.Helper()
	o, ok := lo.Find(d.objects, func(o *object) bool { return o.Kind() == kind })
	if !ok {
		t.Fatalf("%s makes no %s; slips: %v; unchecked: %v", d.Name(), kind, d.slips, d.unchecked)
	}
	return o
}

// slips returns the cause and the first line of each.
func (r *Repository) slips() (all []string) {
	for _, d := range r.Deployments {
		for _, s := range d.slips {
			all = append(all, fmt.Sprintf("%s %s:%d%s", s.Cause, s.Origins[0].File, s.Origins[0].Line, lo.Ternary(len(s.Evidence) > 0, " in doubt", "")))
		}
	}
	return slices.Sorted(slices.Values(lo.Uniq(all)))
}

func TestEachClusterHasItsDeployments(t *testing.T) {
	r := library(t)
	want := []string{
		"Application argocd/notices in clusters/west",
		"Application argocd/upper-maps in clusters/west",
		"Application argocd/upper-music in clusters/west",
		"ApplicationSet argocd/rooms in clusters/west",
		"HelmRelease desk/reminders in clusters/east",
		"Kustomization flux-system/argo in clusters/west",
		"Kustomization flux-system/flux-system in clusters/east",
		"Kustomization flux-system/loans in clusters/east",
		"Kustomization flux-system/settings in clusters/east",
		"Kustomization flux-system/settings in clusters/west",
		"helmCharts music of Application argocd/upper-music in clusters/west",
	}
	if diff := cmp.Diff(want, slices.Sorted(slices.Values(lo.Map(r.Deployments, func(d *Deployment, _ int) string { return d.Name() })))); diff != "" {
		t.Error(diff)
	}
	if slips := r.slips(); len(slips) > 0 {
		t.Errorf("the sound repository has %v", slips)
	}
	if left := r.named(t, "ApplicationSet").unchecked; len(left) != 1 || !strings.Contains(left[0].Why, "clusters") {
		t.Errorf("the generator that needs a cluster is not told: %v", left)
	}
}

func TestFieldsAreMadeAsTheControllersMakeThem(t *testing.T) {
	r := library(t)
	const container = "spec.template.spec.containers[0]."
	for _, test := range []struct{ deployment, kind, field, want, line string }{
		{"Kustomization flux-system/loans", "Deployment", "metadata.namespace", "desk", ""},
		{"Kustomization flux-system/loans", "Deployment", "metadata.labels.team", "desk", ""},
		{"Kustomization flux-system/loans", "Deployment", container + "image", "example.org/loans:3.1", "apps/base/loans.yaml:11"},
		{"Kustomization flux-system/loans", "Deployment", container + "env[0].value", "at nine", "apps/base/loans.yaml:14"},
		{"Kustomization flux-system/loans", "Deployment", container + "env[1].value", "five", ""},
		{"Kustomization flux-system/loans", "Deployment", container + "env[2].value", "${HOME}", ""},
		{"Kustomization flux-system/loans", "Deployment", container + "env[3].value", "harbour", "clusters/east/apps.yaml:24"},
		{"Kustomization flux-system/loans", "HelmRelease", "spec.values.greeting", "from the east", "apps/east/east.yaml:6"},
		{"Kustomization flux-system/loans", "HelmRelease", "spec.values.token", "inline", "apps/base/reminders.yaml:17"},
		{"Kustomization flux-system/loans", "Secret", "sops", "<nil>", ""},
		{"HelmRelease", "ConfigMap", "metadata.name", "post-reminders", ""},
		{"HelmRelease", "ConfigMap", "data.text", "from the east, kind regards", ""},
		{"HelmRelease", "ConfigMap", "data.token", "inline", ""},
		{"HelmRelease", "ConfigMap", "data.stamp", "second class", ""},
		{"Application argocd/notices", "ConfigMap", "data.text", "from values, yours", ""},
		{"Application argocd/notices", "ConfigMap", "data.token", "a,b for notices", "argo/notices.yaml:17"},
		{"Application argocd/upper-music", "ConfigMap", "data.text", "from inline, in harmony", "rooms/music/kustomization.yaml:4"},
		{"Application argocd/upper-music", "ConfigMap", "metadata.namespace", "<nil>", ""},
		{"Application argocd/upper-maps", "ConfigMap", "metadata.name", "maps", "rooms/maps/room.yaml:3"},
	} {
		o := r.named(t, test.deployment).made(t, test.kind)
		field := lo.Must(model.ParsePath(test.field))
		if got := fmt.Sprint(o.get(field)); got != test.want {
			t.Errorf("%s: %s is %s, want %s", test.deployment, test.field, got, test.want)
		}
		if where := o.locate(field); test.line != "" && fmt.Sprintf("%s:%d", where.file, where.line) != test.line {
			t.Errorf("%s: %s is placed at %v, want %s", test.deployment, test.field, where, test.line)
		}
	}
}

func TestValuesKnowTheirLines(t *testing.T) {
	r := library(t)
	for title, want := range map[string][]string{
		"HelmRelease": {
			"apps/base/reminders-values.yaml:2", "apps/base/reminders-values.yaml:1", "apps/base/reminders.yaml:14", "apps/east/east.yaml:6", "apps/base/reminders.yaml:17",
		},
		"Application argocd/notices": {"values/notices.yaml:2", "values/notices.yaml:1", "argo/notices.yaml:15", "argo/notices.yaml:17"},
		"helmCharts":                 {"rooms/music/music.yaml:2", "rooms/music/music.yaml:1", "rooms/music/kustomization.yaml:8"},
	} {
		if diff := cmp.Diff(want, lo.Map(r.named(t, title).release.values.Given, func(g model.Given, _ int) string { return g.Place })); diff != "" {
			t.Errorf("%s: %s", title, diff)
		}
	}
}

const (
	apps      = "clusters/east/apps.yaml"
	loans     = "apps/base/loans.yaml"
	reminders = "apps/base/reminders.yaml"
	base      = "apps/base/kustomization.yaml"
	hours     = "      - {kind: ConfigMap, name: opening-hours}\n"
	elsewhere = "---\napiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\nmetadata: {name: vendor, namespace: flux-system}\nspec: {url: 'https://example.org/vendor'}\n" +
		"---\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: vendor, namespace: flux-system}\nspec: {path: deploy, sourceRef: {kind: GitRepository, name: vendor}}\n"
)

func TestSlips(t *testing.T) {
	for name, test := range map[string]struct {
		edits []edit
		want  string
	}{
		"path":                          {[]edit{{apps, "./apps/east", "./apps/esat"}}, "names-nothing " + apps + ":7"},
		"path in another repository":    {[]edit{{"clusters/east/vendor.yaml", "", elsewhere}}, ""},
		"source":                        {[]edit{{apps, "name: flux-system}\n  target", "name: fleet}\n  target"}}, "names-nothing " + apps + ":8"},
		"dependency":                    {[]edit{{apps, "- name: settings", "- name: database"}}, "names-nothing " + apps + ":12"},
		"dependency of another cluster": {[]edit{{apps, "- name: settings", "- name: argo"}}, "names-nothing " + apps + ":12"},
		"dependency that may be made":   {[]edit{{apps, "- name: settings", "- name: database"}, {"clusters/east/vendor.yaml", "", elsewhere}}, ""},
		"dependency of a file that is switched off": {[]edit{
			{"apps/base/spare/spare.yaml", "", "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: a, namespace: flux-system}\n" +
				"spec: {path: settings, dependsOn: [{name: made-elsewhere}], sourceRef: {kind: GitRepository, name: flux-system}}"},
		}, ""},
		"dependency on itself":                {[]edit{{apps, "- name: settings", "- name: loans"}}, "names-nothing " + apps + ":12"},
		"component":                           {[]edit{{apps, "parts/labelled", "parts/labeled"}}, "names-nothing " + apps + ":14"},
		"resource":                            {[]edit{{base, "token.yaml", "tokens.yaml"}}, "names-nothing " + base + ":4"},
		"no resources yet":                    {[]edit{{"settings/kustomization.yaml", "", "resources: []"}}, ""},
		"no manifests yet":                    {[]edit{{"settings/hours.yaml", "", "# soon"}, {"settings/namespace.yaml", "", "# soon"}}, ""},
		"remote resource":                     {[]edit{{base, "token.yaml", "https://example.org/token.yaml"}}, ""},
		"key of a kustomization":              {[]edit{{base, "configMapGenerator", "configMapGenerators"}}, "unbuilt " + base + ":5"},
		"key of the path's own kustomization": {[]edit{{"apps/east/kustomization.yaml", "patches:", "patchs:"}}, "layout apps/east/kustomization.yaml:2"},
		"number that Flux takes for text":     {[]edit{{"apps/east/kustomization.yaml", "patches:", "commonAnnotations: {floor: 2}\npatches:"}}, ""},
		"number that loses its spelling":      {[]edit{{"apps/east/kustomization.yaml", "patches:", "commonAnnotations: {floor: 2.10}\npatches:"}}, "unquoted apps/east/kustomization.yaml:2"},
		"secret that is not to be decrypted": {[]edit{
			{apps, "  decryption: {provider: sops}\n", ""},
			{"apps/base/token.yaml", "{name: token}", "{name: token, annotations: {kustomize.toolkit.fluxcd.io/decrypt: disabled}}"},
		}, ""},
		"file that Flux leaves out":               {[]edit{{"settings/.sops.yaml", "", "creation_rules: []"}}, ""},
		"file that comes in with a .sourceignore": {[]edit{{"settings/.sops.yaml", "", "creation_rules: []"}, {".sourceignore", "", "*.md"}}, "layout settings/.sops.yaml:1"},
		"variables that a controller fills in": {[]edit{
			{loans, "${OPENS}", "${LUNCH}"}, {apps, hours, hours + "      - {kind: Secret, name: shell}\n"},
			{"settings/shell.yaml", "", "apiVersion: v1\nkind: Secret\nmetadata: {name: shell, namespace: flux-system}"},
		}, ""},
		"file that is no YAML":      {[]edit{{loans, "  template:", "\ttemplate:"}}, "layout " + loans + ":6"},
		"key twice":                 {[]edit{{loans, "  template:", "  selector: {}\n  template:"}}, "unbuilt " + loans + ":6"},
		"patch that fails":          {[]edit{{apps, "containers/0", "containers/4"}}, "unbuilt " + apps + ":18"},
		"patch for no object":       {[]edit{{"apps/east/east.yaml", "reminders", "reminder"}}, "unbuilt apps/east/east.yaml:1"},
		"helmCharts under Flux":     {[]edit{{base, "configMapG", "helmCharts: [{name: letter}]\nconfigMapG"}}, "unbuilt " + base + ":5"},
		"no decryption":             {[]edit{{apps, "  decryption: {provider: sops}\n", ""}}, "unbuilt " + apps + ":4"},
		"no namespace":              {[]edit{{"settings/extra.yaml", "", "apiVersion: v1\nkind: Secret\nmetadata: {name: a}"}}, "installer settings/extra.yaml:3"},
		"unset variable":            {[]edit{{loans, "${OPENS}", "${LUNCH}"}}, "unset " + loans + ":14"},
		"variable of the cluster's": {[]edit{{loans, "${OPENS}", "${LUNCH}"}, {apps, hours, hours + "      - {kind: Secret, name: by-hand}\n"}}, ""},
		"variable that is left alone": {[]edit{
			{"apps/base/token.yaml", "{name: token}", "{name: token, annotations: {a: '${X}', kustomize.toolkit.fluxcd.io/substitute: disabled}}"},
		}, ""},
		"variable without a postBuild": {[]edit{{"settings/namespace.yaml", "desk}", "desk, annotations: {a: '${BRANCH}'}}"}}, "unset settings/namespace.yaml:3"},
		"variables that a webhook may give": {[]edit{
			{"settings/namespace.yaml", "desk}", "desk, annotations: {a: '${BRANCH}', b: '${hours[0]}'}}"}, {loans, "${OPENS}", "${LUNCH}"}, webhookFor("kustomizations"),
		}, ""},
		"webhook for something else": {[]edit{{loans, "${OPENS}", "${LUNCH}"}, webhookFor("pods")}, "unset " + loans + ":14"},
		"another program's variable": {[]edit{{"settings/namespace.yaml", "desk}", "desk, annotations: {a: '${HOME} $${BRANCH}'}}"}}, ""},
		"kustomization in a directory": {[]edit{
			{"argo/rooms.yaml", "{{ .path.path }}\"", "rooms\"\n        directory: {recurse: true, include: '*/kustomization.yaml'}"},
			{"rooms/music/kustomization.yaml", "namespace:", "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nnamespace:"},
		}, "installer argo/rooms.yaml:28"},
		"expression":                  {[]edit{{loans, "${OPENS}", "${hours[0]}"}}, "unbuilt " + loans + ":14"},
		"variable that breaks YAML":   {[]edit{{apps, "harbour", "'a: b'"}}, "unquoted " + apps + ":24"},
		"variable that is a number":   {[]edit{{apps, "harbour", "7"}}, "wrong-type " + apps + ":27"},
		"misspelt optional variable":  {[]edit{{apps, "harbour\n", "harbour\n      CLOSE: six\n"}}, "unused-variable " + apps + ":28"},
		"spare variable":              {[]edit{{apps, "harbour\n", "harbour\n      SPARE: six\n"}}, "unused-variable " + apps + ":28 in doubt"},
		"source of variables":         {[]edit{{apps, "opening-hours", "opening-hour"}}, "names-nothing " + apps + ":29"},
		"generated name with a hash":  {[]edit{{base, "true", "false"}}, "names-nothing " + reminders + ":13"},
		"values only in the cluster":  {[]edit{{reminders, "name: reminders-values", "name: by-hand"}}, ""},
		"key of values":               {[]edit{{reminders, "valuesKey: token", "valuesKey: tokn"}}, "names-nothing " + reminders + ":14"},
		"values that are no YAML":     {[]edit{{"apps/base/reminders-values.yaml", "kind regards", "a: b"}}, "layout apps/base/reminders-values.yaml:2"},
		"chart":                       {[]edit{{reminders, "charts/letter", "charts/leter"}}, "names-nothing " + reminders + ":9"},
		"post-renderer for no object": {[]edit{{reminders, "{kind: ConfigMap}", "{kind: Secret}"}}, "unmatched " + reminders + ":21"},
		"two owners":                  {[]edit{{"rooms/maps/room.yaml", "{name: maps}", "{name: notices, namespace: desk}"}}, "two-owners rooms/maps/room.yaml:3"},
		"one name in two namespaces":  {[]edit{{"rooms/maps/room.yaml", "{name: maps}", "{name: notices}"}}, ""},
		"two owners that agree":       {[]edit{{"rooms/maps/room.yaml", "", "apiVersion: v1\nkind: Namespace\nmetadata: {name: desk}"}}, "two-owners rooms/maps/room.yaml:3 in doubt"},
		"Application's path":          {[]edit{{"argo/notices.yaml", "charts/letter", "charts/letters"}}, "names-nothing argo/notices.yaml:10"},
		"path at a pinned revision":   {[]edit{{"argo/notices.yaml", "charts/letter", "charts/letters\n      targetRevision: v1.2.0"}}, ""},
		"path on a side branch":       {[]edit{{"argo/notices.yaml", "charts/letter", "charts/letters\n      targetRevision: drafts"}}, ""},
		"path on the main branch":     {[]edit{{"argo/notices.yaml", "charts/letter", "charts/letters\n      targetRevision: main"}}, "names-nothing argo/notices.yaml:10"},
		"path on the branch that is deployed": {[]edit{
			{"argo/notices.yaml", "charts/letter", "charts/letters\n      targetRevision: live"}, {"clusters/east/flux-system/sync.yaml", "interval: 1m", "ref: {branch: live}"},
		}, "names-nothing argo/notices.yaml:10"},
		"values file": {[]edit{{"argo/notices.yaml", "values/notices", "values/notice"}}, "names-nothing argo/notices.yaml:13"},
		"values file that may be missing": {[]edit{
			{"argo/notices.yaml", "values/notices.yaml", "values/notice.yaml\n        ignoreMissingValueFiles: true"},
		}, ""},
		"ref":                        {[]edit{{"argo/notices.yaml", "ref: fleet", "ref: own"}}, "names-nothing argo/notices.yaml:13"},
		"values beside valuesObject": {[]edit{{"argo/notices.yaml", "        parameters", "        valuesObject: {closing: bye}\n        parameters"}}, "replaced argo/notices.yaml:14"},
		"generator's folder":         {[]edit{{"argo/rooms.yaml", "rooms/*", "rooms/*\n                - path: rooms/attic"}}, "names-nothing argo/rooms.yaml:14"},
		"set's template":             {[]edit{{"argo/rooms.yaml", ".path.path", ".folder"}}, "unbuilt argo/rooms.yaml:27"},
		"two Applications of a name": {[]edit{{"argo/rooms.yaml", "-{{ .path.basename }}", ""}}, "two-owners argo/rooms.yaml:21"},
		"values file of helmCharts":  {[]edit{{"rooms/music/kustomization.yaml", "music.yaml", "muzak.yaml"}}, "names-nothing rooms/music/kustomization.yaml:6"},
	} {
		if got := strings.Join(library(t, test.edits...).slips(), "; "); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestATargetPathWinsOnlyWhereFluxLetsIt(t *testing.T) {
	for name, test := range map[string]struct{ targetPath, inline, want string }{
		"alone":            {"token", "other: a", unknown.StandIn("data.token")},
		"a key at the top": {"token", "token: inline", "inline"},
		"a key in a block": {"login.token", "login: {token: inline}", unknown.StandIn("data.token")},
	} {
		r := library(t, edit{reminders, "targetPath: token", "targetPath: " + test.targetPath}, edit{reminders, "token: inline", test.inline})
		values := r.named(t, "HelmRelease").release.values
		got, _ := lo.Must(model.ParsePath(test.targetPath)).Get(values.Merged)
		last, _, _ := lo.FindLastIndexOf(values.Given, func(g model.Given) bool { return g.Input == test.targetPath })
		if got != test.want || last.Value != test.want {
			t.Errorf("%s: the chart gets %v, and the last line gives %v; want %s", name, got, last.Value, test.want)
		}
	}
}

func TestGeneratorsOfTheOlderTemplates(t *testing.T) {
	r := library(t, edit{"sites/north.json", "", `{"site": {"name": "North"}, "size": "small"}`}, edit{"argo/rooms.yaml", "", `
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: sites}
spec:
  generators:
    - merge:
        mergeKeys: [site.name]
        generators:
          - git: {repoURL: "https://git.example.org/library/fleet.git", files: [{path: "sites/*.json"}], values: {at: "{{path[0]}}"}}
          - list: {elements: [{site.name: North, size: large}, {site.name: South, size: tiny}]}
  template:
    metadata: {name: "{{path.filenameNormalized}}-{{ size }}-{{values.at}}"}
    spec:
      destination: {name: in-cluster}
      source: {repoURL: "https://git.example.org/library/fleet.git", path: rooms/maps}
`})
	if made := r.named(t, "ApplicationSet").objects; len(made) != 1 || made[0].Name() != "north.json-large-sites" {
		t.Errorf("got %v", lo.Map(made, func(o *object, _ int) string { return o.Name() }))
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want := library(t).named(t, "Application argocd/notices").Digest()
	const values = "greeting: loses\r\nclosing: yours\r\n"
	for name, text := range map[string]string{"BOM": "\ufeff" + values, "UTF-16": lo.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(values))} {
		if library(t, edit{"values/notices.yaml", "", text}).named(t, "Application argocd/notices").Digest() != want {
			t.Errorf("%s changes the release", name)
		}
	}
}

func TestDigestsChangeWithWhatAChangeReaches(t *testing.T) {
	before := lo.SliceToMap(library(t).Deployments, func(d *Deployment) (string, [32]byte) { return d.Name(), d.Digest() })
	for e, want := range map[edit]string{
		{loans, "kind: Deployment", "# a comment\nkind: Deployment"}: "",
		{"settings/hours.yaml", "nine", "ten"}:                       "Kustomization flux-system/loans, Kustomization flux-system/settings, Kustomization flux-system/settings",
		{"values/notices.yaml", "yours", "mine"}:                     "Application argocd/notices",
	} {
		changed := lo.FilterMap(library(t, e).Deployments, func(d *Deployment, _ int) (string, bool) { return d.title, d.Digest() != before[d.Name()] })
		if got := strings.Join(slices.Sorted(slices.Values(changed)), ", "); got != want {
			t.Errorf("%v reaches %q, want %q", e, got, want)
		}
	}
}

func TestAMissingDependencyIsTheSameInTheBase(t *testing.T) {
	wrapper := edit{"charts/letter/Chart.yaml", "version: 1.0.0", "version: 1.0.0, dependencies: [{name: stamp, version: 1.0.0, repository: 'https://example.org'}]"}
	ours, theirs := library(t, wrapper), library(t, wrapper)
	options := theirs.options
	options.Earlier = ours
	base, err := Follow(t.Context(), theirs.Root, theirs.Root, options)
	if d := ours.named(t, "Application argocd/notices"); err != nil || d.Missing == nil || d.Digest() != base.named(t, d.Name()).Digest() {
		t.Errorf("missing: %v; error: %v", d.Missing, err)
	}
}

func TestAFailedBuildQuotesNoPatch(t *testing.T) {
	for _, patch := range []string{`"[{op: add, path: /a, value: hunter2}]"`, `"- {op: add, path: /no/such/field, value: hunter2}"`, `"{kind: Nothing, data: hunter2}"`} {
		d := library(t, edit{"apps/east/kustomization.yaml", "path: east.yaml", "{patch: " + patch + lo.Ternary(patch[1] == '{', "}", ", target: {kind: Secret}}")}).named(t, "Kustomization flux-system/loans")
		if len(d.slips) != 1 || strings.Contains(d.slips[0].Message, "hunter2") || d.slips[0].Origins[0].Line != 3 {
			t.Errorf("%s: got %v", patch, d.slips)
		}
		t.Log(d.slips[0].Message)
	}
}

func TestWhatIsAppliedByHandStaysATarget(t *testing.T) {
	r := library(t, edit{"by-hand/release.yaml", "", `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: own}
spec: {values: {greeting: hi}, chart: {spec: {chart: charts/letter, sourceRef: {kind: GitRepository, name: flux-system}}}}`})
	r.named(t, "HelmRelease own").made(t, "ConfigMap")
	if r.Deploys(r.Path("by-hand/release.yaml")) || !r.Deploys(r.Path(reminders)) {
		t.Error("only a file that some build reads is judged with it")
	}
}

func TestAnyDamageIsToldAtALineThatExists(t *testing.T) {
	random, files := rand.New(rand.NewPCG(1, 2)), lo.Must(txtar.ParseFile("testdata/library.txtar")).Files
	for range 25 {
		file := files[random.IntN(len(files))]
		if other := files[random.IntN(len(files))]; len(other.Data) > len(file.Data) {
			file = other
		}
		lines := strings.SplitAfter(string(file.Data), "\n")
		i := random.IntN(len(lines) - 1)
		key, _, _ := strings.Cut(lines[i], ":")
		lines[i] = []string{"", key + ":\n", key + ": 7\n", key + ": [[], null]\n", key + ": {}\n", key + ": ../..\n", lines[i] + lines[i]}[random.IntN(7)]
		r := library(t, edit{file.Name, "", strings.Join(lines, "")})
		for _, d := range r.Deployments {
			for _, slip := range d.slips {
				text, err := os.ReadFile(r.Path(slip.Origins[0].File))
				if line := slip.Origins[0].Line; err != nil || line < 1 || line > strings.Count(string(text), "\n")+1 {
					t.Errorf("with %q at %s:%d, %q is placed at %v", lines[i], file.Name, i+1, slip.Message, slip.Origins[0])
				}
			}
		}
	}
}
