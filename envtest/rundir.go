package envtest

import (
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

const runDirPrefix = "manifestfuzz-server-"

// A runDir holds the files of one control plane. Its owner keeps it locked, and
// makes the log only after that: a folder with a log and a free lock is stale.
type runDir struct {
	path string
	lock *flock.Flock
	log  *os.File
}

func newRunDir() (*runDir, error) {
	temp, err := filepath.Abs(os.TempDir())
	if err != nil {
		return nil, err
	}
	sweep(temp)
	path, err := os.MkdirTemp(temp, runDirPrefix)
	if err != nil {
		return nil, err
	}
	dir := &runDir{path: path, lock: flock.New(filepath.Join(path, "lock"))}
	if err = dir.lock.Lock(); err == nil {
		dir.log, err = os.OpenFile(filepath.Join(path, "log"), os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o600)
	}
	if err != nil {
		return nil, errors.Join(err, dir.remove())
	}
	return dir, nil
}

func (d *runDir) remove() error {
	_ = d.log.Close()
	_ = d.lock.Close()
	return os.RemoveAll(d.path)
}

// logTail reads the open file, since the folder may be gone.
func (d *runDir) logTail() string {
	text, _ := io.ReadAll(io.NewSectionReader(d.log, 0, math.MaxInt64))
	return lastLines(string(text))
}

// sweep removes the folders of runs that ended without doing so.
func sweep(temp string) {
	entries, _ := os.ReadDir(temp)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), runDirPrefix) {
			continue
		}
		path := filepath.Join(temp, entry.Name())
		if _, err := os.Stat(filepath.Join(path, "log")); err != nil {
			continue
		}
		lock := flock.New(filepath.Join(path, "lock"))
		if free, _ := lock.TryLock(); free {
			_ = lock.Close()
			_ = os.RemoveAll(path)
		}
	}
}
