package fix

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// A scratch is a copy of the target, in which edits are tried.
type scratch struct {
	// root holds all of it, and dir stands for the target's folder.
	root, dir string
	// written holds the files that differ from the target's.
	written map[string]string
}

func newScratch(t Target) (s *scratch, err error) {
	dir, err := filepath.Abs(t.Dir())
	if err != nil {
		return nil, err
	}
	root, err := os.MkdirTemp("", "manifestfuzz-fix-")
	if err != nil {
		return nil, err
	}
	s = &scratch{root: root, dir: filepath.Join(root, strings.TrimPrefix(dir, filepath.VolumeName(dir)))}
	err = os.MkdirAll(s.dir, 0o700)
	if err == nil {
		err = s.copy(dir, s.dir)
	}
	// Go source imports its neighbours, and a kustomization or a chart builds on them.
	if alone := t.Reader().SelfContained; err == nil && (alone == nil || !alone(t.Path)) {
		err = linkSurroundings(dir, s.dir)
	}
	if err != nil {
		return nil, errors.Join(err, s.remove())
	}
	return s, nil
}

func (s *scratch) remove() error { return os.RemoveAll(s.root) }

// copy copies a folder. What is never edited is only linked to.
func (s *scratch) copy(from, to string) error {
	entries, err := os.ReadDir(from)
	for _, entry := range entries {
		source, target := filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())
		switch {
		case err != nil, source == s.root, entry.Name() == ".git":
		case entry.IsDir():
			if err = os.Mkdir(target, 0o700); err == nil {
				err = s.copy(source, target)
			}
		case entry.Type().IsRegular():
			err = copyFile(source, target)
		case entry.Type() == fs.ModeSymlink:
			err = os.Symlink(source, target)
		}
		// The pipeline has read all that it needs, so it does not need this.
		if errors.Is(err, fs.ErrPermission) {
			err = nil
		}
	}
	return err
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

// linkSurroundings links to what lies beside a folder and beside those above
// it, up to the repository's root.
func linkSurroundings(dir, copied string) error {
	for dir != filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			break
		}
		dir, copied = filepath.Dir(dir), filepath.Dir(copied)
		// A folder that cannot be listed holds nothing that the pipeline found.
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if err := os.Symlink(filepath.Join(dir, entry.Name()), filepath.Join(copied, entry.Name())); err != nil && !errors.Is(err, fs.ErrExist) {
				return err
			}
		}
	}
	return nil
}

// write makes the copy hold a draft's texts, and the originals of all other files.
func (s *scratch) write(texts map[string]string, original func(name string) source) error {
	var err error
	for name := range s.written {
		if _, ok := texts[name]; !ok {
			err = errors.Join(err, os.WriteFile(filepath.Join(s.dir, name), []byte(original(name).text), 0o600))
		}
	}
	for name, text := range texts {
		if s.written[name] != text {
			err = errors.Join(err, os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600))
		}
	}
	s.written = texts
	return err
}
