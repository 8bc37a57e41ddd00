package main

import (
	"encoding/base64"
	"encoding/hex"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/tools/txtar"
)

// Each made-up secret has this word and a number of its own, or these digits.
var canary = regexp.MustCompile(`(?i)canary\d\w*|7391\.?486|7\.391486`)

// canariesIn also looks through base64, twice over, and through hex.
func canariesIn(text string, depth int) []string {
	found := canary.FindAllString(text, -1)
	for _, run := range regexp.MustCompile(`[A-Za-z0-9+/]{8,}`).FindAllString(text, -1) {
		for skip := 0; skip < 4 && depth < 2; skip++ {
			fromBase64, _ := base64.RawStdEncoding.DecodeString(run[skip:])
			fromHex, _ := hex.DecodeString(run[skip:])
			found = append(found, canariesIn(string(fromBase64)+" "+string(fromHex), depth+1)...)
		}
	}
	return found
}

func TestNoOutputHoldsAUsersValue(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/secrets.txtar")
	if err != nil {
		t.Fatal(err)
	}
	files, err := txtar.FS(archive)
	if err != nil {
		t.Fatal(err)
	}
	program := []string{"program", "--exec", "sh render.sh {{ns}}", "--input", "ns=canary37input", "--input", "DB_PASSWORD=Canary38Input"}
	for name, test := range map[string]struct {
		target []string
		// status is that of check.
		status int
	}{
		"a chart":                              {[]string{"chart", "-f", "prod.yaml", "--set", "apiToken=Canary39Set,env[1].value=Canary40Set", "--set", "account=73914862"}, 1},
		"a chart that the user's values break": {[]string{"chart", "-f", "breaks.yaml", "--set", "apiToken=Canary41Set: x"}, 1},
		"a chart that cannot parse":            {[]string{"chart", "--set", `db.password=Canary98"Set`}, 1},
		"a chart that refuses them":            {[]string{"strict", "--set", "mode=Canary42Set"}, 2},
		"a schema that refuses them":           {[]string{"strict", "--set", "code=Canary43Set"}, 2},
		"a values file that does not parse":    {[]string{"chart", "-f", "alias.yaml"}, 2},
		"a bad --set":                          {[]string{"chart", "--set", "apiToken=a,Canary44Set"}, 2},
		"a value in a subchart's place":        {[]string{"chart", "--set", "sub=Canary45Set"}, 2},
		"variables":                            {[]string{"variables"}, 1},
		"variables that do not parse":          {[]string{"badvariables"}, 2},
		"a program":                            {program, 1},
		"a program that fails":                 {append(slices.Clone(program), "--input", "FAIL=yes"), 1},
		"a bad --input":                        {[]string{"program", "--exec", "true", "--input", "Canary46Input"}, 2},
		"a kustomization":                      {[]string{"overlay"}, 1},
		"a kustomization that does not build":  {[]string{"badoverlay"}, 2},
		"plain manifests":                      {[]string{"plain"}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, out := t.TempDir(), t.TempDir()
			if err := os.CopyFS(dir, files); err != nil {
				t.Fatal(err)
			}
			run := func(args ...string) int {
				command := exec.CommandContext(t.Context(), "manifestfuzz", args...)
				command.Dir, command.Env = dir, append(os.Environ(), "DEPLOY_KEY=Canary47Environment")
				output, err := command.CombinedOutput()
				status, err := statusOf(err)
				if found := canariesIn(string(output), 0); len(found) > 0 || err != nil {
					t.Errorf("%q prints %q (%v):\n%.3000s", args, found, err, output)
				}
				return status
			}
			on := func(command string, flags ...string) int {
				return run(slices.Concat([]string{command}, test.target, []string{"--corpus", filepath.Join(out, "corpus")}, flags)...)
			}
			// The JSON report has all that any format can show, so the others spare the server's start.
			if status := on("check", "--show", "low", "--verbose", "--format", "json", "--output", filepath.Join(out, "report")); status != test.status {
				t.Fatalf("check exits with %d, want %d", status, test.status)
			}
			if test.status == 1 {
				if status := on("replay"); status != 1 {
					t.Errorf("replay exits with %d, and so no longer shows the fault", status)
				}
				for _, format := range []string{"sarif", "junit", "html"} {
					on("check", "--server", "off", "--show", "low", "--format", format)
				}
				on("check", "--server", "off", "--baseline", filepath.Join(out, "baseline"), "--write-baseline")
				on("fuzz", "--server", "off", "--time", "1s")
				on("replay", "--server", "off", "--format", "json")
				on("fix", "--server", "off")
				run("corpus", "list", "--corpus", filepath.Join(out, "corpus"))
				for _, format := range []string{"json", "helm-values", "helm-unittest", "go-fuzz"} {
					run("corpus", "export", "--corpus", filepath.Join(out, "corpus"), "--chart", "chart", "--format", format, "--out", filepath.Join(out, format))
				}
			}
			err := filepath.WalkDir(out, func(path string, entry fs.DirEntry, err error) error {
				if err != nil || entry.IsDir() {
					return err
				}
				data, err := os.ReadFile(path)
				if found := canariesIn(strings.TrimPrefix(path, out)+string(data), 0); len(found) > 0 {
					t.Errorf("%s holds %q", path, found)
				}
				return err
			})
			if err != nil {
				t.Fatal(err)
			}
		})
	}
}

func TestATargetsPathIsNoSecret(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "wombat")
	err := os.CopyFS(dir, fstest.MapFS{
		"kustomization.yaml": {Data: []byte("resources: [all.yaml]")},
		"all.yaml": {Data: []byte("{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: a}, spec: {values: {name: wombat}}}\n---\n" +
			"{apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {version: 1}}}")},
	})
	if err != nil {
		t.Fatal(err)
	}
	output, _ := exec.CommandContext(t.Context(), "manifestfuzz", "check", dir, "--corpus", t.TempDir()).CombinedOutput()
	if !strings.Contains(string(output), "kustomize build "+dir) {
		t.Errorf("got %s", output)
	}
}
