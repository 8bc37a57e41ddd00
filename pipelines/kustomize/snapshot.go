package kustomize

import (
	"io/fs"
	"path/filepath"
	"slices"
	"sync"

	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
)

// A snapshot reads each file from the disk once. Kustomize's loader needs only
// the two methods below; whatever else it did would go to an empty file system
// in memory, and never to the user's files.
type snapshot struct {
	filesys.FileSystem
	places memo[place]
	files  memo[[]byte]
	// slim holds the files with the schemas of their definitions left out.
	slim memo[[]byte]
	// texts take the place of files. A nil one hides its file. They are all put before the first build that sees them.
	texts map[string][]byte
}

type place struct {
	dir  filesys.ConfirmedDir
	file string
}

func newSnapshot() *snapshot {
	return &snapshot{FileSystem: filesys.MakeFsInMemory(), texts: map[string][]byte{}}
}

func (s *snapshot) put(path string, text []byte) { s.texts[path] = text }

// read lists the files that were read from the disk.
func (s *snapshot) read() (paths []string) {
	s.files.entries.Range(func(path, entry any) bool {
		if _, err := entry.(func() ([]byte, error))(); err == nil {
			paths = append(paths, path.(string))
		}
		return true
	})
	slices.Sort(paths)
	return paths
}

func (s *snapshot) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	if s.texts[path] != nil {
		return filesys.ConfirmedDir(filepath.Dir(path)), filepath.Base(path), nil
	}
	at, err := s.places.get(path, func() (place, error) {
		dir, file, err := filesys.MakeFsOnDisk().CleanedAbs(path)
		return place{dir, file}, err
	})
	return at.dir, at.file, err
}

func (s *snapshot) ReadFile(path string) ([]byte, error) {
	if text, ok := s.texts[path]; ok && text == nil {
		return nil, fs.ErrNotExist
	} else if ok {
		return text, nil
	}
	return s.files.get(path, func() ([]byte, error) { return userfile.Read(path) })
}

// A view is a snapshot as one build sees it.
type view struct {
	*snapshot
	// text stands in for the file at path.
	path           string
	text           []byte
	withoutSchemas bool
}

func (v view) ReadFile(path string) ([]byte, error) {
	if path == v.path {
		return v.text, nil
	}
	data, err := v.snapshot.ReadFile(path)
	if err != nil || !v.withoutSchemas {
		return data, err
	}
	return v.slim.get(path, func() ([]byte, error) { return []byte(stripSchemas(string(data))), nil })
}

type memo[T any] struct{ entries sync.Map }

func (m *memo[T]) get(key string, compute func() (T, error)) (T, error) {
	entry, ok := m.entries.Load(key)
	if !ok {
		entry, _ = m.entries.LoadOrStore(key, sync.OnceValues(compute))
	}
	return entry.(func() (T, error))()
}
