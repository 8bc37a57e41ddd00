package pipelines

import (
	"errors"
	"fmt"
)

// A Stage is one step of the trip from inputs to a stored object.
type Stage string

// The stages, in order.
const (
	StageRender       Stage = "render"
	StageYAML         Stage = "yaml"
	StageUnstructured Stage = "unstructured"
	StageTyped        Stage = "typed"
	StageServer       Stage = "server"
)

// ErrRefused is wrapped by the error of a pipeline that turns its inputs down
// on purpose, as fail, required and a schema do. A refusal is never a finding.
var ErrRefused = errors.New("input refused")

// Refuse returns an error that wraps [ErrRefused].
func Refuse(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrRefused, fmt.Errorf(format, args...))
}

// An Error says that a stage failed on what it was given.
type Error struct {
	Stage Stage
	// File and Line are the place in the source, where it is known.
	File string
	Line int
	// Action is the template's action that failed, where it is known.
	Action string
	// Field is the path inside the object, where it is known.
	Field string
	Err   error
}

func (e *Error) Error() string {
	text := string(e.Stage) + ": "
	switch {
	case e.Line > 0:
		text += fmt.Sprintf("%s:%d: ", e.File, e.Line)
	case e.File != "":
		text += e.File + ": "
	}
	if e.Field != "" {
		text += e.Field + ": "
	}
	return text + e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }
