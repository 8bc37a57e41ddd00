package judge

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/manifestfuzz/manifestfuzz/internal/memo"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// A Rendering is a request, taken through the render, yaml and unstructured stages.
type Rendering struct {
	Request pipelines.Request
	// Output is nil if Err is set.
	Output *pipelines.Output
	// Err is a refusal, or the *pipelines.Error of the render stage.
	Err error

	broken []placedDocument
	files  []*decodedFile
	// count is the number of objects.
	count int
	trail *memo.Trail
}

// An Object is a manifest and its place in a rendering.
type Object struct {
	pipelines.Object
	id objectID
	at position
	// runOns returns those of its document, which many renderings share.
	runOns func() []runOn
}

// objectID pairs the objects of two renderings. Names will not do, since inputs change them.
type objectID struct {
	// slot is the file's index. Two aliases of a subchart share their files' names.
	slot       int
	file, kind string
	ordinal    int
}

func (id objectID) String() string {
	return strconv.Itoa(id.slot) + " " + id.kind + " " + strconv.Itoa(id.ordinal) + " "
}

// A position is a line of one of a rendering's files.
type position struct{ file, line int }

func (p position) below(line int) position { return position{p.file, p.line + max(line, 1) - 1} }

type placedDocument struct {
	*pipelines.Document
	at position
}

// A decodedFile is shared by the renderings that have the same text there.
type decodedFile struct {
	broken  []placedDocument
	objects []Object
	// blanks stand for the documents that hold no object.
	blanks []Object
	index  map[objectID]int
}

// Render renders and decodes. It reuses what a similar rendering has made already,
// or the first one if similar is nil.
func (j *Judge) Render(ctx context.Context, request pipelines.Request, similar *Rendering) (*Rendering, error) {
	return j.render(ctx, request, similar, math.MaxInt)
}

func (j *Judge) render(ctx context.Context, request pipelines.Request, similar *Rendering, growth int) (*Rendering, error) {
	var err error
	if request.Cluster, err = j.clusterFor(ctx); err != nil || ctx.Err() != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	j.renders.Add(1)
	similar = cmp.Or(similar, j.first.Load(), &Rendering{})
	following, trail := memo.Follow(ctx, similar.trail)
	output, err := j.pipeline.Render(following, request)
	err = j.Guard().Error(err)
	var failure *pipelines.Error
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, pipelines.ErrRefused), errors.As(err, &failure):
		return &Rendering{Request: request, Err: err}, nil
	case err != nil:
		return nil, err
	case outgrows(output, similar, growth):
		return &Rendering{Request: request, Err: pipelines.Refuse("the values multiply the output")}, nil
	}
	r := j.decode(request, output, similar)
	r.trail = trail
	j.first.CompareAndSwap(nil, r)
	if len(request.Values) == 0 {
		j.learned.Do(func() { j.learnSecrets(r) })
	}
	return r, nil
}

func (j *Judge) decode(request pipelines.Request, output *pipelines.Output, similar *Rendering) *Rendering {
	r := &Rendering{Request: request, Output: output, files: make([]*decodedFile, len(output.Files))}
	var known []pipelines.File
	if similar.Output != nil {
		known = similar.Output.Files
	}
	decode := j.cached
	if request.Exact {
		decode = pipelines.DecodeDocument
	}
	for i := range output.Files {
		if file := &output.Files[i]; i < len(known) && known[i].Text == file.Text && known[i].Name == file.Name {
			r.files[i] = similar.files[i]
		} else {
			r.files[i] = j.decodeFile(i, file, decode)
		}
		r.broken, r.count = append(r.broken, r.files[i].broken...), r.count+len(r.files[i].objects)
	}
	return r
}

// smallDocument is the size below which a copy of a document costs next to nothing.
const smallDocument = 16 << 10

func (j *Judge) decodeFile(slot int, file *pipelines.File, decode func(string) *pipelines.Document) *decodedFile {
	if file.Dependency != "" {
		j.dependencies.LoadOrStore(file.Name, file.Dependency)
	}
	decoded := &decodedFile{}
	for _, part := range pipelines.Split(file.Text) {
		// A copy lets go of the rest of the file, which may be a thousand times larger.
		if len(part.Text) < min(len(file.Text)/2, smallDocument) {
			part.Text = strings.Clone(part.Text)
		}
		document, at := decode(part.Text), position{slot, part.Line}
		if document.Err != nil {
			decoded.broken = append(decoded.broken, placedDocument{document, at})
		}
		objects := document.Objects(file.Name)
		for _, object := range objects {
			decoded.add(object, at)
		}
		if document.Err == nil && len(objects) == 0 {
			blank := Object{Object: pipelines.Object{File: file.Name, Document: document}, id: objectID{slot: slot, file: file.Name}, at: at}
			decoded.blanks = append(decoded.blanks, blank)
		}
	}
	return decoded
}

