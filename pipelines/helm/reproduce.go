package helm

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"al.essio.dev/pkg/shellescape"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// reproduce returns a helm template command for sh, or "" for a request that Helm cannot be given.
func (t *target) reproduce(req pipelines.Request) string {
	r, err := t.translate(req)
	if err != nil {
		return ""
	}
	flags := []string{"--kube-version", r.kubeVersion, "--include-crds"}
	if r.upgrade {
		flags = append(flags, "--is-upgrade")
	}
	apiVersions, suffice := t.apiVersionsFor(req, r)
	for _, version := range apiVersions {
		flags = append(flags, "--api-versions", version)
	}
	if !suffice {
		flags = append(flags, "--dry-run=server")
	}
	return t.command("template", r, flags)
}

// apiVersionsFor returns those that helm template must be given to render as it
// would on the cluster. None suffice if it counts on a version that the cluster lacks.
func (t *target) apiVersionsFor(req pipelines.Request, plain *release) (apiVersions []string, suffice bool) {
	onCluster, err := t.release(req)
	if err != nil || !t.asksForAPIs {
		return plain.apiVersions, true
	}
	texts := func(r *release) []string {
		output, err := t.renderFast(context.Background(), r)
		if err != nil {
			return []string{err.Error()}
		}
		return lo.Map(output.Files, func(f pipelines.File, _ int) string { return f.Text })
	}
	want := texts(onCluster)
	if onCluster.capabilities == nil {
		return plain.apiVersions, true
	}
	mentioned := lo.Filter(onCluster.capabilities.APIVersions, func(version string, _ int) bool {
		return !common.DefaultVersionSet.Has(version) &&
			slices.ContainsFunc(t.files, func(f *file) bool { return strings.Contains(f.text, `"`+version+`"`) })
	})
	for _, apiVersions := range [][]string{plain.apiVersions, lo.Union(plain.apiVersions, mentioned)} {
		offline := *onCluster
		offline.served, offline.apiVersions, offline.asTemplate, offline.capabilities = common.DefaultVersionSet, apiVersions, true, nil
		if slices.Equal(texts(&offline), want) {
			return apiVersions, true
		}
	}
	return plain.apiVersions, false
}

// installCommand returns a helm install command for sh.
func (t *target) installCommand(req pipelines.Request) string {
	r, err := t.translate(req)
	if err != nil {
		return ""
	}
	return t.command("install", r, []string{"--create-namespace"})
}

func (t *target) command(verb string, r *release, flags []string) string {
	overrides, err := t.overrides(r.inputs, r.via)
	if err != nil {
		return ""
	}
	args := append([]string{"helm", verb, r.name, localPath(t.path), "--namespace", r.namespace}, flags...)
	if r.loose {
		args = append(args, "--skip-schema-validation")
	}
	for _, name := range t.valuesFiles {
		// Helm reads the flag as one line of CSV.
		if name = localPath(name); strings.ContainsAny(name, `,"`) {
			name = `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
		}
		args = append(args, "-f", name)
	}
	// The user's own --set would beat the request, so it is folded into the values.
	values := copyMap(loader.MergeMaps(t.assigned, overrides))
	model.Walk(values, func(path model.Path, value any) {
		if n, ok := value.(int64); ok {
			args = append(args, "--set", fmt.Sprintf("%s=%d", setKey(path), n))
		}
	})
	if dropIntegers(values); len(values) == 0 {
		return shellescape.QuoteCommand(args)
	}
	document, err := flowYAML(values)
	if err != nil {
		return ""
	}
	return `printf '%s\n' ` + shellescape.Quote(document) + " | " + shellescape.QuoteCommand(append(args, "-f", "-"))
}

func localPath(path string) string {
	if strings.HasPrefix(path, "-") {
		return "./" + path
	}
	return path
}

// dropIntegers removes what --set gives. Lists stay whole.
func dropIntegers(values map[string]any) {
	for key, value := range values {
		switch value := value.(type) {
		case int64:
			delete(values, key)
		case map[string]any:
			if len(value) > 0 {
				if dropIntegers(value); len(value) == 0 {
					delete(values, key)
				}
			}
		}
	}
}

var setEscaper = strings.NewReplacer(`\`, `\\`, ".", `\.`, ",", `\,`, "=", `\=`, "[", `\[`)

func setKey(path model.Path) string {
	var name strings.Builder
	for i, step := range path {
		if index, ok := step.Index(); ok {
			fmt.Fprintf(&name, "[%d]", index)
			continue
		}
		if i > 0 {
			name.WriteByte('.')
		}
		key, _ := step.Key()
		name.WriteString(setEscaper.Replace(key))
	}
	return name.String()
}

// flowYAML returns one line of JSON that YAML reads alike: it escapes the
// characters that YAML forbids or takes for a line break.
func flowYAML(values map[string]any) (string, error) {
	encoded, err := model.JSON(values)
	var escaped strings.Builder
	for _, r := range encoded {
		if unicode.IsPrint(r) || r > 0xffff {
			escaped.WriteRune(r)
		} else {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		}
	}
	return escaped.String(), err
}
