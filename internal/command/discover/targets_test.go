package discover_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"github.com/manifestfuzz/manifestfuzz/internal/command/discover"
)

// enter makes the repository of testdata/repository.txtar the working directory.
func enter(t *testing.T) {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/repository.txtar")
	if err != nil {
		t.Fatal(err)
	}
	files, err := txtar.FS(archive)
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	if err := os.CopyFS(".", files); err != nil {
		t.Fatal(err)
	}
	for link, to := range map[string]string{"again": "charts/shop", "linked": "vendor/chart", "plainly": "plain", "settings/away": "../plain", "loop": "."} {
		if err := os.Symlink(to, link); err != nil {
			t.Fatal(err)
		}
	}
}

var options = discover.Options{Corpus: "corpus", Excluded: func(path string) bool { return path == "excluded" }}

func TestBelowFindsEachTargetOnce(t *testing.T) {
	everything := []string{
		"helm .store/hidden", "helm charts/shop", "envsubst flux", "kustomize kustomize/base",
		"kustomize kustomize/generated", "kustomize kustomize/lost", "kustomize kustomize/misspelt", "kustomize kustomize/prod",
		"crd mixed/pod.yaml", "template mixed/templates", "crd plain", "helm linked",
	}
	for root, want := range map[string][]string{".": everything, "charts": {"helm charts/shop"}, "settings": nil} {
		t.Run(root, func(t *testing.T) {
			enter(t)
			targets, _, err := discover.Below(root, options)
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, target := range targets {
				got = append(got, target.Pipeline+" "+filepath.ToSlash(target.Path))
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestBelowNamesAllThatItSkips(t *testing.T) {
	enter(t)
	const otherTool = "another tool must render it; --exec checks what that prints"
	for root, want := range map[string][]discover.Skipped{
		".": {
			{".tekton", "it is hidden"},
			{"charts/ignored", "git ignores it"},
			{"charts/library", "a library chart makes no manifests"},
			{"charts/misnamed/Chart.yml", "Helm reads only a file named Chart.yaml"},
			{"charts/shop/files/a.yaml", "it lies in a chart, outside its templates"},
			{"charts/shop/kustomization.yaml", "its folder is taken for a chart; --pipeline kustomize checks the kustomization"},
			{"excluded", "the configuration excludes it"},
			{"jsonnet/a.jsonnet", otherTool + " (and 3 more beside it)"},
			{"kustomize/base/forgotten.yaml", "no kustomization lists it"},
			{"kustomize/extra", "no kustomization uses this component"},
			{"kustomize/flux-system", "the kustomization has no resources yet"},
			{"kustomize/misnamed/Kustomization.yaml", "kustomize does not read a file of this name"},
			{"kustomize/scaffold", otherTool},
			{"local", "git ignores it"},
			{"plain/.secret.yaml", "it is hidden"},
			{"settings/pod.j2.yaml", otherTool},
			{"vendor", "it holds other projects' files"},
		},
		"settings": {{"settings/away", "it is a link that leads out of the folder"}, {"settings/pod.j2.yaml", otherTool}},
		"mixed":    nil,
	} {
		_, got, err := discover.Below(root, options)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", root, err, diff)
		}
	}
}

func TestOnlyATargetWithADefinitionIsLabelledCRD(t *testing.T) {
	enter(t)
	for path, want := range map[string]string{"plain": "crd", "plain/a.yaml": "manifests", "charts/shop": "helm"} {
		if target, err := discover.One(path, ""); err != nil || target.Label() != want {
			t.Errorf("%s: got %s (%v), want %s", path, target.Label(), err, want)
		}
	}
}

func TestOneTellsThePipeline(t *testing.T) {
	enter(t)
	for path, want := range map[string]string{
		"charts/shop/":                      "helm charts/shop",
		"charts/shop/Chart.yaml":            "helm charts/shop",
		"charts/ignored":                    "helm charts/ignored",
		"again":                             "helm again",
		"kustomize/prod/kustomization.yml":  "kustomize kustomize/prod",
		"kustomize/base/kustomization.yaml": "kustomize kustomize/base",
		"flux":                              "envsubst flux",
		"flux/pod.yaml":                     "envsubst flux/pod.yaml",
		"mixed/templates":                   "template mixed/templates",
		"mixed/pod.yaml":                    "crd mixed/pod.yaml",
		"plain":                             "crd plain",
	} {
		if target, err := discover.One(path, ""); err != nil || target.Pipeline+" "+filepath.ToSlash(target.Path) != want {
			t.Errorf("%s: got %+v (%v), want %s", path, target, err, want)
		}
	}
	if target, err := discover.One("flux", discover.CRD); err != nil || target.Pipeline != discover.CRD {
		t.Errorf("a forced pipeline gives %+v (%v)", target, err)
	}
}

func TestOneSaysWhyAPathIsNoTarget(t *testing.T) {
	enter(t)
	for path, want := range map[string]string{
		"missing":                       "no such file",
		"charts/misnamed":               "Helm reads only",
		".github":                       "nothing to check",
		"charts":                        "name " + filepath.Join("charts", "..."),
		"mixed/templates/pod.yaml.tmpl": "name the folder",
	} {
		if _, err := discover.One(path, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", path, err, want)
		}
	}
}
