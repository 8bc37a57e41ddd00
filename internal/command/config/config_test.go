package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/manifestfuzz/manifestfuzz/properties"
)

// repository writes the files of a txtar archive below a .git.
func repository(t *testing.T, archive string) string {
	t.Helper()
	root := t.TempDir()
	files, err := txtar.FS(txtar.Parse([]byte("-- .git/HEAD --\n" + archive)))
	if err == nil {
		err = os.CopyFS(root, files)
	}
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func load(t *testing.T, target ...string) *Config {
	t.Helper()
	c, err := new(Loader).For(filepath.Join(target...))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func sample(t testing.TB) string {
	t.Helper()
	data, err := os.ReadFile("testdata/v1/manifestfuzz.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestVersion1StaysReadableHoweverItIsSaved(t *testing.T) {
	text := sample(t)
	for name, saved := range map[string]string{
		"manifestfuzz.yaml": "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n"),
		"manifestfuzz.yml":  "# Ours.\n---\n" + text + "---\n# No more.\n",
	} {
		root := repository(t, "-- "+name+" --\n"+saved)
		c := load(t, root, "charts/shop")
		reason, _ := c.Ignores(properties.Finding{ID: "3f9a1c07"}, properties.Site{})
		if reason != "Only we set it." || !c.FailOnDependencies || c.Excluded || !load(t, root, "charts/old").Excluded ||
			!slices.Equal(c.CRDs, []string{filepath.Join(root, "crds")}) ||
			!slices.Equal(c.Expect, []properties.Expectation{{Kind: "Service", Name: "hub", Namespace: "hub-system"}}) ||
			c.Domains["image.tag"].Name() != "image-tag" || len(c.Domains) != 2 {
			t.Errorf("%s gives %+v", name, c)
		}
	}
}

func TestListsAddUpAndTheNearestFileWins(t *testing.T) {
	root := repository(t, `
-- manifestfuzz.yaml --
expect: [{kind: Service, name: outside}]
-- inner/.git --
-- inner/manifestfuzz.yaml --
failOnDependencies: true
domains: {port: port, tag: port}
expect: [{kind: Service, name: top}]
-- inner/shop/manifestfuzz.yaml --
failOnDependencies: false
domains: {tag: image-tag}
expect: [{kind: Service, name: shop}]
ignore:
  # - {id: "1", reason: none}
-- inner/shop/pod.yaml --
`)
	c := load(t, root, "inner/shop/pod.yaml")
	if c.FailOnDependencies || c.Domains["tag"].Name() != "image-tag" || c.Domains["port"].Name() != "port" ||
		!slices.Equal(c.Expect, []properties.Expectation{{Kind: "Service", Name: "top"}, {Kind: "Service", Name: "shop"}}) {
		t.Errorf("got %+v", c)
	}
}

func TestIgnore(t *testing.T) {
	finding := properties.Finding{ID: "3f9a1c07", Kind: properties.TypeChanged, Input: "ingress.hosts[0].name"}
	for rule, want := range map[string]bool{
		`id: 3f9a1c07`:                       true,
		`id: 3f9a1c08`:                       false,
		`input: "ingress.hosts[0].name"`:     true,
		`input: "ingress.hosts[*].name"`:     true,
		`input: ingress.hosts`:               true,
		`input: "*.name"`:                    true,
		`input: ingress.host`:                false,
		`input: hosts`:                       false,
		`kind: type-changed, input: ingress`: true,
		`kind: parse-error, input: ingress`:  false,
		`file: templates`:                    true,
		`file: "**/ingress.yaml"`:            true,
		`file: ingress.yaml`:                 false,
		`target: charts/...`:                 true,
		`target: ./charts/s*`:                true,
		`target: charts/shopping`:            false,
	} {
		c := load(t, repository(t, "-- manifestfuzz.yaml --\nignore: [{reason: why, "+rule+"}]"), "charts/shop")
		if _, got := c.Ignores(finding, properties.Site{File: "templates/ingress.yaml"}); got != want {
			t.Errorf("%s: ignores is %v", rule, got)
		}
	}
}

var mistakes = map[string]string{
	"ignor: []":                                `unknown key "ignor" (did you mean "ignore"?)`,
	"exec: rm":                                 `unknown key "exec"`,
	"ignore: [{imput: a, reason: b}]":          `ignore[0]: unknown key "imput" (did you mean "input"?)`,
	"ignore: [{input: a, kind: name-drift}]":   `missing property 'reason'`,
	"ignore: [{reason: all}]":                  `needs reason and one of`,
	"ignore: [{id: 12345678, reason: b}]":      `put it in quotes`,
	"ignore: [{kind: type-change, reason: b}]": `did you mean "type-changed"?`,
	"exclude: ['[']":                           `not a valid glob`,
	"domains: {tag: imagetag}":                 `did you mean "image-tag"?`,
	"domains: {tag: []}":                       `domains.tag: minItems`,
	"domains: {tag: [{a: b}]}":                 `got object`,
	"domains: {'a[': port}":                    `domains: `,
	"expect: [{kind: Service}]":                `needs kind and one of name, namespace`,
	"exclude: [a]\nexclude: [b]":               `"exclude" already set`,
	"exclude: [a]\n---\nexclude: [b]":          `more than one document`,
	"- a":                                      `not a mapping`,
	"# One.\n---\n\nexclude: [":                `line 4`,
	"{}\n-- manifestfuzz.yml --":               `keep only one`,
}

func TestMistakesNameTheFileAndTheCause(t *testing.T) {
	for text, want := range mistakes {
		root := repository(t, "-- manifestfuzz.yaml --\n"+text)
		_, err := new(Loader).For(root)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), filepath.Join(root, "manifestfuzz.yaml")) {
			t.Errorf("%q: got %v, want the file and %s", text, err, want)
		}
	}
}

func TestAKeyMayOverrideAMergedOne(t *testing.T) {
	c := load(t, repository(t, "-- manifestfuzz.yaml --\nignore:\n- &old {input: a, reason: old}\n- {<<: *old, input: b}\n"))
	if reason, _ := c.Ignores(properties.Finding{Input: "b"}, properties.Site{}); reason != "old" {
		t.Errorf("the reason is %q", reason)
	}
}

// FuzzParse holds that no accepted file ignores a finding without a reason.
func FuzzParse(f *testing.F) {
	f.Add(sample(f))
	for text := range mistakes {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var parsed file
		if parsed.parse(text) != nil {
			return
		}
		c := &Config{Domains: map[string]properties.Domain{}}
		c.add(&parsed, "charts/shop")
		finding := properties.Finding{ID: "3f9a1c07", Kind: properties.TypeChanged, Input: "image.tag"}
		if reason, ok := c.Ignores(finding, properties.Site{File: "templates/pod.yaml"}); ok && reason == "" {
			t.Error("ignored without a reason")
		}
	})
}
