package envtest

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"sync"

	"golang.org/x/sync/singleflight"

	"github.com/manifestfuzz/manifestfuzz/properties"
)

// answerBudget is how many bytes of questions one generation of answers covers.
const answerBudget = 12 << 20

// answers remembers verdicts in two generations, and forgets the older one when
// the newer is full.
type answers struct {
	flights singleflight.Group

	mu           sync.Mutex
	newer, older map[string]properties.Verdict
	used, budget int
}

func newAnswers(budget int) *answers {
	return &answers{newer: map[string]properties.Verdict{}, budget: budget}
}

// digest names a decoded value by its content, and tells its size.
func digest(value any) (sum string, size int, err error) {
	data, err := json.Marshal(value)
	return fmt.Sprintf("%.16x", sha256.Sum256(data)), len(data), err
}

// get calls ask unless the question has an answer, or is being asked.
func (a *answers) get(ctx context.Context, question any, ask func() (properties.Verdict, error)) (properties.Verdict, error) {
	key, size, err := digest(question)
	if err != nil {
		return properties.Verdict{}, fmt.Errorf("encoding an object: %w", err)
	}
	if verdict, ok := a.lookup(key, size); ok {
		return verdict, nil
	}
	flight := a.flights.DoChan(key, func() (any, error) {
		if verdict, ok := a.lookup(key, size); ok {
			return verdict, nil
		}
		verdict, err := ask()
		if err == nil {
			a.mu.Lock()
			defer a.mu.Unlock()
			a.keep(key, size, verdict)
		}
		return verdict, err
	})
	select {
	case result := <-flight:
		return result.Val.(properties.Verdict), result.Err
	case <-ctx.Done():
		return properties.Verdict{}, ctx.Err()
	}
}

func (a *answers) lookup(key string, size int) (properties.Verdict, bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	verdict, ok := a.newer[key]
	if !ok {
		if verdict, ok = a.older[key]; ok {
			a.keep(key, size, verdict)
		}
	}
	return verdict, ok
}

func (a *answers) keep(key string, size int, verdict properties.Verdict) {
	if a.used += size; a.used > a.budget {
		a.older, a.newer, a.used = a.newer, map[string]properties.Verdict{}, size
	}
	a.newer[key] = verdict
}
