package export

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"sigs.k8s.io/yaml"

	"github.com/manifestfuzz/manifestfuzz/corpus"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// HelmValues returns a values file for each entry. A comment in it has the
// command that renders it, since a release's name and namespace are no values.
// defaults are the chart's, or nil if the chart is not at hand.
func HelmValues(entries []corpus.Entry, defaults map[string]any) Bundle {
	bundle := newBundle()
	for _, e := range entries {
		r, err := releaseOf(e, defaults)
		var values []byte
		if err == nil {
			values, err = yaml.Marshal(r.values)
		}
		if err != nil {
			bundle.skip(e, err)
			continue
		}
		name := fileName(e.Target, e.Input, e.ID) + ".yaml"
		if bundle.Files[name] != nil {
			name = fileName(e.Target, e.Input, e.ID, e.Path, fmt.Sprint(e.Relapse)) + ".yaml"
		}
		bundle.Files[name] = fmt.Appendf(nil, "# %s\n# %s\n%s", title(e), r.command(name), values)
	}
	return bundle
}

// A release is an entry in Helm's terms.
type release struct {
	name, namespace, kubeVersion string
	upgrade                      bool
	apiVersions                  []string
	values                       map[string]any
}

func inputsOf(e corpus.Entry) pipelines.Values {
	if e.Input == "" {
		return e.Needs
	}
	return pipelines.Values(e.Needs).With(e.Input, e.Value)
}

// releaseOf names a release as a check does, since a fault may depend on the names.
func releaseOf(e corpus.Entry, defaults map[string]any) (release, error) {
	r := release{name: "rel", namespace: "apps", values: map[string]any{}}
	if e.Pipeline != "" && e.Pipeline != "helm" {
		return r, errors.New("it is not from a chart")
	}
	if e.Via == "set" {
		return r, errors.New("it shows only with --set")
	}
	inputs := inputsOf(e)
	for _, name := range inputs.Names() {
		value := inputs[name]
		switch {
		case name == "Release.Name":
			r.name = corpus.Text(value)
		case name == "Release.Namespace":
			r.namespace = corpus.Text(value)
		case name == "Release.IsUpgrade":
			r.upgrade = value == true
		case name == "Capabilities.KubeVersion":
			r.kubeVersion = corpus.Text(value)
		case strings.HasPrefix(name, "Capabilities.APIVersions"):
			model.Walk(value, func(_ model.Path, item any) {
				if version, _ := item.(string); version != "" {
					r.apiVersions = append(r.apiVersions, version)
				}
			})
		default:
			if err := r.set(name, value, defaults); err != nil {
				return r, err
			}
		}
	}
	if strings.ContainsAny(r.command(""), "\r\n\u0085\u2028\u2029") {
		return r, errors.New("its release has a line break in a name")
	}
	return r, nil
}

func (r *release) set(name string, value any, defaults map[string]any) error {
	path, err := model.ParsePath(name)
	if err != nil {
		return err
	}
	// Helm replaces a list as a whole, so the rest of it has to come along.
	switch list := slices.IndexFunc(path, func(s model.Step) bool { _, isKey := s.Key(); return !isKey }); {
	case list == 0:
		return fmt.Errorf("the input %q does not start with a key", name)
	case list > 0:
		if _, given := path[:list].Get(r.values); !given {
			if defaults == nil {
				return errors.New("it changes one item of a list; name the chart, to have the rest of the list")
			}
			items, _ := path[:list].Get(defaults)
			r.values = path[:list].With(r.values, items).(map[string]any)
		}
	}
	r.values = path.With(r.values, value).(map[string]any)
	return nil
}

func (r release) command(valuesFile string) string {
	args := []string{"helm", "template", r.name, "CHART", "--namespace", r.namespace}
	if r.kubeVersion != "" {
		args = append(args, "--kube-version", r.kubeVersion)
	}
	for _, version := range r.apiVersions {
		args = append(args, "--api-versions", version)
	}
	if r.upgrade {
		args = append(args, "--is-upgrade")
	}
	return shellescape.QuoteCommand(append(args, "-f", valuesFile))
}
