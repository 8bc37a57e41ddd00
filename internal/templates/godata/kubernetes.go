package godata

import (
	_ "embed"
	"encoding/json"
	"path"
	"reflect"
	"strings"
	"sync"

	"sigs.k8s.io/yaml"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

//go:embed kubernetes.yaml
var kubernetesFile []byte

// legalValues holds, by the name of a type of Kubernetes', values that are legal wherever it is used.
var legalValues = sync.OnceValue(func() (table map[string][]json.RawMessage) {
	if err := yaml.Unmarshal(kubernetesFile, &table); err != nil {
		panic("godata: the embedded kubernetes.yaml is damaged: " + err.Error())
	}
	return table
})

// kubernetesName returns "core.Toleration" for that type of k8s.io/api/core/v1, and "" for a user's type.
func kubernetesName(t reflect.Type) string {
	if !strings.HasPrefix(t.PkgPath(), "k8s.io/api/") && !strings.HasPrefix(t.PkgPath(), "k8s.io/apimachinery/") &&
		!strings.HasPrefix(t.PkgPath(), "k8s.io/apiextensions-apiserver/") {
		return ""
	}
	return path.Base(path.Dir(t.PkgPath())) + "." + t.Name()
}

const (
	objectMeta = "meta.ObjectMeta"
	typeMeta   = "meta.TypeMeta"
)

var typeDomains = map[string]string{"api.Quantity": "quantity", "meta.Duration": "duration"}

// knowKubernetes narrows the shape of one of Kubernetes' own types.
func (s *Shape) knowKubernetes(t reflect.Type) {
	name := kubernetesName(t)
	if t == durationType {
		s.Domain = "duration"
	}
	if name == "" || name == objectMeta {
		return
	}
	var values []any
	for _, data := range legalValues()[name] {
		if value := reflect.New(t); json.Unmarshal(data, value.Interface()) == nil {
			values = append(values, withoutZeros(value.Elem()))
		}
	}
	switch {
	case typeDomains[name] != "":
		s.Domain = typeDomains[name]
	case s.Types&model.Collections != 0:
		s.Whole, s.Examples = true, values
	case t.Kind() == reflect.String:
		s.Enum, s.Fixed = values, len(values) == 0
	default:
		// A time, or raw content, has no value that is sure to be legal.
		s.Fixed = s.Types == 0
	}
}

// knowField narrows a field of parent, which owner declares.
func (f *Field) knowField(parent, owner reflect.Type) {
	from := kubernetesName(owner)
	switch f.Metadata = from == objectMeta; {
	case from == typeMeta:
		f.Fixed = true
	case from != objectMeta:
		// The status of a resource is its controller's to write.
		meta, isResource := parent.FieldByName("ObjectMeta")
		f.Fixed = f.Fixed || f.Name == "Status" && isResource && kubernetesName(meta.Type) == objectMeta
	case f.Name == "Name":
		f.Domain, f.Optional = "resource-name", false
	case f.Name == "Namespace":
		f.Domain, f.Optional = "namespace", false
	case f.Name == "Labels":
		f.Item.Domain = "label-value"
	case f.Name == "Annotations":
		f.Item.Domain = "annotation"
	default:
		f.Fixed = true
	}
}

// withoutZeros decodes a value, and leaves out the fields that are zero.
func withoutZeros(v reflect.Value) any {
	for v.Kind() == reflect.Pointer && !v.IsNil() {
		v = v.Elem()
	}
	switch types := typesOf(v.Type()); {
	case types == model.Map && v.Kind() == reflect.Struct:
		document := map[string]any{}
		for _, field := range fieldsOf(v.Type()) {
			if value, err := v.FieldByIndexErr(field.Index); err == nil && !value.IsZero() && supported(field.Type) {
				document[field.Name] = withoutZeros(value)
			}
		}
		return document
	case types == model.List:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = withoutZeros(v.Index(i))
		}
		return items
	}
	return Decoded(v.Interface())
}
