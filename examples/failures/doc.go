// Package failures shows five public faults in small, each broken and mended.
//
//	go test -v ./examples/failures
package failures
