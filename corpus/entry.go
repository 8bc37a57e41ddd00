// Package corpus holds inputs that are known to break manifest pipelines.
//
// [Values] and [Cases] are the regression corpus that ships with the module. A
// [Store] keeps what a project's own runs have found. The package imports only
// the standard library.
package corpus

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// Version is the format that this package writes, and the newest that it reads.
const Version = 1

// ErrNewerFormat is wrapped by the error for a file of a later [Version].
var ErrNewerFormat = errors.New("written by a newer manifestfuzz")

// An Entry is the simplest input that shows one finding. It holds only the
// inputs that the search changed, since a user's own values may be secrets.
//
// Values are strings, booleans, nil, int64, float64, and []any or map[string]any
// of those. Whole numbers read back as int64.
type Entry struct {
	// Version is set by [Store.Save].
	Version int `json:"version"`
	// Target, Path, ID and Relapse identify the entry.
	Target string `json:"target"`
	// Path tells targets of one name apart. It starts at the repository's root, and may be empty.
	Path     string `json:"path,omitempty"`
	Pipeline string `json:"pipeline,omitempty"`
	ID       string `json:"id"`
	// Relapse counts the finding's earlier entries, which had stopped showing it when this one was saved.
	Relapse  int    `json:"relapse,omitempty"`
	Kind     string `json:"kind"`
	Severity string `json:"severity,omitempty"`
	Stage    string `json:"stage,omitempty"`
	Cause    string `json:"cause,omitempty"`
	// Check names the check that runs the entry, and Subject what it is about where that is no input.
	Check   string `json:"check,omitempty"`
	Subject string `json:"subject,omitempty"`
	// Input is empty where the defaults fail.
	Input string `json:"input"`
	Value any    `json:"value"`
	// Via says how a number is delivered, where a pipeline has several ways.
	Via    string `json:"via,omitempty"`
	Domain string `json:"domain,omitempty"`
	// Needs holds the other inputs that must be set.
	Needs map[string]any `json:"needs,omitempty"`
	// Before holds the steps that come before the one with Value.
	Before []Step `json:"before,omitempty"`
	// Flags names those that the finding was made with, such as "-f prod.yaml". It holds none of their values.
	Flags []string `json:"flags,omitempty"`
	// Object, a kind, and Field say where Got arrived in place of Want.
	Object string `json:"object,omitempty"`
	Field  string `json:"field,omitempty"`
	Want   any    `json:"want,omitempty"`
	Got    any    `json:"got,omitempty"`
}

// A Step is an install that comes before that of an [Entry].
type Step struct {
	// Values holds the inputs that it sets beside the entry's needs.
	Values map[string]any `json:"values,omitempty"`
	// Revision names the version of the target. Empty means the one that is checked.
	Revision string `json:"revision,omitempty"`
}

func decodeEntry(data []byte) (Entry, error) {
	var e Entry
	if err := decodeVersioned(data, &e); err != nil {
		return Entry{}, err
	}
	if e.Kind == "" {
		return Entry{}, errors.New(`not a corpus entry: it has no "kind"`)
	}
	e.Value, e.Want, e.Got = withNumbers(e.Value), withNumbers(e.Want), withNumbers(e.Got)
	withNumbers(e.Needs)
	for _, step := range e.Before {
		withNumbers(step.Values)
	}
	return e, nil
}

// decodeVersioned reads the version first, since a later format may differ in all else.
func decodeVersioned(data []byte, into any) error {
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	var header struct {
		Version int `json:"version"`
	}
	switch err := json.Unmarshal(data, &header); {
	case err != nil:
		return fmt.Errorf("not a corpus file: %w", err)
	case header.Version > Version:
		return fmt.Errorf("%w (format %d; this one reads up to %d): upgrade to read it", ErrNewerFormat, header.Version, Version)
	case header.Version < 1:
		return errors.New(`not a corpus file: it has no "version"`)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode(into)
}

// withNumbers replaces each json.Number, in place, by an int64 or a float64.
func withNumbers(value any) any {
	switch value := value.(type) {
	case json.Number:
		if n, err := value.Int64(); err == nil {
			return n
		}
		if f, err := value.Float64(); err == nil {
			return f
		}
		return value.String()
	case []any:
		for i, item := range value {
			value[i] = withNumbers(item)
		}
	case map[string]any:
		for key, item := range value {
			value[key] = withNumbers(item)
		}
	}
	return value
}

func encode(document any) ([]byte, error) {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(document)
	return data.Bytes(), err
}

// slug keeps the part of a name that is safe in a file name on every system.
func slug(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	})
	text := strings.Join(words, "-")
	return strings.TrimPrefix(text[max(len(text)-32, 0):], "-")
}
