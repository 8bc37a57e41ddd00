package properties

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// Simpler returns the legal values that are one step simpler than this one, the
// simplest first. Text gets shorter but never empty, and a number gets nearer to
// zero or loses decimals. So taking steps always comes to an end.
func (d Domain) Simpler(value any) []any {
	if d.domain == nil {
		return nil
	}
	if value = model.WidenInt(value); d.closed {
		before := slices.IndexFunc(d.common, func(item any) bool { return isListed([]any{item}, value) })
		return slices.Clone(d.common[:max(before, 0)])
	}
	switch value := value.(type) {
	case string:
		return simplerOf(d, value, shorterTexts(value), func(s string) int { return len(s) })
	case int64:
		return simplerOf(d, value, smallerWholes(value), magnitude)
	case float64:
		return simplerOf(d, value, rounderFloats(value), func(f float64) int { return len(strconv.FormatFloat(f, 'f', -1, 64)) })
	}
	return nil
}

// simplerOf adds the domain's listed values to the steps, and keeps the legal ones that cost less.
func simplerOf[T comparable, C cmp.Ordered](d Domain, value T, steps []T, cost func(T) C) []any {
	var known []T
	for _, item := range d.listedValues() {
		if item, ok := item.(T); ok {
			known = append(known, item)
		}
	}
	steps = append(known, steps...)
	slices.SortStableFunc(steps, func(a, b T) int { return cmp.Compare(cost(a), cost(b)) })
	var simpler []any
	seen := map[T]bool{}
	for _, step := range steps {
		if !seen[step] && cost(step) < cost(value) && d.Legal(step) {
			simpler = append(simpler, step)
		}
		seen[step] = true
	}
	return simpler
}

func shorterTexts(text string) []string {
	// Deleting from a look-alike such as "false" spoils it, so offer the shortest of each sort.
	steps := []string{"1", "n", "a"}
	if lines := strings.Split(text, "\n"); len(lines) > 1 {
		for i := range min(len(lines), 32) {
			steps = append(steps, strings.Join(slices.Delete(slices.Clone(lines), i, i+1), "\n"))
		}
	}
	runes := []rune(text)
	for width := (len(runes) + 1) / 2; width > 0 && len(runes) <= 64*width; width /= 2 {
		for at := 0; at < len(runes); at += width {
			steps = append(steps, string(runes[:at])+string(runes[min(at+width, len(runes)):]))
		}
	}
	return slices.DeleteFunc(steps, func(step string) bool { return step == "" })
}

func smallerWholes(n int64) []int64 {
	steps := []int64{0, 1}
	for gap := n / 2; gap != 0; gap /= 2 {
		steps = append(steps, n-gap)
	}
	return steps
}

func magnitude(n int64) uint64 {
	if n < 0 {
		return -uint64(n)
	}
	return uint64(n)
}

func rounderFloats(f float64) []float64 {
	steps := []float64{0.5, math.Abs(f), math.Trunc(f / 10)}
	for decimals := range 8 {
		scale := math.Pow10(decimals)
		steps = append(steps, math.Round(f*scale)/scale)
	}
	return steps
}