func (f *decodedFile) add(object pipelines.Object, at position) {
	id := objectID{slot: at.file, file: object.File, kind: object.Kind()}
	for _, earlier := range slices.Backward(f.objects) {
		if earlier.id.kind == id.kind {
			id.ordinal = earlier.id.ordinal + 1
			break
		}
	}
	if len(f.objects) > 0 {
		if f.index == nil {
			f.index = map[objectID]int{}
		}
		f.index[id] = len(f.objects)
	}
	runOns := sync.OnceValue(func() []runOn { return runOnsIn(object.Document.Text) })
	f.objects = append(f.objects, Object{Object: object, id: id, at: at, runOns: runOns})
}

// find returns the index of an object. Most files have just one, and so the first is not in the map.
func (f *decodedFile) find(id objectID) (int, bool) {
	if len(f.objects) > 0 && f.objects[0].id == id {
		return 0, true
	}
	i, ok := f.index[id]
	return i, ok
}

// swapped returns a copy in which two objects of a file have each other's ids.
func (r *Rendering) swapped(slot, a, b int) *Rendering {
	objects := slices.Clone(r.files[slot].objects)
	objects[a], objects[b] = objects[b], objects[a]
	objects[a].id, objects[b].id = objects[b].id, objects[a].id
	other := *r
	other.files = slices.Clone(r.files)
	other.files[slot] = &decodedFile{broken: r.files[slot].broken, objects: objects, blanks: r.files[slot].blanks, index: r.files[slot].index}
	return &other
}

// emptied returns a copy whose files are all empty.
func (r *Rendering) emptied() *Rendering {
	output := *r.Output
	output.Files = make([]pipelines.File, len(r.files))
	return &Rendering{Request: r.Request, Output: &output, broken: r.broken, files: slices.Repeat([]*decodedFile{{}}, len(r.files))}
}

// Objects returns those of the documents that could be decoded.
func (r *Rendering) Objects() []Object { return r.ChangedFrom(nil) }

// HasKind reports whether any object is of a kind.
func (r *Rendering) HasKind(kind string) bool {
	return slices.ContainsFunc(r.files, func(f *decodedFile) bool {
		return slices.ContainsFunc(f.objects, func(o Object) bool { return o.id.kind == kind })
	})
}

// nth returns one of [Rendering.Objects].
func (r *Rendering) nth(i int) Object {
	slot := 0
	for ; i >= len(r.files[slot].objects); slot++ {
		i -= len(r.files[slot].objects)
	}
	return r.files[slot].objects[i]
}

// IsGenerated reports whether the pipeline made an object up, so that nobody wrote it.
func (r *Rendering) IsGenerated(object Object) bool { return r.file(object.at).Generated }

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
	objects := make([]pipelines.Object, 0, r.count)
	for _, file := range r.files {
		for i := range file.objects {
			objects = append(objects, file.objects[i].Object)
		}
	}
	return objects
}

func (r *Rendering) file(at position) *pipelines.File { return &r.Output.Files[at.file] }

// object returns the object that has an id. r may be nil.
func (r *Rendering) object(id objectID) (Object, bool) {
	if r == nil || id.slot >= len(r.files) {
		return Object{}, false
	}
	i, ok := r.files[id.slot].find(id)
	if !ok {
		return Object{}, false
	}
	return r.files[id.slot].objects[i], true
}

// ChangedFrom returns the objects whose text is not the same in base, which may be nil.
func (r *Rendering) ChangedFrom(base *Rendering) []Object {
	var changed []Object
	if base == nil {
		changed = make([]Object, 0, r.count)
	}
	return slices.AppendSeq(changed, r.changedFrom(base))
}

func (r *Rendering) changedFrom(base *Rendering) iter.Seq[Object] {
	return func(yield func(Object) bool) {
		for slot, file := range r.files {
			if base != nil && slot < len(base.files) && base.files[slot] == file {
				continue
			}
			for _, object := range file.objects {
				if old, ok := base.object(object.id); (!ok || old.Document.Text != object.Document.Text) && !yield(object) {
					return
				}
			}
		}
	}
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
	return r.count != base.count || len(r.broken) != len(base.broken) || len(r.ChangedFrom(base)) > 0
}

// DiffersWhere is like [Rendering.Differs], for the objects that base and again, which
// come from one request, agree on.
func (r *Rendering) DiffersWhere(base, again *Rendering) bool {
	unsteady := again.ChangedFrom(base)
	return r.count != base.count || len(r.broken) != len(base.broken) || slices.ContainsFunc(r.ChangedFrom(base), func(o Object) bool {
		return !slices.ContainsFunc(unsteady, func(other Object) bool { return other.id == o.id })
	})
}
