package instrument

import (
	"fmt"
	"math"
	"strings"
)

// itemSize is what one item of a list is taken to cost, in bytes.
const itemSize = 16

// Guard returns replacements for the built-in functions, and for those of sprig
// in funcs, that can make a huge value without printing it. A replacement fails
// with [ErrLimit] where the value would take more than limit bytes.
func Guard(funcs map[string]any, limit int) map[string]any {
	check := func(size float64) error {
		if size > float64(limit) {
			return fmt.Errorf("%w: it makes a value above %d bytes", ErrLimit, limit)
		}
		return nil
	}
	checked := func(text string) (string, error) { return text, check(float64(len(text))) }
	guarded := map[string]any{
		"print":  func(args ...any) (string, error) { return checked(fmt.Sprint(args...)) },
		"printf": func(format string, args ...any) (string, error) { return checked(fmt.Sprintf(format, args...)) },
	}
	if cat, ok := funcs["cat"].(func(...any) string); ok {
		guarded["cat"] = func(args ...any) (string, error) { return checked(cat(args...)) }
	}
	if concat, ok := funcs["concat"].(func(...any) any); ok {
		guarded["concat"] = func(lists ...any) (any, error) {
			list := concat(lists...)
			items, _ := list.([]any)
			return list, check(itemSize * float64(len(items)))
		}
	}
	if until, ok := funcs["until"].(func(int) []int); ok {
		guarded["until"] = func(n int) ([]int, error) {
			return unless(check(listSize(0, n, 1)), func() []int { return until(n) })
		}
	}
	if untilStep, ok := funcs["untilStep"].(func(int, int, int) []int); ok {
		guarded["untilStep"] = func(start, stop, step int) ([]int, error) {
			return unless(check(listSize(start, stop, step)), func() []int { return untilStep(start, stop, step) })
		}
	}
	if seq, ok := funcs["seq"].(func(...int) string); ok {
		guarded["seq"] = func(args ...int) (string, error) {
			var size float64
			switch len(args) {
			case 1:
				size = listSize(0, args[0], 1)
			case 2:
				size = listSize(args[0], args[1], 1)
			case 3:
				size = listSize(args[0], args[2], args[1])
			}
			return unless(check(size), func() string { return seq(args...) })
		}
	}
	if repeat, ok := funcs["repeat"].(func(int, string) string); ok {
		guarded["repeat"] = func(n int, text string) (string, error) {
			return unless(check(float64(n)*float64(len(text))), func() string { return repeat(n, text) })
		}
	}
	if replace, ok := funcs["replace"].(func(string, string, string) string); ok {
		guarded["replace"] = func(old, with, text string) (string, error) {
			size := float64(strings.Count(text, old)) * float64(len(with))
			return unless(check(size), func() string { return replace(old, with, text) })
		}
	}
	for _, name := range []string{"indent", "nindent"} {
		if indent, ok := funcs[name].(func(int, string) string); ok {
			guarded[name] = func(n int, text string) (string, error) {
				size := float64(n) * float64(1+strings.Count(text, "\n"))
				return unless(check(size), func() string { return indent(n, text) })
			}
		}
	}
	for _, name := range []string{"randAlpha", "randAlphaNum", "randAscii", "randNumeric"} {
		if random, ok := funcs[name].(func(int) string); ok {
			guarded[name] = func(n int) (string, error) {
				return unless(check(itemSize*float64(n)), func() string { return random(n) })
			}
		}
	}
	return guarded
}

func unless[T any](err error, compute func() T) (value T, _ error) {
	if err != nil {
		return value, err
	}
	return compute(), nil
}

// listSize returns the size of a list of numbers, in floating point so that it cannot overflow.
func listSize(start, stop, step int) float64 {
	if step == 0 {
		return 0
	}
	return itemSize * math.Abs((float64(stop)-float64(start))/float64(step))
}
