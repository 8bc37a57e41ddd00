package main

import (
	"io"
	"log"
)

// Helm logs a warning, through log or through slog's default handler, on each of
// hundreds of renderings. What matters to a user is in the report.
func init() { log.SetOutput(io.Discard) }
