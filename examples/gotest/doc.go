// Package gotest is a whole test of one template, for go test and go test -fuzz.
package gotest
