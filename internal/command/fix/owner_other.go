//go:build !unix

package fix

import "io/fs"

// soleOwner knows no owner here, so every file is written in place.
func soleOwner(fs.FileInfo) (uid, gid int, ok bool) { return 0, 0, false }
