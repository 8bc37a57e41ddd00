package gitops

import (
	"cmp"
	"os"
	"path"
	"strings"

	"github.com/samber/lo"
)

type generatorSpec struct {
	Sources []struct {
		reference
		Alias string `json:"alias"`
	} `json:"sources"`
	Artifacts []struct {
		Name string     `json:"name"`
		Copy []copyRule `json:"copy"`
	} `json:"artifacts"`
}

type copyRule struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// artifact returns the ArtifactGenerator that makes a source, and what it copies into that.
func (c *cluster) artifact(source id) (generatorSpec, []copyRule, bool) {
	for known, o := range lo.Ternary(source.kind == artifactKind, c.objects, nil) {
		var spec generatorSpec
		if known.kind != generatorKind || known.namespace != source.namespace {
			continue
		}
		// The server tells what is wrong with it.
		_, _ = decode(o.Content["spec"], &spec)
		for _, artifact := range spec.Artifacts {
			if artifact.Name == source.name {
				return spec, artifact.Copy, true
			}
		}
	}
	return generatorSpec{}, nil, false
}

// A copied folder is one that a rule brings into an artifact.
type copied struct {
	// from is its path in the source, and to in the artifact. Both start with a slash, unless they are the root.
	from, to string
	// here is its folder in the checkout, or "" if the rule takes single files or another's.
	here string
}

func (d *Deployment) copyOf(generator generatorSpec, rule copyRule) copied {
	alias, from, _ := strings.Cut(strings.TrimPrefix(rule.From, "@"), "/")
	from, contents := strings.CutSuffix("/"+from, "/**")
	to := strings.TrimPrefix(rule.To, "@artifact")
	if !contents {
		// As with cp -r, the folder itself goes into the destination.
		to = path.Join(to, path.Base(from))
	}
	rooted := func(dir string) string { return strings.TrimSuffix(path.Clean("/"+dir), "/") }
	folder := copied{from: rooted(from), to: rooted(to)}
	for _, source := range generator.Sources {
		switch {
		case source.Alias != alias:
		case source.Kind == "GitRepository" && d.cluster.isOurs(d.cluster.index.address(source.Name), from):
			folder.here = inside(d.cluster.Root, from)
		case source.Kind != "GitRepository" && source.Name == bootstrapName && exists(d.pushed(from)):
			folder.here = d.pushed(from)
		}
	}
	if info, err := os.Stat(folder.here); !contents && (err != nil || !info.IsDir()) {
		folder.here = ""
	}
	return folder
}

// copiedTo returns the folder of the checkout that is copied to a path of an artifact.
func (d *Deployment) copiedTo(generator generatorSpec, rules []copyRule, dir string) (found folder, ours bool) {
	c := d.cluster
	dir = strings.TrimSuffix(path.Clean("/"+dir), "/") + "/"
	var offsets []string
	var inner []copied
	for _, rule := range rules {
		one := d.copyOf(generator, rule)
		offset, alike := strings.CutSuffix(one.from, one.to)
		found.rearranged, offsets = found.rearranged || !alike || one.here == "", append(offsets, offset)
		if rest, below := strings.CutPrefix(dir, one.to+"/"); below && one.here != "" {
			found.path, ours = inside(one.here, rest), true
		} else if strings.HasPrefix(one.to+"/", dir) {
			inner = append(inner, one)
		}
	}
	found.rearranged = found.rearranged || len(lo.Uniq(offsets)) != 1
	switch {
	case ours:
	case len(inner) == 1 && inner[0].here != "":
		// Flux scans the path, and finds only that folder.
		return folder{path: inner[0].here, rearranged: len(rules) > 1}, true
	case len(inner) == 0 && !found.rearranged:
		// No rule copies anything there, whatever the checkout has.
		found.path = inside(c.Root, path.Join(offsets[0], dir))
		ours = !exists(found.path)
	}
	found.path = cmp.Or(found.path, c.Root)
	return found, ours
}
