package secret

import (
	"encoding/base64"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// stores lists the fields in which objects keep what their owner gave.
var stores = map[string]*regexp.Regexp{
	// A misspelt or misplaced field of a Secret is no less secret.
	"Secret":         regexp.MustCompile(`^`),
	"HelmRelease":    regexp.MustCompile(`^spec\.values\b`),
	"Kustomization":  regexp.MustCompile(`^spec\.postBuild\.substitute\b[^F]`),
	"Application":    argoValues,
	"ApplicationSet": argoValues,
}

var header = regexp.MustCompile(`^(apiVersion|kind|type|metadata)\b`)

var argoValues = regexp.MustCompile(`\.helm\.(values$|valuesObject\b|parameters\[\d+\]\.value$)`)

// InObject returns the values that an object keeps for its owner.
func InObject(object map[string]any) []model.Given {
	kind, _ := object["kind"].(string)
	store := stores[kind]
	if store == nil {
		return nil
	}
	var all []model.Given
	model.Walk(object, func(field model.Path, value any) {
		if !store.MatchString(field.String()) || header.MatchString(field.String()) {
			return
		}
		given := model.Given{Value: value, Place: kind + " " + field.Field()}
		if kind == "Secret" {
			// Without a dot, the place says "secret" to the end.
			given.Place = "Secret's " + strings.ReplaceAll(field.LastKey(), ".", "_")
		}
		all = append(all, given)
		if data, err := base64.StdEncoding.DecodeString(fmt.Sprint(value)); kind == "Secret" && field[0] == dataStep && err == nil {
			all = append(all, model.Given{Value: string(data), Place: given.Place})
		}
	})
	return all
}

var (
	dataStep = model.Path{}.Key("data")[0]
	kindLine = regexp.MustCompile(`(?m)^\W*kind"?:\s*["']?(\w+)`)
	// valueOfLine leaves out a line's indent, its dash and its key.
	valueOfLine = regexp.MustCompile(`^\s*(?:- +)?(?:([\w./-]+):(?:\s+|$))?(.*)`)
)

// InBrokenObject is [InObject] for a document that does not parse, or has a key twice. Any of its lines may hold a secret.
func InBrokenObject(text string) []model.Given {
	kind := kindLine.FindStringSubmatch(text)
	if kind == nil || stores[kind[1]] == nil {
		return nil
	}
	var all []model.Given
	for line := range strings.Lines(text) {
		match := valueOfLine.FindStringSubmatch(line)
		if !slices.Contains([]string{"apiVersion", "kind", "name", "namespace", "type"}, match[1]) {
			all = append(all, model.Given{Value: strings.Trim(match[2], "\"' \r"), Place: strings.TrimSpace(kind[1] + "'s " + match[1])})
		}
	}
	return all
}

// InEnvironment returns the variables that a program may print, and that are no
// plain settings: those are short, or paths.
func InEnvironment(entries []string) []model.Given {
	var all []model.Given
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		if IsTelling(name) && name != "PWD" && name != "OLDPWD" || len(value) >= shortestPart && !filepath.IsAbs(value) {
			all = append(all, model.Given{Value: value, Place: "$" + name})
		}
	}
	return all
}
