package model

import (
	"errors"

	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
)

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

// ErrLookedUp marks the failure of a template that has asked the cluster for objects, and got none.
var ErrLookedUp = errors.New("it does not render without the objects that it looks up in the cluster")

// ErrNoManifests is wrapped by the error of a folder that holds only patches and the like.
var ErrNoManifests = errors.New("nothing to check: no Kubernetes manifest")
