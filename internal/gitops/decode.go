package gitops

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/unknown"
)

// decode reads a value into a Go type. If a field has another type, it returns that field.
func decode(value, into any) (wrong model.Path, err error) {
	data, err := json.Marshal(value)
	if err == nil {
		err = kjson.Unmarshal(data, into)
	}
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		met, _, _ := strings.Cut(mistyped.Value, " ")
		return mistypedField(value, mistyped.Field, met), fmt.Errorf("%s cannot be of type %s", mistyped.Field, met)
	}
	return nil, err
}

// mistypedField finds the field of a decoding error, which names no list index and no map key.
func mistypedField(value any, named, met string) model.Path {
	wrong := map[string]model.Type{"number": model.Numbers, "bool": model.Boolean, "string": model.String, "array": model.List, "object": model.Map}[met]
	found := at(strings.Split(named, ".")...)
	seen := false
	model.Walk(value, func(leaf model.Path, _ any) {
		var keys []string
		for i, step := range leaf {
			if key, ok := step.Key(); ok {
				keys = append(keys, key)
			}
			node, _ := leaf[:i+1].Get(value)
			if !seen && strings.HasPrefix(strings.Join(keys, ".")+".", named+".") && model.TypeOf(node)&wrong != 0 {
				found, seen = append(model.Path{}, leaf[:i+1]...), true
			}
		}
	})
	return found
}

func isUnknown(value any) bool { return model.IsScalar(value) && unknown.In(value) }
