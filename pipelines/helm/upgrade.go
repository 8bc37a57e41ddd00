package helm

import (
	"cmp"
	"slices"
	"strings"

	chart "helm.sh/helm/v4/pkg/chart/v2"
	helmrelease "helm.sh/helm/v4/pkg/release/v1"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// fate follows helm install, and helm upgrade for a request with a history.
func (t *target) fate(req pipelines.Request, object pipelines.Object) pipelines.Fate {
	upgrades := req.History != nil && req.History.Installs > 0
	if t.crdFiles[object.File] {
		return pipelines.Fate{Skipped: upgrades, Phase: -2}
	}
	annotation := func(key string) string {
		value, _ := annotationsField.Get(object.Content)
		entries, _ := value.(map[string]any)
		return text(entries[key])
	}
	events := eventsOf(object)
	if events == nil {
		return pipelines.Fate{
			Owned: true, Kept: annotation("helm.sh/resource-policy") == "keep",
			Labels: map[string]string{"app.kubernetes.io/managed-by": "Helm"},
			Annotations: map[string]string{
				"meta.helm.sh/release-name":      cmp.Or(text(req.Values[nameInput]), t.name),
				"meta.helm.sh/release-namespace": cmp.Or(text(req.Values[namespaceInput]), t.namespace),
			},
		}
	}
	before, after := helmrelease.HookPreInstall, helmrelease.HookPostInstall
	if upgrades {
		before, after = helmrelease.HookPreUpgrade, helmrelease.HookPostUpgrade
	}
	fate := pipelines.Fate{Phase: -1}
	if slices.Contains(events, after) {
		fate.Phase = 1
	}
	fate.Skipped = slices.ContainsFunc(events, isUnknown) || fate.Phase < 0 && !slices.Contains(events, before)
	// Helm never deletes a definition that is a hook.
	if object.Kind() != model.DefinitionKind {
		policies := cmp.Or(annotation(helmrelease.HookDeleteAnnotation), helmrelease.HookBeforeHookCreation.String())
		for policy := range strings.SplitSeq(policies, ",") {
			policy := helmrelease.HookDeletePolicy(strings.ToLower(strings.TrimSpace(policy)))
			fate.Recreated = fate.Recreated || policy == helmrelease.HookBeforeHookCreation
			fate.Transient = fate.Transient || policy == helmrelease.HookSucceeded
		}
	}
	return fate
}

// lookup answers as Helm's function does, from what the earlier installs have stored.
func (r *release) lookup(apiVersion, kind, namespace, name string) (map[string]any, error) {
	wanted, items := model.GroupKind(map[string]any{"apiVersion": apiVersion, "kind": kind}), []any{}
	for _, content := range r.history.Stored {
		object := pipelines.Object{Content: content}
		switch {
		case model.GroupKind(content) != wanted:
		case object.Namespace() != "" && object.Namespace() != namespace && (namespace != "" || name != ""):
		case name == "":
			items = append(items, copyMap(content))
		case name == object.Name():
			return copyMap(content), nil
		}
	}
	if len(items) == 0 {
		return map[string]any{}, nil
	}
	return map[string]any{"apiVersion": apiVersion, "kind": kind + "List", "metadata": map[string]any{}, "items": items}, nil
}

func (w *worker) lookup(apiVersion, kind, namespace, name string) (map[string]any, error) {
	w.followHistory()
	w.lookedUp = true
	return w.current.lookup(apiVersion, kind, namespace, name)
}

// followHistory notes that the file's output depends on more than its key.
func (w *worker) followHistory() {
	w.effects++
	w.historic = true
}

// hasHistory reports whether lookup or a random function may answer otherwise than in a first install.
func (r *release) hasHistory() bool { return len(r.history.Stored) > 0 || r.history.Luck != 0 }

// repackaged reports whether the request gives the chart other versions than Chart.yaml does.
func (r *release) repackaged(own *chart.Metadata) bool {
	return r.chartVersion != own.Version || r.appVersion != own.AppVersion
}
