package corpus_test

import (
	"fmt"
	"go/build"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/manifestfuzz/manifestfuzz/corpus"
)

func ExampleValues() {
	for _, v := range corpus.Values("namespace")[:3] {
		fmt.Printf("%q arrives as %#v\n", v.Value, v.Got)
	}
	// Output:
	// "111" arrives as 111
	// "0" arrives as 0
	// "0123" arrives as 83
}

type seeds []any

func (s *seeds) Add(args ...any) { *s = append(*s, args...) }

func TestSeedAddsEachTextOnce(t *testing.T) {
	var got seeds
	corpus.Seed(&got, "image-tag")
	// The date is shipped both as text and as a number.
	if at := slices.Index(got, any("20240101")); at < 0 || slices.Contains(got[at+1:], any("20240101")) || !slices.Contains(got, any("16")) {
		t.Errorf("got %q", got)
	}
}

func TestMisspelledDomainPanics(t *testing.T) {
	defer func() {
		if message := fmt.Sprint(recover()); !strings.Contains(message, "image-tag") {
			t.Errorf("the panic does not list the domains: %s", message)
		}
	}()
	corpus.Strings("namespaces")
}

func TestCasesHaveBothTwins(t *testing.T) {
	cases := corpus.Cases()
	if len(cases) < 29 {
		t.Errorf("only %d cases are shipped", len(cases))
	}
	for _, c := range cases {
		if c.Summary == "" || c.Kind == "" || !strings.HasPrefix(c.Source, "https://") || !strings.HasPrefix(c.Name, c.Pipeline) {
			t.Errorf("incomplete case: %+v", c)
		}
		for _, twin := range []fs.FS{c.Broken, c.Mended} {
			if len(must(fs.ReadDir(twin, "."))) == 0 {
				t.Errorf("%s has an empty twin", c.Name)
			}
		}
	}
	if !slices.ContainsFunc(cases, func(c corpus.Case) bool { return len(must(fs.Glob(c.Mended, "templates/_*"))) > 0 }) {
		t.Error("the helpers of charts are not embedded")
	}
}

func TestImportsOnlyTheStandardLibrary(t *testing.T) {
	for _, path := range must(build.ImportDir(".", 0)).Imports {
		if first, _, _ := strings.Cut(path, "/"); strings.Contains(first, ".") {
			t.Errorf("corpus imports %s", path)
		}
	}
}
