package helm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/samber/lo"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/manifestfuzz/manifestfuzz/internal/memo"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/secret"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/instrument"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// A target is a loaded chart. Only its caches change after load.
type target struct {
	settings
	path  string
	chart *chart.Chart
	// given holds the user's -f and --set, assigned what --set changed, and secrets each of their scalars.
	given    map[string]any
	assigned pipelines.Values
	secrets  []model.Given
	// build is what must run before helm can render the chart, or "".
	build string
	// defaults are the values with every dependency enabled, and with their nulls.
	defaults map[string]any

	// parts holds the chart and its subcharts, parents first.
	parts []*part
	// switches are the values that enable dependencies.
	switches []model.Path
	// files are in the order in which Helm parses and runs them.
	files  []*file
	byName map[string]*file
	// outputs are the files that make manifests, in the order of the output.
	outputs []*file
	// crdFiles holds the names of the outputs that come from crds/.
	crdFiles map[string]bool
	// olderVersion is the Kubernetes version for a chart that refuses the default one, or "".
	olderVersion string
	// asksForAPIs is true if a template may read .Capabilities.APIVersions.
	asksForAPIs bool
	// quotedAPIs returns the texts in the templates that look like an API version.
	quotedAPIs func() map[string]bool

	functions map[string]any
	// perFile names the templates whose output may depend on .Template.
	perFile     map[string]bool
	program     *instrument.Program
	description *pipelines.Description

	memo *memo.Cache[uint64, kept]
	// calls is like memo, for the helpers that take arguments.
	calls *memo.Cache[uint64, *rendered]
	// prunings holds what [target.pruned] has returned last.
	prunings *memo.Cache[uint64, *chart.Chart]
	// units holds one for each of files, in their order, and then those of parts, pureUnit and helpers.
	units   []unit
	helpers map[helper]int
	// pureUnit is the one that reads nothing.
	pureUnit int
	// readers holds the units that can read a value, by its name.
	readers *memo.Cache[string, []int]

	mu      sync.Mutex
	workers []*worker
}

// A part is the chart or one of its subcharts, under its alias.
type part struct {
	chart *chart.Chart
	// id is Helm's path of the chart, and dir its folder in the target.
	id, dir string
	// values is where its values lie in those of the root chart.
	values model.Path
	// switches are the values that enable it, outermost first.
	switches []model.Path
	schema   *schema
	// borrowed is true if it comes from a chart repository, or lies inside one that does.
	borrowed bool
	// unit stands for all that its templates can read.
	unit int
	// defines returns the APIs that its crds/ adds to a cluster.
	defines func() []string
}

func load(path string, s settings) (*target, error) {
	s.name, s.namespace = cmp.Or(s.name, "rel"), cmp.Or(s.namespace, "apps")
	t := &target{
		settings: s, path: path, memo: memo.New[uint64, kept](12 << 20), calls: memo.New[uint64, *rendered](callBudget),
		readers: memo.New[string, []int](4 << 20), prunings: memo.New[uint64, *chart.Chart](8 * memo.EntrySize),
	}
	if _, err := common.ParseKubeVersion(t.versionOn(nil)); err != nil {
		return nil, fmt.Errorf("the Kubernetes version: %w", err)
	}
	if err := chartutil.ValidateReleaseName(s.name); err != nil {
		return nil, fmt.Errorf("the release name %q: %w", s.name, err)
	}
	if err := lo.Ternary(s.deployed == nil, t.readGiven, t.takeDeployed)(); err != nil {
		return nil, err
	}
	for _, step := range []func() error{t.readChart, t.findOlderVersion, t.dropReplaced, t.findParts, t.parse, t.findAPIs, lo.Ternary(s.preview, t.skim, t.describe)} {
		if err := step(); err != nil {
			return nil, fmt.Errorf("%s: %w", path, secret.New(t.secrets, path+t.publicText()).Error(err))
		}
	}
	return t, nil
}

