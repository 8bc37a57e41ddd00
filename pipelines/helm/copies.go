package helm

import (
	"fmt"
	"maps"
	"slices"

	"helm.sh/helm/v4/pkg/chart/common"

	"github.com/manifestfuzz/manifestfuzz/internal/templates/instrument"
)

// deepCopy copies what a template can change, which is maps and the lists that hold them.
// The rest of a scope, with its files and capabilities, takes far longer and is shared.
func (w *worker) deepCopy(value any) (any, error) {
	if value == nil {
		return sprigFuncs["mustDeepCopy"].(func(any) (any, error))(value)
	}
	return w.copyChangeable(value, 0)
}

func (w *worker) copyChangeable(value any, depth int) (_ any, err error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("%w: it copies a map that is nested more than %d deep", instrument.ErrLimit, maxDepth)
	}
	switch value := value.(type) {
	case common.Values:
		copied, err := w.copyChangeable(map[string]any(value), depth)
		entries, _ := copied.(map[string]any)
		return common.Values(entries), err
	case map[string]any:
		copied := maps.Clone(value)
		for key, item := range value {
			switch item.(type) {
			case common.Values, map[string]any, []any:
				if copied[key], err = w.copyChangeable(item, depth+1); err != nil {
					return nil, err
				}
			}
		}
		return w.local(copied), nil
	case []any:
		copied := slices.Clone(value)
		for i, item := range value {
			if copied[i], err = w.copyChangeable(item, depth+1); err != nil {
				return nil, err
			}
		}
		return copied, nil
	}
	return value, nil
}
