package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/pipelines/helm"
)

// tenfold checks the target that write makes for a size of 1, and that for 10.
func tenfold(work, name string, write func(dir string, size int) (target string, _ error)) error {
	var sizes []measured
	for _, size := range []int{1, 10} {
		dir, err := os.MkdirTemp(work, "")
		if err != nil {
			return err
		}
		target, err := write(dir, size)
		if err != nil {
			return err
		}
		m, err := medianCheck(work, target)
		if err != nil {
			return err
		}
		sizes = append(sizes, m)
	}
	one, ten := sizes[0], sizes[1]
	fmt.Printf("%s: %.1f s and %d MB, which is %.1f times the time and %.1f times the memory\n",
		name, ten.wall.Seconds(), ten.peakMB, float64(ten.wall)/float64(one.wall), float64(ten.peakMB)/float64(one.peakMB))
	return nil
}

// benchCopies makes a large chart of a real one, and then a repository of many.
func benchCopies(work, chart string) error {
	return errors.Join(
		tenfold(work, "  ten times the chart", func(dir string, size int) (string, error) {
			return dir, writeUmbrella(dir, chart, 0, size)
		}),
		tenfold(work, "  ten times the targets", func(dir string, size int) (_ string, err error) {
			for i := range size {
				err = errors.Join(err, writeUmbrella(filepath.Join(dir, fmt.Sprint(i)), chart, i, i+1))
			}
			return dir + "/...", err
		}))
}

// writeUmbrella writes a chart that holds another under an alias for each number from first up to end.
func writeUmbrella(dir, chart string, first, end int) error {
	description, err := helm.Chart(chart).Describe()
	if err != nil {
		return err
	}
	text := "apiVersion: v2\nname: umbrella\nversion: 1.0.0\ndependencies:\n"
	for i := first; i < end; i++ {
		text += fmt.Sprintf("  - {name: %q, version: '>=0.0.0-0', alias: copy%d}\n", description.Name, i)
	}
	return errors.Join(os.CopyFS(filepath.Join(dir, "charts", description.Name), os.DirFS(chart)), writeFiles(dir, map[string]string{"Chart.yaml": text}))
}

// benchKeys grows one map that a template only passes on.
func benchKeys(work string) error {
	return tenfold(work, "5,000 keys against 500", func(dir string, size int) (string, error) {
		var values strings.Builder
		values.WriteString("settings:\n")
		for i := range 500 * size {
			fmt.Fprintf(&values, "  key%d: value%d\n", i, i)
		}
		return dir, writeFiles(dir, map[string]string{
			"Chart.yaml":              "apiVersion: v2\nname: keys\nversion: 1.0.0\n",
			"values.yaml":             values.String(),
			"templates/settings.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\ndata:\n  {{- toYaml .Values.settings | nindent 2 }}\n",
		})
	})
}

func writeFiles(dir string, files map[string]string) (err error) {
	for name, text := range files {
		path := filepath.Join(dir, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644))
	}
	return err
}
