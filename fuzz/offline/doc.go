// Package offline holds the native fuzz targets that ask no API server.
//
// Go's fuzzer clears and scans the counters of every linked package for each
// input, so these targets link neither envtest, client-go nor Helm.
package offline
