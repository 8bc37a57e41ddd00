package helm

import (
	"context"
	"errors"
	"fmt"
	"maps"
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
		output, _, err := t.renderFast(context.Background(), r)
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
		return t.quotedAPIs()[version] && !common.DefaultVersionSet.Has(version)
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

// installCommand returns a helm install or helm upgrade command for sh.
func (t *target) installCommand(req pipelines.Request) string {
	r, err := t.translate(req)
	if err != nil {
		return ""
	}
	if r.history.Installs > 0 {
		return t.command("upgrade", r, nil)
	}
	return t.command("install", r, []string{"--create-namespace"})
}

func (t *target) command(verb string, r *release, flags []string) string {
	values, items, err := t.spelledOut(r)
	if err != nil {
		return ""
	}
	prepare, chart := t.build, shellescape.Quote(localPath(t.path))
	if r.repackaged(t.chart.Metadata) {
		versions := shellescape.QuoteCommand([]string{"--version", r.chartVersion, "--app-version", r.appVersion})
		prepare, chart = prepare+`next=$(mktemp -d) && helm package `+chart+" "+versions+` -d "$next" >/dev/null && `, `"$next"/*.tgz`
	}
	helm := shellescape.QuoteCommand([]string{"helm", verb, r.name}) + " " + chart + " "
	args := append([]string{"--namespace", r.namespace}, flags...)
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
	setIntegers := func(at model.Path, document any) {
		model.Walk(document, func(path model.Path, value any) {
			if n, ok := value.(int64); ok {
				args = append(args, "--set", fmt.Sprintf("%s=%d", setKey(slices.Concat(at, path)), n))
			}
		})
	}
	for _, name := range items.Names() {
		path, _ := model.ParsePath(name)
		if _, isInteger := items[name].(int64); !isInteger {
			encoded, err := model.JSON(items[name])
			if err != nil {
				return ""
			}
			args = append(args, "--set-json", setKey(path)+"="+encoded)
		}
		setIntegers(path, items[name])
	}
	setIntegers(nil, values)
	if dropIntegers(values); len(values) == 0 {
		return prepare + helm + shellescape.QuoteCommand(args)
	}
	document, err := flowYAML(values)
	if err != nil {
		return ""
	}
	return prepare + `printf '%s\n' ` + shellescape.Quote(document) + " | " + helm + shellescape.QuoteCommand(append(args, "-f", "-"))
}

// spelledOut returns what a command has to give beside the user's files: the user's
// own --set, which would otherwise beat the request, and the request over it. A change
// inside a list of the user's is among the items, since a file would repeat the whole list.
func (t *target) spelledOut(r *release) (values map[string]any, items pipelines.Values, err error) {
	values, items = map[string]any{}, pipelines.Values{}
	put := func(name string, value any) error {
		path, err := keyedPath(name)
		if err != nil {
			return err
		}
		maps.DeleteFunc(items, func(item string, _ any) bool {
			below, _ := model.ParsePath(item)
			rest := below[min(len(path), len(below)):]
			_, stays := rest[:min(len(rest), 1)].Get(value)
			return below.HasPrefix(path) && (model.TypeOf(value) != model.Map || stays)
		})
		list := path
		if i := slices.IndexFunc(path, func(step model.Step) bool { _, ok := step.Index(); return ok }); i >= 0 {
			list = path[:i]
		}
		_, isUsers := list.Get(t.given)
		old, isSet := list.Get(values)
		oldMap, wasMap := old.(map[string]any)
		if newMap, isMap := value.(map[string]any); wasMap && isMap && len(list) == len(path) {
			value = loader.MergeMaps(oldMap, newMap)
		}
		if len(list) < len(path) && isUsers && !isSet {
			items[name] = value
		} else {
			t.override(values, path, value)
		}
		return nil
	}
	for _, name := range t.assigned.Names() {
		err = errors.Join(err, put(name, copyValue(t.assigned[name])))
	}
	for _, name := range slices.DeleteFunc(r.inputs.Names(), func(name string) bool { return !isValue(name) }) {
		err = errors.Join(err, put(name, deliver(r.inputs[name], r.via)))
	}
	return values, items, err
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
