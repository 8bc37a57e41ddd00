package corpus

import (
	"errors"
	"os"
)

// Merge adds the entries, starts and sightings of other stores to this one, and returns how
// many findings are new to it. The result does not depend on their order, and
// holds no finding twice. The error names each missing folder and each file that
// could not be read; the rest are merged all the same.
func (s *Store) Merge(others ...*Store) (added int, err error) {
	// The store's own damaged files are for Load to report.
	before, _ := s.Load()
	var problems []error
	for _, other := range others {
		if _, err := os.Stat(other.dir); err != nil {
			problems = append(problems, err)
			continue
		}
		entries, entriesErr := other.Load()
		starts, startsErr := other.readStarts("")
		sightings, sightingsErr := other.Sightings()
		problems = append(problems, entriesErr, startsErr, sightingsErr)
		for _, sighting := range sightings {
			problems = append(problems, s.SaveSighting(sighting))
		}
		for _, stored := range entries {
			_, err := s.Save(stored.Entry)
			problems = append(problems, err)
		}
		for _, start := range starts {
			problems = append(problems, s.SaveStartAt(start.Target, start.Path, start.Values))
		}
	}
	after, _ := s.Load()
	return len(after) - len(before), errors.Join(problems...)
}
