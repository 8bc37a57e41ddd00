package main

import (
	"fmt"
	"io"
	"os"

	"github.com/manifestfuzz/manifestfuzz/internal/command/report"
)

// complain says an error. Each one goes to standard error, whatever the report's format.
func complain(text string) { fmt.Fprintln(os.Stderr, "manifestfuzz:", report.PlainLines(text)) }

// keptApart reports whether a text report goes to a file of its own, and so has to
// repeat the errors. A pipe often ends in the same log as standard error does.
func keptApart(out *os.File) bool {
	info, err := out.Stat()
	log, logErr := os.Stderr.Stat()
	return err == nil && info.Mode().IsRegular() && (logErr != nil || !os.SameFile(info, log))
}

// inert keeps a CI system from obeying what is written. Each write must hold whole lines.
type inert struct{ io.Writer }

func (w inert) Write(data []byte) (int, error) {
	if _, err := io.WriteString(w.Writer, report.Inert(string(data))); err != nil {
		return 0, err
	}
	return len(data), nil
}
