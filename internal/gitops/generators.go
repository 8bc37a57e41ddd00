package gitops

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/samber/lo"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

type generator struct {
	List *struct {
		Elements     []parameters `json:"elements"`
		ElementsYAML string       `json:"elementsYaml"`
	} `json:"list"`
	Git      *gitGenerator         `json:"git"`
	Matrix   *combination          `json:"matrix"`
	Merge    *combination          `json:"merge"`
	Selector *metav1.LabelSelector `json:"selector"`
}

type gitGenerator struct {
	RepoURL         string            `json:"repoURL"`
	Revision        string            `json:"revision"`
	Directories     []gitPattern      `json:"directories"`
	Files           []gitPattern      `json:"files"`
	PathParamPrefix string            `json:"pathParamPrefix"`
	Values          map[string]string `json:"values"`
}

type gitPattern struct {
	Path    string `json:"path"`
	Exclude bool   `json:"exclude"`
}

type combination struct {
	Generators []map[string]any `json:"generators"`
	MergeKeys  []string         `json:"mergeKeys"`
}

// generate returns a generator's parameters. An error says why they are not known.
func (s *applicationSet) generate(written map[string]any, field model.Path) (all []parameters, err error) {
	var g generator
	if _, err := decode(written, &g); err != nil {
		return nil, err
	}
	switch {
	case g.List != nil:
		var more []parameters
		if g.List.ElementsYAML != "" && parse(g.List.ElementsYAML).Decode(&more) != nil {
			return nil, errors.New("its elementsYaml is no list")
		}
		all = lo.Map(append(g.List.Elements, more...), func(element parameters, _ int) parameters { return s.shaped(element) })
	case g.Git != nil:
		all, err = s.fromGit(g.Git, field.Key("git"))
	case g.Matrix != nil && len(g.Matrix.Generators) == 2:
		all, err = s.multiply(g.Matrix.Generators, field.Key("matrix").Key("generators"))
	case g.Merge != nil:
		all, err = s.join(g.Merge, field.Key("merge").Key("generators"))
	default:
		return nil, fmt.Errorf("the generator %s needs more than the repository", strings.Join(lo.Without(slices.Sorted(maps.Keys(written)), "selector"), ", "))
	}
	if err != nil || g.Selector == nil {
		return all, err
	}
	selector, err := metav1.LabelSelectorAsSelector(g.Selector)
	return lo.Filter(all, func(p parameters, _ int) bool {
		return err == nil && selector.Matches(labels.Set(lo.MapValues(flat(p), func(value any, _ string) string { return value.(string) })))
	}), err
}

// flat returns each leaf as text, under its keys and indexes with dots between them.
func flat(p parameters) parameters {
	all := parameters{}
	model.Walk(p, func(field model.Path, value any) {
		all[strings.Join(lo.Map(field, func(step model.Step, _ int) string {
			key, isKey := step.Key()
			index, _ := step.Index()
			return lo.Ternary(isKey, key, fmt.Sprint(index))
		}), ".")] = fmt.Sprint(value)
	})
	return all
}

// shaped returns parameters as the set's sort of template takes them.
func (s *applicationSet) shaped(p parameters) parameters {
	return lo.Ternary(s.spec.GoTemplate, p, flat(p))
}

// multiply lets the second generator use the parameters of the first.
func (s *applicationSet) multiply(pair []map[string]any, field model.Path) (all []parameters, err error) {
	firsts, err := s.generate(pair[0], field.Index(0))
	for _, first := range firsts {
		second, _, err := s.fill(pair[1], first)
		if err != nil {
			// What it lacks may be its own parameters.
			second = pair[1]
		}
		seconds, err := s.generate(second.(map[string]any), field.Index(1))
		if err != nil {
			return nil, err
		}
		for _, p := range seconds {
			if all = append(all, loader.MergeMaps(p, first)); len(all) > mostDeployments {
				return nil, fmt.Errorf("they are more than %d", mostDeployments)
			}
		}
	}
	return all, err
}

// join lets each later generator change those of the first one's parameters that agree with it in the keys.
func (s *applicationSet) join(c *combination, field model.Path) (all []parameters, err error) {
	keyOf := func(p parameters) string { return fmt.Sprint(lo.PickByKeys(flat(p), c.MergeKeys)) }
	for i, written := range c.Generators {
		next, err := s.generate(written, field.Index(i))
		if err != nil {
			return nil, err
		}
		if i == 0 {
			all = next
		}
		changes := lo.KeyBy(next, keyOf)
		all = lo.Map(all, func(p parameters, _ int) parameters { return loader.MergeMaps(p, changes[keyOf(p)]) })
	}
	return all, nil
}

