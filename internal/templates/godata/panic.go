package godata

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
)

// A Panic is one in a user's code.
type Panic struct {
	Cause any
	// File and Line are the innermost place in the user's own module. File is
	// relative to the working directory, and empty if it is not known.
	File string
	Line int
}

func (p *Panic) Error() string { return fmt.Sprintf("panic: %v", p.Cause) }

// Guarded turns a panic in a user's code into a [*Panic].
func Guarded(call func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			file, line := panicSite()
			err = &Panic{Cause: cause, File: file, Line: line}
		}
	}()
	return call()
}

// panicSite must be called by a deferred function, while the stack is still there.
func panicSite() (string, int) {
	counters := make([]uintptr, 64)
	frames := runtime.CallersFrames(counters[:runtime.Callers(3, counters)])
	for more := true; more; {
		var frame runtime.Frame
		if frame, more = frames.Next(); strings.HasSuffix(frame.Function, "godata.Guarded") {
			break
		}
		if !isLibrary(frame.Function) {
			return nearby(frame.File), frame.Line
		}
	}
	return "", 0
}

// isLibrary reports whether a function belongs to the standard library or to a dependency.
func isLibrary(function string) bool {
	info, ok := debug.ReadBuildInfo()
	if !ok || info.Main.Path == "" {
		return strings.HasPrefix(function, "runtime.")
	}
	within := func(module string) bool { return strings.HasPrefix(function, module) }
	return !within(info.Main.Path) && !within("main.") || slices.ContainsFunc(info.Deps, func(m *debug.Module) bool {
		return len(m.Path) > len(info.Main.Path) && within(m.Path)
	})
}

func nearby(file string) string {
	if dir, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(dir, file); err == nil {
			return filepath.ToSlash(relative)
		}
	}
	return file
}
