package fix

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
)

// Write gives each file its new text, and keeps its owner, mode and links. It
// writes none unless all can be written, and still hold what the edits were proved on.
func (r *Result) Write() error {
	for _, file := range r.Files {
		if err := file.ready(); err != nil {
			return fmt.Errorf("%w, so nothing is written", err)
		}
	}
	for _, file := range r.Files {
		// A new file cannot have another's owner or links, nor come from another file system.
		if !file.replace() {
			if err := file.overwrite(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f File) ready() error {
	current, err := userfile.Read(f.Path)
	if err != nil {
		return err
	}
	if string(current) != f.Old {
		return fmt.Errorf("%s changed while the edits were proved", f.Path)
	}
	file, err := os.OpenFile(f.Path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return file.Close()
}

// replace puts an equal file with the new text in the file's place, if there can be
// one. It is made outside the target, where a kill would leave it for Helm to read.
func (f File) replace() bool {
	info, err := os.Lstat(f.Path)
	if err != nil || info.Mode()&fs.ModeSymlink != 0 {
		return false
	}
	uid, gid, ok := soleOwner(info)
	if !ok {
		return false
	}
	staged, err := os.CreateTemp("", "manifestfuzz-edit-")
	if err != nil {
		return false
	}
	_, err = staged.WriteString(f.New)
	if err = errors.Join(err, staged.Chown(uid, gid), staged.Chmod(info.Mode()), staged.Sync(), staged.Close()); err == nil {
		err = os.Rename(staged.Name(), f.Path)
	}
	if err != nil {
		_ = os.Remove(staged.Name())
	}
	return err == nil
}

// overwrite changes the file itself, in one write. Blank lines cover the rest of
// a longer old text until that is cut off.
func (f File) overwrite() error {
	file, err := os.OpenFile(f.Path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	put := func(text string) error {
		if _, err := file.WriteAt([]byte(text+strings.Repeat("\n", max(0, len(f.Old)-len(text)))), 0); err != nil {
			return err
		}
		return file.Truncate(int64(len(text)))
	}
	if err = put(f.New); err != nil {
		// A full disk still has room for the old text.
		err = errors.Join(err, put(f.Old))
	}
	return errors.Join(err, file.Sync(), file.Close())
}
