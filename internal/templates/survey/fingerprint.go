package survey

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"
)

// fingerprint is the same only for values that a helper cannot tell apart.
func (w *walker) fingerprint(v value) [sha256.Size]byte {
	var text bytes.Buffer
	w.spell(&text, v)
	return sha256.Sum256(text.Bytes())
}

func (w *walker) spell(out *bytes.Buffer, v value) {
	for _, t := range v.terms {
		fmt.Fprint(out, "(", t.kind, w.number(t.when), t.use, t.converted, t.stringified)
		switch r := t.record; {
		case t.kind == constant:
			fmt.Fprintf(out, "%#v", t.constant)
		case t.kind == input || t.kind == keyOf:
			out.WriteString(t.path.String())
		case r == nil:
			fmt.Fprint(out, " ", w.number(t.truth), w.number(t.inner), t.foreign, t.reason, t.prefix, "*", t.suffix)
			for _, s := range t.sources {
				out.WriteString(" " + s.name + " " + strconv.Itoa(int(s.use)) + s.keys.String())
			}
		case r.born == 0 || !w.printing.enter(r):
			fmt.Fprint(out, " ", w.number(r), w.dotChanges)
		default:
			for _, key := range slices.Sorted(maps.Keys(r.fields)) {
				out.WriteString(" " + key)
				w.spell(out, r.fields[key])
			}
			for _, part := range append([]value{r.rest, r.bases}, r.items...) {
				out.WriteByte(',')
				w.spell(out, part)
			}
			w.printing.leave(r)
		}
		out.WriteByte(')')
	}
}

// number names a pointer, and keeps it alive so that its address is not reused.
func (w *walker) number(pointer any) int {
	if w.numbers[pointer] == 0 {
		w.numbers[pointer] = len(w.numbers) + 1
	}
	return w.numbers[pointer]
}
