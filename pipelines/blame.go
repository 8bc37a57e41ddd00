package pipelines

import (
	"maps"
	"math/big"
	"reflect"
	"slices"
)

// A culprit is a field that makes a reader fail, even with all other fields left out.
type culprit struct {
	field Path
	value any
	err   error
}

// blame finds the fields behind a reader's error. Decoders name no list index or
// map key, and converters no field at all, so it hands the reader one part at a time.
func blame(content map[string]any, read reader, err error) []culprit {
	// alone is the field's path in a document that holds nothing else.
	try := func(alone Path, value any) error {
		part := map[string]any{"apiVersion": content["apiVersion"], "kind": content["kind"]}
		if len(alone) > 0 {
			part = alone.With(part, value).(map[string]any)
		}
		_, err := read(part)
		return err
	}
	var descend func(field, alone Path, value any, err error) []culprit
	descend = func(field, alone Path, value any, err error) []culprit {
		var found []culprit
		visit := func(field, alone Path, value any) {
			if err := try(alone, value); err != nil {
				found = append(found, descend(field, alone, value, err)...)
			}
		}
		switch node := value.(type) {
		case map[string]any:
			if try(alone, map[string]any{}) == nil {
				for _, key := range slices.Sorted(maps.Keys(node)) {
					visit(field.Key(key), alone.Key(key), node[key])
				}
			}
		case []any:
			if try(alone, []any{}) == nil {
				for i, item := range node {
					visit(field.Index(i), alone.Index(0), item)
				}
			}
		}
		if len(found) == 0 {
			return []culprit{{field: field, value: value, err: err}}
		}
		return found
	}
	return descend(nil, nil, content, err)
}

// differences reports the fields at which two documents differ. Null, an empty
// map, an empty list and a missing key are all the same.
func differences(field Path, want, got any, report func(field Path, want, got any)) {
	wantMap, wantsMap := want.(map[string]any)
	gotMap, gotAMap := got.(map[string]any)
	wantList, wantsList := want.([]any)
	gotList, gotAList := got.([]any)
	switch {
	case (wantsMap || want == nil) && (gotAMap || got == nil):
		keys := slices.AppendSeq(slices.Collect(maps.Keys(wantMap)), maps.Keys(gotMap))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			differences(field.Key(key), wantMap[key], gotMap[key], report)
		}
	case (wantsList || want == nil) && (gotAList || got == nil) && len(wantList) == len(gotList):
		for i := range wantList {
			differences(field.Index(i), wantList[i], gotList[i], report)
		}
	case !sameValue(want, got):
		report(field, want, got)
	}
}

// sameValue compares numbers by value, whatever their types.
func sameValue(a, b any) bool {
	if _, ok := a.(float64); ok {
		a, b = b, a
	}
	whole, isWhole := a.(int64)
	fraction, isFraction := b.(float64)
	if isWhole && isFraction {
		return new(big.Float).SetInt64(whole).Cmp(big.NewFloat(fraction)) == 0
	}
	return reflect.DeepEqual(a, b)
}
