package gitops

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/samber/lo"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/pipelines/helm"
	"github.com/manifestfuzz/manifestfuzz/pipelines/kustomize"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// released is the pipeline of a chart, as a controller installs it.
type released struct {
	*Deployment
	chart    pipelines.Pipeline
	describe func() (*pipelines.Description, error)
}

func (d *Deployment) releasePipeline(kubeVersion string, apiVersions []string) pipelines.Pipeline {
	p := &released{Deployment: d, chart: helm.Chart(d.Chart, d.helmOptions(kubeVersion, apiVersions)...)}
	p.describe = sync.OnceValues(func() (*pipelines.Description, error) {
		own, err := p.chart.Describe()
		if err != nil {
			return nil, err
		}
		described := *own
		described.Kind, described.Name, described.Public = d.Tool, d.Name(), own.Public+d.publicText()
		described.Slips, described.Unchecked, described.Partial = d.slips, d.unchecked, d.release.partial
		// Nobody varies a release that is deployed, or runs helm for it.
		described.Repeats, described.Installer.Command, described.Installer.Versions = 0, nil, nil
		if described.Installer.Applies = d.applies; d.release.values.Templated {
			described.Installer = pipelines.Installer{Name: "Argo CD", Applies: d.applies, Postpones: own.Installer.Postpones}
		}
		return &described, nil
	})
	return p
}

// JudgesObjects is false for an entry of helmCharts, whose objects are judged with their kustomization.
func (d *Deployment) JudgesObjects() bool {
	return d.release == nil || !d.release.inKustomization || !d.release.rendered
}

func (p *released) Describe() (*pipelines.Description, error) { return p.describe() }

func (p *released) Render(ctx context.Context, req pipelines.Request) (*pipelines.Output, error) {
	req.Loose = req.Loose || p.release.skipSchema
	output, err := p.chart.Render(ctx, req)
	if err != nil {
		return nil, err
	}
	return p.finish(output)
}

// finish does to Helm's output what the controller does: it leaves some out, and runs the post-renderers.
func (d *Deployment) finish(helms *pipelines.Output) (*pipelines.Output, error) {
	r, output := d.release, *helms
	output.Files = slices.Clone(output.Files)
	for i := range output.Files {
		file := &output.Files[i]
		if d.Foreign {
			file.Dependency = lo.CoalesceOrEmpty(file.Dependency, r.ref.Name)
		}
		if r.skipCRDs && isInCRDs(file.Name) {
			file.Text = ""
		} else if (r.skipHooks || r.skipTests) && strings.Contains(file.Text, hookKey) {
			file.Text = r.withoutHooks(file.Text)
		}
	}
	for _, k := range r.postRenderers {
		if _, err := postRender(&output, k); err != nil {
			return nil, &pipelines.Error{Stage: pipelines.StageRender, Err: fmt.Errorf("a post-renderer fails: %s", reasonOf(err.Error()))}
		}
	}
	return &output, nil
}

const hookKey = "helm.sh/hook"

// withoutHooks keeps the other documents on their lines.
func (r *release) withoutHooks(text string) string {
	for _, part := range pipelines.Split(text) {
		if !strings.Contains(part.Text, hookKey) {
			continue
		}
		for _, o := range pipelines.DecodeDocument(part.Text).Objects("") {
			if events, _ := at("metadata", "annotations", hookKey).Get(o.Content); events != nil && (r.skipHooks || strings.Contains(fmt.Sprint(events), "test")) {
				text = strings.Replace(text, part.Text, strings.Repeat("\n", strings.Count(part.Text, "\n")), 1)
			}
		}
	}
	return text
}

// postRender builds the templates' output with a kustomization. Each object stays in its file.
func postRender(output *pipelines.Output, k types.Kustomization) (*kustomize.Built, error) {
	// The folder only lends its name: every file of the build is in memory.
	dir := Resolved(os.TempDir())
	leaf, slots := kustomize.Leaf{Dir: dir, Bare: true, Texts: map[string]string{}}, map[string]int{}
	k.Resources = nil
	for i, file := range output.Files {
		if name := fmt.Sprintf("%d.yaml", i); strings.TrimSpace(file.Text) != "" && !isInCRDs(file.Name) {
			leaf.Texts[filepath.Join(dir, name)], slots[filepath.Join(dir, name)], k.Resources = file.Text, i, append(k.Resources, name)
			output.Files[i].Text, output.Files[i].Locate = "", nil
		}
	}
	leaf.Edit = func(own *types.Kustomization) {
		own.Resources, own.Patches, own.Images = k.Resources, k.Patches, k.Images
	}
	built, err := leaf.Build()
	for _, o := range built.Objects {
		output.Files[slots[o.File]].Text += "---\n" + o.Text
	}
	return built, err
}

// notePostRenderers finds the patches and images of the post-renderers that may match nothing.
func (d *Deployment) notePostRenderers(ctx context.Context, apiVersions []string) {
	if len(d.release.postRenderers) == 0 || !d.release.rendered || d.release.partial {
		return
	}
	output, err := helm.Preview(ctx, d.Chart, pipelines.Request{Loose: true}, d.helmOptions(d.cluster.options.KubeVersion, apiVersions)...)
	for i, k := range lo.Ternary(err == nil, d.release.postRenderers, nil) {
		built, err := postRender(output, k)
		if err != nil {
			return
		}
		for _, one := range built.Steps[0].Directives {
			field := slices.Concat(at("spec", "postRenderers").Index(i).Key("kustomize"), one.Field)
			if !one.Matches() {
				message := one.What + " matches nothing that the chart renders, and is skipped in silence"
				d.slipAt(properties.ValueIgnored, "unmatched", one.What, d.declared.locate(field), message, "Correct its name or its selector, or remove it.")
			}
			d.directives = append(d.directives, directive{one, func() place { return d.declared.locate(field) }})
		}
	}
}
