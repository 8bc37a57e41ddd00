package discover_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"github.com/manifestfuzz/manifestfuzz/internal/discover"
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
	for link, to := range map[string]string{"again": "charts/shop", "linked": ".store/hidden", "loop": "."} {
		if err := os.Symlink(to, link); err != nil {
			t.Fatal(err)
		}
	}
}

func TestBelowFindsEachTargetOnce(t *testing.T) {
	everything := []string{
		"helm charts/shop", "envsubst flux", "kustomize kustomize/base", "kustomize kustomize/prod",
		"crd mixed/pod.yaml", "template mixed/templates", "crd plain", "helm linked",
	}
	for root, want := range map[string][]string{".": everything, "charts": {"helm charts/shop"}, "settings": nil} {
		t.Run(root, func(t *testing.T) {
			enter(t)
			targets, err := discover.Below(root, discover.Options{Corpus: "corpus", Excluded: func(path string) bool { return path == "excluded" }})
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
		".git":                          "nothing to check",
		"charts":                        "name " + filepath.Join("charts", "..."),
		"mixed/templates/pod.yaml.tmpl": "name the folder",
	} {
		if _, err := discover.One(path, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", path, err, want)
		}
	}
}
