//go:build unix

package envtest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"al.essio.dev/pkg/shellescape"
)

// launcher leaves a watcher behind, and then becomes the program. The watcher
// reads a pipe that only our process writes to, so it wakes however we end.
// It stays in the program's process group, so the id cannot be reused meanwhile,
// and outlasts the TERM that envtest sends there, after which the program takes seconds to end.
// Opening the pipe for writing first keeps the open from blocking if we are gone.
const launcher = `#!/bin/sh
dir=%s program=%s
[ "$1" = --help ] && %s
exec 4<>"$dir/tether" 3<"$dir/tether" 4>&-
(trap '' TERM; read -r _ <&3; kill -KILL $$; rm -rf "$dir" || { sleep 1; rm -rf "$dir"; }) >/dev/null 2>&1 &
exec env -i PATH="$PATH" %s "$program" "$@" 3<&-
`

// tether returns launchers for the binaries. Their processes are killed, and dir
// is removed, when cut is called or this process ends.
func tether(dir string, bin binaries) (launchers binaries, cut func(), err error) {
	path := filepath.Join(dir, "tether")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return binaries{}, nil, fmt.Errorf("making %s: %w", path, err)
	}
	write := func(program, help, environment string) (string, error) {
		file := filepath.Join(dir, filepath.Base(program))
		text := fmt.Sprintf(launcher, shellescape.Quote(dir), shellescape.Quote(program), help, environment)
		return file, writeProgram(file, strings.NewReader(text))
	}
	// The server keeps some 80 MB, and more for each definition. GOGC weighs its memory against its speed.
	// envtest reads the help to look for flags, and none that it seeks in kube-apiserver exists any more.
	apiServer, apiServerErr := write(bin.apiServer, "exit", "GOGC=70")
	etcd, etcdErr := write(bin.etcd, `exec "$program" --help`, "GOGC=50 ETCD_UNSUPPORTED_ARCH="+runtime.GOARCH)
	if err := errors.Join(apiServerErr, etcdErr); err != nil {
		return binaries{}, nil, err
	}
	pipe, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return binaries{}, nil, err
	}
	return binaries{apiServer, etcd}, func() { _ = pipe.Close() }, nil
}
