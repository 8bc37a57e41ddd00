package content

import (
	_ "embed"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// schemaText lists the fields of the kinds that charts render most. A test
// derives it from k8s.io/api, which is too heavy to link into a fuzz target.
//
//go:embed schema.txt
var schemaText string

// A fieldType is a struct's name, a scalar's (string, bytes, int, bool,
// intstr, quantity), or either after [] or {}. It is empty where it is not known.
type fieldType string

var structs = sync.OnceValue(func() map[fieldType]map[string]fieldType {
	all := map[fieldType]map[string]fieldType{}
	for line := range strings.Lines(schemaText) {
		parts := strings.Fields(line)
		fields := map[string]fieldType{}
		for _, part := range parts[1:] {
			key, t, _ := strings.Cut(part, ":")
			fields[key] = fieldType(t)
		}
		all[fieldType(parts[0])] = fields
	}
	return all
})

const customKind fieldType = "Custom"

// typeOfObject returns customKind for a kind of which only the metadata is known.
func typeOfObject(o pipelines.Object) fieldType {
	if t := fieldType(o.APIVersion() + "/" + o.Kind()); structs()[t] != nil {
		return t
	}
	return customKind
}

// json returns the JSON types that a field takes, or zero for any.
func (t fieldType) json() model.Type {
	switch {
	case t == "":
		return 0
	case t == "string", t == "bytes":
		return model.String
	case t == "int":
		return model.Integer
	case t == "bool":
		return model.Boolean
	case t == "intstr":
		return model.Integer | model.String
	case t == "quantity":
		return model.Integer | model.Float | model.String
	case strings.HasPrefix(string(t), "[]"):
		return model.List
	}
	return model.Map
}

// element returns the type of the items of a list or a map.
func (t fieldType) element() (fieldType, bool) {
	if strings.HasPrefix(string(t), "[]") || strings.HasPrefix(string(t), "{}") {
		return t[2:], true
	}
	return "", false
}

// at returns the type of the field at a path.
func (t fieldType) at(path model.Path) fieldType {
	for _, step := range path {
		key, keyed := step.Key()
		element, ok := t.element()
		switch {
		case keyed != (t.json() == model.Map):
			return ""
		case ok:
			t = element
		default:
			t = structs()[t][key]
		}
	}
	return t
}

// under returns the type of the field under some keys, which pass over lists.
func (t fieldType) under(keys model.Path) fieldType {
	for i := range keys {
		t = fieldType(strings.TrimPrefix(string(t), "[]")).at(keys[i : i+1])
	}
	return t
}

var kindNames = sync.OnceValue(func() []fieldType {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(structs())), func(t fieldType) bool { return !strings.Contains(string(t), "/") })
})

// typeUnder returns the type that the built-in kinds have under some keys, if they agree.
func typeUnder(keys model.Path) fieldType {
	var found fieldType
	for _, kind := range kindNames() {
		if t := kind.under(keys); t != "" && found != "" && t != found {
			return ""
		} else if t != "" {
			found = t
		}
	}
	return found
}

// misfits counts the unknown fields and wrong types in a value.
func (t fieldType) misfits(value any) int {
	if t == "" || value == nil {
		return 0
	}
	if !t.json().Allows(value) {
		return 1
	}
	count := 0
	element, free := t.element()
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			count += element.misfits(item)
		}
	case map[string]any:
		for key, item := range value {
			if free {
				count += element.misfits(item)
			} else if field, ok := structs()[t][key]; ok {
				count += field.misfits(item)
			} else if t != customKind {
				count++
			}
		}
	}
	return count
}
