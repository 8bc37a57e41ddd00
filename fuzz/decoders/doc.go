// Package decoders holds the native fuzz targets that compare YAML libraries.
//
// The libraries disagree in known ways, which docs/go-tests.md lists and the
// tests pin. So a target fails only on a disagreement that is new.
package decoders
