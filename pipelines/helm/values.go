package helm

import (
	"encoding/json"
	"hash/maphash"
	"math"
	"reflect"
	"unsafe"

	"helm.sh/helm/v4/pkg/chart/common"
)

// mapLeaves returns a deep copy of a document in which f has replaced each scalar.
func mapLeaves(value any, f func(any) any) any {
	switch value := value.(type) {
	case map[string]any:
		copied := make(map[string]any, len(value))
		for key, item := range value {
			copied[key] = mapLeaves(item, f)
		}
		return copied
	case []any:
		copied := make([]any, len(value))
		for i, item := range value {
			copied[i] = mapLeaves(item, f)
		}
		return copied
	}
	return f(value)
}

func copyValue(value any) any { return mapLeaves(value, func(leaf any) any { return leaf }) }

func copyMap(values map[string]any) map[string]any { return copyValue(values).(map[string]any) }

// asInput returns a document as inputs hold it, with whole numbers as int64.
func asInput(value any) any {
	return mapLeaves(value, func(leaf any) any {
		if number, ok := leaf.(json.Number); ok {
			leaf, _ = number.Float64()
		}
		if f, ok := leaf.(float64); ok && f == math.Trunc(f) && math.Abs(f) < math.MaxInt64 {
			return int64(f)
		}
		return leaf
	})
}

func asMap(value any) (map[string]any, bool) {
	if values, ok := value.(common.Values); ok {
		return values, true
	}
	m, ok := value.(map[string]any)
	return m, ok
}

// identity tells one map from another with the same content.
func identity(m map[string]any) unsafe.Pointer { return reflect.ValueOf(m).UnsafePointer() }

var seed = maphash.MakeSeed()

func mix(a, b uint64) uint64 { return maphash.Comparable(seed, [2]uint64{a, b}) }

func hashText(text string) uint64 { return maphash.String(seed, text) }

// maxDepth bounds the nesting of a value, which a template can make endless with set.
const maxDepth = 200

// hashValue returns a digest of a plain document, and false for any other value.
func hashValue(value any, depth int) (uint64, bool) {
	switch value := value.(type) {
	case nil:
		return 1, true
	case string:
		return hashText(value), true
	case bool:
		if value {
			return 2, true
		}
		return 3, true
	case int:
		return mix(4, uint64(value)), true
	case int64:
		return mix(5, uint64(value)), true
	case float64:
		return mix(6, math.Float64bits(value)), true
	case []any:
		sum := uint64(7)
		for _, item := range value {
			h, ok := hashItem(item, depth)
			if !ok {
				return 0, false
			}
			sum = mix(sum, h)
		}
		return sum, value != nil
	case map[string]any:
		sum := uint64(8)
		for key, item := range value {
			h, ok := hashItem(item, depth)
			if !ok {
				return 0, false
			}
			sum += mix(hashText(key), h)
		}
		return sum, value != nil
	}
	return 0, false
}

func hashItem(item any, depth int) (uint64, bool) {
	if depth >= maxDepth {
		return 0, false
	}
	return hashValue(item, depth+1)
}

// hashPlain is hashValue for a document that is known to be plain.
func hashPlain(value any) uint64 {
	h, _ := hashValue(value, math.MinInt)
	return h
}
