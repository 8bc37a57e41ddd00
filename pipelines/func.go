package pipelines

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/advice"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/godata"
)

// Func returns the pipeline of a function that prints YAML or JSON, so that the
// engine under test is your own. Its inputs are those of defaults, as for [Template].
//
// Each call of render gets its own copy of the data, and calls may overlap.
// An error from [Refuse] turns the input down on purpose. Any other error, or a
// panic, is a failure of the render stage.
func Func[T any](defaults T, render func(T) ([]byte, error), options ...Option) Pipeline {
	return newFunction(defaults, render, false, options)
}

func newFunction[T any](defaults T, render func(T) ([]byte, error), encoded bool, options []Option) Pipeline {
	return &function[T]{
		name:   cmp.Or(settingsOf(options).name, "func"),
		data:   sync.OnceValues(func() (*godata.Data, error) { return describeData(defaults, encoded) }),
		render: render,
	}
}

func describeData[T any](defaults T, encoded bool) (*godata.Data, error) {
	data, err := godata.New(defaults)
	if err == nil {
		data.Opaque, data.Encoded = true, encoded
	}
	return data, err
}

// Objects is [Func] for a function that returns objects: typed ones,
// unstructured ones, or maps. A typed object whose TypeMeta is empty needs [WithScheme].
func Objects[T, O any](defaults T, build func(T) ([]O, error), options ...Option) Pipeline {
	scheme := settingsOf(options).scheme
	return newFunction(defaults, func(data T) ([]byte, error) {
		objects, err := build(data)
		if err != nil {
			return nil, err
		}
		documents := make([][]byte, len(objects))
		for i := range objects {
			if documents[i], err = encodeObject(objects[i], scheme); err != nil {
				return nil, err
			}
		}
		text, err := model.AsDocuments(documents)
		return []byte(text), err
	}, true, options)
}

// errNoKind is a mistake in the test, not in the function under test.
var errNoKind = errors.New("set its TypeMeta, or give pipelines.WithScheme a scheme that knows it")

func encodeObject(item any, scheme *runtime.Scheme) ([]byte, error) {
	// The methods of an object have pointer receivers.
	if value := reflect.ValueOf(item); value.Kind() == reflect.Struct {
		pointer := reflect.New(value.Type())
		pointer.Elem().Set(value)
		item = pointer.Interface()
	}
	data, err := json.Marshal(item)
	if err != nil || string(data) == "null" {
		return data, err
	}
	object, ok := item.(runtime.Object)
	if !ok || object.GetObjectKind().GroupVersionKind().Kind != "" {
		return data, nil
	}
	if _, unstructured := object.(runtime.Unstructured); unstructured {
		return data, nil
	}
	kinds, _, err := cmp.Or(scheme, runtime.NewScheme()).ObjectKinds(object)
	if err != nil {
		return nil, fmt.Errorf("the %T has no kind: %w", object, errNoKind)
	}
	object = object.DeepCopyObject()
	object.GetObjectKind().SetGroupVersionKind(kinds[0])
	return json.Marshal(object)
}

type function[T any] struct {
	name   string
	data   func() (*godata.Data, error)
	render func(T) ([]byte, error)
}

func (f *function[T]) Describe() (*Description, error) {
	data, err := f.data()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.name, err)
	}
	return &Description{Kind: "func", Name: f.name, Inputs: data.Leaves(), Data: data, Repeats: quickRepeats, Emits: !data.Encoded}, nil
}

func (f *function[T]) Render(ctx context.Context, req Request) (*Output, error) {
	data, err := f.data()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.name, err)
	}
	value, err := dataWith(data, req.Values)
	if err != nil {
		return nil, err
	}
	var text []byte
	done := make(chan error, 1)
	// A function cannot be stopped, so one that hangs is left behind.
	go func() {
		err := errors.New("the function ended its goroutine")
		defer func() { done <- err }()
		err = godata.Guarded(func() (err error) {
			text, err = f.render(value.(T))
			return err
		})
	}()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(userfile.RenderTimeout):
		return nil, fmt.Errorf("%s: the function did not end within %s", f.name, userfile.RenderTimeout)
	case err = <-done:
	}
	switch {
	case errors.Is(err, ErrRefused), errors.Is(err, errNoKind):
		return nil, err
	case err != nil:
		return nil, f.failure(req, err)
	case len(text) > userfile.MaxOutput:
		return nil, overLimit(req, fmt.Errorf("%s: the output is above %d bytes", f.name, userfile.MaxOutput))
	}
	return &Output{Files: []File{{Name: f.name, Text: string(text)}}}, nil
}

// failure places a panic at the user's line. Where the defaults fail, the finding's
// id is made from the file, so that stays the pipeline's name.
func (f *function[T]) failure(req Request, err error) *Error {
	var crash *godata.Panic
	switch {
	case !errors.As(err, &crash) || crash.File == "":
		return &Error{Stage: StageRender, File: f.name, Err: err}
	case len(req.Values) == 0:
		return &Error{Stage: StageRender, File: f.name, Err: fmt.Errorf("%w, at %s:%d", err, crash.File, crash.Line)}
	}
	return &Error{Stage: StageRender, File: crash.File, Line: crash.Line, Err: err}
}

// overLimit is the error of a render that passed one of our limits. With the
// defaults the target cannot be checked; otherwise we asked too much of it.
func overLimit(req Request, err error) error {
	if len(req.Values) == 0 {
		return err
	}
	return Refuse("%w", err)
}

// Advise says how a fault is usually mended here.
func (*function[T]) Advise(cause, source string) string { return advice.Go(cause, source) }

// quickRepeats shows the order of any Go map. One of two entries keeps it seven times in eight.
const quickRepeats = 100
