package helm

// A library's helpers take their arguments in a dict, and are most of the work of the charts that use
// them. Such a call prints the same for the same arguments, while no change reaches what it reads.

const callBudget = 4 << 20

// callKey sums up a call. It fails if the arguments hold more than plain values and the running file's scope.
func (w *worker) callKey(name string, data any) (key uint64, ok bool) {
	unit, key := w.pureUnit, hashText(name)
	arguments, _ := data.(map[string]any)
	if len(arguments) == 0 {
		digest, plain := hashValue(data, 0)
		return mix(w.keys[unit], mix(key, digest)), plain && !w.redefined
	}
	for under, argument := range arguments {
		digest, plain := hashValue(argument, 0)
		if !plain {
			if unit != w.pureUnit || under == "" || !w.isScope(argument) || !w.keysHold() {
				return 0, false
			}
			if unit, ok = w.helpers[helper{name, w.file.part, under}]; !ok {
				return 0, false
			}
		}
		key += mix(hashText(under), digest)
	}
	return mix(w.keys[unit], key), !w.redefined
}

func (w *worker) runCall(key uint64, name string, data any) (*rendered, error) {
	if result, ok := w.calls.Get(key); ok && w.meets(result.provisos) {
		return result, nil
	}
	codeRuns, writes := w.codeRuns, w.writes
	result, onlyPrints, err := w.runApart(name, data)
	// The survey has not seen what code in an argument reads.
	reusable := onlyPrints && w.codeRuns == codeRuns
	if reusable && w.writes != writes {
		// A helper may hand a result back by changing an argument.
		after, _ := w.callKey(name, data)
		reusable = after == key
	}
	if reusable {
		w.calls.Put(key, result, result.size())
	}
	return result, err
}
