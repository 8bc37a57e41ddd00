// Package encoding checks what a Secret's data holds once it is decoded.
package encoding

import (
	"context"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/choose"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Check needs its own cases. A round trip takes a marker's fate for what is meant, and here the marker fares no better.
var Check = &check.Check{
	Name:  "encoding",
	Doc:   "A password or a token reaches a Secret's data encoded, and with no quotes inside the encoding.",
	Kinds: check.Kinds(properties.ValueChanged, properties.ServerRejected),
	Vary:  vary,
	Run:   run,
}

// witness is a plain password that is no base64.
const witness = "red-teapot"

func vary(_ *check.Pass, traced check.Traced) []check.Case {
	if traced.Fresh == nil || !slices.ContainsFunc(traced.Fresh.Sinks(), func(s choose.Sink) bool { return isQuoted(s) || isBare(s) && isPlain(traced.Input) }) {
		return nil
	}
	c := traced.With(traced.Fresh, witness, "")
	c.Domain = properties.Passwords
	return []check.Case{c}
}

func inData(s choose.Sink) bool {
	return s.Kind == "Secret" && !s.Key && len(s.Field) == 2 && s.Field[:1].LastKey() == "data"
}

func isQuoted(s choose.Sink) bool { return inData(s) && s.Encoded && s.Before == `"` && s.After == `"` }
func isBare(s choose.Sink) bool   { return inData(s) && !s.Encoded && s.Whole }

var saysEncoded = regexp.MustCompile(`(?i)base ?64|b64|encoded`)

// isPlain reports whether an input is a password or a token, and its author has not asked for it in base64.
func isPlain(input pipelines.Input) bool {
	domain, _ := choose.Domain(input, nil)
	return domain.Name() == properties.Passwords.Name() && !saysEncoded.MatchString(input.Name+" "+input.Doc) &&
		!slices.ContainsFunc(append(slices.Clip(input.Examples), input.Default), isEncodedText)
}

var printable = regexp.MustCompile(`^[ -~]+\n?$`)

func isEncodedText(value any) bool {
	text, _ := value.(string)
	decoded, err := base64.StdEncoding.DecodeString(text)
	return err == nil && printable.Match(decoded)
}

func run(ctx context.Context, p *check.Pass, c check.Case) (judge.Verdict, error) {
	r, err := p.Render(ctx, c.Request())
	if err != nil || r.Err != nil {
		return judge.Verdict{}, err
	}
	verdict, given := judge.Verdict{Judged: true}, judge.Printed(c.Value)
	quoted := base64.StdEncoding.EncodeToString([]byte(`"` + given + `"`))
	for _, object := range r.Objects() {
		if object.Kind() != "Secret" {
			continue
		}
		var failed error
		data := pipelines.Path{}.Key("data")
		model.Walk(object.Content["data"], func(key pipelines.Path, value any) {
			field := slices.Concat(data, key)
			switch {
			case value == quoted:
				verdict.Faults = append(verdict.Faults, strayQuotes(given).In(r, object, field))
			case value == given && failed == nil:
				var isSlip bool
				if isSlip, failed = isMeantPlain(ctx, p, c, r, object, field); isSlip {
					verdict.Faults = append(verdict.Faults, unencoded(given).In(r, object, field))
				}
			}
		})
		if failed != nil {
			return verdict, failed
		}
	}
	return verdict, nil
}

func strayQuotes(given string) judge.Fault {
	return judge.Fault{
		Kind: properties.ValueChanged, Stage: pipelines.StageRender, Cause: properties.CauseStrayQuotes,
		Want: given, Got: `"` + given + `"`, Evidence: evidence.Set{evidence.Silent, evidence.Ordinary},
		Message: "the value is quoted before it is encoded, so the quotes arrive as a part of it",
		Advice:  "Put quote after b64enc.",
	}
}

func unencoded(given string) judge.Fault {
	return judge.Fault{
		Kind: properties.ServerRejected, Stage: pipelines.StageRender, Cause: properties.CauseInvalid, Subject: "base64", Got: given,
		Message: fmt.Sprintf("%q is not encoded, and a Secret's data takes only base64", given),
		Advice:  "Pipe it through b64enc, or say in its comment that it must be base64.",
	}
}

var plainWord = regexp.MustCompile(`^[a-z][a-z\d_-]{0,23}$`)

// isMeantPlain reports whether the author shows a plain word for the input, or encodes another entry of its Secret.
func isMeantPlain(ctx context.Context, p *check.Pass, c check.Case, r *judge.Rendering, object judge.Object, field pipelines.Path) (bool, error) {
	input := p.Inputs.Input(c.Input.Name)
	if !isPlain(input) {
		return false, nil
	}
	if preset, _ := input.Default.(string); preset != "" {
		return plainWord.MatchString(preset) && !judge.HoldsPlaceholder(preset), nil
	}
	sites, _, err := p.Judge.Sites(ctx, siblings(r, object, field))
	return slices.ContainsFunc(sites, func(site properties.Site) bool { return strings.Contains(site.Source, "b64enc") }), err
}

// siblings returns the places of the other entries, as faults so that they can be traced to their lines.
func siblings(r *judge.Rendering, object judge.Object, field pipelines.Path) (places []judge.Fault) {
	model.Walk(object.Content["data"], func(key pipelines.Path, _ any) {
		if other := slices.Concat(field[:1], key); !slices.Equal(other, field) {
			places = append(places, judge.Fault{}.In(r, object, other))
		}
	})
	return places
}
