package godata

import (
	"fmt"
	"go/format"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Literal returns a value as Go source. It leaves out fields that are zero, hidden or unexported.
func Literal(value any) string {
	text := literal(reflect.ValueOf(value), true, 0)
	if formatted, err := format.Source([]byte(text)); err == nil {
		return string(formatted)
	}
	return text
}

// literal names the type of a constant only where typed asks for it.
func literal(v reflect.Value, typed bool, depth int) string {
	t := v.Type()
	if text, ok := constructed(v); ok {
		return text
	}
	var parts []string
	switch kind := t.Kind(); {
	case depth > maxDepth, (kind == reflect.Pointer || kind == reflect.Interface || kind == reflect.Map || kind == reflect.Slice) && v.IsNil():
		return "nil"
	case kind == reflect.Interface:
		return literal(v.Elem(), true, depth+1)
	case kind == reflect.Pointer:
		inner := literal(v.Elem(), true, depth+1)
		if strings.HasSuffix(inner, "}") {
			return "&" + inner
		}
		return "new(" + inner + ")"
	case kind == reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() && field.Tag.Get("fuzz") != "-" && supported(field.Type) && !value.IsZero() {
				parts = append(parts, field.Name+": "+literal(value, false, depth+1))
			}
		}
	case isBytes(t):
		return fmt.Sprintf("%s(%q)", typeName(t), v.Bytes())
	case kind == reflect.Slice || kind == reflect.Array:
		for _, item := range v.Seq2() {
			parts = append(parts, literal(item, false, depth+1))
		}
	case kind == reflect.Map:
		for key, item := range v.Seq2() {
			parts = append(parts, literal(key, false, depth+1)+": "+literal(item, false, depth+1))
		}
		slices.Sort(parts)
	case typed && !slices.Contains([]string{"string", "bool", "int"}, t.String()):
		return fmt.Sprintf("%s(%#v)", typeName(t), scalar(v))
	default:
		return fmt.Sprintf("%#v", scalar(v))
	}
	const width = 60
	if line := strings.Join(parts, ", "); len(line) <= width {
		return typeName(t) + "{" + line + "}"
	}
	return typeName(t) + "{\n" + strings.Join(parts, ",\n") + ",\n}"
}

// constructed spells the values that people make with a function.
func constructed(v reflect.Value) (string, bool) {
	switch value := v.Interface().(type) {
	case resource.Quantity:
		return fmt.Sprintf("resource.MustParse(%q)", value.String()), true
	case intstr.IntOrString:
		if value.Type == intstr.String {
			return fmt.Sprintf("intstr.FromString(%q)", value.StrVal), true
		}
		return fmt.Sprintf("intstr.FromInt32(%d)", value.IntVal), true
	case time.Duration:
		if value%time.Second == 0 {
			return fmt.Sprintf("%d * time.Second", value/time.Second), true
		}
		return fmt.Sprintf("time.Duration(%d)", value), true
	case time.Time:
		return fmt.Sprintf("%#v", value), true
	}
	return "", false
}

var importPath = regexp.MustCompile(`[\w.~-]+/`)

// typeName calls Kubernetes' packages as everyone imports them: corev1, metav1.
func typeName(t reflect.Type) string {
	group, _, known := strings.Cut(kubernetesName(t), ".")
	switch {
	case known && strings.HasPrefix(t.String(), "v"):
		return group + t.String()
	case t.Name() != "":
		return importPath.ReplaceAllString(t.String(), "")
	case t.Kind() == reflect.Pointer:
		return "*" + typeName(t.Elem())
	case t.Kind() == reflect.Slice:
		return "[]" + typeName(t.Elem())
	case t.Kind() == reflect.Map:
		return "map[" + typeName(t.Key()) + "]" + typeName(t.Elem())
	}
	return strings.ReplaceAll(t.String(), "interface {}", "any")
}
