package gitops

import (
	"strings"

	"github.com/samber/lo"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/manifestfuzz/manifestfuzz/internal/files/aliases"
	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// readLeniently returns the kustomization of a path as Flux writes it anew, where kustomize would refuse
// the file itself. Flux drops the keys that it does not know, and takes a number for text.
func (d *Deployment) readLeniently(file string) map[string]string {
	// The build tells of a file that cannot be read.
	text, _ := userfile.ReadText(file)
	var strict, lenient types.Kustomization
	var written, kept any
	if aliases.Check(text) != nil || strict.Unmarshal([]byte(text)) == nil || yaml.Unmarshal([]byte(text), &lenient) != nil {
		return nil
	}
	// What was decoded can be encoded, and read again.
	rewritten, _ := yaml.Marshal(lenient)
	_, _ = yaml.Unmarshal([]byte(text), &written), yaml.Unmarshal(rewritten, &kept)
	locate, seen := d.cluster.fileLocator(file), map[string]bool{}
	model.Walk(written, func(field model.Path, value any) {
		dropped := field
		for n := len(field); n > 0 && !hasFold(kept, field[:n]); n-- {
			dropped = field[:n]
		}
		got, _ := field.Get(kept)
		switch where := locate(dropped); {
		case !hasFold(kept, field) && model.IsTruthy(value) && !seen[dropped.String()]:
			seen[dropped.String()] = true
			d.slipAt(properties.ValueIgnored, properties.CauseLayout, dropped.LastKey(), where,
				"a kustomization has no "+dropped.Field()+", so Flux drops it in silence", "Correct the key, or remove it.")
		case model.IsNumber(value) && model.TypeOf(got) == model.String && where.spelling != "" && where.spelling != got:
			d.slipAt(properties.TypeChanged, properties.CauseUnquoted, field.LastKey(), where, field.Field()+" is read as a number, and loses its spelling", "Put it in quotes.")
		}
	})
	d.use(file)
	return map[string]string{Resolved(file): string(rewritten)}
}

// hasFold reports whether a value has a field, in any case of its keys, as a decoder of JSON reads them.
func hasFold(value any, field model.Path) bool {
	for i, step := range field {
		key, isKey := step.Key()
		fields, _ := value.(map[string]any)
		own, _ := lo.FindKeyBy(fields, func(own string, _ any) bool { return strings.EqualFold(own, key) })
		var has bool
		if value, has = lo.Ternary(isKey, at(own), field[i:i+1]).Get(value); !has {
			return false
		}
	}
	return true
}
