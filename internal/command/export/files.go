package export

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/corpus"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// A Bundle is what an export made, and what it had to leave out.
type Bundle struct {
	// Files holds each file's content by its name, which has no folder in it.
	Files map[string][]byte
	// Skipped has one line for each entry that the format cannot express.
	Skipped []string
}

func newBundle() Bundle { return Bundle{Files: map[string][]byte{}} }

func (b *Bundle) skip(e corpus.Entry, why error) {
	b.Skipped = append(b.Skipped, fmt.Sprintf("%s: %v", title(e), why))
}

// Write puts the files into a folder. It leaves the folder's other files alone.
func (b Bundle) Write(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	var problems []error
	for name, data := range b.Files {
		problems = append(problems, os.WriteFile(filepath.Join(dir, name), data, 0o644))
	}
	return errors.Join(problems...)
}

// Applied returns an entry for each shipped value of a domain, as the value of one input.
func Applied(domain, input string) ([]corpus.Entry, error) {
	if _, err := model.ParsePath(input); err != nil {
		return nil, err
	}
	var entries []corpus.Entry
	for _, cause := range corpus.Shipped().Causes {
		for _, value := range cause.Values {
			if value.Domain == domain {
				entries = append(entries, corpus.Entry{
					Version: corpus.Version, Target: "shipped", ID: fmt.Sprintf("%s-%d", cause.Name, len(entries)+1),
					Kind: value.Kind, Input: input, Value: value.Value, Domain: domain,
				})
			}
		}
	}
	if len(entries) == 0 {
		return nil, fmt.Errorf("no values are shipped for the domain %q; there are %s", domain, strings.Join(corpus.Domains(), ", "))
	}
	return entries, nil
}

// title names an entry on one line, whatever its fields hold.
func title(e corpus.Entry) string {
	what := "the defaults"
	if e.Input != "" {
		what = e.Input
	}
	quoted := fmt.Sprintf("%q", fmt.Sprintf("%s: %s of %s (%s)", e.Target, e.Kind, what, e.ID))
	return quoted[1 : len(quoted)-1]
}

var unsafeInName = regexp.MustCompile(`[^a-z0-9]+`)

// fileName is readable, safe on every system, and differs for different parts.
func fileName(parts ...string) string {
	name := strings.Trim(unsafeInName.ReplaceAllString(strings.ToLower(strings.Join(parts, " ")), "-"), "-")
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return strings.TrimPrefix(fmt.Sprintf("%.80s-%x", name, sum[:3]), "-")
}
