package corpus

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxFile is far above any entry, and keeps a stray file from filling memory.
const maxFile = 16 << 20

// A Store is a folder of entries, one JSON file each. Any number of goroutines
// and processes may use one folder at once.
type Store struct{ dir string }

// A Stored is an entry and the file that holds it.
type Stored struct {
	Entry
	Path string `json:"-"`
}

// Open returns the store in dir. The folder is made by the first save.
func Open(dir string) *Store { return &Store{dir: filepath.Clean(dir)} }

// Dir returns the store's folder.
func (s *Store) Dir() string { return s.dir }

// Save writes an entry, and returns the file that now holds its finding.
//
// A store keeps one entry for each target, path, ID and relapse: the one of the
// worst severity, and among those the simplest. So the order of saves does not matter.
func (s *Store) Save(e Entry) (path string, err error) {
	e.Version = Version
	data, err := encode(e)
	if err == nil {
		_, err = decodeEntry(data)
	}
	if err != nil {
		return "", fmt.Errorf("saving the entry for %q: %w", e.Input, err)
	}
	prefix := filePrefix(e)
	path = filepath.Join(s.dir, prefix+digest(data, 12)+".json")
	if err := writeAtomic(path, data); err != nil {
		return "", err
	}
	// Writing before pruning means that no moment lacks an entry. Damaged
	// rivals are left for Load to report.
	rivals, _ := s.read(prefix)
	rivals = slices.DeleteFunc(rivals, func(r Stored) bool { return !sameFinding(r.Entry, e) })
	if len(rivals) == 0 {
		return path, nil
	}
	for _, rival := range rivals[1:] {
		// One that stays behind is harmless, as Load skips it.
		_ = os.Remove(rival.Path)
	}
	return rivals[0].Path, nil
}

// Load returns the entries, sorted by target and ID. A missing folder has none.
// The error names each file that could not be read; the other entries are
// returned all the same.
func (s *Store) Load() ([]Stored, error) {
	entries, err := s.read("")
	return slices.CompactFunc(entries, func(a, b Stored) bool { return sameFinding(a.Entry, b.Entry) }), err
}

// read returns the entries whose files start with prefix, the best of each finding first.
func (s *Store) read(prefix string) ([]Stored, error) {
	var entries []Stored
	err := eachFile(s.dir, prefix, func(path string, data []byte) error {
		e, err := decodeEntry(data)
		if err == nil {
			entries = append(entries, Stored{Entry: e, Path: path})
		}
		return err
	})
	slices.SortStableFunc(entries, func(a, b Stored) int {
		if order := cmp.Or(cmp.Compare(a.Target, b.Target), cmp.Compare(identity(a.Entry), identity(b.Entry))); order != 0 {
			return order
		}
		return compareWorth(a.Entry, b.Entry)
	})
	return entries, err
}

// identity falls back on the input and the kind for an entry written by hand.
func identity(e Entry) string {
	id := cmp.Or(e.ID, e.Input+" "+e.Kind)
	if e.Path == "" && e.Relapse == 0 {
		return id
	}
	return fmt.Sprintf("%s\x00%s\x00%d", id, e.Path, e.Relapse)
}

func sameFinding(a, b Entry) bool { return a.Target == b.Target && identity(a) == identity(b) }

// compareWorth is a total order, so that all processes keep the same entry.
func compareWorth(a, b Entry) int {
	rank := func(e Entry) int { return slices.Index([]string{"low", "medium", "high"}, e.Severity) }
	// Both were decoded from JSON, so they encode.
	text := func(v any) string { data, _ := encode(v); return string(data) }
	return cmp.Or(
		cmp.Compare(rank(b), rank(a)),
		cmp.Compare(len(a.Flags), len(b.Flags)),
		cmp.Compare(len(a.Needs), len(b.Needs)),
		cmp.Compare(len(text(a.Value)), len(text(b.Value))),
		cmp.Compare(text(a), text(b)),
	)
}

func filePrefix(e Entry) string {
	return cmp.Or(slug(e.Input), "defaults") + "-" + digest([]byte(e.Target+"\x00"+identity(e)), 8) + "-"
}

func digest(data []byte, length int) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])[:length]
}

// eachFile visits the JSON files of a folder in order, and joins the errors.
func eachFile(dir, prefix string, visit func(path string, data []byte) error) error {
	files, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	problems := []error{err}
	for _, file := range files {
		name := file.Name()
		if !strings.HasPrefix(name, prefix) || strings.HasPrefix(name, ".") || filepath.Ext(name) != ".json" {
			continue
		}
		path := filepath.Join(dir, name)
		data, err := readFile(path)
		if errors.Is(err, fs.ErrNotExist) && file.Type().IsRegular() {
			continue // Another process has replaced it with a better entry.
		}
		if err == nil {
			err = visit(path, data)
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", path, err))
		}
	}
	return errors.Join(problems...)
}

func readFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxFile {
		return nil, fmt.Errorf("not a plain file of at most %d MiB", maxFile>>20)
	}
	return os.ReadFile(path)
}

// writeAtomic leaves either the whole file or none, whenever the process dies.
func writeAtomic(path string, data []byte) error {
	if old, err := readFile(path); err == nil && string(old) == string(data) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(path), ".saving-*")
	if err != nil {
		return err
	}
	_, err = temp.Write(data)
	if err = errors.Join(err, temp.Close(), os.Chmod(temp.Name(), 0o644)); err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(temp.Name()))
	}
	return nil
}
