package explore

import (
	"math/rand"
	"slices"

	"github.com/manifestfuzz/manifestfuzz/internal/inputs/whole"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// A budget bounds the scenes that are made from a Go value.
type budget struct{ singles, pairs, draws int }

// A reconciler takes a thousand times as long as a function.
var (
	functionBudget   = budget{singles: 1000, pairs: 300, draws: 100}
	controllerBudget = budget{singles: 300, pairs: 45, draws: 10}
)

// reshape makes the scenes of compiled code, whose branches nobody can see: every
// other shape of its data, pairs of switches, and random combinations.
func (e *explorer) reshape(space *whole.Space, seed int64) {
	limit := functionBudget
	if e.description.Controller != nil {
		limit = controllerBudget
	}
	singles := space.Singles()
	e.result.Untried = max(len(singles)-limit.singles, 0)
	sets := slices.Concat(singles[:len(singles)-e.result.Untried], space.Pairs(limit.pairs))
	random := rand.New(rand.NewSource(seed))
	for range limit.draws {
		sets = append(sets, space.Draw(random))
	}
	filled := map[string]bool{}
	for _, values := range sets {
		if len(values) == 0 {
			continue
		}
		last := values.Names()[len(values)-1]
		// The first content of an input opens a place where others may show. The rest only repeat it.
		old, _ := pathOf(last).Get(e.description.Data.Document)
		opens := len(values) == 1 && !filled[last] && !model.IsTruthy(old) && model.IsTruthy(values[last]) && !model.IsScalar(values[last])
		filled[last] = filled[last] || opens
		values = e.over(values)
		if key := keyOf(values); !e.kept[key] {
			e.kept[key] = true
			e.result.Scenes = append(e.result.Scenes, Scene{Values: values, Guessed: e.result.Base.Guessed, Last: last, Apart: !opens})
		}
	}
}

func (e *explorer) over(values pipelines.Values) pipelines.Values {
	for name, value := range e.result.Base.Values {
		if _, set := values[name]; !set {
			values = values.With(name, value)
		}
	}
	return values
}
