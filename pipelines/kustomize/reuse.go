package kustomize

import (
	"bytes"
	"maps"
	"path/filepath"
)

// An account holds all that a build has asked of the disk, which decides what it makes.
type account struct {
	disk      *snapshot
	dir       string
	resources []resource
}

// holdsFor reports whether the build in another folder would get the same answers. If so,
// that one's snapshot has read the same files afterwards. The nil account holds for none.
func (a *account) holdsFor(disk *snapshot, dir string) bool {
	if a == nil || len(a.disk.texts) != len(disk.texts) {
		return false
	}
	there := func(path string) string {
		// Both are absolute.
		way, _ := filepath.Rel(a.dir, path)
		return filepath.Join(dir, way)
	}
	for path, text := range a.disk.texts {
		if other, ok := disk.texts[there(path)]; !ok || !bytes.Equal(text, other) || (text == nil) != (other == nil) {
			return false
		}
	}
	// What is read in vain must not count as a part of the build.
	trial := newSnapshot()
	maps.Copy(trial.texts, disk.texts)
	for path := range a.disk.places.entries.Range {
		folder, file, err := a.disk.CleanedAbs(path.(string))
		otherFolder, otherFile, otherErr := trial.CleanedAbs(there(path.(string)))
		if (err == nil) != (otherErr == nil) || err == nil && (there(folder.String()) != otherFolder.String() || file != otherFile) {
			return false
		}
	}
	for path := range a.disk.files.entries.Range {
		data, err := a.disk.ReadFile(path.(string))
		if other, otherErr := trial.ReadFile(there(path.(string))); (err == nil) != (otherErr == nil) || !bytes.Equal(data, other) {
			return false
		}
	}
	for path, entry := range trial.files.entries.Range {
		disk.files.entries.LoadOrStore(path, entry)
	}
	return true
}
