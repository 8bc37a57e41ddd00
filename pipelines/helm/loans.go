package helm

import (
	"errors"
	"slices"
)

// A large document that fromYaml has decoded, such as a definition, is lent to a file, and
// not copied. A file that then changes any map starts again, and gets copies from there on.

// loanSize is the length of text from which a copy takes longer than most files do.
const loanSize = 32 << 10

var errLent = errors.New("a lent document must not be changed")

func (w *worker) fromYAML(text string) map[string]any {
	decoded, err := fromYAML(text)
	if err != nil || len(text) < loanSize || w.file.getsCopies.Load() {
		return w.allLocal(decodeMap(decoded, err))
	}
	w.lent = true
	return decoded
}

// callInLoans undoes what the running file has done, so that it can start again with copies.
func (w *worker) callInLoans() {
	w.file.getsCopies.Store(true)
	w.lent, w.locals = false, nil
	undo(w.undo[w.writesBefore:])
	w.undo = slices.Delete(w.undo, w.writesBefore, len(w.undo))
	clear(w.included)
}
