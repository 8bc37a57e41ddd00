package model

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"
)

// Two sets of types.
const (
	Numbers     = Integer | Float
	Collections = List | Map
)

// IsScalar reports whether a decoded value is neither a list nor a map. Null is one.
func IsScalar(value any) bool { return TypeOf(value)&Collections == 0 }

// IsNumber reports whether a decoded value is a number, whole or not.
func IsNumber(value any) bool { return TypeOf(value)&Numbers != 0 }

// IsTruthy reports whether a template's if takes a decoded value for true.
func IsTruthy(value any) bool {
	switch value := value.(type) {
	case []any:
		return len(value) > 0
	case map[string]any:
		return len(value) > 0
	}
	return value != nil && value != false && value != "" && value != int64(0) && value != 0.0
}

// JSON returns a value as one line of JSON, with <, > and & left as they are.
func JSON(value any) (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return strings.TrimSuffix(text.String(), "\n"), err
}

// Defaults puts the document of defaults together again from the inputs.
func Defaults(inputs []Input) map[string]any {
	document := map[string]any{}
	// own holds the maps that are made here, and so can be changed in place.
	own := map[string]map[string]any{}
	for _, input := range inputs {
		path, err := ParsePath(input.Name)
		if err != nil || input.Default == nil || slices.ContainsFunc(path, Step.Wildcard) {
			continue
		}
		if old, _ := path.Get(document); IsTruthy(old) {
			continue
		}
		parent, depth := document, 0
		for ; depth < len(path)-1 && path[depth].kind == keyStep && path[depth+1].kind == keyStep; depth++ {
			name, key := path[:depth+1].String(), path[depth].key
			if inner, _ := parent[key].(map[string]any); inner == nil || reflect.ValueOf(own[name]).UnsafePointer() != reflect.ValueOf(inner).UnsafePointer() {
				own[name] = lo.Assign(inner)
				parent[key] = own[name]
			}
			parent = own[name]
		}
		if key, isKey := path[depth].Key(); isKey {
			parent[key] = path[depth+1:].With(parent[key], input.Default)
		}
	}
	return document
}

// WidenInt turns each of Go's integer types into int64, and leaves other values as they are.
func WidenInt(value any) any {
	if v := reflect.ValueOf(value); v.CanInt() {
		return v.Int()
	} else if v.CanUint() && v.Uint() <= math.MaxInt64 {
		return int64(v.Uint())
	}
	return value
}

// HasTemplateSyntax finds what tpl and envsubst are meant to expand.
func HasTemplateSyntax(value any) bool {
	text, _ := value.(string)
	return strings.Contains(text, "{{") || strings.Contains(text, "${")
}

// notInYAML matches the characters that JSON leaves bare, and YAML refuses or folds.
var notInYAML = regexp.MustCompile(`[\x{7f}-\x{9f}\x{feff}\x{fffe}\x{ffff}]`)

// AsDocuments joins JSON values into a YAML stream. Each field gets a line, which a report can show.
func AsDocuments(values [][]byte) (string, error) {
	var text bytes.Buffer
	for i, value := range values {
		if i > 0 {
			text.WriteString("\n---\n")
		}
		if err := json.Indent(&text, value, "", " "); err != nil {
			return "", err
		}
	}
	return EscapeForYAML(text.Bytes()), nil
}

// EscapeForYAML returns JSON in a form that a YAML reader takes for the same value.
func EscapeForYAML(data []byte) string {
	return notInYAML.ReplaceAllStringFunc(string(data), func(char string) string { return fmt.Sprintf(`\u%04x`, []rune(char)[0]) })
}

// IsEmpty reports whether a default gives nothing to go by: it is null, or no text.
func IsEmpty(value any) bool { return value == nil || value == "" }

// Hash is the same on every machine, as shards and seeds need.
func Hash(text string) uint64 {
	sum := sha256.Sum256([]byte(text))
	return binary.BigEndian.Uint64(sum[:])
}

// Spread is [Hash] as a number that is never negative.
func Spread(text string) int { return int(Hash(text) >> 33) }
