package gitops

import (
	"cmp"
	"path/filepath"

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
		found, ours = d.copiedTo(generator, copies, dir)
	case source.kind == gitKind && o == nil:
		ours = c.isOurs(c.index.address(source.name), dir)
	case source.kind == gitKind:
		ours = c.isOurs(c.index.address(source.name), dir) || c.isOurs(normalURL(o.text("spec", "url")), dir)
		pinned = c.isOtherTree(revisionOf(o)) || o.text("spec", "ref", "tag")+o.text("spec", "ref", "commit")+o.text("spec", "ref", "semver") != ""
		found.ignore, found.rearranged = o.text("spec", "ignore"), o.get(at("spec", "include")) != nil
	case source.name == bootstrapName:
		found.path, ours, pinned = d.pushed(dir), !isRoot(dir), true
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

// revisionOf returns the reference or the branch that a GitRepository names, or "".
func revisionOf(source *object) string {
	return cmp.Or(source.text("spec", "ref", "name"), source.text("spec", "ref", "branch"))
}

// pushed returns a path of the artifact that the repository itself is pushed as, perhaps from a subfolder.
func (d *Deployment) pushed(dir string) string {
	c := d.cluster
	found := inside(c.Root, dir)
	for root := filepath.Dir(c.Path(d.File)); !exists(found) && Within(c.Root, root) && root != filepath.Dir(root); root = filepath.Dir(root) {
		found = inside(root, dir)
	}
	return found
}
