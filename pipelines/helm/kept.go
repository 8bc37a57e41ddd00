package helm

import (
	"slices"
	"strings"
	"unique"
	"unsafe"
	"weak"
)

// A kept is a file's output as the memo holds it. Another namespace changes one line in each
// of hundreds of files, so it keeps only the text that differs from an output which others hold anyway.
type kept struct {
	// rendered has the text between head and tail.
	*rendered
	// like has the first head and the last tail bytes. It is not set for a whole text.
	like       weak.Pointer[rendered]
	head, tail int
}

// worthCutting is the shared text that outweighs the work to put it back.
const worthCutting = 1 << 10

// keep also returns the memory that it takes. earlier may be nil.
func keep(result, earlier *rendered) (kept, int) {
	if earlier == nil {
		return kept{rendered: result}, result.size()
	}
	head := sharedHead(result.text, earlier.text)
	tail := sharedTail(result.text[head:], earlier.text[head:])
	if head+tail < worthCutting {
		return kept{rendered: result}, result.size()
	}
	cut := *result
	cut.text, cut.shared = strings.Clone(result.text[head:len(result.text)-tail]), unique.Handle[string]{}
	size := cut.size() + int(unsafe.Sizeof(cut))
	if slices.Equal(cut.covered, earlier.covered) {
		cut.covered, size = earlier.covered, size-8*len(cut.covered)
	}
	return kept{&cut, weak.Make(earlier), head, tail}, size
}

// restore returns the whole output, or nil if nobody holds its like any more.
func (w *worker) restore(k kept) *rendered {
	if k.head+k.tail == 0 {
		return k.rendered
	}
	like := k.like.Value()
	if like == nil {
		return nil
	}
	whole := *k.rendered
	w.scratch = append(append(append(w.scratch[:0], like.text[:k.head]...), k.text...), like.text[len(like.text)-k.tail:]...)
	whole.setText(w.scratch)
	return &whole
}

// setText copies a text, unless another output has the same.
func (r *rendered) setText(text []byte) {
	r.shared = unique.Make(unsafe.String(unsafe.SliceData(text), len(text)))
	r.text = r.shared.Value()
}

// stride is how many bytes are compared at once.
const stride = 64

// sharedHead returns the length of a start that two texts share, in whole strides.
func sharedHead(a, b string) (n int) {
	for n+stride <= min(len(a), len(b)) && a[n:n+stride] == b[n:n+stride] {
		n += stride
	}
	return n
}

func sharedTail(a, b string) (n int) {
	for n+stride <= min(len(a), len(b)) && a[len(a)-n-stride:len(a)-n] == b[len(b)-n-stride:len(b)-n] {
		n += stride
	}
	return n
}
