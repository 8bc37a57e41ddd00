package judge

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// requestLog counts what was put to the server.
type requestLog struct {
	mu       sync.Mutex
	count    int
	unserved map[string]bool
}

// Requests returns the number of objects that were put to a real server.
func (j *Judge) Requests() int {
	j.requests.mu.Lock()
	defer j.requests.mu.Unlock()
	return j.requests.count
}

// Unserved returns the kinds that the server did not know, in order.
func (j *Judge) Unserved() []string {
	j.requests.mu.Lock()
	defer j.requests.mu.Unlock()
	return slices.Sorted(maps.Keys(j.requests.unserved))
}

// submit sends an object of a rendering, in that rendering's namespace if it names none.
func (j *Judge) submit(ctx context.Context, r *Rendering, content map[string]any, mode properties.Mode) (properties.Verdict, error) {
	metadata, ok := content["metadata"].(map[string]any)
	if namespace := metadata["namespace"]; ok && (namespace == nil || namespace == "") && r.Output != nil && r.Output.Namespace != "" {
		content = pipelines.Path{}.Key("metadata").Key("namespace").With(content, r.Output.Namespace).(map[string]any)
	}
	verdict, err := j.server.Submit(ctx, content, mode)
	if err != nil {
		return verdict, fmt.Errorf("asking the API server: %w", err)
	}
	if j.options.Server == nil {
		return verdict, nil
	}
	j.requests.mu.Lock()
	defer j.requests.mu.Unlock()
	j.requests.count++
	if verdict.Unserved {
		if j.requests.unserved == nil {
			j.requests.unserved = map[string]bool{}
		}
		j.requests.unserved[fmt.Sprintf("%v (%v)", content["kind"], content["apiVersion"])] = true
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

func hasReason(verdict properties.Verdict, reason properties.Reason) bool {
	return slices.ContainsFunc(verdict.Complaints, func(c properties.Complaint) bool { return c.Reason == reason })
}
