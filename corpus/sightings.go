package corpus

import (
	"cmp"
	"errors"
	"path/filepath"
	"time"
)

// A Sighting is what a nightly run last saw of a finding, so that the next one
// can tell what has changed. A finding that has an entry and no sighting fails.
type Sighting struct {
	// Version is set by [Store.SaveSighting].
	Version int `json:"version"`
	// Target, Path and ID are those of an [Entry].
	Target string `json:"target"`
	Path   string `json:"path,omitempty"`
	ID     string `json:"id"`
	Fixed  bool   `json:"fixed"`
	// Shard, as I/N, is the one that saw it. It may be the only one to have the entry.
	Shard string    `json:"shard,omitempty"`
	Time  time.Time `json:"time"`
}

// SaveSighting keeps a sighting, unless the store has a later one of the finding.
func (s *Store) SaveSighting(next Sighting) error {
	next.Version = Version
	data, err := encode(next)
	if err != nil {
		return err
	}
	path := filepath.Join(s.sightingsDir(), startPrefix(next.Target)+digest([]byte(next.Path+"\x00"+next.ID), 16)+".json")
	var old Sighting
	if held, err := readFile(path); err == nil && decodeVersioned(held, &old) == nil &&
		cmp.Or(old.Time.Compare(next.Time), cmp.Compare(string(held), string(data))) > 0 {
		return nil
	}
	return writeAtomic(path, data)
}

// Sightings returns what [Store.SaveSighting] kept. The error names each file
// that could not be read; the rest are returned all the same.
func (s *Store) Sightings() ([]Sighting, error) {
	var all []Sighting
	err := eachFile(s.sightingsDir(), "", func(_ string, data []byte) error {
		var next Sighting
		if err := decodeVersioned(data, &next); err != nil {
			return err
		}
		if next.ID == "" {
			return errors.New(`not a sighting: it has no "id"`)
		}
		all = append(all, next)
		return nil
	})
	return all, err
}

func (s *Store) sightingsDir() string { return filepath.Join(s.dir, "sightings") }
