package kustomize

import (
	"slices"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// The schemas of custom resource definitions are often nine tenths of a build,
// and no input touches them. A quick build leaves them out, and then puts back
// the text that the full build gave.

const (
	schemaKey   = "openAPIV3Schema:"
	emptySchema = schemaKey + " {}\n"
)

// detachSchemas returns the schemas of each default resource, if a quick build
// provably loses nothing: no patch reaches into them, and the result is the same.
func (t *target) detachSchemas() [][]string {
	schemas := make([][]string, len(t.defaults))
	for i, r := range t.defaults {
		if r.id.Kind == model.DefinitionKind {
			_, schemas[i] = cutSchemas(r.text)
		}
	}
	k, err := t.edited(nil)
	if err != nil || len(slices.Concat(schemas...)) == 0 {
		return nil
	}
	quick, err := t.buildAs(k, true)
	if err != nil || !attachSchemas(quick, schemas) || !slices.Equal(quick, t.defaults) {
		return nil
	}
	return schemas
}

func stripSchemas(text string) string {
	rest, _ := cutSchemas(text)
	return strings.Join(rest, emptySchema)
}

// attachSchemas undoes stripSchemas, and reports whether each schema found its place.
func attachSchemas(resources []resource, schemas [][]string) bool {
	if len(resources) != len(schemas) {
		return false
	}
	for i, r := range resources {
		pieces := strings.Split(r.text, emptySchema)
		if len(pieces) != len(schemas[i])+1 {
			return false
		}
		for j, schema := range schemas[i] {
			pieces[j] += schema
		}
		resources[i].text = strings.Join(pieces, "")
	}
	return true
}

// cutSchemas splits YAML into the block schemas, key included, and the text around them.
func cutSchemas(text string) (rest, schemas []string) {
	start, offset, depth := 0, 0, -1
	for line := range strings.Lines(text) {
		content := strings.TrimSpace(line)
		indent := len(line) - len(strings.TrimLeft(line, " "))
		if depth >= 0 && indent <= depth && content != "" && content[0] != '#' {
			schemas = append(schemas, text[start:offset])
			start, depth = offset, -1
		}
		if depth < 0 && content == schemaKey {
			rest = append(rest, text[start:offset+indent])
			start, depth = offset+indent, indent
		}
		offset += len(line)
	}
	if depth >= 0 {
		schemas, start = append(schemas, text[start:]), len(text)
	}
	return append(rest, text[start:]), schemas
}
