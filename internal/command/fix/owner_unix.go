//go:build unix

package fix

import (
	"io/fs"
	"syscall"
)

// soleOwner returns a file's owner, and false if the file has other hard links.
func soleOwner(info fs.FileInfo) (uid, gid int, ok bool) {
	stat := info.Sys().(*syscall.Stat_t)
	return int(stat.Uid), int(stat.Gid), stat.Nlink == 1
}
