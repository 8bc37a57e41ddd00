package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/command/report"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// An input is one that an edited line prints, with the others that make the line run.
type input struct {
	name  string
	needs pipelines.Values
}

type line struct {
	file   string
	number int
}

var valueName = regexp.MustCompile(`\.Values\.([\w.]+)`)

// edit runs fix on a copy of a chart. The edited inputs are those with a finding
// on an edited line, and those that such a line names.
func edit(ctx context.Context, chart, copied, corpus string) (lines int, inputs []input, err error) {
	if said, err := exec.CommandContext(ctx, *command, "fix", copied, "--write").CombinedOutput(); err != nil {
		return 0, nil, fmt.Errorf("fix: %w: %s", err, said)
	}
	edited, err := editedLines(chart, copied)
	if err != nil || len(edited) == 0 {
		return 0, nil, err
	}
	text, err := exec.CommandContext(ctx, *command, "check", chart, "--format", "json", "--fail-on", "never", "--corpus", corpus).Output()
	var r report.Report
	if err := errors.Join(err, json.Unmarshal(text, &r)); err != nil {
		return 0, nil, fmt.Errorf("check: %w", err)
	}
	add := func(name string, needs pipelines.Values) {
		if name != "" && !slices.ContainsFunc(inputs, func(in input) bool { return in.name == name }) {
			inputs = append(inputs, input{name, needs})
		}
	}
	for _, f := range r.Targets[0].Findings {
		for _, site := range f.Sites {
			if text, ok := edited[line{site.File, site.Line}]; ok {
				needs := f.Needs
				if site.Needs != nil {
					needs = site.Needs
				}
				add(f.Input, needs)
				for _, match := range valueName.FindAllStringSubmatch(text, -1) {
					add(match[1], needs)
				}
			}
		}
	}
	// A fault that another one hid is not in the report.
	for _, text := range edited {
		for _, match := range valueName.FindAllStringSubmatch(text, -1) {
			add(match[1], nil)
		}
	}
	return len(edited), inputs, nil
}

// editedLines returns the new text of each line that differs. fix adds and removes none.
func editedLines(chart, copied string) (map[line]string, error) {
	edited := map[line]string{}
	return edited, fs.WalkDir(os.DirFS(copied), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		before, beforeErr := os.ReadFile(filepath.Join(chart, name))
		after, afterErr := os.ReadFile(filepath.Join(copied, name))
		old := strings.Split(string(before), "\n")
		for i, text := range strings.Split(string(after), "\n") {
			if i >= len(old) || old[i] != text {
				edited[line{name, i + 1}] = text
			}
		}
		return errors.Join(beforeErr, afterErr)
	})
}
