package helm

import (
	"fmt"
	"strings"
	"unicode"

	"al.essio.dev/pkg/shellescape"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// reproduce returns a helm template command for sh, or "" for a request that Helm cannot be given.
func (t *target) reproduce(req pipelines.Request) string {
	r, err := t.translate(req)
	if err != nil {
		return ""
	}
	overrides, err := t.overrides(r.inputs, r.via)
	if err != nil {
		return ""
	}
	args := []string{"helm", "template", r.name, localPath(t.path), "--namespace", r.namespace, "--kube-version", r.kubeVersion, "--include-crds"}
	if r.upgrade {
		args = append(args, "--is-upgrade")
	}
	if r.loose {
		args = append(args, "--skip-schema-validation")
	}
	for _, version := range r.apiVersions {
		args = append(args, "--api-versions", version)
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
