package explore

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// keptObjects is how many renderings keep their objects, for probes to reuse.
const keptObjects = 64

// A renderer renders each set of inputs once.
type renderer struct {
	ctx  context.Context
	stop context.CancelCauseFunc
	try  func(pipelines.Values) (Outcome, error)

	outcomes sync.Map // by key, of func() Outcome without its Objects
	mu       sync.Mutex
	recent   []rendering
}

type rendering struct {
	key     string
	objects []pipelines.Object
}

// keyOf relies on fmt to print maps in the order of their keys.
func keyOf(values pipelines.Values) string { return fmt.Sprintf("%#v", map[string]any(values)) }

func (r *renderer) render(d draft) trial {
	key := keyOf(d.values)
	once, _ := r.outcomes.LoadOrStore(key, sync.OnceValue(func() Outcome {
		outcome := r.call(key, d.values)
		outcome.Objects = nil
		return outcome
	}))
	outcome := once.(func() Outcome)()
	return trial{draft: d, covered: outcome.Covered, err: outcome.Err}
}

func (r *renderer) call(key string, values pipelines.Values) Outcome {
	if err := r.ctx.Err(); err != nil {
		return Outcome{Err: err}
	}
	outcome, err := r.try(values)
	if err != nil {
		r.stop(err)
		return Outcome{Err: err}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.recent) == keptObjects {
		r.recent = slices.Delete(r.recent, 0, 1)
	}
	r.recent = append(r.recent, rendering{key, outcome.Objects})
	return outcome
}

// probe returns the objects that some inputs give, or nil if they fail.
func (r *renderer) probe(values pipelines.Values) []pipelines.Object {
	if r.render(draft{values: values}).err != nil {
		return nil
	}
	key := keyOf(values)
	objects, ok := r.recall(key)
	if !ok {
		objects = r.call(key, values).Objects
	}
	if objects == nil {
		return []pipelines.Object{}
	}
	return objects
}

func (r *renderer) recall(key string) ([]pipelines.Object, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, old := range r.recent {
		if old.key == key {
			return old.objects, true
		}
	}
	return nil, false
}
