package explore

import (
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/manifestfuzz/manifestfuzz/internal/inputs/content"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/survey"
)

// maxOptions bounds the values that are tried to meet one condition.
const maxOptions = 3

// A demand is a condition on an input without wildcards.
type demand struct {
	model.Condition
	path model.Path
}

func (c *catalog) met(d draft, want demand) bool {
	return survey.Holds(want.Condition, c.valueAt(d, want.path))
}

// options returns drafts that meet a demand, best first. Those that break the
// fewest other demands are best.
func (e *explorer) options(d draft, want demand, others []demand) []draft {
	if !e.hasRoom(d, want.path) {
		return nil
	}
	in, now := e.input(want.path), e.valueAt(d, want.path)
	var drafts []draft
	if want.Not && in.Default == nil && survey.Holds(want.Condition, nil) {
		if bare, ok := d.unset(want.path); ok {
			drafts = append(drafts, bare)
		}
	}
	for _, c := range e.candidates(d, want, others, in, now) {
		fits := c.Source != "" && in.Types.Allows(c.Value) || admits(in, c.Value)
		same := func(o draft) bool { return reflect.DeepEqual(o.values[in.Name], c.Value) && o.last == in.Name }
		if fits && survey.Holds(want.Condition, c.Value) && !slices.ContainsFunc(drafts, same) {
			next := d.with(want.path, c.Value, c.Sure)
			next.blind = d.blind || !c.Sure && c.Source == "" && model.IsTruthy(c.Value) && want.Test != model.InRange
			drafts = append(drafts, next)
		}
	}
	broken := func(o draft) (n int) {
		for _, other := range others {
			if other.path.HasPrefix(want.path) && !e.met(o, other) {
				if n += 2; len(other.path) == len(want.path) {
					n += 2 * len(others)
				}
			}
		}
		return n + (2*len(others)+1)*max(len(o.guessed)-len(d.guessed), 0)
	}
	slices.SortStableFunc(drafts, func(a, b draft) int { return broken(a) - broken(b) })
	return drafts[:min(len(drafts), maxOptions)]
}

func sure(values ...any) []content.Candidate {
	list := guesses(values...)
	for i := range list {
		list[i].Sure = true
	}
	return list
}

var amountName = regexp.MustCompile(`(?i)(limit|size|count|seconds|replicas)$`)

// switchedOn returns true, or a number where a false stands for an amount that is not set.
func switchedOn(in model.Input) []content.Candidate {
	if in.Default == false && in.Types == 0 && in.Uses&model.Printed != 0 && amountName.MatchString(in.Name) && in.Uses&model.Tested != 0 {
		return []content.Candidate{{Value: int64(3), Sure: true, Source: "name"}}
	}
	return sure(true)
}

func guesses(values ...any) []content.Candidate {
	list := make([]content.Candidate, len(values))
	for i, value := range values {
		list[i].Value = value
	}
	return list
}

// candidates returns values that may meet a demand.
func (e *explorer) candidates(d draft, want demand, others []demand, in model.Input, now any) []content.Candidate {
	if _, isSwitch := now.(bool); (isSwitch || in.Types == model.Boolean) && want.Test != model.IsType {
		if want.Test == model.Present && want.Not {
			return guesses(nil)
		}
		return append(switchedOn(in), sure(false)...)
	}
	// A later demand on the same input may say exactly what it is to be.
	for _, other := range others {
		if !want.Not && want.Test <= model.Present && other.Test > model.Present && !other.Not && slices.Equal(other.path, want.path) {
			return e.candidates(d, other, nil, in, now)
		}
	}
	fill := func() []content.Candidate {
		if in.Ambient {
			return nil
		}
		return e.maker.Fill(in.Name, d.values)
	}
	switch want.Test {
	case model.Truthy, model.Present:
		if want.Not {
			return emptied(in, now)
		}
		return fill()
	case model.Equals:
		if !want.Not {
			return sure(want.Value, fmt.Sprint(want.Value))
		}
	case model.Above:
		limit, _ := survey.Number(want.Value)
		n := int64(math.Floor(limit))
		if !want.Not {
			n++
		}
		return []content.Candidate{{Value: n, Sure: n > 0}, {Value: strconv.FormatInt(n, 10), Sure: n > 0}}
	case model.Contains:
		if list := containing(want, in, now); list != nil {
			return list
		}
	case model.IsType:
		// A template that asks for a list, and prints its items, takes one of words.
		words := content.Candidate{Value: []any{"example"}, Sure: want.Value == model.List && in.Uses&(model.Ranged|model.Serialized) == model.Ranged}
		return slices.Concat(fill(), asText(now), []content.Candidate{words}, guesses("example", int64(1), true, map[string]any{"example": "example"}, nil))
	case model.InRange:
		return slices.Concat(sure(in.Enum...), versions(fmt.Sprint(want.Value), now))
	}
	if named := sure(slices.Concat(in.Enum, in.Compared)...); slices.ContainsFunc(named, func(c content.Candidate) bool {
		return admits(in, c.Value) && !slices.ContainsFunc(append(slices.Clip(others), want), func(o demand) bool {
			return slices.Equal(o.path, want.path) && !survey.Holds(o.Condition, c.Value)
		})
	}) {
		return named
	}
	n, _ := now.(int64)
	return slices.Concat(fill(), guesses(n+1, "other"))
}

