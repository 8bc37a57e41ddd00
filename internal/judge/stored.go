package judge

import "context"

// Stored returns an object as the server would store it, or nil if it is refused.
// Where no server knows its kind, that is the object as it was rendered.
func (j *Judge) Stored(ctx context.Context, r *Rendering, object Object) (map[string]any, error) {
	verdict, err := j.submit(ctx, r, object.Content, j.mode())
	switch {
	case err != nil || len(ownComplaints(verdict)) > 0:
		return nil, err
	case verdict.Unserved || verdict.Stored == nil:
		return r.addressed(object.Content), nil
	}
	return verdict.Stored, nil
}
