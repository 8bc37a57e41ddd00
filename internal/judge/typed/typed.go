// Package typed is the typed stage: it decodes objects into their Go types, and compares decoders.
package typed

import (
	"encoding/json"
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	serializer "k8s.io/apimachinery/pkg/runtime/serializer/json"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/godata"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// A Result is what the typed stage makes of one object.
type Result struct {
	// Known is false if the scheme lacks the object's kind. Nothing else is then set.
	Known  bool
	Faults []Fault
	// Canonical is the typed object as unstructured content: without unknown
	// fields, and with quantities in their normal form. It is nil if a field has
	// the wrong type.
	Canonical map[string]any
}

// A Fault is a field that does not get through the typed stage.
type Fault struct {
	Reason Reason
	Field  model.Path
	// Got is the field's value. For a mismatch, Want is what the API server's
	// decoder reads and Got is what the other reads, or nil if that one fails.
	Want, Got any
	// Message starts with the field, if one is to blame.
	Message string
}

// A Reason says how a field fails the typed stage.
type Reason string

// The reasons.
const (
	// WrongType is for a value that the field's Go type does not take.
	WrongType Reason = "wrong type"
	// UnknownField is for a field that the Go type lacks.
	UnknownField Reason = "unknown field"
	// Mismatch is for a value that another decoder or converter reads differently, or fails on.
	Mismatch Reason = "mismatch"
)

// Check runs the stage on an object. A nil Typed knows no kinds.
func Check(t *pipelines.Typed, o pipelines.Object) Result {
	if t == nil || t.Scheme == nil {
		return Result{}
	}
	c := &check{Typed: t, kind: schema.FromAPIVersionAndKind(o.APIVersion(), o.Kind())}
	empty, err := t.Scheme.New(c.kind)
	if _, unstructured := empty.(runtime.Unstructured); err != nil || unstructured {
		return Result{}
	}
	c.goType = reflect.TypeOf(empty).Elem()

	direct, err := c.decode(o.Content)
	if err != nil {
		c.explain(o.Content, err)
	}
	if err != nil && !runtime.IsStrictDecodingError(err) {
		c.findWrapped(o.Content)
		return Result{Known: true, Faults: c.faults}
	}
	canonical, err := runtime.DefaultUnstructuredConverter.ToUnstructured(direct)
	if err != nil {
		c.add(Mismatch, nil, nil, nil, "the typed object cannot be made unstructured: "+err.Error())
		return Result{Known: true, Faults: c.faults}
	}
	if c.compare("the converter", direct, o.Content, c.convert) {
		c.compare("the trip through unstructured", direct, canonical, c.convert)
	}
	// Your decoder may be strict too, and an unknown field is already a fault.
	if t.Decode != nil && len(c.faults) == 0 {
		c.compare("the decoder", direct, o.Content, c.usersDecoder(o))
	}
	return Result{Known: true, Faults: c.faults, Canonical: canonical}
}

type check struct {
	*pipelines.Typed
	kind   schema.GroupVersionKind
	goType reflect.Type
	faults []Fault
}

// A reader is one way from unstructured content to a typed object.
type reader func(content map[string]any) (runtime.Object, error)

func (c *check) empty() runtime.Object {
	return reflect.New(c.goType).Interface().(runtime.Object)
}

func (c *check) add(reason Reason, field model.Path, want, got any, message string) {
	if len(field) > 0 {
		message = field.Field() + ": " + message
	}
	c.faults = append(c.faults, Fault{Reason: reason, Field: field, Want: want, Got: got, Message: message})
}

// decode reads the JSON that a client would send.
func (c *check) decode(content map[string]any) (runtime.Object, error) {
	data, err := json.Marshal(content)
	if err != nil {
		return nil, err
	}
	strict := serializer.NewSerializerWithOptions(knownKind(c.kind), c.Scheme, c.Scheme, serializer.SerializerOptions{Strict: true})
	into := c.empty()
	return into, godata.Guarded(func() error {
		_, _, err := strict.Decode(data, nil, into)
		return err
	})
}

// knownKind spares the serializer a pass over the data in search of the kind.
type knownKind schema.GroupVersionKind

func (k knownKind) Interpret([]byte) (*schema.GroupVersionKind, error) {
	return (*schema.GroupVersionKind)(&k), nil
}

func (c *check) convert(content map[string]any) (runtime.Object, error) {
	into := c.empty()
	return into, godata.Guarded(func() error {
		if c.Convert == nil {
			return runtime.DefaultUnstructuredConverter.FromUnstructured(content, into)
		}
		return c.Convert(runtime.DeepCopyJSON(content), into)
	})
}

// usersDecoder gives the decoder the object's own text, and JSON for a part of it.
func (c *check) usersDecoder(o pipelines.Object) reader {
	return func(content map[string]any) (runtime.Object, error) {
		data, err := json.Marshal(content)
		if err != nil {
			return nil, err
		}
		if o.Document != nil && len(o.Item) == 0 && reflect.DeepEqual(content, o.Content) {
			data = []byte(o.Document.Text)
		}
		into := c.empty()
		return into, godata.Guarded(func() error { return c.Decode(data, into) })
	}
}

func (c *check) explain(content map[string]any, err error) {
	for _, found := range blame(content, c.decode, err) {
		if runtime.IsStrictDecodingError(found.err) {
			c.add(UnknownField, found.field, nil, found.value, "unknown field")
		} else {
			c.add(WrongType, found.field, nil, found.value, found.err.Error())
		}
	}
}

// findWrapped looks for numbers that the decoder refuses and the converter turns into others.
func (c *check) findWrapped(content map[string]any) {
	converted, err := c.convert(content)
	if err != nil {
		return
	}
	read := viewOf(converted)
	for _, fault := range c.faults {
		got, _ := fault.Field.Get(read)
		if _, whole := fault.Got.(int64); whole && fault.Reason == WrongType && !model.SameScalar(fault.Got, got) {
			c.add(Mismatch, fault.Field, fault.Got, got, fmt.Sprintf("the decoder refuses %v, and the converter reads it as %v", fault.Got, got))
		}
	}
}

// compare reports whether read makes of content what the API server's decoder made.
func (c *check) compare(who string, direct runtime.Object, content map[string]any, read reader) bool {
	before := len(c.faults)
	other, err := read(content)
	if err != nil {
		for _, found := range blame(content, read, err) {
			c.add(Mismatch, found.field, found.value, nil, fmt.Sprintf("%s fails: %v", who, found.err))
		}
		return false
	}
	// Codecs clear the kind of what they decode.
	other.GetObjectKind().SetGroupVersionKind(c.kind)
	if !reflect.DeepEqual(direct, other) {
		for _, d := range model.WholeListDifferences(viewOf(direct), viewOf(other)) {
			if !isHollow(d.Old) || !isHollow(d.New) {
				c.add(Mismatch, d.Field, d.Old, d.New, fmt.Sprintf("%s gives %#v, and the API server's decoder %#v", who, d.New, d.Old))
			}
		}
	}
	return len(c.faults) == before
}

// viewOf shows a typed object without the help of the converters under test.
// An object that cannot be encoded shows as nil, and so differs in every field.
func viewOf(object runtime.Object) any {
	var view any
	if data, err := json.Marshal(object); err != nil || kjson.Unmarshal(data, &view) != nil {
		return nil
	}
	return view
}
