package judge

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// requestLog counts what was put to the server.
type requestLog struct {
	mu            sync.Mutex
	count, served int
	unserved      map[string]bool
}

// Requests returns the number of objects that were put to a real server.
func (j *Judge) Requests() int {
	j.requests.mu.Lock()
	defer j.requests.mu.Unlock()
	return j.requests.count
}

// HeardAny reports whether a real server has judged more of any object than its metadata.
func (j *Judge) HeardAny() bool {
	j.requests.mu.Lock()
	defer j.requests.mu.Unlock()
	return j.requests.served > 0
}

// Unserved returns the kinds that the server did not know, in order.
func (j *Judge) Unserved() []string {
	j.requests.mu.Lock()
	defer j.requests.mu.Unlock()
	return slices.Sorted(maps.Keys(j.requests.unserved))
}

// IsUnserved reports whether an object is of one of those kinds.
func (j *Judge) IsUnserved(object Object) bool {
	j.requests.mu.Lock()
	defer j.requests.mu.Unlock()
	return j.requests.unserved[kindOf(object.Content)]
}

// HeedsForm reports whether the server would see a wrong type or an unknown key at a field, even without the kind's definition.
func (j *Judge) HeedsForm(ctx context.Context, r *Rendering, kind, field string) (bool, error) {
	object, exists := lo.Find(r.Objects(), func(o Object) bool { return o.Kind() == kind })
	path := fieldPath(field)
	if !exists || len(path) == 0 {
		return false, nil
	}
	// A field of a known type refuses one of these.
	for _, planted := range []any{true, "word"} {
		verdict, err := j.submit(ctx, r, path.With(object.Content, planted).(map[string]any), properties.Strict)
		if err != nil || slices.ContainsFunc(verdict.Complaints, isAboutSpec) {
			return err == nil, err
		}
	}
	return false, nil
}

func isAboutSpec(complaint properties.Complaint) bool {
	return strings.HasPrefix(complaint.Field, "spec")
}

func kindOf(content map[string]any) string {
	return fmt.Sprintf("%v (%v)", content["kind"], content["apiVersion"])
}

// addressed returns an object in the rendering's namespace, if it names none.
func (r *Rendering) addressed(content map[string]any) map[string]any {
	metadata, ok := content["metadata"].(map[string]any)
	if namespace := metadata["namespace"]; ok && (namespace == nil || namespace == "") && r.Output != nil && r.Output.Namespace != "" {
		return pipelines.Path{}.Key("metadata").Key("namespace").With(content, r.Output.Namespace).(map[string]any)
	}
	return content
}

// Ask puts an object that something else would make from a rendering to the server, as
// a dry run. It returns what any cluster would refuse. Without a server, that is nothing.
func (j *Judge) Ask(ctx context.Context, r *Rendering, content map[string]any) ([]properties.Complaint, error) {
	if j.options.Server == nil {
		return nil, nil
	}
	verdict, err := j.submit(ctx, r, content, properties.Warn)
	return ownComplaints(verdict), err
}

// submit sends an object of a rendering as a dry run.
func (j *Judge) submit(ctx context.Context, r *Rendering, content map[string]any, mode properties.Mode) (properties.Verdict, error) {
	verdict, err := j.server.Submit(ctx, r.addressed(content), mode)
	if err != nil {
		return verdict, fmt.Errorf("asking the API server: %w", j.Guard().Error(err))
	}
	if j.options.Server == nil {
		return verdict, nil
	}
	if verdict.Unserved && verdict.Has(properties.ReasonUnknownAPI) {
		// No server has the kind. That is a fault only if the document is meant for one.
		if verdict.Unserved = j.description.Installer.Name == ""; verdict.Unserved {
			verdict.Complaints = nil
		}
	}
	j.requests.mu.Lock()
	defer j.requests.mu.Unlock()
	j.requests.count++
	if !verdict.Unserved {
		j.requests.served++
	} else {
		if j.requests.unserved == nil {
			j.requests.unserved = map[string]bool{}
		}
		j.requests.unserved[kindOf(content)] = true
	}
	return verdict, nil
}

// lastStage is the stage that refuses objects.
func (j *Judge) lastStage() pipelines.Stage {
	if j.options.Server == nil {
		return pipelines.StageTyped
	}
	return pipelines.StageServer
}

// ownComplaints returns those that any cluster would make.
func ownComplaints(verdict properties.Verdict) []properties.Complaint {
	return slices.DeleteFunc(slices.Clone(verdict.Complaints), func(c properties.Complaint) bool {
		return c.Reason == properties.ReasonCluster
	})
}

// askBackward works out verdicts that keep their result, from the last one on, until one fails.
func askBackward(verdicts []func() (properties.Verdict, error)) (wait func()) {
	var group sync.WaitGroup
	group.Go(func() {
		for _, verdict := range slices.Backward(verdicts) {
			if _, err := verdict(); err != nil {
				return
			}
		}
	})
	return group.Wait
}
