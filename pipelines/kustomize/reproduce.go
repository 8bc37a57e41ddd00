package kustomize

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// Reproduce returns a command that edits and builds a temporary copy.
func (p *pipeline) Reproduce(req pipelines.Request) string {
	build := "kustomize build "
	if p.unrestricted {
		build += "--load-restrictor LoadRestrictionsNone "
	}
	t, err := p.load()
	if err == nil && t.inflated {
		build += "--enable-helm "
	}
	if err != nil || len(req.Values) == 0 {
		return build + shellescape.Quote(operand(p.path))
	}
	edits, err := t.edits(req.Values)
	if err != nil {
		return ""
	}
	root := t.root()
	inside, err := filepath.Rel(root, t.dir)
	if err != nil {
		return ""
	}
	// The way from the target to the root is in real folders, so it must not be cleaned against a link.
	up, err := filepath.Rel(t.dir, root)
	if err != nil {
		return ""
	}
	from, enter := filepath.ToSlash(operand(p.path))+"/"+filepath.ToSlash(up), `cd "$copy"`
	if inside != "." {
		from, enter = from+"/.", enter+"/"+shellescape.Quote(filepath.ToSlash(inside))
	}
	steps := []string{`copy=$(mktemp -d)`, "cp -R " + shellescape.Quote(from) + ` "$copy"`, enter}
	return "(" + strings.Join(slices.Concat(steps, edits, []string{build + "."}), " && ") + ")"
}

// operand keeps a path from being read as a flag.
func operand(path string) string {
	if path = filepath.Clean(path); strings.HasPrefix(path, "-") {
		return "./" + path
	}
	return path
}

// root returns the nearest folder that holds all that the build reads.
func (t *tree) root() string {
	root := t.dirs[0]
	for _, path := range slices.Concat(t.dirs, t.reached) {
		for root != filepath.Dir(root) {
			if rel, err := filepath.Rel(root, path); err == nil && filepath.IsLocal(rel) {
				break
			}
			root = filepath.Dir(root)
		}
	}
	return root
}

// edits uses kustomize edit where that sets exactly the value, and else writes the whole file.
func (t *target) edits(values pipelines.Values) ([]string, error) {
	var name string
	linked := false
	for _, name = range []string{"Kustomization", "kustomization.yml", "kustomization.yaml"} {
		if info, err := os.Lstat(filepath.Join(t.dir, name)); err == nil {
			// An edit would follow a link out of the copy.
			linked = !info.Mode().IsRegular()
			break
		}
	}
	var edits []string
	for _, input := range values.Names() {
		k, _ := t.knob(input)
		if text, _ := values[input].(string); k.setting != "" && text != "" && !linked {
			edits = append(edits, "kustomize edit set "+k.setting+" -- "+shellescape.Quote(text))
		}
	}
	if len(edits) == len(values) {
		return edits, nil
	}
	asWritten := *t
	asWritten.source = t.written
	k, err := asWritten.edited(values)
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(k)
	return []string{"rm " + name, "printf %s " + shellescape.Quote(string(text)) + " >" + name}, err
}
