package main

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/samber/lo"
	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/registry"
)

const password = "correct-horse"

// A depot is a chart repository, an OCI registry and a catalogue, on the loopback. The first step of a path picks its mood.
type depot struct {
	*httptest.Server
	requests atomic.Int64
}

func newDepot(t *testing.T) *depot {
	archive := lo.Must(os.ReadFile(lo.Must(chartutil.Save(&chart.Chart{
		Metadata:  &chart.Metadata{APIVersion: "v2", Name: "lamp", Version: "1.2.0"},
		Templates: []*common.File{{Name: "templates/lamp.yaml", Data: []byte("apiVersion: light.example.org/v1\nkind: Lamp\nmetadata: {name: a}\nspec: {watts: {{ .Values.watts }}}\n")}},
	}, t.TempDir()))))
	digest := func(data string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(data))) }
	config := `{"apiVersion": "v2", "name": "lamp", "version": "1.2.0"}`
	manifest := fmt.Sprintf(`{"schemaVersion": 2, "config": {"mediaType": %q, "digest": %q, "size": %d}, "layers": [{"mediaType": %q, "digest": %q, "size": %d}]}`,
		registry.ConfigMediaType, digest(config), len(config), registry.ChartLayerMediaType, digest(string(archive)), len(archive))
	index := "apiVersion: v1\nentries:\n  lamp: [{apiVersion: v2, name: lamp, version: 1.2.0, urls: [lamp.tgz], digest: '%s'}]\n"
	files := map[string]string{
		"index.yaml": fmt.Sprintf(index, digest(string(archive))[len("sha256:"):]), "lamp.tgz": string(archive),
		"light.example.org/lamp_v1.json": `{"type": "object", "properties": {"spec": {"type": "object"}}}`,
		"lamp/tags/list":                 `{"tags": ["0.9.0", "1.2.0", "2.0.0"]}`,
		"lamp/manifests/1.2.0":           manifest, "lamp/manifests/" + digest(manifest): manifest,
		"lamp/blobs/" + digest(config): config, "lamp/blobs/" + digest(string(archive)): string(archive),
	}
	d := &depot{}
	d.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		d.requests.Add(1)
		mood, name, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/v2")[1:], "/")
		body, found := files[name]
		switch _, given, _ := r.BasicAuth(); {
		case mood == "slow":
			<-r.Context().Done()
			return
		case mood == "private" && given != password:
			w.Header().Set("WWW-Authenticate", `Basic realm="depot"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		case !found || mood == "empty":
			w.WriteHeader(http.StatusNotFound)
			return
		case mood == "unsigned" && name == "index.yaml":
			body = fmt.Sprintf(index, "")
		case mood == "garbled", (mood == "swapped" || mood == "unsigned") && name == "lamp.tgz":
			body = "<html>Please sign in"
		}
		w.Header().Set("Content-Type", lo.Ternary(body == manifest, "application/vnd.oci.image.manifest.v1+json", "application/octet-stream"))
		w.Header().Set("Content-Length", fmt.Sprint(len(body)))
		w.Header().Set("Docker-Content-Digest", digest(body))
		_, _ = w.Write([]byte(lo.Ternary(mood == "cut", body[:len(body)/2], body)))
	}))
	t.Cleanup(d.Close)
	return d
}

// inFolder returns a way to run the command among some files, with a cache and Helm's settings of its own.
func inFolder(t *testing.T, catalog string, files map[string]string) (dir string, run func(args ...string) (int, string)) {
	dir = t.TempDir()
	for name, text := range files {
		lo.Must0(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
		lo.Must0(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666))
	}
	return dir, func(args ...string) (int, string) {
		command := exec.CommandContext(t.Context(), "manifestfuzz", args...)
		command.Dir, command.Env = dir, []string{
			"HOME=" + dir, "MANIFESTFUZZ_CACHE=" + filepath.Join(dir, ".cache"), "HELM_CONFIG_HOME=" + filepath.Join(dir, ".helm"), "MANIFESTFUZZ_CATALOG=" + catalog,
		}
		output, err := command.CombinedOutput()
		return lo.Must(statusOf(err)), string(output)
	}
}

func application(repository string) string {
	return "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: a}\nspec:\n  source:\n    repoURL: " + repository +
		"\n    chart: lamp\n    targetRevision: 1.x\n    helm: {valuesObject: {watts: 5, wats: 7}}\n"
}

func TestFetchServesCheck(t *testing.T) {
	d := newDepot(t)
	host := strings.TrimPrefix(d.URL, "http://")
	for name, files := range map[string]map[string]string{
		"HTTP": {"a.yaml": application(d.URL + "/open")},
		"OCI":  {"a.yaml": application(host + "/open")},
		"HTTP with Helm's credentials": {
			"a.yaml":                  application(d.URL + "/private"),
			".helm/repositories.yaml": "repositories: [{name: own, url: '" + d.URL + "/private/', username: me, password: " + password + "}]",
		},
		"OCI with Helm's credentials": {
			"a.yaml":                     application(host + "/private"),
			".helm/registry/config.json": fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, host, base64.StdEncoding.EncodeToString([]byte("me:"+password))),
		},
		"helmCharts": {"kustomization.yaml": "helmCharts: [{name: lamp, version: 1.2.0, repo: '" + d.URL + "/open', valuesInline: {watts: 5, wats: 7}}]"},
		"dependency": {
			"a.yaml":        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: a}\nspec: {source: {repoURL: 'https://example.org/own', path: a}}",
			"a/Chart.yaml":  "{apiVersion: v2, name: a, version: 1.0.0, dependencies: [{name: lamp, version: ^1, repository: '" + d.URL + "/open'}]}",
			"a/values.yaml": "lamp: {watts: 5, wats: 7}",
		},
	} {
		_, run := inFolder(t, d.URL+"/open", files)
		check := []string{"check", "./...", "--as-given", "--server", "off"}
		before := d.requests.Load()
		if status, output := run(check...); status != 2 || !strings.Contains(output, "manifestfuzz fetch") || d.requests.Load() != before {
			t.Errorf("%s: before fetch, check ends with %d after %d requests:\n%s", name, status, d.requests.Load()-before, output)
		}
		if status, output := run("fetch", "./...", "--plain-http"); status != 0 || !strings.Contains(output, "Fetched the schema light.example.org/lamp_v1.json") {
			t.Errorf("%s: fetch ends with %d:\n%s", name, status, output)
		}
		before = d.requests.Load()
		if status, output := run(check...); status != 1 || !strings.Contains(output, "wats") || d.requests.Load() != before {
			t.Errorf("%s: after fetch, check ends with %d:\n%s", name, status, output)
		}
	}
}

func TestFetchStoresNothingFromABadServer(t *testing.T) {
	d := newDepot(t)
	host := strings.TrimPrefix(d.URL, "http://")
	closed := httptest.NewServer(nil)
	closed.Close()
	for repository, want := range map[string]string{
		d.URL + "/slow": "within 300ms", host + "/slow": "within 300ms", d.URL + "/private": "401", host + "/private": "credential",
		"http://me:wrong-" + password + "@" + host + "/private": "401",
		d.URL + "/empty": "404", d.URL + "/garbled": "index", d.URL + "/cut": "EOF", host + "/cut": "EOF",
		d.URL + "/swapped": "digest", d.URL + "/unsigned": "not a chart", closed.URL: "refused",
	} {
		dir, run := inFolder(t, d.URL+"/empty", map[string]string{"a.yaml": application(repository)})
		status, output := run("fetch", "./...", "--plain-http", "--timeout", lo.Ternary(strings.HasSuffix(repository, "slow"), "300ms", "1m"))
		said := strings.Contains(output, want)
		if stored, _ := os.ReadDir(filepath.Join(dir, ".cache", "charts")); status != 2 || !said || strings.Contains(output, password) || len(stored) > 0 {
			t.Errorf("%s: status %d, %d files, and no word of %s:\n%s", repository, status, len(stored), want, output)
		}
	}
}

func TestFetchTellsAMissingSchemaFromABadCatalogue(t *testing.T) {
	d := newDepot(t)
	for mood, want := range map[string]int{"empty": 0, "private": 2, "garbled": 2, "cut": 2, "slow": 2} {
		dir, run := inFolder(t, d.URL+"/"+mood, map[string]string{"a.yaml": "apiVersion: light.example.org/v1\nkind: Lamp\nmetadata: {name: a}"})
		status, output := run("fetch", "a.yaml", "--timeout", lo.Ternary(mood == "slow", "300ms", "1m"))
		if _, err := os.Stat(filepath.Join(dir, ".cache", "schemas")); status != want || !strings.Contains(output, "lamp_v1.json") || err == nil {
			t.Errorf("%s: status %d, want %d:\n%s", mood, status, want, output)
		}
	}
}
