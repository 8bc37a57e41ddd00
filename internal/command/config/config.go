// Package config reads manifestfuzz.yaml.
package config

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A Config is what the files in and above one target say about it. Lists add
// up; otherwise the file nearer to the target wins.
type Config struct {
	Expect  []properties.Expectation
	Domains map[string]properties.Domain
	// References are those of the user's own kinds.
	References []properties.Reference
	Properties []check.Property
	// CRDs are paths.
	CRDs               []string
	FailOnDependencies bool
	// Excluded is true if DIR/... leaves the target out.
	Excluded bool

	ignore []rule
}

// A Loader reads each file once. The zero Loader is ready for use.
type Loader struct {
	files map[string]*file
}

// For returns the configuration of a target, which is a file or a folder.
func (l *Loader) For(target string) (*Config, error) {
	return l.ForIn(target, func(dir string) string { return dir })
}

// ForIn is [Loader.For] with the files of another checkout, which has each of our folders at twin(dir).
func (l *Loader) ForIn(target string, twin func(dir string) string) (*Config, error) {
	target, err := filepath.Abs(target)
	if err != nil {
		return nil, err
	}
	c := &Config{Domains: map[string]properties.Domain{}}
	for _, dir := range Lineage(target) {
		source := twin(dir)
		f, ok := l.files[source]
		if !ok {
			if f, err = readDir(source); err != nil {
				return nil, err
			}
			if l.files == nil {
				l.files = map[string]*file{}
			}
			l.files[source] = f
		}
		if f == nil {
			continue
		}
		relative, err := filepath.Rel(dir, target)
		if err != nil {
			return nil, err
		}
		c.add(f, filepath.ToSlash(relative))
	}
	return c, nil
}

func (c *Config) add(f *file, target string) {
	c.Expect = append(c.Expect, f.Expect...)
	c.References = append(c.References, f.References...)
	for _, p := range f.properties {
		c.Properties = append(slices.DeleteFunc(c.Properties, func(old check.Property) bool { return old.Name == p.Name }), p)
	}
	maps.Copy(c.Domains, f.domains)
	for _, source := range f.CRDs {
		if !filepath.IsAbs(source) {
			source = filepath.Join(f.dir, source)
		}
		c.CRDs = append(c.CRDs, source)
	}
	if f.FailOnDependencies != nil {
		c.FailOnDependencies = *f.FailOnDependencies
	}
	for _, pattern := range f.Exclude {
		c.Excluded = c.Excluded || covers(pattern, target)
	}
	for _, rule := range f.Ignore {
		if rule.Target == "" || covers(rule.Target, target) {
			c.ignore = append(c.ignore, rule)
		}
	}
}

// covers reports whether a glob matches a path, or a folder above it.
func covers(pattern, name string) bool {
	pattern = path.Clean(strings.TrimPrefix(strings.TrimSuffix(pattern, "/..."), "/"))
	return doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(path.Join(pattern, "**"), name)
}

// Lineage returns the folders from the repository's root down to an absolute
// path. Outside a repository they start at the working directory if that lies
// above the path, and otherwise at the path itself.
func Lineage(target string) []string {
	if info, err := os.Stat(target); err == nil && !info.IsDir() {
		target = filepath.Dir(target)
	}
	// Without a working directory, there is only the repository to go by.
	working, _ := os.Getwd()
	var dirs []string
	fallback := []string{target}
	for dir := target; ; dir = filepath.Dir(dir) {
		dirs = append([]string{dir}, dirs...)
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dirs
		}
		if dir == working {
			fallback = dirs
		}
		if dir == filepath.Dir(dir) {
			return fallback
		}
	}
}

type rule struct {
	ID     string `json:"id"`
	Input  string `json:"input"`
	Kind   string `json:"kind"`
	File   string `json:"file"`
	Target string `json:"target"`
	Reason string `json:"reason"`
}

// Ignores returns the reason of the first rule that matches a site of a finding.
func (c *Config) Ignores(f properties.Finding, site properties.Site) (reason string, ok bool) {
	for _, rule := range c.ignore {
		if (rule.ID == "" || rule.ID == f.ID) &&
			(rule.Kind == "" || rule.Kind == string(f.Kind)) &&
			(rule.Input == "" || matchesInput(rule.Input, f.Input)) &&
			(rule.File == "" || covers(rule.File, site.File)) {
			return rule.Reason, true
		}
	}
	return "", false
}

// matchesInput is no glob, because the names of inputs hold brackets and slashes.
func matchesInput(pattern, input string) bool {
	expression := strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")
	matched, err := regexp.MatchString(`^`+expression+`($|[.\[])`, input)
	return err == nil && matched
}
