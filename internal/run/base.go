package run

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/manifestfuzz/manifestfuzz/internal/config"
	"github.com/manifestfuzz/manifestfuzz/internal/discover"
)

// counterpart returns a target as another checkout has it. The checkout may stand
// for the repository's root, the working directory, or the path that was named.
func counterpart(t discover.Target, base, forced string) (discover.Target, bool) {
	path, err := filepath.Abs(t.Path)
	if err != nil {
		return discover.Target{}, false
	}
	for _, root := range []string{config.Lineage(path)[0], ".", t.Root} {
		root, err := filepath.Abs(root)
		if err != nil {
			continue
		}
		relative, err := filepath.Rel(root, path)
		if err != nil || !filepath.IsLocal(relative) {
			continue
		}
		if other, err := discover.One(filepath.Join(base, relative), forced); err == nil && other.Pipeline == t.Pipeline {
			return other, true
		}
	}
	return discover.Target{}, false
}

// identical reports whether two targets are sure to render alike: they hold the
// same bytes, and their pipeline reads nothing outside them.
func identical(a, b discover.Target) bool {
	if !slices.Contains([]string{discover.Helm, discover.Template, discover.CRD}, a.Pipeline) {
		return false
	}
	first, firstErr := digest(a.Path)
	second, secondErr := digest(b.Path)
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
