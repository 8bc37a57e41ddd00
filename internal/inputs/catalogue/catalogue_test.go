package catalogue

import (
	"testing"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

func TestADomainGoesByTheAuthorsDefault(t *testing.T) {
	for written, want := range map[string]string{"off": "word", "": "identifier"} {
		c, err := New(&pipelines.Description{Inputs: []pipelines.Input{{Name: "syncCommit", Default: written}}}, nil)
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := c.Domain(c.SetScalars(pipelines.Values{"syncCommit": "quokka"})[0], nil); got.Name() != want {
			t.Errorf("with the default %q: got %s, want %s", written, got.Name(), want)
		}
	}
}
