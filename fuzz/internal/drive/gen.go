package drive

import (
	"reflect"
	"slices"

	"github.com/leanovate/gopter"

	"github.com/manifestfuzz/manifestfuzz/internal/inputs/choose"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/whole"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/godata"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// Gen returns a generator of values like the sample.
func Gen[T any](sample T) gopter.Gen {
	data, err := godata.New(sample)
	if err != nil {
		panic("manifestfuzz: " + err.Error())
	}
	space := whole.New(data, choose.Domain, nil)
	shrinker := func(value any) gopter.Shrink {
		values := space.Difference(value)
		var steps []pipelines.Values
		for _, name := range values.Names() {
			steps = append(steps, values.Without(name))
		}
		for _, name := range values.Names() {
			for _, simpler := range space.Simpler(name, values[name]) {
				steps = append(steps, values.With(name, simpler))
			}
		}
		return shrinkOver(slices.DeleteFunc(valuesOfData(data, steps), func(step any) bool { return reflect.DeepEqual(step, value) }))
	}
	// gopter's combinators lose shrinkers, so the result is built by hand.
	return func(parameters *gopter.GenParameters) *gopter.GenResult {
		drawn := valuesOfData(data, []pipelines.Values{space.Draw(parameters.Rng), nil})
		return &gopter.GenResult{Result: drawn[0], ResultType: reflect.TypeFor[T](), Shrinker: shrinker}
	}
}

// valuesOfData returns a Go value for each set of inputs that fits the types.
func valuesOfData(data *godata.Data, sets []pipelines.Values) (all []any) {
	for _, values := range sets {
		if value, err := data.With(values.Names(), values); err == nil {
			all = append(all, value)
		}
	}
	return all
}

func shrinkOver(steps []any) gopter.Shrink {
	return func() (step any, ok bool) {
		if ok = len(steps) > 0; ok {
			step, steps = steps[0], steps[1:]
		}
		return step, ok
	}
}
