package run

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
)

// identical reports whether two paths hold the same bytes, or are both missing.
func identical(a, b string) bool {
	_, aErr := os.Lstat(a)
	if _, bErr := os.Lstat(b); a == b || os.IsNotExist(aErr) && os.IsNotExist(bErr) {
		return true
	}
	first, firstErr := digest(a)
	second, secondErr := digest(b)
	return firstErr == nil && secondErr == nil && first == second
}

func digest(path string) (string, error) {
	hash := sha256.New()
	err := writeTree(hash, path, nil)
	return string(hash.Sum(nil)), err
}

// writeTree follows links, as Helm does.
func writeTree(w io.Writer, path string, above []os.FileInfo) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case info.Mode().IsRegular():
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		_, sizeErr := fmt.Fprintf(w, "%d:", info.Size())
		_, err = io.CopyN(w, file, info.Size())
		return errors.Join(sizeErr, err, file.Close())
	case !info.IsDir() || slices.ContainsFunc(above, func(dir os.FileInfo) bool { return os.SameFile(dir, info) }):
		return fmt.Errorf("%s is a device, or a link to a folder above it", path)
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	entries = slices.DeleteFunc(entries, func(entry os.DirEntry) bool { return entry.Name() == ".git" })
	if _, err := fmt.Fprintf(w, "%d/", len(entries)); err != nil {
		return err
	}
	for _, entry := range entries {
		if _, err := fmt.Fprintf(w, "%q", entry.Name()); err != nil {
			return err
		}
		if err := writeTree(w, filepath.Join(path, entry.Name()), append(slices.Clip(above), info)); err != nil {
			return err
		}
	}
	return nil
}
