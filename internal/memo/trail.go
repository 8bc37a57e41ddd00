package memo

import (
	"context"
	"sync"
)

// A Trail holds the parts that a result was made of, for the making of similar ones.
// It lives as long as the result, so what many start from needs no room in a [Cache].
type Trail struct {
	mu sync.Mutex
	// parts is by maker, since several may work on one result.
	parts map[any]any
}

type trails struct{ followed, laid *Trail }

type trailsKey struct{}

// Follow returns a context for work that resembles that of an earlier trail,
// which may be nil, and the trail that this work will leave.
func Follow(ctx context.Context, earlier *Trail) (context.Context, *Trail) {
	laid := &Trail{parts: map[any]any{}}
	return context.WithValue(ctx, trailsKey{}, trails{earlier, laid}), laid
}

// Earlier returns what maker has left on the trail that ctx follows, or else the zero value.
func Earlier[P any](ctx context.Context, maker any) (parts P) {
	if both, _ := ctx.Value(trailsKey{}).(trails); both.followed != nil {
		both.followed.mu.Lock()
		defer both.followed.mu.Unlock()
		parts, _ = both.followed.parts[maker].(P)
	}
	return parts
}

// Leave puts a maker's parts on the trail of ctx, if it has one.
func Leave[P any](ctx context.Context, maker any, parts P) {
	if both, ok := ctx.Value(trailsKey{}).(trails); ok {
		both.laid.mu.Lock()
		defer both.laid.mu.Unlock()
		both.laid.parts[maker] = parts
	}
}
