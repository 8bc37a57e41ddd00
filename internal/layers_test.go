// Package internal_test keeps the imports running one way.
package internal_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// steps lists the folders in the order that a case lives them. A package may import
// those of its own step and of earlier ones.
var steps = [][]string{
	{"internal/model", "internal/memo", "internal/evidence", "corpus"},
	{"internal/files", "internal/secret", "internal/unknown"},
	{"internal/templates"},
	{"pipelines"},
	{"properties"},
	{"envtest"},
	{"internal/inputs"},
	{"internal/judge"},
	{"internal/check"},
	{"internal/checks"},
	{"internal/rank"},
	{"internal/search"},
	// The core knows only what a pipeline is, and none of the renderers.
	{"pipelines/"},
	{"internal/gitops"},
	{"internal/command"},
	{"fuzz", "cmd", "internal/tools", "examples"},
}

// strangers may not import each other, whatever their steps.
var strangers = [][2]string{
	{"internal/inputs", "envtest"}, {"internal/judge", "envtest"}, {"internal/search", "envtest"},
	{"internal/rank", "internal/judge"}, {"internal/rank", "internal/check"}, {"internal/rank", "internal/checks"},
}

func within(path, folder string) bool {
	return path == folder || strings.HasPrefix(path, strings.TrimSuffix(folder, "/")+"/")
}

func stepOf(path string) int {
	for i, folders := range slices.Backward(steps) {
		if slices.ContainsFunc(folders, func(folder string) bool { return within(path, folder) }) {
			return i
		}
	}
	return -1
}

// checkOf returns the folder of the check that a package belongs to, or "".
func checkOf(path string) string {
	rest, _ := strings.CutPrefix(path, "internal/checks/")
	if name, _, _ := strings.Cut(rest, "/"); rest != path {
		return name
	}
	return ""
}

func TestImportsRunOneWay(t *testing.T) {
	const module = "github.com/manifestfuzz/manifestfuzz/"
	out, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	edges := 0
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		from := strings.TrimPrefix(paths[0], module)
		for _, to := range paths[1:] {
			to, ours := strings.CutPrefix(to, module)
			if !ours {
				continue
			}
			edges++
			switch {
			case stepOf(from) < 0 || stepOf(to) < 0:
				t.Errorf("%s or %s has no step", from, to)
			case stepOf(to) > stepOf(from):
				t.Errorf("%s imports %s, which comes later", from, to)
			case slices.ContainsFunc(strangers, func(pair [2]string) bool { return within(from, pair[0]) && within(to, pair[1]) }),
				checkOf(to) != "" && checkOf(to) != checkOf(from) && from != "internal/checks" && !within(from, "internal/tools"):
				t.Errorf("%s must not know of %s", from, to)
			}
		}
	}
	if edges == 0 {
		t.Error("no import was seen")
	}
}
