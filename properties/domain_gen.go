package properties

import (
	"math"
	"math/rand"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/leanovate/gopter"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// Gen returns a generator of legal values, which shrink by [Domain.Simpler].
// Where a domain has values of several types, as [ImageTags] has, the property
// must take an argument of type any.
func (d Domain) Gen() gopter.Gen {
	resultType := d.valueType()
	shrinker := func(value any) gopter.Shrink {
		steps := d.Simpler(value)
		return func() (any, bool) {
			if len(steps) == 0 {
				return nil, false
			}
			step := steps[0]
			steps = steps[1:]
			return step, true
		}
	}
	// gopter's combinators lose sieves and shrinkers, so the result is built by hand.
	return func(parameters *gopter.GenParameters) *gopter.GenResult {
		return &gopter.GenResult{Result: d.Draw(parameters.Rng), ResultType: resultType, Shrinker: shrinker, Sieve: d.Legal}
	}
}

func (d Domain) valueType() reflect.Type {
	values := d.listedValues()
	if len(values) == 0 || slices.ContainsFunc(values, func(v any) bool { return reflect.TypeOf(v) != reflect.TypeOf(values[0]) }) {
		return reflect.TypeFor[any]()
	}
	return reflect.TypeOf(values[0])
}

func (d Domain) listedValues() []any { return slices.Concat(d.Common(), d.Rare()) }

// Draw returns a random legal value, or nil if the domain has none. It often
// reaches the longest values, and text that YAML reads as something else.
func (d Domain) Draw(random *rand.Rand) any {
	values := d.listedValues()
	if len(values) == 0 {
		return nil
	}
	seed := pickOne(random, values)
	if d.closed || random.Intn(4) == 0 {
		return seed
	}
	for range 20 {
		if value := d.drawLike(random, seed); d.Legal(value) && value != "" && !model.HasTemplateSyntax(value) {
			return value
		}
	}
	return seed
}

func (d Domain) drawLike(random *rand.Rand, seed any) any {
	switch seed := seed.(type) {
	case int64:
		return drawWhole(random, *d.whole)
	case float64:
		scale := math.Pow10(random.Intn(7))
		return math.Round(random.NormFloat64()*math.Pow10(random.Intn(8))) / scale
	case string:
		switch way := random.Intn(4); {
		case way == 0:
			return drawLookAlike(random)
		case way == 1 || d.alphabet == "":
			return editText(random, seed)
		}
		length := pickOne(random, []int{1, 2, 3, 8, 1 + random.Intn(d.longest), d.longest - 1, d.longest})
		return d.repair(drawText(random, d.alphabet, length))
	}
	return seed
}

func drawWhole(random *rand.Rand, r wholeRange) int64 {
	var n int64
	switch random.Intn(4) {
	case 0:
		return pickOne(random, []int64{r.low, r.low + 1, r.high - 1, r.high})
	case 1:
		n = pickOne(random, []int64{1000, 1000000, 1 << 16, 1 << 31, 1 << 32, exactWhole}) + random.Int63n(3) - 1
	default:
		n = random.Int63() >> random.Intn(63)
	}
	if r.low < 0 && random.Intn(3) == 0 {
		return -n
	}
	return n
}

// drawLookAlike returns text that YAML 1.1 reads as a number, a boolean, a date or null.
func drawLookAlike(random *rand.Rand) string {
	digits := func(most int) string { return drawText(random, digitRunes, 1+random.Intn(most)) }
	switch random.Intn(8) {
	case 0, 1:
		return pickOne(random, strings.Fields("y n yes no on off true false null ~ True NO Null .inf .nan"))
	case 2:
		return digits(3) + "e" + digits(2)
	case 3:
		return pickOne(random, []string{"0", "0x", "0o", "0b"}) + drawText(random, "01", 1+random.Intn(4))
	case 4:
		return digits(2) + pickOne(random, []string{".", ".", "_", ":"}) + digits(3)
	case 5:
		return strconv.Itoa(2000+random.Intn(40)) + "-01-1" + digits(1)
	}
	return digits(pickOne(random, []int{3, 8, 22}))
}

func drawText(random *rand.Rand, alphabet string, length int) string {
	runes := []rune(alphabet)
	text := make([]rune, length)
	for i := range text {
		text[i] = pickOne(random, runes)
	}
	return string(text)
}

// editText mostly reuses the text's own characters and digits, which keeps much of a grammar.
func editText(random *rand.Rand, text string) string {
	runes := []rune(text)
	for range 1 + random.Intn(3) {
		at := random.Intn(len(runes) + 1)
		end := min(at+random.Intn(2), len(runes))
		alphabet := pickOne(random, []string{digitRunes, digitRunes + text, lineRunes})
		runes = slices.Replace(runes, at, end, []rune(drawText(random, alphabet, random.Intn(3)))...)
	}
	return string(runes)
}

func pickOne[T any](random *rand.Rand, items []T) T { return items[random.Intn(len(items))] }
