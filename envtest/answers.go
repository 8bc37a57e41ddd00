package envtest

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"golang.org/x/sync/singleflight"

	"github.com/manifestfuzz/manifestfuzz/internal/memo"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// answerBudget is how many bytes of questions have their answers kept. Those take over twice as much.
const answerBudget = 3 << 20

// answers remembers the latest verdicts.
type answers struct {
	flights singleflight.Group
	known   *memo.Cache[string, properties.Verdict]
}

func newAnswers() *answers {
	return &answers{known: memo.New[string, properties.Verdict](answerBudget)}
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
	if verdict, ok := a.known.Get(key); ok {
		return verdict, nil
	}
	flight := a.flights.DoChan(key, func() (any, error) {
		if verdict, ok := a.known.Get(key); ok {
			return verdict, nil
		}
		verdict, err := ask()
		if err == nil {
			a.known.Put(key, verdict, size)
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
