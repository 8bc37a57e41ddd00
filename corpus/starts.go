package corpus

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
)

// A start is a set of inputs that reached something new, from which a later run goes on.
type start struct {
	Version int            `json:"version"`
	Target  string         `json:"target"`
	Path    string         `json:"path,omitempty"`
	Values  map[string]any `json:"values"`
}

// SaveStart keeps inputs that added coverage. Saving the same ones again changes nothing.
func (s *Store) SaveStart(target string, values map[string]any) error {
	return s.SaveStartAt(target, "", values)
}

// SaveStartAt is [Store.SaveStart] for the target at one [Entry.Path].
func (s *Store) SaveStartAt(target, path string, values map[string]any) error {
	if values == nil {
		values = map[string]any{}
	}
	data, err := encode(start{Version: Version, Target: target, Path: path, Values: values})
	if err != nil {
		return fmt.Errorf("saving a start for %s: %w", target, err)
	}
	return writeAtomic(filepath.Join(s.startsDir(), startPrefix(target)+digest(data, 16)+".json"), data)
}

// Starts returns what [Store.SaveStart] kept for a target, in a fixed order. The
// error names each file that could not be read; the rest are returned all the same.
func (s *Store) Starts(target string) ([]map[string]any, error) {
	return s.StartsAt(target, func(string) bool { return true })
}

// StartsAt is [Store.Starts] for the paths that are wanted.
func (s *Store) StartsAt(target string, wanted func(path string) bool) ([]map[string]any, error) {
	starts, err := s.readStarts(startPrefix(target))
	var values []map[string]any
	for _, start := range starts {
		if start.Target == target && wanted(start.Path) {
			values = append(values, start.Values)
		}
	}
	return values, err
}

func (s *Store) startsDir() string { return filepath.Join(s.dir, "starts") }

func startPrefix(target string) string {
	return cmp.Or(slug(target), "target") + "-" + digest([]byte(target), 8) + "-"
}

func (s *Store) readStarts(prefix string) ([]start, error) {
	var starts []start
	err := eachFile(s.startsDir(), prefix, func(_ string, data []byte) error {
		var next start
		if err := decodeVersioned(data, &next); err != nil {
			return err
		}
		if next.Values == nil {
			return errors.New(`not a start: it has no "values"`)
		}
		withNumbers(next.Values)
		starts = append(starts, next)
		return nil
	})
	return starts, err
}
