package export

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2/maybe"

	"github.com/manifestfuzz/manifestfuzz/corpus"
	"github.com/manifestfuzz/manifestfuzz/internal/command/shipped"
	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// The reasons why Promote leaves an entry out.
var (
	ErrShipped    = errors.New("the shipped corpus has this value already")
	ErrNotGeneral = errors.New("the fault belongs to this pipeline alone")
)

// CatalogFile returns the file of the shipped corpus in a checkout of manifestfuzz.
func CatalogFile(checkout string) string { return filepath.Join(checkout, "corpus", "values.json") }

// Promote adds an entry's value to the shipped corpus in a checkout, and returns
// the cause that it is filed under. The value must break a shipped pattern of the
// entry's cause, so that the corpus holds no claim which its tests cannot prove.
func Promote(ctx context.Context, server properties.Server, checkout string, e corpus.Entry) (cause string, err error) {
	file := CatalogFile(checkout)
	data, err := userfile.Read(file)
	if err != nil {
		return "", fmt.Errorf("%s is no checkout of manifestfuzz: %w", checkout, err)
	}
	catalog, err := corpus.ParseCatalog(data)
	if err != nil {
		return "", fmt.Errorf("%s: %w", file, err)
	}
	if domain, _ := properties.DomainNamed(e.Domain); !domain.Legal(e.Value) {
		return "", fmt.Errorf("%w: its input is no scalar of a named domain", ErrNotGeneral)
	}
	for _, cause := range catalog.Causes {
		if slices.ContainsFunc(cause.Values, func(v corpus.Value) bool { return v.Domain == e.Domain && v.Value == e.Value }) {
			return cause.Name, ErrShipped
		}
	}
	for _, pattern := range catalog.Patterns {
		if pattern.Family != e.Cause {
			continue
		}
		value, broke, err := shipped.Observe(ctx, server, pattern, e.Domain, e.Value)
		if err != nil {
			return "", err
		}
		if broke {
			cause = addFound(&catalog, pattern, value)
			return cause, writeCatalog(file, catalog)
		}
	}
	return "", fmt.Errorf("%w: the value breaks no shipped pattern of the cause %q", ErrNotGeneral, e.Cause)
}

func addFound(catalog *corpus.Catalog, pattern corpus.Pattern, value corpus.Value) string {
	name := "found-" + pattern.Name
	i := slices.IndexFunc(catalog.Causes, func(c corpus.Cause) bool { return c.Name == name })
	if i < 0 {
		i = len(catalog.Causes)
		catalog.Causes = append(catalog.Causes, corpus.Cause{Name: name, Pattern: pattern.Name, Why: pattern.Summary})
	}
	catalog.Causes[i].Values = append(catalog.Causes[i].Values, value)
	return name
}

func writeCatalog(file string, catalog corpus.Catalog) error {
	data, err := FormatCatalog(catalog)
	if err != nil {
		return err
	}
	// The file is compiled in, so half of it must never be left behind.
	return maybe.WriteFile(file, data, 0o644)
}

// FormatCatalog returns a catalog's file. Each value has one line, which keeps diffs easy to review.
func FormatCatalog(catalog corpus.Catalog) ([]byte, error) {
	data, err := indented(catalog)
	if err != nil {
		return nil, err
	}
	const opening, closing = "\n        {\n", "\n        }"
	var file bytes.Buffer
	for {
		start := bytes.Index(data, []byte(opening))
		if start < 0 {
			return append(file.Bytes(), data...), nil
		}
		brace := start + len(opening) - len("{\n")
		end := brace + bytes.Index(data[brace:], []byte(closing)) + len(closing)
		file.Write(data[:brace])
		if err := json.Compact(&file, data[brace:end]); err != nil {
			return nil, err
		}
		data = data[end:]
	}
}
