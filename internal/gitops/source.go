package gitops

import (
	"cmp"
	"path"
	"path/filepath"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/unknown"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

const (
	gitKind      = "GitRepository" + sourceGroup
	artifactKind = "ExternalArtifact" + sourceGroup
)

// A folder is a path of one of Flux's sources, in the checkout.
type folder struct {
	path string
	// ignore replaces the patterns that the source leaves out by default.
	ignore string
	// rearranged is true where the source has its files in other places than the checkout.
	rearranged bool
}

func (c *cluster) hasSource(source id) bool {
	_, _, generated := c.artifact(source)
	return generated || c.find(source) != nil
}

// folderIn returns a path of a source, or says why it cannot. The fields are those that name the two.
func (d *Deployment) folderIn(source id, sourceField model.Path, dir string, dirField model.Path) (folder, bool) {
	c := d.cluster
	if unknown.In(dir) {
		d.giveUp("its path depends on a value that only the cluster has")
		return folder{}, false
	}
	generator, copies, generated := c.artifact(source)
	if !generated {
		d.expect(source, sourceField.Key("name"), "Flux has nothing to apply")
	}
	found, ours, pinned := folder{path: inside(c.Root, dir)}, false, false
	switch o := c.find(source); {
	case generated:
		found, ours = c.copiedTo(generator, copies, dir)
	case source.kind == gitKind && o == nil:
		ours = c.isOurs(c.index.address(source.name), dir)
	case source.kind == gitKind:
		ours = c.isOurs(c.index.address(source.name), dir) || c.isOurs(normalURL(o.text("spec", "url")), dir)
		pinned = pinnedRevision.MatchString(o.text("spec", "ref", "name")) || o.text("spec", "ref", "tag")+o.text("spec", "ref", "commit")+o.text("spec", "ref", "semver") != ""
		found.ignore, found.rearranged = o.text("spec", "ignore"), o.get(at("spec", "include")) != nil
	case source.name == bootstrapName:
		// The repository itself is pushed as an artifact, perhaps from a subfolder.
		ours, pinned = !isRoot(dir), true
		for root := filepath.Dir(c.Path(d.File)); !exists(found.path) && Within(c.Root, root) && root != filepath.Dir(root); root = filepath.Dir(root) {
			found.path = inside(root, dir)
		}
	}
	switch {
	case ours && exists(found.path):
		return found, true
	case !ours || pinned || found.rearranged:
		d.giveUp("its source, the " + source.String() + ", is not this checkout")
	default:
		d.slip(properties.DanglingReference, namesNothing, dirField, "the path "+dir+" is not in the "+source.String()+", so nothing is applied", suggestPath(found.path, c.Root))
		d.giveUp("its path names nothing")
	}
	return folder{}, false
}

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

// copiedTo returns the folder of the checkout that is copied to a path of an artifact.
func (c *cluster) copiedTo(generator generatorSpec, copies []copyRule, dir string) (found folder, ours bool) {
	dir = path.Clean("/"+dir) + "/"
	var offsets []string
	for _, rule := range copies {
		alias, from, _ := strings.Cut(strings.TrimPrefix(rule.From, "@"), "/")
		from, whole := strings.CutSuffix("/"+from, "/**")
		to := strings.TrimSuffix(path.Clean("/"+strings.TrimPrefix(rule.To, "@artifact")), "/")
		isOurs := false
		for _, source := range generator.Sources {
			isOurs = isOurs || source.Alias == alias && source.Kind == "GitRepository" && c.isOurs(c.index.address(source.Name), from)
		}
		offset, alike := strings.CutSuffix(from, to)
		found.rearranged, offsets = found.rearranged || !whole || !alike || !isOurs, append(offsets, offset)
		if rest, below := strings.CutPrefix(dir, to+"/"); below && whole && isOurs {
			found.path, ours = inside(c.Root, path.Join(from, rest)), true
		}
	}
	if found.rearranged = found.rearranged || len(lo.Uniq(offsets)) != 1; !ours && !found.rearranged && dir != "//" {
		// No rule copies anything there, whatever the checkout has.
		found.path, ours = inside(c.Root, path.Join(offsets[0], dir)), !exists(inside(c.Root, path.Join(offsets[0], dir)))
	}
	found.path = cmp.Or(found.path, c.Root)
	return found, ours
}
