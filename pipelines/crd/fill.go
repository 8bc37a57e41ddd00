package crd

import (
	"encoding/json"
	"reflect"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/randfill"
)

const freeContent = `{"example": "value"}`

// newFiller returns a filler that sets every field of root, so that each value
// tries them all.
func newFiller(root reflect.Type, seed int64) *randfill.Filler {
	filler := randfill.NewWithSeed(seed).NilChance(0).NumElements(1, 1)
	for _, t := range typesIn(root, map[reflect.Type]bool{}) {
		if fill := fillFor(t); fill != nil {
			signature := reflect.FuncOf([]reflect.Type{reflect.PointerTo(t), reflect.TypeFor[randfill.Continue]()}, nil, false)
			filler.Funcs(reflect.MakeFunc(signature, func(args []reflect.Value) []reflect.Value {
				fill(args[0].Elem(), args[1].Interface().(randfill.Continue))
				return nil
			}).Interface())
		}
	}
	return filler.Funcs(
		// The rest of an embedded object's metadata is the server's to set.
		func(m *metav1.ObjectMeta, _ randfill.Continue) {
			m.Labels, m.Annotations = map[string]string{"app": "shop"}, map[string]string{"note": "text"}
		},
		func(m *metav1.TypeMeta, _ randfill.Continue) { m.APIVersion, m.Kind = "v1", "ConfigMap" },
		func(q *resource.Quantity, c randfill.Continue) {
			*q = *resource.NewQuantity(1+c.Int63n(99), resource.DecimalSI)
		},
		func(r *runtime.RawExtension, _ randfill.Continue) { r.Raw = []byte(freeContent) },
		func(j *apiextensions.JSON, _ randfill.Continue) { j.Raw = []byte(freeContent) },
		func(r *json.RawMessage, _ randfill.Continue) { *r = []byte(freeContent) },
		func(u *unstructured.Unstructured, _ randfill.Continue) {
			u.Object = map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "data": map[string]any{"example": "value"}}
		},
	)
}

// fillFor returns nil where the filler's own way will do.
func fillFor(t reflect.Type) func(reflect.Value, randfill.Continue) {
	switch zero := reflect.Zero(t); {
	case reflect.PointerTo(t).Implements(reflect.TypeFor[randfill.NativeSelfFiller]()):
		return nil
	case t.Kind() == reflect.String:
		// One word, so that a field below a map's key has one name.
		return func(v reflect.Value, _ randfill.Continue) { v.SetString("example") }
	// Small numbers fit every format that a definition may give them.
	case zero.CanInt():
		return func(v reflect.Value, c randfill.Continue) { v.SetInt(c.Int63n(100)) }
	case zero.CanUint():
		return func(v reflect.Value, c randfill.Continue) { v.SetUint(c.Uint64() % 100) }
	case t.Kind() == reflect.Interface:
		return func(v reflect.Value, _ randfill.Continue) {
			if t.NumMethod() == 0 {
				v.Set(reflect.ValueOf("example"))
			}
		}
	case t.Kind() == reflect.Struct && t.PkgPath() != "time":
		// A type that holds itself is filled once on each path.
		inside := false
		return func(v reflect.Value, c randfill.Continue) {
			if !inside {
				inside = true
				c.FillNoCustom(v.Addr().Interface())
				inside = false
			}
		}
	}
	return nil
}

// typesIn returns the types that a value of t can hold, t included.
func typesIn(t reflect.Type, seen map[reflect.Type]bool) []reflect.Type {
	if seen[t] {
		return nil
	}
	seen[t] = true
	types := []reflect.Type{t}
	switch t.Kind() {
	case reflect.Map:
		types = append(types, typesIn(t.Key(), seen)...)
		fallthrough
	case reflect.Pointer, reflect.Slice, reflect.Array:
		types = append(types, typesIn(t.Elem(), seen)...)
	case reflect.Struct:
		for field := range t.Fields() {
			types = append(types, typesIn(field.Type, seen)...)
		}
	default:
	}
	return types
}