func (s *applicationSet) fromGit(g *gitGenerator, field model.Path) (all []parameters, err error) {
	key, patterns := "files", g.Files
	if len(g.Directories) > 0 {
		key, patterns = "directories", g.Directories
	}
	var included, excluded []string
	var idle []int
	for i, pattern := range patterns {
		found := s.cluster.glob(pattern.Path, key == "directories")
		if pattern.Exclude {
			excluded = append(excluded, found...)
		} else if included = append(included, found...); len(found) == 0 && !strings.ContainsAny(pattern.Path, "*?[{") {
			idle = append(idle, i)
		}
	}
	source := normalURL(g.RepoURL)
	for _, name := range included {
		s.cluster.note(source, name)
	}
	if !s.cluster.isOurs(source, "") {
		return nil, errors.New("its repository is not this checkout")
	}
	for _, i := range lo.Ternary(pinnedRevision.MatchString(g.Revision), nil, idle) {
		if written := field.Key(key).Index(i).Key("path"); s.declared.get(written) == patterns[i].Path {
			s.slip(properties.DanglingReference, namesNothing, written, "the path "+patterns[i].Path+" is not in the repository, so it gets no Application",
				suggestPath(inside(s.cluster.Root, patterns[i].Path), s.cluster.Root))
		}
	}
	for _, name := range slices.Sorted(slices.Values(lo.Without(lo.Uniq(included), excluded...))) {
		contents, dir, file := []parameters{{}}, name, ""
		if key == "files" {
			dir, file = path.Dir(name), path.Base(name)
			if contents, err = s.readParameters(name); err != nil {
				return nil, err
			}
		}
		for _, content := range contents {
			p := lo.Assign(s.shaped(content), s.pathParameters(g.PathParamPrefix, dir, file))
			values, _, err := s.fill(lo.MapValues(g.Values, func(value, _ string) any { return value }), p)
			if err != nil {
				return nil, errors.New("its values cannot be rendered")
			}
			all = append(all, lo.Assign(p, lo.Ternary(len(g.Values) > 0, s.shaped(parameters{"values": values}), nil)))
		}
	}
	return all, nil
}

// glob returns the folders or the files that a pattern matches. For files, a star also matches a slash, as in git.
func (r *Repository) glob(pattern string, folders bool) (found []string) {
	start, _ := doublestar.SplitPattern(pattern)
	// What cannot be read matches nothing.
	_ = fs.WalkDir(os.DirFS(r.Root), path.Clean(start), func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return nil
		}
		if entry.IsDir() && (entry.Name() == ".git" || folders && strings.HasPrefix(entry.Name(), ".")) {
			return fs.SkipDir
		}
		matches, _ := path.Match(pattern, name)
		if deep, _ := doublestar.Match(pattern, name); entry.IsDir() == folders && (matches || !folders && (deep || matchesAnywhere(pattern, name))) {
			found = append(found, name)
		}
		return nil
	})
	return found
}

func (s *applicationSet) readParameters(name string) ([]parameters, error) {
	text, err := userfile.ReadText(s.cluster.Path(name))
	s.use(s.cluster.Path(name))
	one, many := parameters{}, []parameters{}
	switch node := parse(text); {
	case err == nil && (strings.TrimSpace(text) == "" || node.Kind != 0 && node.Decode(&one) == nil):
		return []parameters{one}, nil
	case err == nil && node.Kind != 0 && node.Decode(&many) == nil:
		return many, nil
	}
	s.slipAt(properties.ParseError, properties.CauseLayout, "", wholeFile(name), "Argo CD cannot read the parameters in this file, so it updates no Application", "")
	return nil, errors.New(name + " cannot be read")
}

func (s *applicationSet) pathParameters(prefix, dir, file string) parameters {
	p := parameters{"basename": path.Base(dir), "basenameNormalized": normalize(path.Base(dir))}
	if file != "" {
		p["filename"], p["filenameNormalized"] = file, normalize(file)
	}
	segments := strings.Split(dir, "/")
	if s.spec.GoTemplate {
		p["path"], p["segments"] = dir, segments
		return at(lo.Compact([]string{prefix, "path"})...).With(nil, p).(parameters)
	}
	name := strings.TrimPrefix(prefix+".path", ".")
	p = lo.MapKeys(p, func(_ any, key string) string { return name + "." + key })
	p[name] = dir
	for i, segment := range segments {
		p[fmt.Sprintf("%s[%d]", name, i)] = segment
	}
	return p
}