// cloneChart copies what ProcessDependencies changes, and lets edit change each copy.
func cloneChart(c *chart.Chart, edit func(*chart.Chart)) *chart.Chart {
	metadata := *c.Metadata
	metadata.Dependencies = slices.Clone(metadata.Dependencies)
	for i, dependency := range metadata.Dependencies {
		copied := *dependency
		metadata.Dependencies[i] = &copied
	}
	clone := &chart.Chart{Raw: c.Raw, Metadata: &metadata, Templates: c.Templates, Values: c.Values, Schema: c.Schema, Files: c.Files}
	// The loader leaves subcharts in map order.
	for _, sub := range slices.SortedStableFunc(slices.Values(c.Dependencies()), func(a, b *chart.Chart) int {
		return cmp.Or(cmp.Compare(a.Name(), b.Name()), cmp.Compare(a.Metadata.Version, b.Metadata.Version))
	}) {
		clone.AddDependency(cloneChart(sub, edit))
	}
	if edit != nil {
		edit(clone)
	}
	return clone
}

func (t *target) findParts() error {
	all := cloneChart(t.chart, func(c *chart.Chart) {
		for _, dependency := range c.Metadata.Dependencies {
			dependency.Condition, dependency.Tags = "", nil
		}
	})
	if err := chartutil.ProcessDependencies(all, t.given); err != nil {
		return err
	}
	defaults, err := util.MergeValues(all, t.given)
	if err != nil {
		return err
	}
	if t.defaults = defaults; len(t.secrets) > 0 {
		presets, err := util.MergeValues(all, nil)
		if err != nil {
			return err
		}
		t.relateGiven(presets)
	}
	return t.addPart(&part{chart: all, id: all.Name()}, t.chart)
}

// addPart adds p and its subcharts. original is p's chart as it was loaded.
func (t *target) addPart(p *part, original *chart.Chart) (err error) {
	t.parts = append(t.parts, p)
	if p.schema, err = compileSchema(p.chart.Schema); err != nil {
		return fmt.Errorf("%svalues.schema.json: %w", p.dir, err)
	}
	for _, sub := range p.chart.Dependencies() {
		name := sub.Name()
		child := &part{chart: sub, id: p.id + "/charts/" + name, values: p.values.Key(name), switches: slices.Clip(p.switches), borrowed: p.borrowed}
		for _, dependency := range original.Metadata.Dependencies {
			if cmp.Or(dependency.Alias, dependency.Name) != sub.Name() {
				continue
			}
			name = dependency.Name
			child.borrowed = p.borrowed || dependency.Repository != "" && !strings.HasPrefix(dependency.Repository, "file://")
			if switches := switchesOf(dependency, p.values); len(switches) > 0 {
				t.switches = append(t.switches, switches...)
				child.switches = append(child.switches, switches[0])
			}
		}
		child.dir = p.dir + "charts/" + name + "/"
		i := slices.IndexFunc(original.Dependencies(), func(c *chart.Chart) bool {
			return c.Name() == name && c.Metadata.Version == sub.Metadata.Version
		})
		loaded := sub
		if i >= 0 {
			loaded = original.Dependencies()[i]
		}
		if err := t.addPart(child, loaded); err != nil {
			return err
		}
	}
	return nil
}

// switchesOf returns a dependency's conditions and tags, the strongest first.
func switchesOf(dependency *chart.Dependency, parent model.Path) []model.Path {
	var switches []model.Path
	for condition := range strings.SplitSeq(strings.TrimSpace(dependency.Condition), ",") {
		if condition == "" {
			continue
		}
		path := parent
		for key := range strings.SplitSeq(condition, ".") {
			path = path.Key(key)
		}
		switches = append(switches, path)
	}
	for _, tag := range dependency.Tags {
		switches = append(switches, model.Path{}.Key("tags").Key(tag))
	}
	return switches
}
