package drive

import (
	"encoding/json"
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/godata"
)

// Holds adds a property.
func Holds[I, O any](name string, holds func(I, []O) error) func(*Settings) {
	property := check.Property{Name: name, Breaches: func(o check.Outcome) ([]check.Breach, bool, error) {
		input, err := inputOf[I](o)
		if err != nil {
			return nil, false, err
		}
		var objects []O
		for i, object := range o.Objects {
			if kind := kindOf[O](); kind != "" && kind != object.Kind() {
				continue
			}
			// What is refused is a finding already, and would be missed among the objects.
			stored, err := o.Stored(i)
			if stored == nil || err != nil {
				return nil, false, err
			}
			typed, err := objectOf[O](stored)
			if err != nil {
				return nil, false, err
			}
			objects = append(objects, typed)
		}
		if err := godata.Guarded(func() error { return holds(input, objects) }); err != nil {
			return []check.Breach{{Object: -1, Message: err.Error()}}, true, nil
		}
		return nil, len(objects) > 0, nil
	}}
	return func(s *Settings) { s.search.Properties = append(s.search.Properties, property) }
}

// inputOf returns the pipeline's own Go value, or else the document of its inputs.
func inputOf[I any](o check.Outcome) (input I, err error) {
	offered := "map[string]any"
	if data := o.Description.Data; data != nil {
		value, err := data.With(o.Values.Names(), o.Values)
		if input, ok := value.(I); ok || err != nil {
			return input, err
		}
		offered = data.Type().String() + " or " + offered
	}
	document, err := o.Values.Over(o.Defaults)
	if input, ok := godata.Copy(document).(I); ok || err != nil {
		return input, err
	}
	return input, fmt.Errorf("it takes a %s, and the pipeline's input is a %s", reflect.TypeFor[I](), offered)
}

// kindOf returns the name of a struct type, or "" for a type that holds any kind.
func kindOf[O any]() string {
	t := reflect.TypeFor[O]()
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct || t == reflect.TypeFor[unstructured.Unstructured]() {
		return ""
	}
	return t.Name()
}

func objectOf[O any](stored map[string]any) (object O, err error) {
	if reflect.TypeFor[O]().Kind() == reflect.Interface {
		if object, ok := any(&unstructured.Unstructured{Object: runtime.DeepCopyJSON(stored)}).(O); ok {
			return object, nil
		}
	}
	data, err := json.Marshal(stored)
	if err == nil {
		err = json.Unmarshal(data, &object)
	}
	return object, err
}
