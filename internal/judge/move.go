package judge

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/judge/placement"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Mover returns a value that shows how the input moves, renames or renumbers things, if it does.
func (t *Trace) Mover() (any, bool) {
	if t.marked.Request.Loose {
		return nil, false
	}
	if _, isWord := t.marker.(string); !isWord {
		return t.marker, slices.ContainsFunc(t.sinks, func(s sink) bool {
			return s.field.LastKey() == "containerPort" || s.object.kind == "Service" && s.field.LastKey() == "port"
		})
	}
	return t.marker, t.movesRelease() || slices.ContainsFunc(t.sinks, func(s sink) bool {
		field := unindexed(s.field)
		return field == "metadata.name" || field == "metadata.namespace" || field == "spec.secretName" || strings.HasSuffix(field, ".serviceAccountName") ||
			strings.HasSuffix(field, "ports.name")
	})
}

// Move returns the references, namespaces and names that hold in the scene, and
// no longer with the case's value. A namespace is also held against "default".
// ordered is as for [placement.Compare].
func (j *Judge) Move(ctx context.Context, t *Trace, c Case, ordered bool) ([]Fault, error) {
	scene, after := t.scene, t.marked
	if c.Exact || c.Value != t.marker {
		var err error
		if after, err = j.Render(ctx, c.Request(), t.marked); err != nil {
			return nil, err
		}
	}
	if after.Failure() != nil || scene.Failure() != nil {
		return nil, nil
	}
	faults := j.nameFaults(after)
	if len(faults) > 0 {
		faults = Without(faults, j.nameFaults(scene))
	}
	befores := []*Rendering{scene}
	if c.Domain.Name() == properties.Namespaces.Name() {
		inDefault, err := j.Render(ctx, pipelines.Request{Values: c.Needs.With(c.Input.Name, "default")}, scene)
		if err != nil {
			return nil, err
		}
		if inDefault.Failure() == nil {
			befores = append(befores, inDefault)
		}
	}
	for _, before := range befores {
		moved := placement.Compare(j.Placed(before), j.Placed(after), Printed(c.Value), ordered)
		moved = slices.DeleteFunc(moved, func(f placement.Fault) bool {
			return f.Kind == properties.WrongNamespace && j.pinned(after.nth(f.Object))
		})
		faults = append(faults, Without(after.Faults(moved...), faults)...)
	}
	return faults, nil
}

// pinned reports whether the author says that an object must stay in one namespace.
func (j *Judge) pinned(object Object) bool {
	return slices.ContainsFunc(j.options.Expect, func(e properties.Expectation) bool {
		return e.Namespace != "" && e.Kind == object.Kind() && (e.Name == "" || e.Name == object.Name())
	})
}

// nameFaults returns the collisions and the unmet expectations.
func (j *Judge) nameFaults(r *Rendering) []Fault {
	placed := j.Placed(r)
	collisions := placement.Collisions(placed)
	for i, collision := range collisions {
		// The files of a folder of samples are often alternatives.
		if j.allows(pipelines.Samples) && !r.repeatsInFile(collision.Object) {
			collisions[i].Evidence = collision.Evidence.With(evidence.Alternatives)
		}
	}
	return r.Faults(slices.Concat(collisions, placement.Unmet(placed, j.options.Expect))...)
}

func (r *Rendering) repeatsInFile(i int) bool {
	object := r.nth(i)
	return slices.ContainsFunc(r.Objects()[:i], func(other Object) bool {
		return other.File == object.File && other.Kind() == object.Kind() && other.Name() == object.Name()
	})
}

// Placed returns a rendering as package placement takes it.
func (j *Judge) Placed(r *Rendering) placement.Rendering {
	operated := j.description.Data != nil && j.description.Data.Encoded
	return placement.Rendering{Objects: r.Plain(), Namespace: r.Output.Namespace, References: j.options.References, Operated: operated}
}

// Faults places those of package placement in the rendering. Nobody is to blame for a generated object.
func (r *Rendering) Faults(found ...placement.Fault) []Fault {
	var faults []Fault
	for _, f := range found {
		fault := Fault{
			Kind: f.Kind, Stage: pipelines.StageUnstructured, Cause: cmp.Or(f.Cause, properties.CausePlacement), Subject: f.Subject,
			Place: Place{Object: f.ObjectKind, Field: unindexed(f.Field)}, Field: f.Field,
			Want: f.Want, Got: f.Got, Message: f.Message, Evidence: f.Evidence.If(f.Object < 0, evidence.Absent),
		}
		if fault.Kind == properties.NameCollision && f.Cause == "" {
			fault.Cause = properties.CauseRepeated
		}
		if f.Object >= 0 {
			object := r.nth(f.Object)
			if r.file(object.at).Generated {
				continue
			}
			fault = fault.In(r, object, f.Field)
		}
		if f.Other != nil {
			fault.Other = new(Fault{}.In(r, r.nth(f.Other.Object), f.Other.Field))
		}
		faults = append(faults, fault)
	}
	return faults
}

// Rewires reports whether any object is wired otherwise than in base, which may be nil.
// Most scenes change no name, label, port or reference.
func (j *Judge) Rewires(r, base *Rendering) bool {
	if len(j.options.References) > 0 || base == nil || r.Failure() != nil || base.Failure() != nil || r.count != base.count || r.Output.Namespace != base.Output.Namespace {
		return true
	}
	return slices.ContainsFunc(r.ChangedFrom(base), func(object Object) bool {
		old, existed := base.object(object.id)
		return !existed || !placement.WiredAlike(old.Object, object.Object)
	})
}
