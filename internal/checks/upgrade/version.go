package upgrade

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/Masterminds/semver/v3"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/catalogue"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// memory is what the check keeps for one target.
type memory struct {
	// versions holds a func() (*version, error) for each revision.
	versions sync.Map
	// taken holds each change that the server has taken.
	taken    sync.Map
	outlines check.Notes[outline]
	notes    []string
}

// A version is the target, or an earlier release of it.
type version struct {
	// revision is empty for the target.
	revision    string
	judge       *judge.Judge
	description *pipelines.Description
	inputs      *catalogue.Catalogue
	// similar spares a rendering some decoding. It may be nil.
	similar *judge.Rendering
}

func current(p *check.Pass) *version {
	return &version{judge: p.Judge, description: p.Description, inputs: p.Inputs, similar: p.Defaults}
}

func open(p *check.Pass, revision string) (*version, error) {
	load, _ := check.State[memory](p).versions.LoadOrStore(revision, sync.OnceValues(func() (*version, error) {
		if p.Open == nil {
			return nil, errors.New("only the command opens one")
		}
		pipeline, err := p.Open(revision)
		if err != nil {
			return nil, err
		}
		v := &version{revision: revision}
		if v.description, err = pipeline.Describe(); err != nil {
			return nil, err
		}
		v.judge = judge.New(pipeline, v.description, judge.Options{Server: p.Server})
		v.inputs, err = catalogue.New(v.description, nil)
		return v, err
	}))
	return load.(func() (*version, error))()
}

// major is zero for a target that has no version.
func (v *version) major() uint64 {
	if names := v.description.Installer.Versions; len(names) > 0 {
		if number, err := semver.NewVersion(judge.Printed(v.inputs.Input(names[0]).Default)); err == nil {
			return number.Major()
		}
	}
	return 0
}

// A state is a rendering, as its installer sees it.
type state struct {
	*version
	*judge.Rendering
	// objects are in the order in which they are sent.
	objects []*object
}

// A ref pairs the objects of two states.
type ref struct{ kind, namespace, name string }

type object struct {
	judge.Object
	ref ref
	// sent names its namespace.
	sent map[string]any
	fate pipelines.Fate
	in   *state
	// held is what [object.secrets] has decoded.
	held map[string]string
}

// near returns the version, ready to take over what it can from a state of its own.
func (v *version) near(s *state) *version {
	near := *v
	if s.revision == v.revision && !s.Request.Exact {
		near.similar = s.Rendering
	}
	return &near
}

func (v *version) render(ctx context.Context, request pipelines.Request) (*state, error) {
	r, err := v.judge.Render(ctx, request, v.similar)
	if err != nil {
		return nil, err
	}
	return v.stateOf(r, nil), nil
}

// stateOf leaves out the objects that are the same in base, which may be nil.
func (v *version) stateOf(r, base *judge.Rendering) *state {
	s := &state{version: v, Rendering: r}
	for _, rendered := range r.ChangedFrom(base) {
		// An object without a name is a new one each time.
		if rendered.Name() == "" || r.IsGenerated(rendered) {
			continue
		}
		o := &object{Object: rendered, sent: r.Addressed(rendered), in: s}
		o.ref = ref{model.GroupKind(o.sent), cmp.Or(pipelines.Object{Content: o.sent}.Namespace(), "default"), o.Name()}
		if installer := v.description.Installer; installer.Fate != nil {
			o.fate = installer.Fate(r.Request, rendered.Object)
		}
		s.objects = append(s.objects, o)
	}
	if v.description.Installer.Name == "" {
		// Without an installer, objects of one name may be alternatives.
		count := map[ref]int{}
		for _, o := range s.objects {
			count[o.ref]++
		}
		s.objects = slices.DeleteFunc(s.objects, func(o *object) bool { return count[o.ref] > 1 })
	}
	slices.SortStableFunc(s.objects, func(a, b *object) int { return a.fate.Phase - b.fate.Phase })
	return s
}

// find returns the object of a name that has the last word, or nil.
func (s *state) find(r ref) (found *object) {
	for _, o := range s.objects {
		if o.ref == r && (found == nil || !o.fate.Skipped) {
			found = o
		}
	}
	return found
}

func path(keys ...string) (p pipelines.Path) {
	for _, key := range keys {
		p = p.Key(key)
	}
	return p
}

// at returns what a document has under the keys, if that is a T.
func at[T any](document any, keys ...string) T {
	value, _ := path(keys...).Get(document)
	typed, _ := value.(T)
	return typed
}
