package pipelines

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
)

// TemplateDir returns the pipeline of the *.tmpl files in a folder and below it,
// with the data in its values.yaml or values.yml. Whole numbers there are int64.
//
// The files share their defines, and have the functions of [WithSprig]. A file
// whose name starts with _ is only for its defines. So is one that names another
// format, as nginx.conf.tmpl does; other files can include it by its path.
// Hidden folders, and those with values of their own, are left out.
func TemplateDir(dir string, options ...Option) Pipeline {
	s := settingsOf(options)
	s.sprig = true
	return templatePipeline(sync.OnceValues(func() (*templates, error) {
		files, err := readTemplates(dir)
		if err != nil {
			return nil, err
		}
		var entries []string
		for _, file := range files {
			if makesManifests(file) {
				entries = append(entries, file.name)
			}
		}
		if len(entries) == 0 {
			return nil, fmt.Errorf("%s: no *.tmpl file makes manifests", dir)
		}
		values, err := readValues(dir)
		if err != nil {
			return nil, err
		}
		s.name = cmp.Or(s.name, entries[0])
		t, err := loadTemplates(files, entries, values, s)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", dir, err)
		}
		return t, nil
	}))
}

func makesManifests(file templateFile) bool {
	name := strings.TrimSuffix(path.Base(file.name), ".tmpl")
	switch extension := strings.ToLower(path.Ext(name)); {
	case strings.HasPrefix(name, "_"):
		return false
	case extension == "" || extension == ".yaml" || extension == ".yml":
		return true
	}
	return strings.Contains(file.text, "apiVersion")
}

func readTemplates(dir string) ([]templateFile, error) {
	if _, err := os.Stat(dir); err != nil {
		return nil, err
	}
	var files []templateFile
	size := 0
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		full := filepath.Join(dir, name)
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", dir, err)
		case name == ".":
			return nil
		case entry.IsDir() && (strings.HasPrefix(entry.Name(), ".") || valuesFile(full) != ""):
			return fs.SkipDir
		case entry.IsDir() || strings.HasPrefix(entry.Name(), ".") || path.Ext(name) != ".tmpl":
			return nil
		}
		text, err := userfile.ReadText(full)
		if size += len(text); size > userfile.MaxInput {
			return fmt.Errorf("%s: the templates are larger than the limit of %d MiB", dir, userfile.MaxInput>>20)
		}
		files = append(files, templateFile{name: name, text: text})
		return err
	})
	return files, err
}

func valuesFile(dir string) string {
	for _, name := range []string{"values.yaml", "values.yml"} {
		if _, err := os.Lstat(filepath.Join(dir, name)); !errors.Is(err, fs.ErrNotExist) {
			return filepath.Join(dir, name)
		}
	}
	return ""
}

// readValues merges the documents of the values file by their top keys.
func readValues(dir string) (map[string]any, error) {
	values := map[string]any{}
	name := valuesFile(dir)
	if name == "" {
		return values, nil
	}
	text, err := userfile.ReadText(name)
	if err != nil {
		return nil, err
	}
	for _, part := range Split(text) {
		// The padding makes an error give the line of the file.
		content, _, err := decodeYAML(strings.Repeat("\n", part.Line-1) + part.Text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		entries, ok := content.(map[string]any)
		if !ok && content != nil {
			return nil, fmt.Errorf("%s: the values are not a mapping", name)
		}
		for key, value := range entries {
			values[key] = value
		}
	}
	return values, nil
}
