package baseline

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2/maybe"
)

type key struct{ target, id string }

func keyOf(e Entry) key { return key{e.Target, e.ID} }

func index(entries []Entry) map[key]Entry {
	byKey := map[key]Entry{}
	for _, e := range entries {
		if first, ok := byKey[keyOf(e)]; ok {
			e = first.Join(e)
		}
		byKey[keyOf(e)] = e
	}
	return byKey
}

// Write saves what has changed since the baseline was read, and keeps what
// other runs have written meanwhile. The order keeps the file's diffs small.
func (f *File) Write() error {
	if err := f.write(); err != nil {
		return fmt.Errorf("cannot write the baseline %s: %w", f.path, err)
	}
	return nil
}

func (f *File) write() (err error) {
	path := f.path
	if real, err := filepath.EvalSymlinks(path); err == nil {
		path = real
	}
	// The file is replaced, so its folder holds the lock. That leaves no file behind either.
	lock := flock.New(filepath.Dir(path), flock.SetFlag(os.O_RDONLY))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()
	current, err := Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		current = &File{Findings: f.read}
	} else if err != nil {
		return err
	}
	merged := mergeChanges(index(f.read), index(f.Findings), index(current.Findings))
	next := File{Version: version, Findings: slices.AppendSeq([]Entry{}, maps.Values(merged))}
	slices.SortFunc(next.Findings, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.Target, b.Target), cmp.Compare(a.Input, b.Input), cmp.Compare(a.ID, b.ID))
	})
	data, err := json.MarshalIndent(next, "", "  ")
	if err != nil {
		return err
	}
	// A full disk must not cost the old baseline.
	return maybe.WriteFile(path, append(data, '\n'), 0o666)
}

// mergeChanges applies our changes to theirs. Where both have changed an entry, all that either knows stays.
func mergeChanges(before, ours, theirs map[key]Entry) map[key]Entry {
	for k, old := range before {
		if _, kept := ours[k]; !kept && reflect.DeepEqual(theirs[k], old) {
			delete(theirs, k)
		}
	}
	for k, our := range ours {
		switch their, ok := theirs[k]; {
		case reflect.DeepEqual(our, before[k]):
		case !ok || reflect.DeepEqual(their, before[k]):
			theirs[k] = our
		default:
			theirs[k] = our.Join(their)
		}
	}
	return theirs
}
