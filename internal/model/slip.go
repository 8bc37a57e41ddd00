package model

import "github.com/manifestfuzz/manifestfuzz/internal/evidence"

// A Slip is a fault in the way to the objects, which a pipeline sees by itself: a path that names nothing.
type Slip struct {
	// Kind and Cause are those of its finding.
	Kind, Cause string
	// Subject tells it from others of its file and cause.
	Subject         string
	Message, Advice string
	// Origins has the line to edit first.
	Origins  []Origin
	Evidence evidence.Set
}

// Unchecked is something that was not judged.
type Unchecked struct {
	What string `json:"what"`
	Why  string `json:"why"`
}
