package judge

import (
	"context"
	"slices"
	"strings"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Reproduce returns a shell command that shows a fault on an empty cluster, or ""
// if the pipeline has no tool. It is a dry run wherever one shows the fault.
func (j *Judge) Reproduce(ctx context.Context, request pipelines.Request, fault Fault) (string, error) {
	reproducer, ok := j.pipeline.(pipelines.Reproducer)
	if !ok {
		return "", nil
	}
	r, err := j.Render(ctx, request, fault.rendering)
	if err != nil {
		return "", err
	}
	render := reproducer.Reproduce(r.Request)
	switch {
	case render == "":
		return "", nil
	case fault.Kind == properties.ParseError:
		return render + " | kubectl create --dry-run=client -f -", nil
	case fault.Server == "" && !fault.Evidence.Has(evidence.NoDryRun):
		return render, nil
	}
	steps := namespaceSteps(r)
	installer := j.description.Installer
	if fault.Evidence.Has(evidence.NoDryRun) && installer.Command != nil {
		return strings.Join(append(steps, installer.Command(r.Request)), "; "), nil
	}
	send := lo.Ternary(installer.Applies, "kubectl apply --server-side", "kubectl create")
	if !fault.Evidence.Has(evidence.NoDryRun) {
		send += " --dry-run=server" + lo.Ternary(fault.Evidence.Has(evidence.Silent), " -o yaml", "")
	}
	return strings.Join(slices.Concat(steps, j.definitionSteps(r, render, fault), []string{render + " | " + send + " -f -"}), "; "), nil
}

var builtInNamespaces = []string{"default", "kube-system", "kube-public", "kube-node-lease"}

// namespaceSteps make the namespaces that a rendering names. The server says
// that one is missing before it says anything else.
func namespaceSteps(r *Rendering) (steps []string) {
	for _, namespace := range lo.Uniq(lo.Map(r.Objects(), func(o Object, _ int) string { return o.Namespace() })) {
		if validation.IsDNS1123Label(namespace) == nil && !slices.Contains(builtInNamespaces, namespace) {
			steps = append(steps, "kubectl create namespace "+namespace+" 2>/dev/null")
		}
	}
	return steps
}

// onlyDefinitions is a filter that passes the definitions in a stream of YAML.
const onlyDefinitions = `awk -v RS='\n---' '/(^|\n)kind: .?CustomResourceDefinition/ {print "---\n" $0}'`

// definitionSteps install the definition of the faulty object's kind, if it has one.
func (j *Judge) definitionSteps(r *Rendering, render string, fault Fault) []string {
	object, _ := fault.rendering.object(fault.object)
	kind := model.GroupKind(object.Content)
	source := j.options.Definers[kind]
	if slices.ContainsFunc(r.Objects(), func(o Object) bool { return IsDefinition(o.Object) && model.DefinedKind(o.Content) == kind }) {
		source = render
	}
	if source == "" {
		return nil
	}
	return []string{
		source + " | " + onlyDefinitions + " | kubectl create -f - >/dev/null 2>&1",
		"kubectl wait --for=condition=Established crd --all >/dev/null",
	}
}
