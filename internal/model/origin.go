// Package model holds the types that package pipelines shares with the template
// analysis below it. Users know them by their aliases there.
package model

// An Origin is a place in a pipeline's source.
type Origin struct {
	// File is relative to the target, with forward slashes.
	File string
	Line int
	// Start and End are the byte offsets in File of the action, delimiters
	// included. Both are zero for literal text.
	Start, End int
	// Lead is what the same template had printed on the line before the action.
	Lead string
	// Text is the source line.
	Text string
}
