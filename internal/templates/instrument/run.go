package instrument

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"sync"
	"time"
	"unsafe"
)

// ErrLimit is wrapped by the error of a render that takes too long or makes too much.
var ErrLimit = errors.New("the render passed a limit")

// Options are the settings of one [Run].
type Options struct {
	// Timeout limits the whole run. Zero means no limit.
	Timeout time.Duration
	// MaxOutput limits the bytes of the whole run's output. Zero means no limit.
	MaxOutput int
	// Trace makes [Printed.Locate] work.
	Trace bool
	// Buffer, unless it is nil, spares the outermost template's text a copy. That text then holds only until the next such template runs.
	Buffer *[]byte
}

// A Run is one render, of any number of templates, on one goroutine.
type Run struct {
	program  *Program
	ctx      context.Context
	options  Options
	deadline time.Time
	writes   int
	size     int
	covered  []uint64
	top      *writer
}

// Start begins a render.
func (p *Program) Start(ctx context.Context, options Options) *Run {
	return &Run{
		program: p, ctx: ctx, options: options,
		deadline: time.Now().Add(options.Timeout),
		covered:  make([]uint64, (len(p.Branches)+63)/64),
	}
}

// Printed is the output of one template.
type Printed struct {
	Text  string
	spans []span
}

// A span is the part of a template's output that one node printed.
type span struct {
	probe      *probe
	start, end int
	// calls are the outputs of the templates that the node called.
	calls []Printed
}

var buffers = sync.Pool{New: func() any { return new(writer) }}

const maxKeptBuffer = 1 << 20

// Capture returns what execute writes; execute should run one template. A
// template function that runs another template, as Helm's include does, calls
// Capture too, so that the inner template is counted, limited and traced.
// If a limit stops the template, the error wraps [ErrLimit] or the context's.
func (r *Run) Capture(execute func(io.Writer) error) (Printed, error) {
	w := buffers.Get().(*writer)
	*w = writer{run: r, outer: r.top, text: w.text[:0]}
	if w.outer != nil {
		w.calls = w.outer.calls
	}
	r.top = w
	defer func() {
		if r.top = w.outer; w.outer != nil {
			r.size -= len(w.text)
		}
		if cap(w.text) <= maxKeptBuffer {
			*w = writer{text: w.text}
			buffers.Put(w)
		}
	}()
	err := r.tick()
	if err == nil {
		err = execute(w)
	}
	printed := Printed{spans: closed(w.spans, len(w.text))}
	if buffer := r.options.Buffer; buffer != nil && w.outer == nil {
		*buffer = append((*buffer)[:0], w.text...)
		printed.Text = unsafe.String(unsafe.SliceData(*buffer), len(*buffer))
	} else {
		printed.Text = string(w.text)
	}
	if len(printed.spans) > 0 {
		for caller := w.outer; caller != nil; caller = caller.outer {
			if caller.attach(printed) {
				break
			}
		}
	}
	return printed, err
}

// Covered returns the branches that ran since the last call, as ascending
// indexes into [Program.Branches].
func (r *Run) Covered() []int {
	var covered []int
	for i, word := range r.covered {
		for ; word != 0; word &= word - 1 {
			covered = append(covered, 64*i+bits.TrailingZeros64(word))
		}
	}
	clear(r.covered)
	return covered
}

// Cover marks branches as run, for a caller that reuses an earlier output.
func (r *Run) Cover(branches []int) {
	for _, branch := range branches {
		r.covered[branch/64] |= 1 << (branch % 64)
	}
}

// writesPerCheck keeps the clock out of the hot path.
const writesPerCheck = 32

func (r *Run) tick() error {
	if r.writes++; r.writes%writesPerCheck != 1 {
		return nil
	}
	err := r.ctx.Err()
	if err == nil && r.options.Timeout > 0 && time.Until(r.deadline) < 0 {
		err = fmt.Errorf("%w: it did not end within %s", ErrLimit, r.options.Timeout)
	}
	if err != nil {
		r.writes = 0
	}
	return err
}

type writer struct {
	run   *Run
	outer *writer
	text  []byte
	// spans are those of the template that is running; base is where it began.
	spans []span
	base  int
	// callers are the templates that wait for a template action to end.
	callers []caller
	// calls counts the open template actions, also those of the outer writers, and ranges its own open ranges.
	calls, ranges int
}

type caller struct {
	spans []span
	base  int
}

func (w *writer) Write(text []byte) (int, error) {
	r := w.run
	if len(text) > 0 {
		if limit := r.options.MaxOutput; limit > 0 && r.size+len(text) > limit {
			return 0, fmt.Errorf("%w: its output is above %d bytes", ErrLimit, limit)
		}
		r.size += len(text)
		w.text = append(w.text, text...)
		return len(text), nil
	}
	switch p := r.program.probeOf(text); {
	case p == nil:
		if err := w.nest(text); err != nil {
			return 0, err
		}
	case p.kind == branchProbe:
		r.covered[p.branch/64] |= 1 << (p.branch % 64)
	case r.options.Trace:
		w.trace(p)
	}
	return 0, r.tick()
}

func (w *writer) trace(p *probe) {
	at := len(w.text) - w.base
	if p.kind == leaveProbe {
		inner := Printed{Text: string(w.text[w.base:]), spans: closed(w.spans, at)}
		last := len(w.callers) - 1
		w.spans, w.base, w.callers = w.callers[last].spans, w.callers[last].base, w.callers[:last]
		w.attach(inner)
		return
	}
	// A node that printed and called nothing gives way, so that a silent loop takes no memory.
	if n := len(w.spans) - 1; n >= 0 && w.spans[n].start == at && w.spans[n].calls == nil &&
		(w.spans[n].probe.kind != printProbe || w.spans[n].probe == p) {
		w.spans = w.spans[:n]
	}
	w.spans = append(closed(w.spans, at), span{probe: p, start: at})
	if p.kind == enterProbe {
		w.callers = append(w.callers, caller{w.spans, w.base})
		w.spans, w.base = nil, len(w.text)
	}
}

func (w *writer) attach(call Printed) bool {
	if len(w.spans) == 0 {
		return false
	}
	last := &w.spans[len(w.spans)-1]
	last.calls = append(last.calls, call)
	return true
}

func closed(spans []span, end int) []span {
	if len(spans) > 0 {
		spans[len(spans)-1].end = end
	}
	return spans
}

// LimitIn returns the error that says which limit was passed. The chain of a
// thousand nested includes around it tells no more.
func LimitIn(err error) error {
	for next := errors.Unwrap(err); errors.Unwrap(next) != nil; next = errors.Unwrap(err) {
		err = next
	}
	return err
}
