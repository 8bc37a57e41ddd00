package judge

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// A Rendering is a request, taken through the render, yaml and unstructured stages.
type Rendering struct {
	Request pipelines.Request
	// Output is nil if Err is set.
	Output *pipelines.Output
	// Err is a refusal, or the *pipelines.Error of the render stage.
	Err error
	// Objects are those of the documents that could be decoded.
	Objects []Object

	broken []placedDocument
	files  []decodedFile
	index  map[objectID]int
}

// An Object is a manifest and its place in a rendering.
type Object struct {
	pipelines.Object
	id objectID
	at position
}

// objectID pairs the objects of two renderings. Names will not do, since inputs change them.
type objectID struct {
	file, kind string
	ordinal    int
}

func (id objectID) String() string {
	return id.file + " " + id.kind + " " + strconv.Itoa(id.ordinal) + " "
}

// A position is a line of one of a rendering's files.
type position struct{ file, line int }

func (p position) below(line int) position { return position{p.file, p.line + max(line, 1) - 1} }

type placedDocument struct {
	*pipelines.Document
	at position
}

type decodedFile struct {
	text      string
	documents []placedDocument
	objects   [][]pipelines.Object
}

// Render renders and decodes. It reuses what a similar rendering, if not nil,
// has decoded already.
func (j *Judge) Render(ctx context.Context, request pipelines.Request, similar *Rendering) (*Rendering, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	j.renders.Add(1)
	output, err := j.pipeline.Render(ctx, request)
	var failure *pipelines.Error
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, pipelines.ErrRefused), errors.As(err, &failure):
		return &Rendering{Request: request, Err: err}, nil
	case err != nil:
		return nil, err
	}
	return j.decode(request, output, similar), nil
}

func (j *Judge) decode(request pipelines.Request, output *pipelines.Output, similar *Rendering) *Rendering {
	r := &Rendering{Request: request, Output: output, files: make([]decodedFile, len(output.Files))}
	var known []decodedFile
	if similar != nil {
		known = similar.files
		r.Objects = make([]Object, 0, len(similar.Objects))
	}
	decode := j.cached
	if request.Exact {
		decode = pipelines.DecodeDocument
	}
	r.index = make(map[objectID]int, cap(r.Objects))
	for i, file := range output.Files {
		if i < len(known) && known[i].text == file.Text && similar.Output.Files[i].Name == file.Name {
			r.files[i] = known[i]
		} else {
			r.files[i] = j.decodeFile(i, file, decode)
		}
		for d, document := range r.files[i].documents {
			if document.Err != nil {
				r.broken = append(r.broken, document)
			}
			for _, object := range r.files[i].objects[d] {
				r.add(object, document.at)
			}
		}
	}
	return r
}

func (j *Judge) decodeFile(index int, file pipelines.File, decode func(string) *pipelines.Document) decodedFile {
	if file.Dependency != "" {
		j.dependencies.LoadOrStore(file.Name, file.Dependency)
	}
	decoded := decodedFile{text: file.Text}
	for _, part := range pipelines.Split(file.Text) {
		document := decode(part.Text)
		decoded.documents = append(decoded.documents, placedDocument{document, position{index, part.Line}})
		decoded.objects = append(decoded.objects, document.Objects(file.Name))
	}
	return decoded
}

func (r *Rendering) add(object pipelines.Object, at position) {
	id := objectID{file: object.File, kind: object.Kind()}
	for _, taken := r.index[id]; taken; _, taken = r.index[id] {
		id.ordinal++
	}
	r.index[id] = len(r.Objects)
	r.Objects = append(r.Objects, Object{Object: object, id: id, at: at})
}

// swapped returns a copy in which two objects have each other's ids.
func (r *Rendering) swapped(a, b int) *Rendering {
	other := *r
	other.Objects, other.index = slices.Clone(r.Objects), maps.Clone(r.index)
	other.Objects[a].id, other.Objects[b].id = r.Objects[b].id, r.Objects[a].id
	other.index[other.Objects[a].id], other.index[other.Objects[b].id] = a, b
	return &other
}

// Refused reports whether the pipeline turned the inputs down on purpose.
func (r *Rendering) Refused() bool { return errors.Is(r.Err, pipelines.ErrRefused) }

// Failure returns the refusal or the first stage's error, if there is one.
func (r *Rendering) Failure() error {
	if r.Err == nil && len(r.broken) > 0 {
		failure := *r.broken[0].Err
		failure.File, failure.Line = r.file(r.broken[0].at).Name, 0
		return &failure
	}
	return r.Err
}

// Plain returns the objects without their places.
func (r *Rendering) Plain() []pipelines.Object {
	objects := make([]pipelines.Object, len(r.Objects))
	for i, object := range r.Objects {
		objects[i] = object.Object
	}
	return objects
}

func (r *Rendering) file(at position) *pipelines.File { return &r.Output.Files[at.file] }

// object returns the object that has an id. r may be nil.
func (r *Rendering) object(id objectID) (Object, bool) {
	if r == nil {
		return Object{}, false
	}
	i, ok := r.index[id]
	if !ok {
		return Object{}, false
	}
	return r.Objects[i], true
}

// changedFrom returns the objects whose text is not the same in base, which may be nil.
func (r *Rendering) changedFrom(base *Rendering) []Object {
	var changed []Object
	for _, object := range r.Objects {
		if old, ok := base.object(object.id); !ok || old.Document.Text != object.Document.Text {
			changed = append(changed, object)
		}
	}
	return changed
}

func (r *Rendering) isBroken(file string) bool {
	return slices.ContainsFunc(r.broken, func(d placedDocument) bool { return r.file(d.at).Name == file })
}

// sameBranches is true where either rendering has no counters, as an exact one has not.
func (r *Rendering) sameBranches(other *Rendering) bool {
	return r.Request.Exact || other.Request.Exact || slices.Equal(r.Output.Covered, other.Output.Covered)
}

// Covered returns the branches that ran.
func (r *Rendering) Covered() []int {
	if r.Output == nil {
		return nil
	}
	return r.Output.Covered
}

// Differs reports whether the rendering has any other outcome than base.
func (r *Rendering) Differs(base *Rendering) bool {
	return len(r.Objects) != len(base.Objects) || len(r.broken) != len(base.broken) || len(r.changedFrom(base)) > 0
}

// HasOtherObjects reports whether the rendering has an object that base lacks.
func (r *Rendering) HasOtherObjects(base *Rendering) bool {
	return slices.ContainsFunc(r.Objects, func(object Object) bool {
		_, ok := base.object(object.id)
		return !ok
	})
}
