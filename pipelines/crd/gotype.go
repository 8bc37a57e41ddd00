package crd

import (
	"encoding/json"
	"fmt"
	"path"
	"reflect"
	"slices"
	"sync"

	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// typeValues is the number of random values. A field that is left out of half
// of them, as a false is, hides from one seed in a million.
const typeValues = 20

// Type returns the pipeline of random values of the API type T, and of its
// definition, which is in a file or a folder. Checked against a server, it
// reports each field that the definition prunes, or gives another type:
//
//	fuzz.Check(t, crd.Type[v1.Widget]("config/crd", 1))
//
// The kind is T's name. Of several versions, the one that T's package is named
// after counts. The same seed gives the same values.
func Type[T any](definitions string, seed int64) pipelines.Pipeline {
	return fixed(sync.OnceValues(func() (*target, error) {
		goType := reflect.TypeFor[T]()
		v, err := versionOf(goType, definitions)
		if err != nil {
			return nil, err
		}
		t := &target{
			Description: pipelines.Description{Kind: "gotype", Name: v.name + "." + v.Name(), FromType: true},
			files:       []pipelines.File{v.source.file(v.part)},
		}
		filler := newFiller(goType, seed)
		for range typeValues {
			content, err := randomValue[T](filler.Fill)
			if err != nil {
				return nil, fmt.Errorf("making a random %s: %w", goType, err)
			}
			file, err := v.resource(content)
			if err != nil {
				return nil, fmt.Errorf("encoding a random %s: %w", goType, err)
			}
			t.files = append(t.files, file)
		}
		return t, nil
	}))
}

func versionOf(goType reflect.Type, root string) (version, error) {
	if goType.Kind() != reflect.Struct {
		return version{}, fmt.Errorf("%s is not a struct", goType)
	}
	definitions, err := readDefinitions(root)
	if err != nil {
		return version{}, err
	}
	var versions []version
	for _, d := range definitions {
		versions = append(versions, slices.DeleteFunc(d.served(), func(v version) bool { return v.kind != goType.Name() })...)
	}
	if len(versions) == 0 {
		return version{}, fmt.Errorf("%s: no definition serves the kind %s", root, goType.Name())
	}
	if name := path.Base(goType.PkgPath()); len(versions) > 1 {
		if versions = slices.DeleteFunc(versions, func(v version) bool { return v.name != name }); len(versions) != 1 {
			return version{}, fmt.Errorf("%s: the kind %s has several versions, and %d are named %s, like its package", root, goType.Name(), len(versions), name)
		}
	}
	return versions[0], nil
}

func randomValue[T any](fill func(any)) (content map[string]any, err error) {
	// The filler panics at a field that has no random values, such as a func.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	value := new(T)
	fill(value)
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	content = map[string]any{}
	return content, kjson.Unmarshal(data, &content)
}