// emptied returns the ways to leave an input empty. Only for one that is empty
// by default is that sure to be legal.
func emptied(in model.Input, now any) []content.Candidate {
	if in.Ambient || in.Domain != "" && strings.HasPrefix(in.Name, "Release.") {
		return nil
	}
	if !model.IsTruthy(in.Default) && in.Default != nil {
		return append(sure(in.Default), guesses(nil)...)
	}
	// Helm merges an empty map with the default, so only null empties a map.
	empty := map[model.Type]any{model.String: "", model.Integer: int64(0), model.Float: int64(0), model.List: []any{}}
	return guesses(empty[model.TypeOf(now)], nil)
}

// asText returns a map or a list as YAML, which is what templates that take
// either that or a string expect the string to be.
func asText(value any) []content.Candidate {
	text, err := yaml.Marshal(value)
	if err != nil || model.IsScalar(value) {
		return nil
	}
	return guesses(string(text))
}

var word = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9]+$`)

// containing returns values with or without a part, or nil if any other value will do.
func containing(want demand, in model.Input, now any) []content.Candidate {
	list, isList := now.([]any)
	isList = isList || now == nil && (in.Uses&model.Ranged != 0 || in.Name == survey.APIVersions)
	text, _ := now.(string)
	part := fmt.Sprint(want.Value)
	switch {
	case isList && want.Not:
		return sure(slices.DeleteFunc(slices.Clone(list), func(item any) bool { return fmt.Sprint(item) == part }))
	case isList && strings.Contains(part, "{{"):
		// The template asks whether the printed list holds an action, and half of one is no item.
		return guesses(append(slices.Clip(list), `{{ "example" }}`))
	case isList:
		return sure(append(slices.Clip(list), want.Value))
	case want.Not:
		return nil
	case word.MatchString(part):
		// Charts write contains "NodePort" where they mean eq.
		return slices.Concat(sure(in.Enum...), []content.Candidate{{Value: part, Sure: part != strings.ToLower(part)}})
	}
	if text == "" {
		text = "example"
	}
	return slices.Concat(sure(in.Enum...), sure(in.Examples...), guesses(text+part+"example", part+text, text+part))
}

var versionIn = regexp.MustCompile(`(\d+)(?:\.(\d+))?(?:\.(\d+))?`)

// versions returns the versions at and next to the bounds of a constraint.
func versions(constraint string, now any) []content.Candidate {
	prefix := ""
	if text, _ := now.(string); strings.HasPrefix(text, "v") {
		prefix = "v"
	}
	var list []any
	for _, match := range versionIn.FindAllStringSubmatch(strings.ReplaceAll(constraint, "-0", ""), -1) {
		var n [3]int
		for i := range n {
			n[i], _ = strconv.Atoi(match[i+1])
		}
		for _, v := range [][3]int{n, {n[0], n[1], n[2] - 1}, {n[0], n[1] - 1, 0}, {n[0], n[1] + 1, 0}, {n[0] - 1, 0, 0}, {n[0] + 1, 0, 0}} {
			if slices.Min(v[:]) >= 0 {
				list = append(list, fmt.Sprintf("%s%d.%d.%d", prefix, v[0], v[1], v[2]))
			}
		}
	}
	return guesses(list...)
}
