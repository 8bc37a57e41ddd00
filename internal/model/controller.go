package model

import "context"

// A Controller is a pipeline that keeps its objects up, and does not just make them once.
type Controller interface {
	// Operate gives the controller each set of inputs in turn, as edits of one
	// resource, and returns how it ends. Its errors are those of a rendering.
	Operate(ctx context.Context, steps []map[string]any) (Conduct, error)
}

// Conduct is what a controller still does when it has had time to finish its last step.
type Conduct struct {
	// Writes are those that it repeats at every pass.
	Writes []Write
	// Refused is the write that the server keeps refusing, or nil.
	Refused *Write
}

// A Write is a request that stores an object.
type Write struct {
	Kind, Name string
	// Before and After are the object as it was stored, without what the server keeps for itself.
	Before, After map[string]any
	// Own is true for the resource that the controller is given.
	Own bool
	// Field and Complaint say why the server refused it.
	Field, Complaint string
}
