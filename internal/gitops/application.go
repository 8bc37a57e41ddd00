package gitops

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/unknown"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// applicationSpec is what the chain needs of an Application of Argo CD.
type applicationSpec struct {
	Project        string       `json:"project"`
	Source         *argoSource  `json:"source"`
	Sources        []argoSource `json:"sources"`
	SourceHydrator struct {
		DrySource *argoSource `json:"drySource"`
	} `json:"sourceHydrator"`
	Destination struct {
		Name      string `json:"name"`
		Server    string `json:"server"`
		Namespace string `json:"namespace"`
	} `json:"destination"`
	SyncPolicy struct {
		SyncOptions []string `json:"syncOptions"`
	} `json:"syncPolicy"`
}

type argoSource struct {
	RepoURL        string         `json:"repoURL"`
	Path           string         `json:"path"`
	TargetRevision string         `json:"targetRevision"`
	Chart          string         `json:"chart"`
	Ref            string         `json:"ref"`
	Helm           *argoHelm      `json:"helm"`
	Kustomize      *argoKustomize `json:"kustomize"`
	Directory      *argoDirectory `json:"directory"`
	Plugin         *struct{}      `json:"plugin"`
}

// An application is one source of an Application.
type application struct {
	*Deployment
	spec   applicationSpec
	source argoSource
	// field is where the source is written.
	field model.Path
}

// application adds a deployment for each source that makes objects.
func (c *cluster) application(o *object) {
	var spec applicationSpec
	if _, err := decode(o.Content["spec"], &spec); err != nil {
		c.add(o, argo, "").read(&spec)
		return
	}
	sources, field := spec.Sources, func(i int) model.Path { return at("spec", "sources").Index(i) }
	if dry := spec.SourceHydrator.DrySource; dry != nil {
		sources, field = []argoSource{*dry}, func(int) model.Path { return at("spec", "sourceHydrator", "drySource") }
	} else if len(sources) == 0 && spec.Source != nil {
		sources, field = []argoSource{*spec.Source}, func(int) model.Path { return at("spec", "source") }
	}
	lends := func(s argoSource) bool {
		return s.Ref != "" && s.Path+s.Chart == "" && !strings.HasPrefix(s.RepoURL, "oci://")
	}
	for i, source := range sources {
		if lends(source) {
			continue
		}
		part := lo.Ternary(len(sources)-lo.CountBy(sources, lends) > 1, fmt.Sprintf(" (%s)", cmp.Or(source.Chart, source.Path, strconv.Itoa(i+1))), "")
		a := &application{Deployment: c.add(o, argo, part), spec: spec, source: source, field: field(i)}
		a.namespace, a.applies = spec.Destination.Namespace, slices.Contains(spec.SyncPolicy.SyncOptions, "ServerSideApply=true")
		if a.destination = cmp.Or(spec.Destination.Server, spec.Destination.Name); a.destination == "in-cluster" || strings.HasPrefix(a.destination, "https://kubernetes.default.svc") {
			a.destination = ""
		}
		a.step = func(ctx context.Context, _ patience) bool {
			a.step = nil
			a.generate(ctx)
			return true
		}
	}
}

// generate picks the tool for a source as the repo server of Argo CD does.
func (a *application) generate(ctx context.Context) {
	if a.source.Chart != "" || strings.HasPrefix(a.source.RepoURL, "oci://") && a.source.Helm != nil {
		a.helm("")
		return
	}
	if a.dir = a.pathIn(a.source, a.source.Path, a.field.Key("path")); a.dir == "" {
		return
	}
	switch a.override(); {
	case a.source.Plugin != nil:
		a.giveUp("a plugin renders it, and none is ever run")
	case a.source.Helm != nil || a.source.Kustomize == nil && a.source.Directory == nil && exists(filepath.Join(a.dir, "Chart.yaml")):
		a.helm(a.dir)
	case a.source.Kustomize != nil || a.source.Directory == nil && kustomizationIn(a.dir) != "":
		edits := cmp.Or(a.source.Kustomize, &argoKustomize{})
		objects, _ := a.build(ctx, overlay{dir: a.dir, field: a.field.Key("kustomize"), edit: func(k *types.Kustomization) { edits.apply(k, a) }})
		a.cluster.adoptCharts(a.Deployment)
		a.deliver(lo.Map(objects, func(o *object, _ int) *object { return o.decrypted() }))
	default:
		a.deliver(a.readDirectory(cmp.Or(a.source.Directory, &argoDirectory{})))
	}
}

// pathIn returns a path of a Git source in the checkout, or "" once it has said why not.
func (a *application) pathIn(source argoSource, name string, field model.Path) string {
	path := inside(a.cluster.Root, name)
	switch ours := a.cluster.isOurs(normalURL(source.RepoURL), name); {
	case ours && exists(path):
		return path
	case !ours || unknown.In(name) || a.cluster.isOtherTree(source.TargetRevision):
		a.giveUp("its source is not this checkout")
	default:
		a.slip(properties.DanglingReference, namesNothing, field, "the path "+name+" is not in the repository, so nothing is applied", suggestPath(path, a.cluster.Root))
		a.giveUp("its path names nothing")
	}
	return ""
}

// override merges the files with which a folder changes its Application's source.
func (a *application) override() {
	merged, _ := a.declared.get(a.field).(map[string]any)
	for _, name := range []string{".argocd-source.yaml", ".argocd-source-" + a.declared.Name() + ".yaml"} {
		if text, err := userfile.ReadText(filepath.Join(a.dir, name)); err == nil {
			a.use(filepath.Join(a.dir, name))
			var changes map[string]any
			var source argoSource
			if parse(text).Decode(&changes) != nil {
				continue
			}
			merged = loader.MergeMaps(merged, changes)
			if _, err := decode(merged, &source); err == nil {
				a.source = source
			}
		}
	}
}

// expand fills in the variables of Argo CD's build environment. Any other becomes empty.
func (a *application) expand(text string) string {
	return os.Expand(text, func(name string) string {
		value, known := map[string]string{
			"$": "$", "ARGOCD_APP_NAME": a.declared.Name(), "ARGOCD_APP_NAMESPACE": a.namespace, "ARGOCD_APP_PROJECT_NAME": a.spec.Project,
			"ARGOCD_APP_SOURCE_PATH": a.source.Path, "ARGOCD_APP_SOURCE_REPO_URL": a.source.RepoURL, "ARGOCD_APP_SOURCE_TARGET_REVISION": a.source.TargetRevision,
		}[name]
		if !known && strings.HasPrefix(name, "ARGOCD_APP_") {
			return unknown.StandIn(name)
		}
		return value
	})
}
